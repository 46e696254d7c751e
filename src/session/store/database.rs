//! Byzer's `save … as jdbc`.

use crate::column::{Field, Zone};
use crate::database::{DatabaseTable, Saving};
use crate::error::Result;
use crate::runtime::Runtime;
use crate::session::answer::Answer;
use crate::session::destination::{Destination, Draft};
use crate::session::state::State;
use crate::sql::ast::{Property, SaveMode};

pub fn save(state: &State, answer: Answer, path: &str, options: &[Property], mode: SaveMode) -> Result<()> {
    let mut table = DatabaseTable::new(path, options, mode, &state.connections, &state.mounts, &state.runtime)?;
    if table.is_left_alone()? { Ok(()) } else { answer.deliver(&state.job(), &mut table) }
}

impl Destination for DatabaseTable {
    fn draft<'a>(&'a mut self, fields: &[Field], zone: &Zone, _: &'a Runtime) -> Result<Box<dyn Draft + 'a>> {
        Ok(Box::new(self.begin(fields, zone)?))
    }

    fn can_retract(&self) -> bool {
        true
    }
}

impl Draft for Saving<'_> {
    fn finish(self: Box<Self>) -> Result<()> {
        self.commit()
    }
}
