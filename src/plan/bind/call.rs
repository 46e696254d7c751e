//! Calls of scalar functions. Those that evaluate their arguments lazily, or need the query's help, are built here.

use super::binder::Binder;
use super::block::Deferred;
use super::typing::{case, int, null, text};
use crate::column::DataType;
use crate::error::{Error, Result, Span};
use crate::expr::Expr;
use crate::function::{self, Function, FunctionKind};
use crate::sql::ast::{self, Call, ExprKind};
use crate::sql::parse_type;

/// Spark's functions on types that Stoa lacks, with the type.
const NEEDING_MISSING_TYPES: [(&str, &[&str]); 3] = [
    ("MAP", &["map", "map_keys", "map_values", "map_entries", "map_concat", "map_from_arrays", "str_to_map"]),
    ("STRUCT", &["struct", "named_struct", "from_json", "from_csv", "inline", "inline_outer", "arrays_zip", "window"]),
    ("BINARY", &["binary", "to_binary"]),
];

pub fn is_generator(name: &str) -> bool {
    function::kind_of(name) == Some(FunctionKind::Generator)
}

/// The registry's entry for a function.
pub fn registered(name: &ast::Ident) -> Result<&'static Function> {
    function::lookup(&name.text).ok_or_else(|| unknown_function(name))
}

fn unknown_function(name: &ast::Ident) -> Error {
    if let Some((missing, _)) = NEEDING_MISSING_TYPES.iter().find(|(_, names)| names.contains(&name.text.as_str())) {
        return Error::sql(format!("Stoa does not support the type {missing}, which `{name}` needs")).at(&name.span);
    }
    let error = Error::sql(format!("no function named `{name}`")).at(&name.span).hint("SHOW FUNCTIONS lists them");
    error.suggest(&name.text, function::catalog().iter().flat_map(|entry| entry.names()))
}

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &Call, span: &Span) -> Result<Expr> {
        let name = call.name.text.as_str();
        let refuse = |problem: &str| Err(Error::sql(format!("`{name}` {problem}")).at(span));
        let has_modifier = call.distinct || call.ignore_nulls || call.filter.is_some() || !call.within_group.is_empty();
        let function = registered(&call.name)?;
        match (function.kind, &call.over) {
            (FunctionKind::Generator, _) => {
                refuse("is a generator, which stands only as a whole select item or in LATERAL VIEW")
            }
            (FunctionKind::Aggregate | FunctionKind::Window, Some(window)) => self.window_call(call, window, span),
            (FunctionKind::Aggregate, None) => self.aggregate_call(call, span),
            (FunctionKind::Window, None) => refuse("is a window function, and needs an OVER clause"),
            (_, Some(_)) => refuse("is neither a window function nor an aggregate, and takes no OVER clause"),
            _ if has_modifier => {
                refuse("is not an aggregate, and takes no DISTINCT, FILTER, WITHIN GROUP or IGNORE NULLS")
            }
            _ if matches!(name, "grouping" | "grouping_id") => {
                function.check_arity(call.args.len()).map_err(|error| error.at(span))?;
                self.grouping_call(call, span)
            }
            (FunctionKind::Scalar, None) => {
                self.arguments(&call.args).and_then(|arguments| self.apply(name, arguments, span))
            }
            (FunctionKind::Syntax, None) => {
                let arguments = self.arguments(&call.args)?;
                function.check_arity(arguments.len()).map_err(|error| error.at(span))?;
                self.lower(function.name, name, arguments, span)
            }
        }
    }

    /// Binds arguments, among which `*` stands for its columns.
    pub(super) fn arguments(&mut self, written: &[ast::Expr]) -> Result<Vec<Expr>> {
        let mut arguments = Vec::with_capacity(written.len());
        for argument in written {
            match &argument.kind {
                ExprKind::Star(star) => {
                    arguments.extend(self.block().scope.expand(star)?.into_iter().map(|entry| entry.column.into()))
                }
                _ => arguments.push(self.expr(argument)?),
            }
        }
        Ok(arguments)
    }

    /// Builds the function of the registry whose main name is `function`, called here by `name`.
    fn lower(&mut self, function: &str, name: &str, mut arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        if function == "input_file_name" {
            return Ok(self.file_name());
        }
        let first = arguments.remove(0);
        match function {
            "coalesce" | "nvl" => self.coalesce([vec![first], arguments].concat(), span),
            "zeroifnull" => self.coalesce(vec![first, int(0)], span),
            "if" => self.choice(vec![self.as_condition(first, span)?], arguments, span),
            "nvl2" => self.choice(vec![self.apply("isnotnull", vec![first], span)?], arguments, span),
            "nullif" | "nullifzero" => self.null_if(first, arguments.pop().unwrap_or_else(|| int(0)), span),
            "decode" => self.decode(first, arguments, span),
            "elt" => self.elt(first, arguments, span),
            "typeof" => self.type_name_of(first, span),
            "int" => self.cast(first, &parse_type(name)?, span),
            _ => self.apply(name, [vec![first], arguments].concat(), span),
        }
    }

    pub(super) fn coalesce(&self, values: Vec<Expr>, span: &Span) -> Result<Expr> {
        self.unify(values, "the arguments", span).map(Expr::Coalesce)
    }

    fn null_if(&mut self, value: Expr, other: Expr, span: &Span) -> Result<Expr> {
        let value = self.copyable(value);
        Ok(case(self.apply("=", vec![value.clone(), other], span)?, null(value.data_type()), value))
    }

    /// `decode(value, search, result, …, [default])`, in which NULL finds NULL.
    fn decode(&mut self, value: Expr, arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        let value = self.copyable(value);
        let (mut conditions, mut results) = (Vec::new(), Vec::new());
        let mut rest = arguments.into_iter();
        while let Some(next) = rest.next() {
            results.push(match rest.next() {
                Some(result) => {
                    conditions.push(self.same(value.clone(), next, span)?);
                    result
                }
                None => next,
            });
        }
        self.choice(conditions, results, span)
    }

    fn elt(&mut self, position: Expr, texts: Vec<Expr>, span: &Span) -> Result<Expr> {
        let mut choices = vec![null(&DataType::Null), null(&DataType::String)];
        for (text, number) in texts.into_iter().zip(1..) {
            choices.extend([int(number), self.cast(text, &DataType::String, span)?]);
        }
        if self.context.ansi {
            choices.push(self.apply("raise_error", vec![text("elt has no text at this position")], span)?);
        }
        let position = self.cast(position, &DataType::Int, span)?;
        self.decode(position, choices, span)
    }

    /// The name is known now, but the value's columns are still read: that is what verifies their guessed types.
    fn type_name_of(&self, value: Expr, span: &Span) -> Result<Expr> {
        let name = text(&value.data_type().to_string());
        let mut read = Vec::new();
        if value.can_fail() {
            value.for_each_column(&mut |column| read.push(column.clone().into()));
        } else {
            read.push(value);
        }
        read.into_iter().try_fold(name.clone(), |rest, part| Ok(case(self.is_null(part, span)?, name.clone(), rest)))
    }

    fn file_name(&mut self) -> Expr {
        if let Some(column) = &self.block().file_name {
            return column.clone().into();
        }
        let column = self.ids.column("input_file_name()", DataType::String);
        self.block().file_name = Some(column.clone());
        self.defer(column, Deferred::FileName)
    }
}
