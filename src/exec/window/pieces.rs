//! Computes a window over sorted rows on a tape, with few of them in memory at a time.
//!
//! Short partitions are computed whole. A long one is cut into pieces, and each function gets what its [`Reach`] asks
//! for. Only a function that may need any row makes the whole partition come into memory.

use std::ops::Range;

use super::calls::{Window, WindowArgument, WindowOutput};
use super::running::Running;
use crate::column::equal::changes;
use crate::column::{Batch, Vector};
use crate::error::{Error, ErrorKind, Result};
use crate::exec::pipeline::Emit;
use crate::exec::runs::{Tape, task_rows};
use crate::function::{Reach, Standing, WindowInput};

pub fn compute_on_tape(window: &Window<'_>, tape: &Tape<'_>, emit: Emit<'_>) -> Result<()> {
    let emit = &mut |output: Batch| output.pieces(tape.runtime.batch_rows).try_for_each(&mut *emit);
    let compute = |rows: &Batch| window.compute(rows.rows, &|position| rows.columns[position].clone());
    let needs_all = window.functions().any(|function| matches!(function.reach, Reach::Partition));
    let mut start = 0;
    while start < tape.rows() {
        let (rows, _memory) = tape.read(start..tape.rows().min(start + task_rows(tape.runtime)))?;
        if let [.., last @ (1..), _] = changes(&rows.pick(&window.partition).columns, rows.rows)[..] {
            emit(compute(&rows.slice(0..last as usize))?)?;
            start += last as usize;
            continue;
        }
        let partition = start..end_of_equal(tape, &window.partition, start + rows.rows - 1..tape.rows())?;
        start = partition.end;
        if needs_all {
            let (rows, _memory) = tape.read(partition)?;
            emit(compute(&rows)?)?;
        } else {
            Partition { window, tape, rows: partition, last: Standing::default() }.compute(emit)?;
        }
    }
    Ok(())
}

/// Where the rows end whose keys are those of the first of `within`.
fn end_of_equal(tape: &Tape<'_>, keys: &[usize], within: Range<usize>) -> Result<usize> {
    let size = tape.runtime.batch_rows;
    for start in within.clone().step_by(size).take_while(|_| !keys.is_empty()) {
        let (rows, _memory) = tape.read(start..within.end.min(start + size + 1))?;
        if let [_, change, _, ..] = changes(&rows.pick(keys).columns, rows.rows)[..] {
            return Ok(start + change as usize);
        }
    }
    Ok(within.end)
}

struct Partition<'a> {
    window: &'a Window<'a>,
    tape: &'a Tape<'a>,
    rows: Range<usize>,
    /// That of the last row so far.
    last: Standing,
}

impl Partition<'_> {
    fn compute(mut self, emit: Emit<'_>) -> Result<()> {
        let Self { window, tape, rows: Range { start: first, end }, .. } = self;
        if end - first > i32::MAX as usize {
            return Err(Error::of_kind(ErrorKind::Limit, format!("a window partition has over {} rows", i32::MAX)));
        }
        let (before, after) = window.functions().fold((0, 0), |most, function| match function.reach {
            Reach::Near { before, after } => (before.max(most.0), after.max(most.1)),
            _ => most,
        });
        let mut running = Vec::from_iter(window.outputs.iter().map(|_| Running::new(tape, first)));
        // A piece is no shorter than its margins, so that no row is read more than a few times.
        let size = task_rows(tape.runtime).max(before + after);
        for start in (first..end).step_by(size) {
            let from = start.saturating_sub(before).max(first);
            let (around, _memory) = tape.read(from..end.min(start + size + after))?;
            let own = start - from..end.min(start + size) - from;
            let piece = around.slice(own.clone());
            let standings = self.standings(&piece, start)?;
            let output = |(output, running): (&WindowOutput<'_>, &mut Running<'_>)| {
                let (function, arguments) = match output {
                    WindowOutput::Input(position) => return Ok(piece.columns[*position].clone()),
                    WindowOutput::Call(function, arguments) => (function, arguments),
                };
                let load =
                    |rows: &Batch| WindowArgument::load(arguments, rows.rows, &mut |at| rows.columns[at].clone());
                match &function.reach {
                    Reach::Standing(kernel) => Ok(Vector::new(function.returns.clone(), kernel(&standings))),
                    Reach::Running(call) => running.advance(call, &standings, &load),
                    Reach::Near { .. } | Reach::Partition => {
                        let (rows, arguments) = (around.rows, &load(&around));
                        let input =
                            WindowInput { rows, arguments, partitions: &[0, rows as u32], peers: &[], order: None };
                        Ok((function.kernel)(&input)?.slice(own.clone()))
                    }
                }
            };
            let columns = window.outputs.iter().zip(&mut running).map(output).collect::<Result<_>>()?;
            emit(Batch::new(columns, piece.rows))?;
        }
        Ok(())
    }

    /// For each row of the next piece, which starts at `start` on the tape.
    fn standings(&mut self, piece: &Batch, start: usize) -> Result<Vec<Standing>> {
        let uses_peers = self.window.functions().any(|function| function.uses_peers);
        let keys = Vec::from_iter(self.window.order.iter().map(|key| key.position).filter(|_| uses_peers));
        let (offset, mut standings) = ((start - self.rows.start) as u32, Vec::with_capacity(piece.rows));
        for &[from, to] in changes(&piece.pick(&keys).columns, piece.rows).array_windows() {
            if offset + from == self.last.rows_through {
                let end = match start + to as usize {
                    end if to as usize == piece.rows => end_of_equal(self.tape, &keys, end - 1..self.rows.end)?,
                    end => end,
                };
                self.last = Standing {
                    row: 0,
                    runs_before: self.last.runs_before + u32::from(offset + from > 0),
                    rows_before: offset + from,
                    rows_through: (end - self.rows.start) as u32,
                    partition_rows: self.rows.len() as u32,
                };
            }
            standings.extend((offset + from..offset + to).map(|row| Standing { row, ..self.last }));
        }
        Ok(standings)
    }
}
