//! The index of a block, which says where each field ends.

/// What a block may contain. Whatever it is known to lack costs its fields nothing.
#[derive(Clone, Copy, Debug, Default)]
pub struct Features {
    pub quotes: bool,
    /// Doubled quotes or escape characters.
    pub escapes: bool,
    pub returns: bool,
    /// Padding, or fields that are otherwise not just as their bounds say.
    pub padding: bool,
    pub non_ascii: bool,
}

impl Features {
    pub const ALL: Self = Self { quotes: true, escapes: true, returns: true, padding: true, non_ascii: true };
}

#[derive(Debug, Default)]
pub struct Index {
    /// The position before the first field, then that of the separator or line end after each field of each
    /// complete row. A CRLF counts as its LF.
    pub bounds: Vec<u32>,
    pub rows: usize,
    pub features: Features,
    /// The starts of the fields whose quote does not close, or closes before the field ends.
    pub misquoted: Vec<u32>,
}

impl Index {
    pub fn reset(&mut self, start: usize) {
        self.bounds.clear();
        self.bounds.push(start as u32 - 1);
        self.misquoted.clear();
        self.rows = 0;
    }

    /// Where the complete rows end.
    pub fn end(&self) -> usize {
        self.bounds[self.bounds.len() - 1] as usize + 1
    }

    /// The bounds of each row, from the one before its first field to its line end.
    pub fn each_row<'a>(&'a self, bytes: &'a [u8], separator: u8) -> impl Iterator<Item = &'a [u32]> {
        let mut rest = &self.bounds[..];
        std::iter::from_fn(move || {
            let fields = 1 + rest[1..].iter().position(|&bound| bytes[bound as usize] != separator)?;
            let row = &rest[..=fields];
            rest = &rest[fields..];
            Some(row)
        })
    }

    /// Where in `bounds` the last line end before the final bound is, or else the first bound.
    pub fn last_row_start(&self, bytes: &[u8], separator: u8) -> usize {
        let earlier = &self.bounds[..self.bounds.len() - 1];
        earlier.iter().rposition(|&bound| bytes[bound as usize] != separator).unwrap_or(0)
    }

    /// Forgets the fields of a row that has no line end.
    pub fn drop_unfinished(&mut self, bytes: &[u8], separator: u8) {
        if self.bounds.len() > 1 && bytes[self.end() - 1] == separator {
            self.bounds.truncate(self.last_row_start(bytes, separator) + 1);
        }
    }

    /// The first misquoted field of a row.
    pub fn misquoted_in(&self, row: &[u32]) -> Option<usize> {
        let start = *self.misquoted.get(self.misquoted.partition_point(|&start| start <= row[0]))?;
        (start <= row[row.len() - 1]).then_some(start as usize)
    }
}
