//! An entry of the registry: how a function is called, what it does, an example, and how to bind it.

use std::ops::Range;

use super::bound::{Argument, Scalar};
use super::call::{Call, Out, Outcome, Output};
use super::coerce::check_implicit_cast;
use super::context::Context;
use super::input::{Closure, ClosureWith, Inputs};
use super::kernel::Kernel;
use crate::column::{DataType, Text, Value};
use crate::error::{Error, Result};

/// Where a function may be called, and so who binds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Scalar,
    Aggregate,
    Window,
    /// Gives rows, as `explode` does.
    Generator,
    /// Looks like a scalar function, but the binder turns it into something else, as it does `if` into `CASE`.
    Syntax,
}

type Binder = Box<dyn Fn(&Call<'_>) -> Result<Kernel> + Send + Sync>;

pub struct Function {
    pub name: &'static str,
    pub aliases: &'static [&'static str],
    /// The call as the manual shows it. It also says how many arguments a scalar function takes: those from the
    /// first `[` on are optional, and `...` allows any number more.
    pub usage: &'static str,
    pub summary: &'static str,
    /// An expression or a query, and its result.
    pub example: (&'static str, &'static str),
    pub kind: FunctionKind,
    /// The heading that the manual lists it under.
    pub family: &'static str,
    /// The values of the last arguments, when they are left out.
    defaults: Vec<Value>,
    binder: Option<Binder>,
}

impl Function {
    /// The name is `usage` up to its bracket.
    pub fn new(usage: &'static str, summary: &'static str) -> Self {
        let name = usage.split_once('(').map_or(usage, |(name, _)| name);
        let (kind, defaults) = (FunctionKind::Syntax, Vec::new());
        Self { name, aliases: &[], usage, summary, example: ("", ""), kind, family: "", defaults, binder: None }
    }

    /// An operator, whose usage is written with spaces around the symbol: `a + b` or `~ a`.
    pub fn operator(usage: &'static str, summary: &'static str) -> Self {
        let name = usage.split(' ').find(|word| word.len() > 1 || !word.starts_with(char::is_alphabetic));
        Self { name: name.expect("an operator has a symbol"), ..Self::new(usage, summary) }
    }

    pub fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub fn example(self, sql: &'static str, result: &'static str) -> Self {
        Self { example: (sql, result), ..self }
    }

    pub fn kind(self, kind: FunctionKind) -> Self {
        Self { kind, ..self }
    }

    /// The value of the next optional argument.
    pub(super) fn default(mut self, value: impl Into<Value>) -> Self {
        self.defaults.push(value.into());
        self
    }

    /// A scalar function whose kernel depends on the call.
    pub(super) fn bind(self, binder: impl Fn(&Call<'_>) -> Result<Kernel> + Send + Sync + 'static) -> Self {
        Self { kind: FunctionKind::Scalar, binder: Some(Box::new(binder)), ..self }
    }

    /// See [`Call::map`].
    pub(super) fn map<I: Inputs, R: Outcome<Value: Output>>(self, closure: impl Closure<I, R> + Copy) -> Self {
        self.bind(move |call| call.map(closure))
    }

    /// See [`Call::slice`].
    pub(super) fn slice<I: Inputs, R: Outcome<Value = Range<usize>>>(
        self,
        closure: impl for<'t> ClosureWith<Text<'t>, I, R> + Copy + Send + Sync + 'static,
    ) -> Self {
        self.bind(move |call| call.slice(closure))
    }

    /// See [`Call::write`].
    pub(super) fn write<I: Inputs, R: Outcome<Value = ()>>(
        self,
        closure: impl for<'o> ClosureWith<&'o mut Out, I, R> + Copy + Send + Sync + 'static,
    ) -> Self {
        self.bind(move |call| call.write(closure))
    }

    /// The main name, then the others.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.aliases.iter().copied())
    }

    /// The least and greatest number of arguments.
    fn arity(&self) -> (usize, usize) {
        let Some((_, list)) = self.usage.split_once('(') else {
            let operands = self.usage.split(' ').count() - 1;
            return (operands, operands);
        };
        let count = |list: &str| list.split(',').filter(|name| name.contains(char::is_alphabetic)).count();
        let required = list.split_once('[').map_or(list, |(required, _)| required);
        (count(required), if list.contains("...") { usize::MAX } else { count(list) })
    }

    /// Checks a number of arguments against the usage.
    pub fn check_arity(&self, given: usize) -> Result<()> {
        let (least, most) = self.arity();
        if (least..=most).contains(&given) {
            return Ok(());
        }
        let plural = if given == 1 { "" } else { "s" };
        Err(self.with_usage(Error::sql(format!("`{}` does not take {given} argument{plural}", self.name))))
    }

    fn with_usage(&self, error: Error) -> Error {
        error.hint(format!("write it as `{}`", self.usage))
    }

    pub(super) fn bind_scalar(&self, given: &[Argument], context: &Context) -> Result<Scalar> {
        let Some(binder) = &self.binder else {
            return Err(Error::sql(format!("`{}` cannot be used here", self.name)));
        };
        self.check_arity(given.len())?;
        let least = self.arity().0;
        let usage = |error: Error| self.with_usage(error);
        let omitted = self.defaults.iter().skip(given.len() - least).map(|value| {
            let data_type = match value {
                Value::Int(_) => DataType::Int,
                Value::Boolean(_) => DataType::Boolean,
                _ => DataType::String,
            };
            Argument { data_type, constant: Some(value.clone()), is_literal: true }
        });
        let arguments: Vec<_> = given.iter().cloned().chain(omitted).collect();
        let call = Call { name: self.name, arguments: &arguments, context };
        let kernel = binder(&call)?;
        for (argument, parameter) in given.iter().zip(&kernel.parameters).filter(|_| !kernel.has_judged_casts) {
            check_implicit_cast(&argument.data_type, parameter)
                .map_err(|_| usage(Call { arguments: given, ..call }.mismatch()))?;
        }
        Ok(kernel.finish(self.name, &arguments[given.len()..], context))
    }
}
