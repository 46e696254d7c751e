//! The aggregate functions, and the lookup that settles a call of one.

use std::cmp::Ordering::{Greater, Less};
use std::sync::LazyLock;

use super::extreme::{self, AND, OR, XOR};
use super::method::{AggregateOptions, Aggregation, Call};
use super::moments::{Joint, Shape, Spread, statistic};
use super::pick::{self, Rule};
use super::sum::{self, Overflow};
use super::{gather, percentile, sketch, tally};
use crate::error::{Error, Result};
use crate::function::bound::{Aggregate, Argument};
use crate::function::entry::{Function, FunctionKind};

type Binder = fn(&Call) -> Result<Aggregation>;

fn definitions() -> Vec<(Function, Binder)> {
    let mut all = Vec::new();
    let mut add = |function: Function, bind: Binder| all.push((function.kind(FunctionKind::Aggregate), bind));
    add(
        Function::new("count(*), count(x, ...)", "The number of rows, or of rows in which no argument is NULL.")
            .example("SELECT count(x) FROM VALUES (NULL), (2), (5), (NULL) AS t(x)", "2"),
        sum::count,
    );
    add(
        Function::new("count_if(condition)", "The number of rows in which the condition is true.")
            .example("SELECT count_if(id > 2) FROM range(5)", "2"),
        sum::count_if,
    );
    add(
        Function::new(
            "sum(x)",
            "The total. Doubles are compensated for rounding; an exact total that overflows is an error.",
        )
        .example("SELECT sum(id) FROM range(5)", "10"),
        |call| sum::sum(call, Overflow::Error),
    );
    add(
        Function::new("try_sum(x)", "The total, or NULL if it overflows.")
            .example("SELECT try_sum(9223372036854775807) FROM range(5)", "NULL"),
        |call| sum::sum(call, Overflow::Null),
    );
    add(
        Function::new("avg(x)", "The mean. That of a DECIMAL has four more digits after the point.")
            .aliases(&["mean"])
            .example("SELECT avg(id) FROM range(4)", "1.5"),
        |call| sum::average(call, Overflow::Error),
    );
    add(
        Function::new("try_avg(x)", "The mean, or NULL if it overflows.")
            .example("SELECT try_avg(id) FROM range(4)", "1.5"),
        |call| sum::average(call, Overflow::Null),
    );
    add(Function::new("min(x)", "The least value.").example("SELECT min(id) FROM range(5)", "0"), extreme::min);
    add(Function::new("max(x)", "The greatest value.").example("SELECT max(id) FROM range(5)", "4"), extreme::max);
    add(
        Function::new("min_by(x, key)", "The value of x in a row with the least key.")
            .example("SELECT min_by(id, -id) FROM range(5)", "4"),
        |call| pick::by_key(call, Less),
    );
    add(
        Function::new("max_by(x, key)", "The value of x in a row with the greatest key.")
            .example("SELECT max_by(id, -id) FROM range(5)", "0"),
        |call| pick::by_key(call, Greater),
    );
    add(
        Function::new("first(x[, ignore_nulls]) [IGNORE NULLS]", "The value in the first row.")
            .aliases(&["first_value"])
            .example("SELECT first(x, true) FROM VALUES (NULL), (2), (5), (NULL) AS t(x)", "2"),
        |call| pick::by_position(call, Rule::First),
    );
    add(
        Function::new("last(x[, ignore_nulls]) [IGNORE NULLS]", "The value in the last row.")
            .aliases(&["last_value"])
            .example("SELECT last(x, true) FROM VALUES (NULL), (2), (5), (NULL) AS t(x)", "5"),
        |call| pick::by_position(call, Rule::Last),
    );
    add(
        Function::new("any_value(x[, ignore_nulls]) [IGNORE NULLS]", "The value in some row.")
            .example("SELECT any_value(id DIV 5) FROM range(5)", "0"),
        |call| pick::by_position(call, Rule::Any),
    );
    add(
        Function::new("bool_and(condition)", "Whether the condition is true in every row where it is not NULL.")
            .aliases(&["every"])
            .example("SELECT bool_and(id > 0) FROM range(5)", "false"),
        extreme::bool_and,
    );
    add(
        Function::new("bool_or(condition)", "Whether the condition is true in some row.")
            .aliases(&["any", "some"])
            .example("SELECT bool_or(id > 3) FROM range(5)", "true"),
        extreme::bool_or,
    );
    add(
        Function::new("bit_and(x)", "The bits that are set in every value.")
            .example("SELECT bit_and(id) FROM range(5, 8)", "4"),
        extreme::bitwise::<AND>,
    );
    add(
        Function::new("bit_or(x)", "The bits that are set in some value.")
            .example("SELECT bit_or(id) FROM range(5)", "7"),
        extreme::bitwise::<OR>,
    );
    add(
        Function::new("bit_xor(x)", "The bits that are set in an odd number of values.")
            .example("SELECT bit_xor(id) FROM range(5)", "4"),
        extreme::bitwise::<XOR>,
    );
    add(
        Function::new("var_samp(x)", "The sample variance.")
            .aliases(&["variance"])
            .example("SELECT var_samp(id) FROM range(5)", "2.5"),
        |call| statistic(call, Spread::sample_variance),
    );
    add(
        Function::new("var_pop(x)", "The population variance.").example("SELECT var_pop(id) FROM range(5)", "2.0"),
        |call| statistic(call, Spread::population_variance),
    );
    add(
        Function::new("stddev_samp(x)", "The sample standard deviation.")
            .aliases(&["stddev", "std"])
            .example("SELECT stddev(id) FROM range(3)", "1.0"),
        |call| statistic(call, |x: &Spread| x.sample_variance().map(f64::sqrt)),
    );
    add(
        Function::new("stddev_pop(x)", "The population standard deviation.")
            .example("SELECT stddev_pop(id) FROM range(2)", "0.5"),
        |call| statistic(call, |x: &Spread| x.population_variance().map(f64::sqrt)),
    );
    add(
        Function::new("skewness(x)", "How far the distribution leans to the right.")
            .example("SELECT round(skewness(id * id), 2) FROM range(3)", "0.53"),
        |call| statistic(call, Shape::skewness),
    );
    add(
        Function::new("kurtosis(x)", "How much heavier the tails are than those of a normal distribution.")
            .example("SELECT round(kurtosis(id), 1) FROM range(5)", "-1.3"),
        |call| statistic(call, Shape::kurtosis),
    );
    add(
        Function::new("covar_samp(y, x)", "The sample covariance.")
            .example("SELECT covar_samp(2 * id, id) FROM range(5)", "5.0"),
        |call| statistic(call, |it: &Joint| (it.x.count > 1.0).then(|| it.products / (it.x.count - 1.0))),
    );
    add(
        Function::new("covar_pop(y, x)", "The population covariance.")
            .example("SELECT covar_pop(2 * id, id) FROM range(5)", "4.0"),
        |call| statistic(call, |it: &Joint| Some(it.products / it.x.count)),
    );
    add(
        Function::new("corr(y, x)", "Pearson's correlation coefficient.")
            .example("SELECT corr(-id, id) FROM range(5)", "-1.0"),
        |call| statistic(call, Joint::correlation),
    );
    add(
        Function::new("regr_slope(y, x)", "The slope of the least-squares line.")
            .example("SELECT regr_slope(2 * id + 1, id) FROM range(5)", "2.0"),
        |call| statistic(call, Joint::slope),
    );
    add(
        Function::new("regr_intercept(y, x)", "The value of the least-squares line where x is zero.")
            .example("SELECT regr_intercept(2 * id + 1, id) FROM range(5)", "1.0"),
        |call| statistic(call, |it: &Joint| Some(it.y.mean - it.slope()? * it.x.mean)),
    );
    add(
        Function::new("regr_r2(y, x)", "The share of the variance of y that the least-squares line explains.")
            .example("SELECT regr_r2(2 * id + 1, id) FROM range(5)", "1.0"),
        |call| statistic(call, Joint::determination),
    );
    add(
        Function::new("regr_count(y, x)", "The number of rows in which neither is NULL.")
            .example("SELECT regr_count(x, 1) FROM VALUES (NULL), (2), (5), (NULL) AS t(x)", "2"),
        |call| call.takes(2..=2).and_then(|()| sum::count(call)),
    );
    add(
        Function::new("regr_avgx(y, x)", "The mean of x where neither is NULL.")
            .example("SELECT regr_avgx(2 * id, id) FROM range(5)", "2.0"),
        |call| statistic(call, |it: &Joint| Some(it.x.mean)),
    );
    add(
        Function::new("regr_avgy(y, x)", "The mean of y where neither is NULL.")
            .example("SELECT regr_avgy(2 * id, id) FROM range(5)", "4.0"),
        |call| statistic(call, |it: &Joint| Some(it.y.mean)),
    );
    add(
        Function::new("regr_sxx(y, x)", "The sum of the squared distances of x from its mean.")
            .example("SELECT regr_sxx(2 * id, id) FROM range(5)", "10.0"),
        |call| statistic(call, |it: &Joint| Some(it.x.squares)),
    );
    add(
        Function::new("regr_syy(y, x)", "The sum of the squared distances of y from its mean.")
            .example("SELECT regr_syy(2 * id, id) FROM range(5)", "40.0"),
        |call| statistic(call, |it: &Joint| Some(it.y.squares)),
    );
    add(
        Function::new("regr_sxy(y, x)", "The sum of the products of both distances from the mean.")
            .example("SELECT regr_sxy(2 * id, id) FROM range(5)", "20.0"),
        |call| statistic(call, |it: &Joint| Some(it.products)),
    );
    add(
        Function::new("median(x)", "The middle value, or the mean of the two in the middle.")
            .example("SELECT median(id) FROM range(4)", "1.5"),
        percentile::median,
    );
    add(
        Function::new(
            "percentile(x, fraction[, frequency])",
            "The interpolated percentile, or an array of them for an array of fractions.",
        )
        .example("SELECT percentile(id, array(0.25, 0.625)) FROM range(5)", "[1.0, 2.5]"),
        percentile::percentile,
    );
    add(
        Function::new("percentile_cont(fraction) WITHIN GROUP (ORDER BY x)", "The interpolated percentile.")
            .example("SELECT percentile_cont(0.625) WITHIN GROUP (ORDER BY id) FROM range(5)", "2.5"),
        |call| percentile::within_group(call, true),
    );
    add(
        Function::new(
            "percentile_disc(fraction) WITHIN GROUP (ORDER BY x)",
            "The first value at which that fraction of the rows is reached.",
        )
        .example("SELECT percentile_disc(0.625) WITHIN GROUP (ORDER BY id) FROM range(5)", "3.0"),
        |call| percentile::within_group(call, false),
    );
    add(
        Function::new(
            "approx_percentile(x, fraction[, accuracy])",
            "The least value at which that fraction of the rows is reached. It is always exact.",
        )
        .aliases(&["percentile_approx"])
        .example("SELECT approx_percentile(id, 0.625) FROM range(5)", "3"),
        percentile::approx_percentile,
    );
    add(
        Function::new(
            "approx_count_distinct(x[, relative_error])",
            "The number of distinct values: exact up to 128, then usually within 3%.",
        )
        .example("SELECT approx_count_distinct(id % 3) FROM range(5)", "3"),
        sketch::approx_count_distinct,
    );
    add(
        Function::new(
            "mode(x), mode() WITHIN GROUP (ORDER BY x)",
            "The most frequent value; of several, the first in order.",
        )
        .example("SELECT mode(id % 3) FROM range(5)", "0"),
        tally::mode,
    );
    add(
        Function::new("collect_list(x)", "An array of the values that are not NULL.")
            .aliases(&["array_agg"])
            .example("SELECT collect_list(x) FROM VALUES (NULL), (2), (5), (NULL) AS t(x)", "[2, 5]"),
        gather::collect_list,
    );
    add(
        Function::new("collect_set(x)", "An array of the distinct values that are not NULL, in no set order.")
            .example("SELECT sort_array(collect_set(id % 2)) FROM range(5)", "[0, 1]"),
        tally::collect_set,
    );
    add(
        Function::new(
            "listagg(x[, separator]) [WITHIN GROUP (ORDER BY key, ...)]",
            "The values that are not NULL, joined into one text.",
        )
        .aliases(&["string_agg"])
        .example("SELECT listagg(id, '-') WITHIN GROUP (ORDER BY id DESC) FROM range(3)", "2-1-0"),
        gather::listagg,
    );
    all
}

/// The entries for the registry.
pub fn functions() -> Vec<Function> {
    definitions().into_iter().map(|(function, _)| function).collect()
}

/// The main name of the aggregate that `call` names, and how it is computed.
pub fn settle(call: &Call) -> Result<(&'static str, Aggregation)> {
    static DEFINITIONS: LazyLock<Vec<(Function, Binder)>> = LazyLock::new(definitions);
    let (function, bind) =
        call.find(&DEFINITIONS)?.ok_or_else(|| Error::sql(format!("`{}` is not an aggregate function", call.name)))?;
    Ok((function.name, bind(call)?))
}

/// Settles a call of an aggregate. `count(*)` has no arguments.
pub fn aggregate(name: &str, arguments: &[Argument], options: &AggregateOptions) -> Result<Aggregate> {
    let (name, Aggregation { parameters, returns, depends_on_order, method }) =
        settle(&Call { name, arguments, options })?;
    let result_type = returns.clone();
    let accumulator = Box::new(move || method.clone().accumulator(result_type.clone()));
    Ok(Aggregate { name, parameters, returns, depends_on_order, accumulator })
}
