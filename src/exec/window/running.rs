//! An aggregate over frames that all start at the partition's first row, carried from one piece to the next.
//!
//! It needs no more of an aggregate than grouping does. The rows that each frame adds are a group, and each group then
//! takes in those before it, in steps that double.

use super::calls::PURPOSE;
use crate::column::{Batch, DataType, Flat, Vector, selection};
use crate::error::Result;
use crate::exec::runs::{Tape, task_rows};
use crate::function::{Accumulator, RunningCall, Standing};
use crate::runtime::Reservation;

pub struct Running<'a> {
    tape: &'a Tape<'a>,
    /// Where the partition starts on the tape.
    first: usize,
    /// How many of its rows the last frame had.
    taken: u32,
    /// The state of that frame as its only group, and its result.
    last: Option<(Box<dyn Accumulator>, Vector)>,
    memory: Reservation,
}

impl<'a> Running<'a> {
    pub fn new(tape: &'a Tape<'a>, first: usize) -> Self {
        Self { tape, first, taken: 0, last: None, memory: tape.runtime.memory.reservation(PURPOSE) }
    }

    /// The results for the next rows. `load` gives the call's arguments.
    pub fn advance(
        &mut self,
        call: &RunningCall,
        rows: &[Standing],
        load: &dyn Fn(&Batch) -> Vec<Vector>,
    ) -> Result<Vector> {
        let (mut ends, mut frames) = (Vec::new(), Vec::with_capacity(rows.len()));
        for end in rows.iter().map(&call.end) {
            ends.extend((ends.last() != Some(&end)).then_some(end));
            frames.push(ends.len() as u32 - 1);
        }
        if let Some((_, result)) = self.last.as_ref().filter(|_| ends == [self.taken]) {
            return Ok(result.repeat_row(0, rows.len()));
        }
        let (new, count) = (&call.aggregate.accumulator, ends.len());
        let mut states = new();
        self.last.take().map_or(Ok(()), |(last, _)| states.merge(&*last, &[0], &[0], count))?;
        self.take_rows(call, &ends, load, &mut *states)?;
        let groups = Vec::from_iter(0..count as u32);
        for step in std::iter::successors(Some(1), |step| Some(step * 2)).take_while(|&step| step < count) {
            // A state that holds its rows, as a median's does, doubles with each step.
            self.memory.resize(3 * states.bytes())?;
            let mut wider = new();
            wider.merge(&*states, &groups[..count - step], &groups[step..], count)?;
            wider.merge(&*states, &groups, &groups, count)?;
            states = wider;
        }
        let mut last = new();
        last.merge(&*states, &groups[count - 1..], &[0], 1)?;
        let results = states.finish(count)?;
        self.memory.resize(last.bytes())?;
        self.last = Some((last, results.take(&groups[count - 1..]).compact()));
        Ok(results.take(&frames))
    }

    /// Adds each row up to the last of `ends` to the group of the first frame that has it.
    fn take_rows(
        &mut self,
        call: &RunningCall,
        ends: &[u32],
        load: &dyn Fn(&Batch) -> Vec<Vector>,
        states: &mut dyn Accumulator,
    ) -> Result<()> {
        let (mut group, end) = (0, ends[ends.len() - 1]);
        while self.taken < end {
            let numbers = self.taken..end.min(self.taken + task_rows(self.tape.runtime) as u32);
            let (rows, _memory) =
                self.tape.read(self.first + numbers.start as usize..self.first + numbers.end as usize)?;
            self.taken = numbers.end;
            let mut arguments = load(&rows);
            let condition = arguments.pop_if(|_| call.is_filtered);
            if call.aggregate.depends_on_order {
                arguments
                    .push(Vector::new(DataType::BigInt, Flat::new(Vec::from_iter(numbers.clone().map(i64::from)))));
            }
            let mut groups = Vec::from_iter(numbers.map(|number| {
                group += ends[group..].iter().take_while(|&&end| end <= number).count();
                group as u32
            }));
            if let Some(passed) = condition.map(|condition| selection::true_rows(&condition.flat())) {
                arguments.iter_mut().for_each(|argument| *argument = argument.take(&passed));
                groups = passed.iter().map(|&row| groups[row as usize]).collect();
            }
            if !groups.is_empty() {
                states.update(&arguments, &groups, ends.len())?;
            }
            self.memory.resize(2 * states.bytes())?;
        }
        Ok(())
    }
}
