//! Calls of scalar functions. Those that evaluate their arguments lazily, or need the query's help, are built here.

use std::ops::RangeInclusive;

use super::binder::Binder;
use super::block::Deferred;
use super::typing::{case, int, null, text};
use crate::catalog::data_type;
use crate::column::DataType;
use crate::error::{Error, Result, Span};
use crate::expr::Expr;
use crate::function::{self, FunctionKind};
use crate::sql::ast::{self, Call, ExprKind};
use crate::sql::parse_type;

/// Functions that cast to the type of their name.
#[rustfmt::skip]
const CASTS: [&str; 11] =
    ["boolean", "tinyint", "smallint", "int", "bigint", "float", "double", "decimal", "string", "date", "timestamp"];

/// Spark's functions on types that Stoa lacks, with the type.
const NEEDING_MISSING_TYPES: [(&str, &[&str]); 3] = [
    ("MAP", &["map", "map_keys", "map_values", "map_entries", "map_concat", "map_from_arrays", "str_to_map"]),
    ("STRUCT", &["struct", "named_struct", "from_json", "from_csv", "inline", "inline_outer", "arrays_zip", "window"]),
    ("BINARY", &["binary", "to_binary"]),
];

pub fn is_generator(name: &str) -> bool {
    matches!(name, "explode" | "explode_outer" | "posexplode" | "posexplode_outer" | "stack" | "json_tuple")
}

pub fn check_arity(name: &str, given: usize, allowed: RangeInclusive<usize>, span: &Span) -> Result<()> {
    let expected = match (*allowed.start(), *allowed.end()) {
        _ if allowed.contains(&given) => return Ok(()),
        (least, usize::MAX) => format!("at least {least}"),
        (least, most) if least == most => least.to_string(),
        (least, most) => format!("{least} to {most}"),
    };
    Err(Error::sql(format!("wrong number of arguments for `{name}`: it takes {expected}, not {given}")).at(span))
}

fn exactly<const N: usize>(name: &str, arguments: Vec<Expr>, span: &Span) -> Result<[Expr; N]> {
    check_arity(name, arguments.len(), N..=N, span)?;
    Ok(arguments.try_into().expect("the length was checked"))
}

pub fn unknown_function(name: &ast::Ident) -> Error {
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
        match (function::kind_of(name), &call.over) {
            _ if is_generator(name) => {
                refuse("is a generator, which stands only as a whole select item or in LATERAL VIEW")
            }
            _ if matches!(name, "grouping" | "grouping_id") => self.grouping_call(call, span),
            (None, _) => Err(unknown_function(&call.name)),
            (Some(FunctionKind::Aggregate | FunctionKind::Window), Some(window)) => {
                self.window_call(call, window, span)
            }
            (Some(FunctionKind::Aggregate), None) => self.aggregate_call(call, span),
            (Some(FunctionKind::Window), None) => refuse("is a window function, and needs an OVER clause"),
            (_, Some(_)) => refuse("is neither a window function nor an aggregate, and takes no OVER clause"),
            _ if has_modifier => {
                refuse("is not an aggregate, and takes no DISTINCT, FILTER, WITHIN GROUP or IGNORE NULLS")
            }
            _ => {
                let arguments = self.arguments(&call.args)?;
                self.scalar_call(name, arguments, span)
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

    fn scalar_call(&mut self, name: &str, arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        match name {
            "coalesce" | "nvl" | "ifnull" => {
                check_arity(name, arguments.len(), if name == "coalesce" { 1..=usize::MAX } else { 2..=2 }, span)?;
                self.coalesce(arguments, span)
            }
            "zeroifnull" => exactly(name, arguments, span).and_then(|[value]| self.coalesce(vec![value, int(0)], span)),
            "if" => {
                let [condition, result, otherwise] = exactly(name, arguments, span)?;
                self.choice(vec![self.as_condition(condition, span)?], vec![result, otherwise], span)
            }
            "nvl2" => {
                let [tested, result, otherwise] = exactly(name, arguments, span)?;
                self.choice(vec![self.is_null(tested, span)?], vec![otherwise, result], span)
            }
            "nullif" => exactly(name, arguments, span).and_then(|[value, other]| self.null_if(value, other, span)),
            "nullifzero" => exactly(name, arguments, span).and_then(|[value]| self.null_if(value, int(0), span)),
            "decode" if arguments.len() > 2 => self.decode(arguments, span),
            "typeof" => exactly(name, arguments, span).and_then(|[value]| self.type_name_of(value, span)),
            "input_file_name" => exactly(name, arguments, span).map(|[]| self.file_name()),
            _ if CASTS.contains(&name) => {
                let [value] = exactly(name, arguments, span)?;
                self.cast(value, &data_type(&parse_type(name)?), span)
            }
            _ => self.apply(name, arguments, span),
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
    fn decode(&mut self, mut arguments: Vec<Expr>, span: &Span) -> Result<Expr> {
        let value = self.copyable(arguments.remove(0));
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
