//! The one executor of scalar functions. It owns NULLs, constants and dictionaries, so that kernels see plain rows.
//!
//! A kernel does not build errors in its loop. It gives NULL for a row that has no answer, and the executor then
//! reports the first such row whose arguments were not NULL. A `try_` function is the same kernel without that step.

use std::borrow::Cow;
use std::sync::Arc;

use super::bound::{Argument, Scalar};
use super::context::Context;
use crate::column::print::{self, Notation};
use crate::column::{Buffer, DataType, Flat, Form, Physical, Value, Values, Vector, Zone};
use crate::error::{Error, Result};

/// The arguments of one run of a kernel.
pub struct Rows<'a> {
    pub count: usize,
    pub zone: &'a Zone,
    /// Each is flat or constant.
    pub arguments: &'a [Vector],
    /// False where the result is NULL whatever the kernel gives, because an argument of a strict function is.
    pub wanted: Option<&'a [bool]>,
}

impl<'a> Rows<'a> {
    /// One value for each row.
    pub fn flat(&self, index: usize) -> Cow<'a, Flat> {
        self.arguments[index].flat()
    }

    /// The one stored value of an argument that is the same in every row.
    pub fn constant(&self, index: usize) -> Option<&'a Flat> {
        let argument = &self.arguments[index];
        matches!(argument.form(), Form::Constant(_)).then(|| &**argument.stored())
    }

    #[inline(always)]
    pub fn wants(&self, row: usize) -> bool {
        self.wanted.is_none_or(|wanted| wanted[row])
    }

    /// An argument's value as a message shows it.
    pub fn show(&self, index: usize, row: usize) -> String {
        const LONGEST: usize = 80;
        let text = self.show_whole(index, row);
        text.char_indices().nth(LONGEST).map(|(end, _)| format!("{}…", &text[..end])).unwrap_or(text)
    }

    pub fn show_whole(&self, index: usize, row: usize) -> String {
        let value = self.arguments[index].repeat_row(row, 1);
        print::to_string(value.stored(), 0, value.data_type(), self.zone, Notation::Plain)
    }
}

type Run = Box<dyn Fn(&Rows<'_>) -> Result<Flat> + Send + Sync>;

/// Gives the error for a row that has no answer, or `None` if NULL is its answer after all.
type Explain = Box<dyn Fn(&Rows<'_>, usize) -> Option<Error> + Send + Sync>;

/// The loop of one function for settled argument types.
pub struct Kernel {
    pub parameters: Vec<DataType>,
    pub returns: DataType,
    /// `run` itself may give an error.
    pub can_fail: bool,
    /// The function has judged its arguments itself, so any cast to its parameters is allowed.
    pub has_judged_casts: bool,
    strict: bool,
    volatile: bool,
    run: Run,
    explain: Option<Explain>,
    only_in_ansi: bool,
}

impl Kernel {
    /// A strict kernel that cannot fail. `run` gives a value for each row.
    pub fn new(
        parameters: impl Into<Vec<DataType>>,
        returns: DataType,
        run: impl Fn(&Rows<'_>) -> Result<Flat> + Send + Sync + 'static,
    ) -> Self {
        Self::boxed(parameters.into(), returns, Box::new(run))
    }

    fn boxed(parameters: Vec<DataType>, returns: DataType, run: Run) -> Self {
        let (strict, explain) = (true, None);
        Self {
            parameters,
            returns,
            can_fail: false,
            has_judged_casts: false,
            strict,
            volatile: false,
            run,
            explain,
            only_in_ansi: false,
        }
    }

    /// Gives its argument's values as they are, under a type of the same layout.
    pub fn relabel(from: DataType, to: DataType) -> Self {
        Self::new([from], to, |rows| Ok(rows.flat(0).into_owned()))
    }

    /// Gives one value, whatever its arguments.
    pub fn constant(parameters: impl Into<Vec<DataType>>, returns: DataType, value: Value) -> Self {
        let value = Flat::from_values(&returns, &[value]);
        Self::new(parameters, returns, move |rows| Ok(value.repeat_first(rows.count))).sees_nulls()
    }

    /// Other SQL types for the layouts that the kernel works on.
    pub fn typed(self, parameters: impl Into<Vec<DataType>>, returns: DataType) -> Self {
        Self { parameters: parameters.into(), returns, ..self }
    }

    pub fn returning(self, returns: DataType) -> Self {
        Self { returns, ..self }
    }

    /// Takes one more argument, before the others, whose constant value has already chosen this kernel.
    pub fn ignoring_first(self, parameter: DataType) -> Self {
        let (run, parameters) = (self.run, [vec![parameter], self.parameters].concat());
        Self { parameters, run: Box::new(move |rows| run(&Rows { arguments: &rows.arguments[1..], ..*rows })), ..self }
    }

    /// Tries a faster way to the same results first, which may decline any batch.
    pub fn with_shortcut(self, shortcut: impl Fn(&Rows<'_>) -> Option<Flat> + Send + Sync + 'static) -> Self {
        let run = self.run;
        Self { run: Box::new(move |rows| shortcut(rows).map_or_else(|| run(rows), Ok)), ..self }
    }

    /// Gives its results as text.
    pub fn printed(self) -> Self {
        let (run, unprinted) = (self.run, self.returns);
        let run: Run = Box::new(move |rows| {
            let results = run(rows)?;
            Ok(Flat { values: print::column(&results, &unprinted, rows.zone, Notation::Cast).into(), ..results })
        });
        Self { returns: DataType::String, run, ..self }
    }

    /// The kernel deals with NULL arguments itself.
    pub fn sees_nulls(self) -> Self {
        Self { strict: false, ..self }
    }

    pub fn with_judged_casts(self) -> Self {
        Self { has_judged_casts: true, ..self }
    }

    pub fn volatile(self) -> Self {
        Self { volatile: true, ..self }
    }

    pub fn can_fail_if(self, can_fail: bool) -> Self {
        Self { can_fail, ..self }
    }

    /// Makes a row without an answer an error. In the message, `{0}` and so on stand for the arguments' values.
    pub fn fails(self, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        self.fails_with(Box::new(move |rows, row| {
            let mut pieces = message.split('{');
            let start = pieces.next().unwrap_or_default().to_owned();
            let error = Error::new(pieces.fold(start, |text, piece| {
                let (index, rest) = piece.split_once('}').expect("a placeholder is closed");
                text + &rows.show(index.parse().expect("a placeholder is a number"), row) + rest
            }));
            Some(if hint.is_empty() { error } else { error.hint(&hint) })
        }))
    }

    /// Like [`Self::fails`], but the row is NULL when ANSI mode is off.
    pub fn fails_in_ansi(self, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { only_in_ansi: true, ..self.fails(message, hint) }
    }

    pub fn fails_with(self, explain: Explain) -> Self {
        Self { explain: Some(explain), only_in_ansi: false, ..self }
    }

    /// If `lenient`, a row without an answer is NULL: for `try_` functions, and for calls that have no such row.
    pub fn lenient_if(self, lenient: bool) -> Self {
        Self { explain: self.explain.filter(|_| !lenient), ..self }
    }

    /// Makes the function that operators call. `omitted` are the last arguments, which the call left out.
    pub fn finish(mut self, name: &'static str, omitted: &[Argument], context: &Context) -> Scalar {
        self.explain.take_if(|_| self.only_in_ansi && !context.ansi);
        let given = self.parameters.len() - omitted.len();
        let defaults = omitted.iter().zip(&self.parameters[given..]).map(|(argument, data_type)| {
            Vector::constant(data_type.clone(), argument.constant.as_ref().unwrap_or(&Value::Null), 1)
        });
        let (defaults, zone): (Vec<_>, _) = (defaults.collect(), context.zone.clone());
        Scalar {
            name,
            parameters: self.parameters[..given].to_vec(),
            returns: self.returns.clone(),
            can_fail: self.can_fail || self.explain.is_some(),
            strict: self.strict,
            volatile: self.volatile,
            kernel: Box::new(move |arguments, count| {
                if defaults.is_empty() {
                    return self.execute(arguments, count, &zone);
                }
                let defaults = defaults.iter().map(|default| default.repeat_row(0, count));
                self.execute(&arguments.iter().cloned().chain(defaults).collect::<Vec<_>>(), count, &zone)
            }),
        }
    }

    fn execute(&self, arguments: &[Vector], count: usize, zone: &Zone) -> Result<Vector> {
        let is_constant = |argument: &Vector| matches!(argument.form(), Form::Constant(_));
        let is_null = |argument: &Vector| is_constant(argument) && !argument.stored().is_valid(0);
        if count == 0 || (self.strict && arguments.iter().any(is_null)) {
            return Ok(Vector::nulls(self.returns.clone(), count));
        }
        let on_stored_values = |count| {
            let stored = arguments.iter().map(|argument| match argument.form() {
                Form::Constant(_) => argument.repeat_row(0, count),
                _ => Vector::new(argument.data_type().clone(), Flat::clone(argument.stored())),
            });
            self.run_flat(&stored.collect::<Vec<_>>(), count, zone)
        };
        let mut varying = arguments.iter().filter(|argument| !is_constant(argument));
        match varying.next() {
            _ if self.volatile => {}
            None => return Ok(Vector::new(self.returns.clone(), on_stored_values(1)?).repeat_row(0, count)),
            Some(first) if first.stored().len() < count && varying.all(|other| same_codes(first, other)) => {
                // An error may come from a value that no row has, so then the rows themselves decide.
                if let Ok(results) = on_stored_values(first.stored().len()) {
                    return Ok(first.with_stored(self.returns.clone(), Arc::new(results)));
                }
            }
            Some(_) => {}
        }
        let is_dictionary = |argument: &Vector| matches!(argument.form(), Form::Dictionary(_));
        let mut arguments = Cow::Borrowed(arguments);
        if arguments.iter().any(is_dictionary) {
            for argument in arguments.to_mut().iter_mut().filter(|argument| is_dictionary(argument)) {
                *argument = Vector::new(argument.data_type().clone(), argument.flat().into_owned());
            }
        }
        Ok(Vector::new(self.returns.clone(), self.run_flat(&arguments, count, zone)?))
    }

    fn run_flat(&self, arguments: &[Vector], count: usize, zone: &Zone) -> Result<Flat> {
        let nullable = arguments.iter().filter(|argument| self.strict && matches!(argument.form(), Form::Flat));
        let wanted = nullable.fold(None, |wanted, argument| both_valid(wanted, argument.stored().validity.clone()));
        let rows = Rows { count, zone, arguments, wanted: wanted.as_deref() };
        let Flat { mut values, validity } = (self.run)(&rows)?;
        if let (Some(explain), Some(answered)) = (&self.explain, &validity) {
            let misses = rows.wanted.map(|wanted| wanted.iter().zip(&**answered).map(|(want, has)| want & !has));
            if misses.is_none_or(|misses| misses.fold(false, |any, miss| any | miss)) {
                let mut unanswered = (0..count).filter(|&row| !answered[row] && rows.wants(row));
                unanswered.find_map(|row| explain(&rows, row)).map_or(Ok(()), Err)?;
            }
        }
        if let (Values::I128(wide), Physical::I64) = (&values, self.returns.physical()) {
            values = Values::I64(wide.iter().map(|&value| value as i64).collect());
        }
        Ok(Flat { values, validity: both_valid(validity, wanted) })
    }
}

fn same_codes(left: &Vector, right: &Vector) -> bool {
    matches!((left.form(), right.form()), (Form::Dictionary(a), Form::Dictionary(b)) if a.is_same(b))
        && left.stored().len() == right.stored().len()
}

fn both_valid(left: Option<Buffer<bool>>, right: Option<Buffer<bool>>) -> Option<Buffer<bool>> {
    match (left, right) {
        (Some(left), Some(right)) if !left.is_same(&right) => {
            Some(left.iter().zip(&*right).map(|(a, b)| a & b).collect())
        }
        (left, right) => left.or(right),
    }
}
