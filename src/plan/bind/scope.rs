//! The names that a relation gives its columns.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::expr::Column;
use crate::plan::node::Plan;
use crate::sql::ast::{Alias, Ident, Name, Star, same_name};

/// A plan, and what its columns are called. The plan may have more columns than the scope names.
pub struct Bound {
    pub plan: Plan,
    pub scope: Scope,
}

#[derive(Clone, Default)]
pub struct Scope {
    /// In the order of `*`. Several may stand for one column.
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub struct Entry {
    /// The table's alias, or its database and name. Any tail of it qualifies the column.
    pub table: Arc<[String]>,
    pub name: Arc<str>,
    pub column: Column,
    /// Left out of `*`, and found only if nothing else is, as is the second copy of a USING column.
    pub hidden: bool,
}

impl Entry {
    /// An entry of no table, under the column's own name.
    pub fn of(column: Column) -> Self {
        Self { table: Arc::default(), name: column.name.clone(), column, hidden: false }
    }

    fn is_in(&self, qualifier: &[Ident]) -> bool {
        qualifier.len() <= self.table.len()
            && qualifier.iter().rev().zip(self.table.iter().rev()).all(|(written, part)| written.is(part))
    }

    fn is(&self, name: &Name) -> bool {
        name.last.is(&self.name) && self.is_in(&name.qualifier)
    }

    pub fn qualified_name(&self) -> String {
        self.table.last().map_or_else(|| self.name.to_string(), |table| format!("{table}.{}", self.name))
    }
}

impl Scope {
    pub fn of(columns: impl IntoIterator<Item = Column>) -> Self {
        Self { entries: columns.into_iter().map(Entry::of).collect() }
    }

    pub fn visible(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.iter().filter(|entry| !entry.hidden)
    }

    pub fn columns(&self) -> Vec<Column> {
        self.visible().map(|entry| entry.column.clone()).collect()
    }

    /// Makes the visible columns those of one table, and forgets the others.
    pub fn qualify(&mut self, table: Vec<String>) {
        let table: Arc<[String]> = table.into();
        self.entries.retain(|entry| !entry.hidden);
        self.entries.iter_mut().for_each(|entry| entry.table = table.clone());
    }

    pub fn apply_alias(&mut self, alias: &Alias) -> Result<()> {
        self.qualify(vec![alias.name.text.clone()]);
        self.rename(&alias.columns)
    }

    /// Gives the columns new names, unless `names` is empty.
    pub fn rename(&mut self, names: &[Ident]) -> Result<()> {
        let (Some(first), Some(last)) = (names.first(), names.last()) else { return Ok(()) };
        if names.len() != self.entries.len() {
            let message =
                format!("the number of column aliases is {}, but must be {}", names.len(), self.entries.len());
            return Err(Error::sql(message).at(&first.span.to(&last.span)));
        }
        self.entries.iter_mut().zip(names).for_each(|(entry, name)| entry.name = name.text.as_str().into());
        Ok(())
    }

    pub fn find(&self, name: &Name) -> Result<Option<&Entry>> {
        Self::find_among(self.entries.iter(), name)
    }

    pub fn find_among<'a>(entries: impl Iterator<Item = &'a Entry> + Clone, name: &Name) -> Result<Option<&'a Entry>> {
        let matches = |hidden| entries.clone().filter(move |entry| entry.hidden == hidden && entry.is(name));
        let Some(first) = matches(false).chain(matches(true)).next() else { return Ok(None) };
        let Some(other) = matches(first.hidden).find(|entry| entry.column != first.column) else {
            return Ok(Some(first));
        };
        let error = Error::sql(format!("the column name `{name}` is ambiguous")).at(&name.span());
        Err(error.hint(match (first.qualified_name(), other.qualified_name()) {
            (one, other) if same_name(&one, &other) => "give the columns different names with AS".into(),
            (one, other) => format!("write `{one}` or `{other}`"),
        }))
    }

    pub fn get(&self, name: &Name) -> Result<&Entry> {
        self.find(name)?.ok_or_else(|| self.unknown(name))
    }

    /// The columns that `*`, `t.*` or `* EXCEPT (…)` stands for.
    pub fn expand(&self, star: &Star) -> Result<Vec<Entry>> {
        let is_wanted =
            |entry: &&Entry| if star.qualifier.is_empty() { !entry.hidden } else { entry.is_in(&star.qualifier) };
        let mut all = Scope { entries: self.entries.iter().filter(is_wanted).cloned().collect() };
        if let Some(table) = star.qualifier.last()
            && all.entries.is_empty()
        {
            return Err(self.unknown_table(table, format!("no table named `{table}` in FROM")));
        }
        // A USING column comes first among its table's, on whichever side of the join that is.
        all.entries.sort_by_key(|entry| !entry.hidden);
        for name in &star.except {
            all.get(name)?;
            all.entries.retain(|entry| !entry.is(name));
        }
        Ok(all.entries)
    }

    /// The error for a name that [`Self::find`] did not find.
    pub fn unknown(&self, name: &Name) -> Error {
        const SHOWN: usize = 12;
        let message = format!("no column named `{name}`");
        let candidates = self.entries.iter().filter(|entry| entry.is_in(&name.qualifier));
        let names: Vec<&str> = candidates.map(|entry| &*entry.name).collect();
        let error = match name.qualifier.last() {
            Some(table) if names.is_empty() => return self.unknown_table(table, message),
            _ if names.is_empty() => return Error::sql(message).at(&name.span()),
            _ => Error::sql(message).at(&name.span()),
        };
        let rest = if names.len() > SHOWN { format!(" and {} more", names.len() - SHOWN) } else { String::new() };
        let listed = names[..names.len().min(SHOWN)].join("`, `");
        error.hint(format!("the columns are `{listed}`{rest}")).suggest(&name.last.text, names)
    }

    fn unknown_table(&self, table: &Ident, message: String) -> Error {
        let mut tables: Vec<&str> =
            self.entries.iter().filter_map(|entry| Some(entry.table.last()?.as_str())).collect();
        tables.sort_unstable();
        tables.dedup();
        let error = Error::sql(message).at(&table.span);
        if tables.is_empty() { error } else { error.hint(format!("FROM has `{}`", tables.join("`, `"))) }
    }
}
