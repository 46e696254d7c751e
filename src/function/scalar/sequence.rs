//! `sequence`: evenly spaced integers, dates or timestamps.

use std::sync::Arc;

use super::interval;
use super::lists::{check_size, fill};
use crate::column::calendar::{self, MICROS_PER_DAY};
use crate::column::{DataType, Flat, Lists};
use crate::error::{Error, Result};
use crate::function::call::Call;
use crate::function::coerce::{common_type, comparison_type};
use crate::function::input::slots;
use crate::function::kernel::Kernel;

pub fn sequence(call: &Call<'_>) -> Result<Kernel> {
    let bounds = comparison_type(&call.arguments[..2], call.context);
    let step = call.arguments.get(2).map(|step| step.data_type.clone());
    let (element, step_type) = match (bounds, &step) {
        (Some(point @ (DataType::Date | DataType::Timestamp)), None | Some(DataType::Null)) => (point, interval::DAYS),
        (Some(point @ (DataType::Date | DataType::Timestamp)), Some(step @ DataType::Interval { .. })) => {
            (point, step.clone())
        }
        _ => {
            let integer =
                common_type(&call.types(), call.context).filter(DataType::is_integer).ok_or_else(|| call.mismatch())?;
            (integer.clone(), integer)
        }
    };
    let by_months = matches!(step_type, DataType::Interval { end, .. } if end.counts_months());
    let parameters = Vec::from_iter([element.clone(), element.clone()].into_iter().chain(step.map(|_| step_type)));
    let kernel = Kernel::new(parameters, DataType::array(element.clone()), move |rows| {
        let (firsts, lasts) = (slots::<i64>(rows, 0), slots::<i64>(rows, 1));
        let steps = (rows.arguments.len() > 2).then(|| slots::<i64>(rows, 2));
        let (spans, items) = fill(rows, |row, items| {
            let (first, last) = (firsts[row], lasts[row]);
            let unit = if element.is_integer() { 1 } else { MICROS_PER_DAY };
            let step = steps.as_ref().map_or(if first <= last { unit } else { -unit }, |steps| steps[row]);
            if first != last && (step == 0 || (step > 0) != (first < last)) {
                return Err(Error::new(format!(
                    "a sequence never gets from {} to {} by this step",
                    rows.show(0, row),
                    rows.show(1, row)
                )));
            }
            if element == DataType::Date && !by_months && step % MICROS_PER_DAY != 0 {
                return Err(Error::new("a sequence of dates needs a step of whole days"));
            }
            // The count can only be estimated where months or days differ in length.
            let distance =
                u128::from(first.abs_diff(last)) * if element == DataType::Date { MICROS_PER_DAY as u128 } else { 1 };
            let stride = u128::from(step.unsigned_abs()) * if by_months { 28 * MICROS_PER_DAY as u128 } else { 1 };
            let count = usize::try_from(distance / stride.max(1) + 1).unwrap_or(usize::MAX);
            check_size(items.len().saturating_add(count))?;
            if element.is_integer() || step == 0 {
                items.extend((0..count as i64).map(|index| first.wrapping_add(index.wrapping_mul(step))));
                return Ok(());
            }
            let moved = |amount: i64| match (&element, by_months) {
                (DataType::Date, true) => calendar::add_months(first, amount),
                (DataType::Date, false) => Some(first + amount.div_euclid(MICROS_PER_DAY)),
                (_, true) => interval::add_months(first, amount, rows.zone),
                (_, false) => interval::add_micros(first, amount, rows.zone),
            };
            let points = (0..=count as i64).map_while(|index| moved(step.checked_mul(index)?));
            items.extend(points.take_while(|point| (first.min(last)..=first.max(last)).contains(point)));
            Ok(())
        })?;
        Ok(Flat::new(Lists { spans: spans.into(), elements: Arc::new(Flat::new(items)) }))
    });
    Ok(kernel.can_fail_if(true))
}
