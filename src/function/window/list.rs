//! The window functions, and the lookup that settles a call of one, or of an aggregate, with `OVER`.

use std::sync::{Arc, LazyLock};

use super::frame::{Framing, Shift};
use super::offset;
use super::rank;
use crate::column::{DataType, Flat, Primitive, Value, Vector, selection};
use crate::error::{Error, Result};
use crate::function::aggregate::{self, AggregateOptions, Call, Counted};
use crate::function::bound::{Argument, Frame, Reach, RunningCall, Standing, WindowFunction, WindowInput};
use crate::function::context::Context;
use crate::function::entry::{Function, FunctionKind};

/// What a query says of a window call besides its arguments.
#[derive(Clone, Debug, Default)]
pub struct WindowOptions {
    /// `None` if the query wrote no frame.
    pub frame: Option<Frame>,
    /// The types of the `ORDER BY` keys.
    pub order: Vec<DataType>,
    pub aggregate: AggregateOptions,
    /// The last argument is the condition of `FILTER`.
    pub filtered: bool,
}

/// Takes the frame, if the query wrote one. The name of the result is filled in later.
type Binder = fn(&Call, Option<Framing>) -> Result<WindowFunction>;

fn definitions() -> Vec<(Function, Binder)> {
    let mut all = Vec::new();
    let mut add = |function: Function, bind: Binder| all.push((function.kind(FunctionKind::Window), bind));
    add(
        Function::new("row_number()", "The position of the row in its partition, from 1.")
            .example("SELECT max(n) FROM (SELECT row_number() OVER (ORDER BY id) AS n FROM range(3))", "3"),
        |call, frame| {
            check_ranking(call, frame, 0)?;
            let reach = by_standing(|at| i64::from(at.row) + 1);
            Ok(function(Vec::new(), DataType::Int, false, reach, |input| Ok(rank::row_numbers(input))))
        },
    );
    add(
        Function::new("rank()", "One more than the number of rows that sort before this one.")
            .example("SELECT rank() OVER (ORDER BY id DIV 2) FROM range(3) ORDER BY id DESC LIMIT 1", "3"),
        |call, frame| ranking(call, frame, DataType::Int, |at| i64::from(at.rows_before) + 1),
    );
    add(
        Function::new("dense_rank()", "The rank, without gaps after ties.")
            .example("SELECT dense_rank() OVER (ORDER BY id DIV 2) FROM range(3) ORDER BY id DESC LIMIT 1", "2"),
        |call, frame| ranking(call, frame, DataType::Int, |at| i64::from(at.runs_before) + 1),
    );
    add(
        Function::new("percent_rank()", "The share of the other rows that sort before this one.")
            .example("SELECT percent_rank() OVER (ORDER BY id DIV 3) FROM range(5) ORDER BY id DESC LIMIT 1", "0.75"),
        |call, frame| {
            ranking(call, frame, DataType::Double, |at| {
                f64::from(at.rows_before) / f64::from(at.partition_rows.max(2) - 1)
            })
        },
    );
    add(
        Function::new("cume_dist()", "The share of the rows that do not sort after this one.")
            .example("SELECT cume_dist() OVER (ORDER BY id) FROM range(4) ORDER BY id LIMIT 1", "0.25"),
        |call, frame| {
            ranking(call, frame, DataType::Double, |at| f64::from(at.rows_through) / f64::from(at.partition_rows))
        },
    );
    add(
        Function::new("ntile(n)", "Which of n nearly equal parts of the partition the row is in, from 1.")
            .example("SELECT ntile(4) OVER (ORDER BY id) FROM range(100) ORDER BY id DESC LIMIT 1", "4"),
        |call, frame| {
            check_ranking(call, frame, 1)?;
            let count = call.constant(0, "a positive number of buckets", positive)?.unwrap_or(1);
            let reach = by_standing(move |at| rank::tile(at, count));
            Ok(function(call.types(), DataType::Int, false, reach, move |input| Ok(rank::tiles(input, count as usize))))
        },
    );
    add(
        Function::new(
            "lag(x[, offset[, default]]) [IGNORE NULLS]",
            "The value so many rows back, or the default if there is no such row.",
        )
        .example("SELECT lag(id) OVER (ORDER BY id) FROM range(5) ORDER BY id DESC LIMIT 1", "3"),
        |call, frame| shift(call, frame, -1),
    );
    add(
        Function::new(
            "lead(x[, offset[, default]]) [IGNORE NULLS]",
            "The value so many rows on, or the default if there is no such row.",
        )
        .example("SELECT lead(id, 2) OVER (ORDER BY id) FROM range(5) ORDER BY id LIMIT 1", "2"),
        |call, frame| shift(call, frame, 1),
    );
    add(
        Function::new("nth_value(x, n) [IGNORE NULLS]", "The value in row n of the frame, from 1.")
            .example("SELECT nth_value(id, 2) OVER (ORDER BY id) FROM range(5) ORDER BY id DESC LIMIT 1", "1"),
        nth_value,
    );
    all
}

/// The entries for the registry.
pub fn functions() -> Vec<Function> {
    definitions().into_iter().map(|(function, _)| function).collect()
}

/// Settles a call with `OVER`.
pub fn window(
    name: &str,
    arguments: &[Argument],
    options: &WindowOptions,
    context: &Context,
) -> Result<WindowFunction> {
    static DEFINITIONS: LazyLock<Vec<(Function, Binder)>> = LazyLock::new(definitions);
    let arguments = &arguments[..arguments.len() - usize::from(options.filtered)];
    let call = Call { name, arguments, options: &options.aggregate };
    let framing = Framing::new(options.frame.as_ref(), &options.order, &context.zone)?;
    let Some((function, bind)) = call.find(&DEFINITIONS)? else { return over_frames(&call, framing, options.filtered) };
    if options.order.is_empty() {
        return Err(Error::sql(format!("`{name}` needs ORDER BY in its window")));
    }
    if options.filtered {
        return Err(Error::sql(format!("`{name}` does not take FILTER")));
    }
    Ok(WindowFunction { name: function.name, ..bind(&call, options.frame.is_some().then_some(framing))? })
}

fn function(
    parameters: Vec<DataType>,
    returns: DataType,
    uses_peers: bool,
    reach: Reach,
    kernel: impl Fn(&WindowInput<'_>) -> Result<Flat> + Send + Sync + 'static,
) -> WindowFunction {
    let result_type = returns.clone();
    let kernel = Box::new(move |input: &WindowInput<'_>| Ok(Vector::new(result_type.clone(), kernel(input)?)));
    WindowFunction { name: "", parameters, returns, uses_peers, whole_partition: None, kernel, reach }
}

fn by_standing<T: Primitive>(value: impl Fn(Standing) -> T + Send + Sync + 'static) -> Reach {
    Reach::Standing(Box::new(move |rows| Flat::new(Vec::from_iter(rows.iter().copied().map(&value)))))
}

/// The reach of a function that looks only at its frame.
fn within(framing: &Framing) -> Reach {
    let Framing::Rows(Some(start), Some(end)) = *framing else { return Reach::Partition };
    Reach::Near { before: (-start).max(0) as usize, after: end.max(0) as usize }
}

fn over_frames(call: &Call, framing: Framing, filtered: bool) -> Result<WindowFunction> {
    let is_whole = matches!(framing, Framing::Partition) && !filtered;
    let aggregate = Arc::new(aggregate::aggregate(call.name, call.arguments, call.options)?);
    let whole_partition = is_whole.then(|| aggregate.clone());
    let running = |end| Reach::Running(RunningCall { aggregate, end, is_filtered: filtered });
    let reach = match framing {
        Framing::Partition => running(Box::new(|at| at.partition_rows)),
        Framing::Range(None, Some(Shift::Zero)) => running(Box::new(|at| at.rows_through)),
        Framing::Rows(None, Some(end)) => {
            running(Box::new(move |at| (i64::from(at.row) + end + 1).clamp(0, at.partition_rows.into()) as u32))
        }
        _ => within(&framing),
    };
    let (name, aggregation) = aggregate::settle(call)?;
    let (mut parameters, method) = (aggregation.parameters, aggregation.method);
    parameters.extend(filtered.then_some(DataType::Boolean));
    let over = function(parameters, aggregation.returns, framing.uses_peers(), reach, move |input| {
        let frames = framing.frames(input);
        let results = match input.arguments.split_last().filter(|_| filtered) {
            None => method.over_frames(input.arguments, input.rows, &frames.spans)?,
            Some((condition, arguments)) => {
                let rows = selection::true_rows(&condition.flat());
                let arguments: Vec<_> = arguments.iter().map(|argument| argument.take(&rows)).collect();
                method.over_frames(&arguments, rows.len(), &Counted::only(rows).frames(&frames.spans))?
            }
        };
        Ok(frames.spread(results))
    });
    Ok(WindowFunction { name, whole_partition, ..over })
}

fn positive(value: &Value) -> Option<u32> {
    value.as_int().and_then(|count| u32::try_from(count).ok()).filter(|&count| count > 0)
}

fn takes_no_frame(call: &Call) -> Error {
    Error::sql(format!("`{}` does not take a window frame", call.name))
}

/// The frame that a ranking is defined over may be spelled out.
fn check_ranking(call: &Call, frame: Option<Framing>, most_arguments: usize) -> Result<()> {
    match frame {
        None | Some(Framing::Rows(None, Some(0)) | Framing::Range(None, Some(Shift::Zero))) => {
            call.takes(0..=most_arguments)
        }
        Some(_) => Err(takes_no_frame(call)),
    }
}

fn ranking<T: Primitive>(
    call: &Call,
    frame: Option<Framing>,
    returns: DataType,
    value: impl Fn(Standing) -> T + Copy + Send + Sync + 'static,
) -> Result<WindowFunction> {
    // Spark lets a ranking have arguments, and ignores them.
    check_ranking(call, frame, usize::MAX)?;
    Ok(function(call.types(), returns, true, by_standing(value), move |input| Ok(rank::by_standing(input, value))))
}

fn shift(call: &Call, frame: Option<Framing>, sign: i64) -> Result<WindowFunction> {
    call.takes(1..=3)?;
    if frame.is_some() {
        return Err(takes_no_frame(call));
    }
    let offset = call.constant(1, "a number of rows", |value| i32::try_from(value.as_int()?).ok())?.unwrap_or(1);
    let (mut parameters, ignore_nulls) = (call.types(), call.options.ignore_nulls);
    if let [value, _, default] = &mut parameters[..] {
        if *value == DataType::Null { value.clone_from(default) } else { default.clone_from(value) }
    }
    let returns = parameters[0].clone();
    let offset = sign * i64::from(offset);
    let reach = if ignore_nulls { Reach::Partition } else { within(&Framing::Rows(Some(offset), Some(offset))) };
    Ok(function(parameters, returns, false, reach, move |input| Ok(offset::shifted(input, offset, ignore_nulls))))
}

fn nth_value(call: &Call, frame: Option<Framing>) -> Result<WindowFunction> {
    call.takes(2..=2)?;
    let index = call.constant(1, "a positive offset", positive)?.unwrap_or(1) - 1;
    let (framing, ignore_nulls) = (frame.unwrap_or(Framing::Range(None, Some(Shift::Zero))), call.options.ignore_nulls);
    Ok(function(
        call.types(),
        call.arguments[0].data_type.clone(),
        framing.uses_peers(),
        within(&framing),
        move |input| {
            let frames = framing.frames(input);
            Ok(frames.spread(offset::nth(&input.arguments[0], index, ignore_nulls, &frames.spans)))
        },
    ))
}
