//! Powers, logarithms, trigonometry and random numbers, all on DOUBLE.

use std::f64::consts::{E, PI};
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU64, Ordering};

use crate::column::{DataType, Flat, Value};
use crate::error::Result;
use crate::function::call::Call;
use crate::function::entry::Function;
use crate::function::kernel::Kernel;

pub fn functions() -> Vec<Function> {
    // These call the C library for each value, so one loop serves them all.
    let library =
        |usage, summary, function: fn(f64) -> f64| Function::new(usage, summary).map(move |x: f64| function(x));
    vec![
        Function::new("sign(x)", "-1.0, 0.0 or 1.0.")
            .aliases(&["signum"])
            .example("sign(-5)", "-1.0")
            .map(|x: f64| if x == 0.0 { x } else { x.signum() }),
        Function::new("sqrt(x)", "The square root; NaN for a negative number.")
            .example("sqrt(16)", "4.0")
            .map(f64::sqrt),
        library("cbrt(x)", "The cube root.", f64::cbrt).example("cbrt(8)", "2.0"),
        Function::new("pow(base, exponent)", "The base raised to the exponent.")
            .aliases(&["power"])
            .example("pow(2, 10)", "1024.0")
            .map(|base: f64, exponent: f64| match exponent {
                2.0 => base * base,
                _ if base.abs() == 1.0 && !exponent.is_finite() => f64::NAN,
                _ => base.powf(exponent),
            }),
        Function::new("hypot(x, y)", "The square root of x² + y².").example("hypot(3, 4)", "5.0").map(f64::hypot),
        library("exp(x)", "e raised to `x`.", f64::exp).example("exp(0)", "1.0"),
        library("expm1(x)", "`exp(x) - 1`, precise near zero.", f64::exp_m1).example("expm1(0)", "0.0"),
        Function::new("ln(x)", "The natural logarithm; NULL unless `x` is positive.")
            .example("ln(1)", "0.0")
            .map(|x: f64| logarithm(x, f64::ln)),
        Function::new("log(x[, y])", "The natural logarithm of `x`, or the logarithm of `y` to the base `x`.")
            .example("log(2, 8)", "3.0")
            .bind(|call| match call.arguments.len() {
                1 => call.map(|x: f64| logarithm(x, f64::ln)),
                _ => call.map(|base: f64, x: f64| Some(logarithm(x, f64::ln)? / logarithm(base, f64::ln)?)),
            }),
        Function::new("log10(x)", "The logarithm to the base 10.")
            .example("log10(1000)", "3.0")
            .map(|x: f64| logarithm(x, f64::log10)),
        Function::new("log2(x)", "The logarithm to the base 2.")
            .example("log2(8)", "3.0")
            .map(|x: f64| logarithm(x, |x| x.ln() / std::f64::consts::LN_2)),
        Function::new("log1p(x)", "`ln(1 + x)`, precise near zero.")
            .example("log1p(0)", "0.0")
            .map(|x: f64| logarithm(x + 1.0, |_| x.ln_1p())),
        library("sin(radians)", "The sine.", f64::sin).example("sin(0)", "0.0"),
        library("cos(radians)", "The cosine.", f64::cos).example("cos(0)", "1.0"),
        library("tan(radians)", "The tangent.", f64::tan).example("tan(0)", "0.0"),
        library("cot(radians)", "The cotangent.", |x| x.tan().recip()).example("cot(0)", "Infinity"),
        library("asin(x)", "The angle with this sine.", f64::asin).example("asin(0)", "0.0"),
        library("acos(x)", "The angle with this cosine.", f64::acos).example("acos(1)", "0.0"),
        library("atan(x)", "The angle with this tangent.", f64::atan).example("atan(0)", "0.0"),
        Function::new("atan2(y, x)", "The angle of the point (x, y).")
            .example("degrees(atan2(1, 0))", "90.0")
            .map(|y: f64, x: f64| (y + 0.0).atan2(x + 0.0)),
        library("sinh(x)", "The hyperbolic sine.", f64::sinh).example("sinh(0)", "0.0"),
        library("cosh(x)", "The hyperbolic cosine.", f64::cosh).example("cosh(0)", "1.0"),
        library("tanh(x)", "The hyperbolic tangent.", f64::tanh).example("tanh(0)", "0.0"),
        Function::new("degrees(radians)", "An angle in degrees.")
            .example("degrees(pi())", "180.0")
            .map(f64::to_degrees),
        Function::new("radians(degrees)", "An angle in radians.")
            .example("radians(180) = pi()", "true")
            .map(f64::to_radians),
        Function::new("pi()", "The number π.").example("pi()", "3.141592653589793").map(|| PI),
        Function::new("e()", "Euler's number.").example("e()", "2.718281828459045").map(|| E),
        Function::new("factorial(n)", "The product of 1 to `n`; NULL unless `n` is from 0 to 20.")
            .example("factorial(5)", "120")
            .map(|n: i32| (0..=20).contains(&n).then(|| (1..=i64::from(n)).product::<i64>())),
        Function::new("isnan(x)", "Whether `x` is NaN. NULL is not.").example("isnan(sqrt(-1))", "true").bind(|_| {
            let kernel = Kernel::new([DataType::Double], DataType::Boolean, |rows| Ok(Flat::new(nans(&rows.flat(0)))));
            Ok(kernel.sees_nulls())
        }),
        Function::new("nanvl(x, fallback)", "`x`, or the fallback if it is NaN.")
            .example("nanvl(sqrt(-1), 0)", "0.0")
            .bind(nanvl),
        Function::new(
            "width_bucket(x, low, high, buckets)",
            "Which of so many equal steps from `low` to `high` holds `x`, from 1.",
        )
        .example("width_bucket(30, 0, 100, 4)", "2")
        .map(width_bucket),
        Function::new(
            "rand([seed])",
            "A random number from 0 up to 1. A seed does not give the numbers that it gives in Spark.",
        )
        .aliases(&["random"])
        .example("rand() < 1", "true")
        .bind(rand),
    ]
}

#[inline(always)]
fn logarithm(x: f64, function: impl Fn(f64) -> f64) -> Option<f64> {
    if x <= 0.0 { None } else { Some(function(x)) }
}

fn nans(values: &Flat) -> Vec<bool> {
    values.slots::<f64>().iter().enumerate().map(|(row, x)| x.is_nan() && values.is_valid(row)).collect()
}

fn nanvl(call: &Call<'_>) -> Result<Kernel> {
    let narrow = call.types() == [DataType::Float, DataType::Float];
    let number = if narrow { DataType::Float } else { DataType::Double };
    let kernel = Kernel::new([number.clone(), number.clone()], number, |rows| {
        let sides = [rows.flat(0), rows.flat(1)];
        let picked = nans(&sides[0]).into_iter().map(|nan| &sides[usize::from(nan)]).enumerate();
        Ok(picked.map(|(row, side)| side.is_valid(row).then_some(side.slots::<f64>()[row])).collect())
    });
    Ok(kernel.sees_nulls())
}

fn width_bucket(x: f64, low: f64, high: f64, buckets: i64) -> Option<i64> {
    if !(1..i64::MAX).contains(&buckets) || x.is_nan() || low == high || !low.is_finite() || !high.is_finite() {
        return None;
    }
    let (before, after) = if low < high { (x < low, x >= high) } else { (x > low, x <= high) };
    let steps = (buckets as f64 * (x - low) / (high - low)) as i64;
    Some(if before { 0 } else { 1 + if after { buckets } else { steps.min(buckets) } })
}

/// SplitMix64: each number is a hash of a counter, so threads share nothing but the counter.
fn rand(call: &Call<'_>) -> Result<Kernel> {
    const STEP: u64 = 0x9E37_79B9_7F4A_7C15;
    let counter = AtomicU64::new(match call.constant(0) {
        None if call.arguments.is_empty() => RandomState::new().hash_one(0),
        Some(&Value::Int(seed)) => seed as u64,
        Some(Value::Null) => 0,
        _ => return Err(call.needs_constant("its integer seed")),
    });
    let kernel = Kernel::new(call.types(), DataType::Double, move |rows| {
        let first = counter.fetch_add(STEP.wrapping_mul(rows.count as u64), Ordering::Relaxed);
        let numbers = (1..rows.count as u64 + 1).map(|row| {
            let bits = first.wrapping_add(STEP.wrapping_mul(row));
            let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
            let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
            ((bits ^ bits >> 31) >> 11) as f64 / (1u64 << 53) as f64
        });
        Ok(Flat::new(Vec::from_iter(numbers)))
    });
    Ok(kernel.sees_nulls().volatile())
}
