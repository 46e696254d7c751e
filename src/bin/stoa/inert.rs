//! Keeps results in any format from acting on the terminal that shows them.

use std::io::{Result, Write};

use stoa::visible;

/// Spells out every control character but for the line breaks and tabs that formats are laid out with.
pub struct Inert<W>(pub W);

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        let mut shown = String::with_capacity(bytes.len());
        for stretch in String::from_utf8_lossy(bytes).split_inclusive(['\n', '\t']) {
            let text = stretch.trim_end_matches(['\n', '\t']);
            shown.extend([&*visible(text), &stretch[text.len()..]]);
        }
        self.0.write_all(shown.as_bytes()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> Result<()> {
        self.0.flush()
    }
}
