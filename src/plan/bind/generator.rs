//! Functions that turn one row into several: `explode` and its kin, `stack` and `json_tuple`.

use super::binder::Binder;
use super::block::Stage;
use super::call::{is_generator, registered};
use super::scope::{Bound, Scope};
use super::typing::{null, text, transpose};
use crate::column::DataType;
use crate::error::{Error, Result, Span};
use crate::expr::{Column, Expr};
use crate::function::FunctionKind;
use crate::plan::node::Plan;
use crate::sql::ast::{self, Call, ExprKind, Ident, LateralView};

pub enum Generator {
    Rows { columns: Vec<Column>, rows: Vec<Vec<Expr>> },
    Elements { array: Expr, position: Column, element: Column, outer: bool },
}

impl Generator {
    pub fn inputs(&mut self) -> Vec<&mut Expr> {
        match self {
            Self::Rows { rows, .. } => rows.iter_mut().flatten().collect(),
            Self::Elements { array, .. } => vec![array],
        }
    }
}

pub fn as_generator(expr: &ast::Expr) -> Option<&Call> {
    match &expr.kind {
        ExprKind::Call(call) if is_generator(&call.name.text) && call.over.is_none() => Some(call),
        _ => None,
    }
}

impl Binder<'_> {
    pub(super) fn lateral_view(&mut self, input: Bound, view: &LateralView) -> Result<Bound> {
        self.generated_beside(input, &view.generator, &view.args, view.outer, |scope| {
            scope.qualify(view.table.iter().map(|table| table.text.clone()).collect());
            scope.rename(&view.columns)
        })
    }

    /// Adds a generator's columns to those of `input`, under the names that `rename` gives them.
    pub(super) fn generated_beside(
        &mut self,
        input: Bound,
        name: &Ident,
        args: &[ast::Expr],
        outer: bool,
        rename: impl FnOnce(&mut Scope) -> Result<()>,
    ) -> Result<Bound> {
        let ((plan, mut generated), mut scope) = self.in_block(input.scope, |binder| {
            let (generator, generated) = binder.generator(name, args, outer, Stage::Input)?;
            Ok((binder.generate(input.plan, generator)?, generated))
        })?;
        rename(&mut generated)?;
        scope.entries.extend(generated.entries);
        Ok(Bound { plan, scope })
    }

    pub(super) fn generate(&mut self, plan: Plan, mut generator: Generator) -> Result<Plan> {
        let input = Box::new(self.provide(plan, generator.inputs().into_iter().map(|input| &*input))?);
        Ok(match generator {
            Generator::Rows { columns, rows } => Plan::Expand { input, columns, rows },
            Generator::Elements { array, position, element, outer } => {
                Plan::Explode { input, array, position, element, outer }
            }
        })
    }

    /// Binds a generator whose arguments are computed at `stage`, and gives its columns' default names.
    pub(super) fn generator(
        &mut self,
        name: &Ident,
        args: &[ast::Expr],
        outer: bool,
        stage: Stage,
    ) -> Result<(Generator, Scope)> {
        let span = name.span.to(args.last().map_or(&name.span, |last| &last.span));
        let function = registered(name)?;
        if function.kind != FunctionKind::Generator {
            return Err(Error::sql(format!("`{name}` is not a generator, as `explode` and `stack` are")).at(&name.span));
        }
        let arguments = self.arguments(args)?;
        function.check_arity(arguments.len()).map_err(|error| error.at(&span))?;
        arguments.iter().try_for_each(|argument| self.block().check_stage(argument, stage, "a generator"))?;
        let (values, prefix) = match name.text.as_str() {
            "stack" => (self.stack(arguments, &span)?, "col"),
            "json_tuple" => (self.json_tuple(arguments, &span)?, "c"),
            other => return self.explode(other, arguments, outer, &span),
        };
        let column = |(index, values): (usize, &Vec<Expr>)| self.column_for_all(&format!("{prefix}{index}"), values);
        let columns: Vec<_> = values.iter().enumerate().map(column).collect();
        Ok((Generator::Rows { columns: columns.clone(), rows: transpose(values) }, Scope::of(columns)))
    }

    fn explode(
        &mut self,
        name: &str,
        mut arguments: Vec<Expr>,
        outer: bool,
        span: &Span,
    ) -> Result<(Generator, Scope)> {
        let array = arguments.remove(0);
        let Some(element) = array.data_type().element() else {
            let error = Error::new(format!("`{name}` takes an array, but the type here is {}", array.data_type()));
            return Err(error.at(span).hint("split(text, ',') makes an array of text"));
        };
        let (position, element) = (self.ids.column("pos", DataType::Int), self.ids.column("col", element.clone()));
        self.inherit_doubt(&element, &array);
        let scope = Scope::of(name.starts_with("pos").then(|| position.clone()).into_iter().chain([element.clone()]));
        Ok((Generator::Elements { array, position, element, outer: outer || name.ends_with("_outer") }, scope))
    }

    /// The values of each column of `stack(rows, value, …)`. A short last row is filled with NULL.
    fn stack(&mut self, mut values: Vec<Expr>, span: &Span) -> Result<Vec<Vec<Expr>>> {
        const MAX_ROWS: i64 = 1 << 16;
        let count = values.remove(0);
        let count = if count.is_constant() { count.evaluate_constant()?.as_int() } else { None };
        let Some(count @ 1..=MAX_ROWS) = count else {
            return Err(
                Error::sql(format!("`stack` starts with its number of rows, a constant from 1 to {MAX_ROWS}")).at(span)
            );
        };
        let width = values.len().div_ceil(count as usize);
        values.resize(width * count as usize, null(&DataType::Null));
        self.stacked_columns(values.chunks(width).map(<[Expr]>::to_vec).collect(), "`stack`", span)
    }

    /// Turns rows into columns of one type each. Unlike in a UNION, text never becomes anything else.
    pub(super) fn stacked_columns(&self, rows: Vec<Vec<Expr>>, what: &str, span: &Span) -> Result<Vec<Vec<Expr>>> {
        let what = format!("the values that {what} puts in one column");
        let unify = |column: Vec<Expr>| {
            let types = || column.iter().map(Expr::data_type);
            match types().find(|other| !matches!(other, DataType::String | DataType::Null)) {
                Some(other) if types().any(|data_type| *data_type == DataType::String) => {
                    let error = Error::new(format!("{what} have incompatible types: string, {other}"));
                    Err(self.misfit(error.hint("CAST them to one type"), &column, span))
                }
                _ => self.unify(column, &what, span),
            }
        };
        transpose(rows).into_iter().map(unify).collect()
    }

    /// One column, of one value, for each key of `json_tuple(json, key, …)`.
    fn json_tuple(&mut self, mut keys: Vec<Expr>, span: &Span) -> Result<Vec<Vec<Expr>>> {
        let json = self.copyable(keys.remove(0));
        let field = |key| {
            let path = self.apply("concat", vec![text("$['"), key, text("']")], span)?;
            Ok(vec![self.apply("get_json_object", vec![json.clone(), path], span)?])
        };
        keys.into_iter().map(field).collect()
    }
}
