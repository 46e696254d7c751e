//! Comparisons, `IN`, tests for NULL, and the least and greatest of several values.

use std::cmp::Ordering;

use hashbrown::HashSet;

use crate::column::order::{compare_rows, float_key};
use crate::column::{DataType, Flat, Physical, Primitive, Text, Value, Values, Vector};
use crate::error::{Error, Result};
use crate::function::call::Call;
use crate::function::cast::{CastMode, cast};
use crate::function::coerce::{common_type, comparison_type};
use crate::function::entry::Function;
use crate::function::input::slots;
use crate::function::kernel::{Kernel, Rows};
use crate::runtime::simd::vectorized;

pub fn functions() -> Vec<Function> {
    let holds_if = |less, equal, greater| move |call: &Call<'_>| compare(call, Test { less, equal, greater });
    vec![
        Function::operator("a = b", "Whether the two are equal. NaN equals itself.")
            .aliases(&["=="])
            .example("1 = 1.0", "true")
            .bind(holds_if(false, true, false)),
        Function::operator("a != b", "Whether the two differ.")
            .aliases(&["<>"])
            .example("'a' != 'A'", "true")
            .bind(holds_if(true, false, true)),
        Function::operator("a < b", "Whether `a` is less. Text is ordered by its UTF-8 bytes.")
            .example("'Z' < 'a'", "true")
            .bind(holds_if(true, false, false)),
        Function::operator("a <= b", "Whether `a` is less or equal.")
            .example("2 <= 2", "true")
            .bind(holds_if(true, true, false)),
        Function::operator("a > b", "Whether `a` is greater. Text is read as the type that it is compared with.")
            .example("'10' > 9", "true")
            .bind(holds_if(false, false, true)),
        Function::operator("a >= b", "Whether `a` is greater or equal.")
            .example("1 >= 2", "false")
            .bind(holds_if(false, true, true)),
        Function::operator("a <=> b", "Whether the two are equal or both NULL. It is never NULL.")
            .aliases(&["equal_null"])
            .example("NULL <=> NULL", "true")
            .bind(null_safe_equal),
        Function::new("in(value, candidate, ...)", "Whether the value equals a candidate. Written `value IN (a, b)`.")
            .example("2 IN (1, 2, 3)", "true")
            .bind(is_in),
        Function::new("not(condition)", "True for false, and false for true. Also written `NOT x`.")
            .aliases(&["!"])
            .example("not(1 = 2)", "true")
            .map(|condition: bool| !condition),
        Function::new("isnull(value)", "Whether the value is NULL. Also written `x IS NULL`.")
            .example("isnull(NULL)", "true")
            .bind(|call| Ok(null_test(call, true))),
        Function::new("isnotnull(value)", "Whether the value is not NULL. Also written `x IS NOT NULL`.")
            .example("isnotnull('')", "true")
            .bind(|call| Ok(null_test(call, false))),
        Function::new("greatest(a, b, ...)", "The greatest argument that is not NULL.")
            .example("greatest(3, NULL, 7)", "7")
            .bind(|call| extreme(call, Ordering::Greater)),
        Function::new("least(a, b, ...)", "The least argument that is not NULL.")
            .example("least('b', 'a')", "a")
            .bind(|call| extreme(call, Ordering::Less)),
        Function::new("raise_error(message)", "Stops the query with this message.")
            .example("if(1 > 2, raise_error('out of order'), 'fine')", "fine")
            .bind(|_| Ok(raise_error())),
    ]
}

fn raise_error() -> Kernel {
    Kernel::new([DataType::String], DataType::Null, |rows| {
        Ok(Flat::from_values(&DataType::Null, &vec![Value::Null; rows.count]))
    })
    .sees_nulls()
    .fails_with(Box::new(|rows, row| Some(Error::new(rows.show_whole(0, row)))))
}

/// The outcomes for which a comparison is true. One loop thus serves all six operators.
#[derive(Clone, Copy)]
struct Test {
    less: bool,
    equal: bool,
    greater: bool,
}

impl Test {
    #[inline(always)]
    fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        self.equal ^ ((a < b) & (self.less ^ self.equal)) ^ ((a > b) & (self.greater ^ self.equal))
    }
}

fn compared_type(call: &Call<'_>) -> Result<DataType> {
    // Outside ANSI mode a BOOLEAN beside a number is 1 or 0, as in Hive's `flag = 1`.
    let as_numbers = || match &call.types()[..] {
        [DataType::Boolean, other] | [other, DataType::Boolean] if !call.context.ansi && other.is_numeric() => {
            Some(if other.is_integer() { other.clone() } else { DataType::Double })
        }
        _ => None,
    };
    comparison_type(call.arguments, call.context).or_else(as_numbers).ok_or_else(|| call.mismatch())
}

fn compare(call: &Call<'_>, test: Test) -> Result<Kernel> {
    let common = compared_type(call)?;
    let kernel = match common.physical() {
        Physical::I64 => call.map(move |a: i64, b: i64| test.holds(a, b))?,
        Physical::I128 => call.map(move |a: i128, b: i128| test.holds(a, b))?,
        Physical::F64 => call.map(move |a: f64, b: f64| test.holds(float_key(a), float_key(b)))?,
        Physical::Text if test.less != test.greater => {
            call.map(move |a: Text, b: Text| test.holds(a.compare(b) as i8, 0))?
        }
        _ if test.less == test.greater => Kernel::new([], DataType::Boolean, move |rows| {
            let mut equal = equal_rows(rows, 0, 1);
            equal.iter_mut().for_each(|equal| *equal ^= test.less);
            Ok(Flat::new(equal))
        }),
        _ => Kernel::new([], DataType::Boolean, move |rows| {
            let (a, b) = (rows.flat(0), rows.flat(1));
            Ok(Flat::new(Vec::from_iter(
                (0..rows.count).map(|row| test.holds(compare_rows(&a, row, &b, row) as i8, 0)),
            )))
        }),
    };
    Ok(kernel.typed([common.clone(), common], DataType::Boolean).with_judged_casts())
}

/// Sets a flag for each item, in a loop that vectorizes.
#[inline(always)]
fn each<T>(flags: &mut [bool], items: impl Iterator<Item = T>, test: impl Fn(T) -> bool) {
    vectorized(
        #[inline(always)]
        move || {
            for (flag, item) in flags.iter_mut().zip(items) {
                *flag = test(item);
            }
        },
    );
}

/// Where two arguments of one type are equal. The answer for a NULL is arbitrary.
fn equal_rows(rows: &Rows<'_>, left: usize, right: usize) -> Vec<bool> {
    fn fixed<T: Primitive>(
        equal: &mut [bool],
        rows: &Rows<'_>,
        [left, right]: [usize; 2],
        same: impl Fn(T, T) -> bool,
    ) {
        each(equal, slots(rows, left).iter().zip(&*slots(rows, right)), |(&a, &b)| same(a, b));
    }
    let [left, right] = if rows.constant(left).is_some() { [right, left] } else { [left, right] };
    let (mut equal, values) = (vec![false; rows.count], rows.flat(left));
    match (&values.values, rows.constant(right)) {
        (Values::Bool(_), _) => fixed(&mut equal, rows, [left, right], |a: bool, b| a == b),
        (Values::I64(_), _) => fixed(&mut equal, rows, [left, right], |a: i64, b| a == b),
        (Values::I128(_), _) => fixed(&mut equal, rows, [left, right], |a: i128, b| a == b),
        (Values::F64(_), _) => fixed(&mut equal, rows, [left, right], |a, b| float_key(a) == float_key(b)),
        (Values::Text(texts), Some(constant)) if constant.texts().views()[0].is_short() => {
            let wanted = constant.texts().views()[0].bits();
            let differences = move |bits: u128| (bits ^ wanted) as u64 | ((bits ^ wanted) >> 64) as u64;
            each(&mut equal, texts.views().iter(), move |view| differences(view.bits()) == 0);
        }
        (Values::Text(texts), _) => {
            let others = rows.flat(right);
            let (reader, other_reader) = (texts.reader(), others.texts().reader());
            each(&mut equal, texts.views().iter().zip(others.texts().views()).enumerate(), |(row, (a, b))| {
                if a.is_short() {
                    a == b
                } else {
                    a.head() == b.head() && reader.get(row).has_at(0, other_reader.get(row))
                }
            });
        }
        (Values::List(_), _) => {
            let others = rows.flat(right);
            each(&mut equal, 0..rows.count, |row| compare_rows(&values, row, &others, row).is_eq());
        }
    }
    equal
}

/// For each row, whether an argument is not NULL.
fn valid_rows(rows: &Rows<'_>, index: usize) -> Vec<bool> {
    match (rows.constant(index), &rows.arguments[index].stored().validity) {
        (Some(constant), _) => vec![constant.is_valid(0); rows.count],
        (None, Some(validity)) => validity.to_vec(),
        (None, None) => vec![true; rows.count],
    }
}

fn null_test(call: &Call<'_>, null: bool) -> Kernel {
    let test =
        move |rows: &Rows<'_>| Ok(Flat::new(Vec::from_iter(valid_rows(rows, 0).into_iter().map(|valid| valid ^ null))));
    Kernel::new(call.types(), DataType::Boolean, test).sees_nulls()
}

fn null_safe_equal(call: &Call<'_>) -> Result<Kernel> {
    let kernel = Kernel::new(vec![compared_type(call)?; 2], DataType::Boolean, |rows| {
        let outcomes = equal_rows(rows, 0, 1).into_iter().zip(valid_rows(rows, 0)).zip(valid_rows(rows, 1));
        Ok(Flat::new(Vec::from_iter(outcomes.map(|((equal, a), b)| (equal & a & b) | !(a | b)))))
    });
    Ok(kernel.with_judged_casts().sees_nulls())
}

fn is_in(call: &Call<'_>) -> Result<Kernel> {
    /// Up to this many candidates, a vectorized pass for each beats one pass with a hash table.
    const FEW: usize = 6;
    let common = compared_type(call)?;
    let parameters = vec![common.clone(); call.arguments.len()];
    let set = (call.arguments.len() > 1 + FEW).then(|| Candidates::new(call, &common)).flatten();
    let kernel = Kernel::new(parameters, DataType::Boolean, move |rows| {
        let (mut found, mut known) = (vec![false; rows.count], vec![true; rows.count]);
        if let Some(set) = &set {
            found = set.find(&rows.flat(0));
            known.fill(!set.has_null);
        }
        for candidate in (1..rows.arguments.len()).take_while(|_| set.is_none()) {
            let outcomes = equal_rows(rows, 0, candidate).into_iter().zip(valid_rows(rows, candidate));
            for ((found, known), (equal, valid)) in found.iter_mut().zip(&mut known).zip(outcomes) {
                (*found, *known) = (*found | (equal & valid), *known & valid);
            }
        }
        let answered = valid_rows(rows, 0).into_iter().zip(&found).zip(known);
        let answered = answered.map(|((valid, found), known)| valid & (found | known)).collect();
        Ok(Flat::with_validity(found, answered))
    });
    Ok(kernel.with_judged_casts().sees_nulls())
}

/// The constants of a long `IN` list.
#[derive(Default)]
struct Candidates {
    /// Numbers, and the views of short strings.
    keys: HashSet<i128>,
    long_texts: HashSet<String>,
    has_null: bool,
}

impl Candidates {
    /// `None` unless all are constants that can be cast.
    fn new(call: &Call<'_>, common: &DataType) -> Option<Self> {
        let mut set = Self::default();
        for argument in &call.arguments[1..] {
            let given = Vector::constant(argument.data_type.clone(), argument.constant.as_ref()?, 1);
            let cast =
                (cast(&argument.data_type, common, CastMode::Strict, call.context).ok()?.kernel)(&[given], 1).ok()?;
            let key = match &cast.stored().values {
                _ if !cast.stored().is_valid(0) => {
                    set.has_null = true;
                    continue;
                }
                Values::I64(values) => values[0].into(),
                Values::I128(values) => values[0],
                Values::F64(values) => float_key(values[0]).into(),
                Values::Text(texts) if texts.views()[0].is_short() => texts.views()[0].bits() as i128,
                Values::Text(texts) => {
                    set.long_texts.insert(texts.get(0).into());
                    continue;
                }
                Values::Bool(_) | Values::List(_) => return None,
            };
            set.keys.insert(key);
        }
        Some(set)
    }

    fn find(&self, values: &Flat) -> Vec<bool> {
        let has = |key: i128| self.keys.contains(&key);
        match &values.values {
            Values::I64(values) if (1..=16).contains(&self.keys.len()) => {
                let mut keys = self.keys.iter().cycle();
                let keys: [i64; 16] = std::array::from_fn(|_| keys.next().map_or(0, |&key| key as i64));
                let mut found = vec![false; values.len()];
                each(&mut found, values.iter(), move |value| {
                    keys.iter().fold(false, |found, key| found | (key == value))
                });
                found
            }
            Values::I64(values) => values.iter().map(|&value| has(value.into())).collect(),
            Values::I128(values) => values.iter().map(|&value| has(value)).collect(),
            Values::F64(values) => values.iter().map(|&value| has(float_key(value).into())).collect(),
            Values::Text(texts) => (texts.views().iter().zip(texts.iter()))
                .map(
                    |(view, text)| {
                        if view.is_short() { has(view.bits() as i128) } else { self.long_texts.contains(text) }
                    },
                )
                .collect(),
            Values::Bool(_) | Values::List(_) => vec![false; values.len()],
        }
    }
}

/// In each row, the argument that lies furthest in the `wanted` direction.
fn extreme(call: &Call<'_>, wanted: Ordering) -> Result<Kernel> {
    let common = common_type(&call.types(), call.context).ok_or_else(|| call.mismatch())?;
    let kernel = Kernel::new(vec![common.clone(); call.arguments.len()], common, move |rows| {
        let mut best = rows.flat(0).into_owned();
        for next in (1..rows.arguments.len()).map(|index| rows.flat(index)) {
            best = match best.values {
                Values::I64(_) => better_slots(&best, &next, wanted, |slot: i64| slot),
                Values::F64(_) => better_slots(&best, &next, wanted, float_key),
                _ => {
                    let wins = |row| {
                        next.is_valid(row) && (!best.is_valid(row) || compare_rows(&next, row, &best, row) == wanted)
                    };
                    let picks: Vec<_> =
                        (0..rows.count).map(|row| (row + rows.count * usize::from(wins(row))) as u32).collect();
                    best.append(&next);
                    best.take(&picks)
                }
            };
        }
        Ok(best)
    });
    Ok(kernel.sees_nulls())
}

fn better_slots<T: Primitive>(best: &Flat, next: &Flat, wanted: Ordering, key: impl Fn(T) -> i64) -> Flat {
    let validity = |values: &Flat| values.validity.clone().unwrap_or_else(|| vec![true; values.len()].into());
    let (mut slots, mut valid, next_valid) = (best.slots::<T>().to_vec(), validity(best).to_vec(), validity(next));
    // Flipping every bit reverses the order.
    let flip = -i64::from(wanted == Ordering::Less);
    let pairs = slots.iter_mut().zip(&mut valid).zip(next.slots().iter().zip(&*next_valid));
    vectorized(
        #[inline(always)]
        move || {
            for ((slot, valid), (&next, &next_valid)) in pairs {
                let wins = next_valid & (!*valid | (key(next) ^ flip > key(*slot) ^ flip));
                (*slot, *valid) = (if wins { next } else { *slot }, *valid | next_valid);
            }
        },
    );
    Flat::with_validity(slots, valid)
}
