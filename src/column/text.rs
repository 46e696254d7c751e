//! Columns of text: a 16-byte [`View`] for each value, and the buffers that long values point into.
//!
//! Every view in a [`Texts`] denotes valid UTF-8, in NULL rows too.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::buffer::Buffer;
use super::padded::Text;
use super::stride::WINDOW;
use super::view::View;
use crate::runtime::simd::high_bits;

#[derive(Clone, Debug, Default)]
pub struct Texts {
    views: Buffer<View>,
    buffers: Arc<Vec<Bytes>>,
}

impl Texts {
    /// # Safety
    /// Each view must denote valid UTF-8, inline or in the buffer that it names.
    pub unsafe fn from_views(views: Vec<View>, buffers: Vec<Bytes>) -> Self {
        Self { views: views.into(), buffers: Arc::new(buffers) }
    }

    /// Values that lie end to end in `bytes`, each up to its entry in `ends`. Panics unless each is valid UTF-8.
    pub fn from_joined(mut bytes: Vec<u8>, ends: &[u32]) -> Self {
        let length = bytes.len();
        if !bytes.is_ascii() {
            let text = simdutf8::basic::from_utf8(&bytes).expect("text is valid UTF-8");
            assert!(ends.iter().all(|&end| text.is_char_boundary(end as usize)));
        }
        bytes.extend([0; WINDOW]);
        let (mut views, mut start, mut longest) = (vec![View::default(); ends.len()], 0, 0);
        let source = &bytes[..];
        for (view, end) in views.iter_mut().zip(ends.iter().map(|&end| end as usize)) {
            assert!(start <= end && end <= length);
            *view = View::within(source, start, end - start, 0);
            (start, longest) = (end, longest.max(end - start));
        }
        Self {
            views: views.into(),
            buffers: Arc::new(if longest > View::INLINE { vec![bytes.into()] } else { Vec::new() }),
        }
    }

    pub fn reader(&self) -> TextReader<'_> {
        let inline = bytemuck::cast_slice(&self.views);
        let sources = [inline].into_iter().chain(self.buffers.iter().map(|buffer| &**buffer));
        TextReader { views: &self.views, sources: sources.collect() }
    }

    /// A part of each value, sharing its bytes. `pick` gets each row and its text, and gives a range of bytes.
    #[inline(always)]
    pub fn parts<E>(&self, mut pick: impl FnMut(usize, Text<'_>) -> Result<Range<usize>, E>) -> Result<Self, E> {
        let (reader, mut views, mut longest) = (self.reader(), vec![View::default(); self.views.len()], 0);
        for (row, (slot, view)) in views.iter_mut().zip(reader.views).enumerate() {
            let text = reader.get(row);
            let range = pick(row, text)?;
            let ((buffer, offset), part) = (view.place(), text.slice(range.clone()));
            let inline = View::within(part.room(), 0, part.len(), 0);
            *slot = if inline.is_short() { inline } else { inline.moved_to(buffer, offset + range.start) };
            longest = longest.max(part.len());
        }
        Ok(Self {
            views: views.into(),
            buffers: if longest > View::INLINE { self.buffers.clone() } else { Arc::default() },
        })
    }

    /// The same stretch of bytes of each value, cut short where the value ends. `None` unless the stretch starts in
    /// the first window, fits a view, and is ASCII in every value, as is all before it.
    pub fn ascii_parts(&self, part: Range<usize>) -> Option<Self> {
        if part.start > WINDOW || part.len() > View::INLINE {
            return None;
        }
        #[inline(always)]
        fn cut(reader: &TextReader<'_>, part: Range<usize>, views: &mut [View]) -> bool {
            let (mut all_bits, mut others_before) = (0, 0);
            for (row, slot) in views.iter_mut().enumerate() {
                let text = reader.get(row);
                let start = part.start.min(text.len());
                let view = View::within(text.room(), start, (text.len().min(part.end) - start).min(View::INLINE), 0);
                all_bits |= view.head() | view.tail();
                if part.start > 0 {
                    others_before |= high_bits(text.window(0)) & ((1 << start) - 1);
                }
                *slot = view;
            }
            all_bits.to_le_bytes().is_ascii() && others_before == 0
        }
        let (reader, mut views) = (self.reader(), vec![View::default(); self.views.len()]);
        // A prefix gets a loop of its own, which has half as much to do.
        let is_ascii =
            if part.start == 0 { cut(&reader, 0..part.end, &mut views) } else { cut(&reader, part, &mut views) };
        is_ascii.then(|| Self { views: views.into(), buffers: Arc::default() })
    }

    #[inline(always)]
    pub fn views(&self) -> &[View] {
        &self.views
    }

    /// The bytes of `view`, which is one of this column's.
    #[inline(always)]
    pub fn resolve<'a>(&'a self, view: &'a View) -> &'a [u8] {
        if view.is_short() {
            return view.inline_text();
        }
        let (buffer, offset) = view.place();
        &self.buffers[buffer][offset..offset + view.length()]
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> &str {
        // SAFETY: every view of a `Texts` denotes valid UTF-8.
        unsafe { std::str::from_utf8_unchecked(self.resolve(&self.views[row])) }
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &str> + Clone {
        // SAFETY: every view of a `Texts` denotes valid UTF-8.
        self.views.iter().map(|view| unsafe { std::str::from_utf8_unchecked(self.resolve(view)) })
    }

    /// Whether it is known, without a look at the views, that all are short.
    pub fn has_no_buffers(&self) -> bool {
        self.buffers.is_empty()
    }

    /// The bytes of the long strings.
    pub fn long_bytes(&self) -> usize {
        if self.has_no_buffers() {
            return 0;
        }
        self.views.iter().map(|view| if view.is_short() { 0 } else { view.length() }).sum()
    }

    /// The same buffers under other views. `pick` may only repeat, drop or reorder views, or add empty ones.
    pub(super) fn rearranged(&self, pick: impl FnOnce(&Buffer<View>) -> Buffer<View>) -> Self {
        Self { views: pick(&self.views), buffers: self.buffers.clone() }
    }

    /// A copy that holds only its own bytes, and so keeps no file or larger column alive.
    pub fn compact(&self) -> Self {
        let long_bytes = self.long_bytes();
        if long_bytes == 0 {
            return Self { views: self.views.clone(), buffers: Arc::default() };
        }
        let mut copy = TextBuilder::new(0);
        copy.open.reserve_exact(long_bytes.min(TextBuilder::BUFFER_BYTES));
        let views =
            self.views.iter().map(|view| if view.is_short() { *view } else { copy.store(*view, self.resolve(view)) });
        copy.views = views.collect();
        copy.finish()
    }

    /// Adds the rows of several columns, `added` in all.
    pub(super) fn append<'a>(&mut self, others: impl Iterator<Item = &'a Texts>, added: usize) {
        /// Past this many buffers, copying the text costs less than sharing them.
        const FEW_BUFFERS: usize = 4;
        let buffers = &mut self.buffers;
        self.views.edit(|views| {
            views.reserve(added);
            for other in others {
                if other.has_no_buffers() || Arc::ptr_eq(buffers, &other.buffers) {
                    views.extend_from_slice(&other.views);
                    continue;
                }
                let copy = (other.buffers.len() > FEW_BUFFERS).then(|| other.compact());
                let (other, first) = (copy.as_ref().unwrap_or(other), buffers.len());
                Arc::make_mut(buffers).extend_from_slice(&other.buffers);
                views.extend(other.views.iter().map(|&view| {
                    let (buffer, offset) = view.place();
                    select_unpredictable(view.is_short(), view, view.moved_to(first + buffer, offset))
                }));
            }
        });
    }

    pub(super) fn reserve(&mut self, rows: usize) {
        self.views.edit(|views| views.reserve_exact(rows));
    }
}

/// Reads a column's values as [`Text`], without a branch on whether each is short.
pub struct TextReader<'a> {
    views: &'a [View],
    /// The bytes of the views themselves, then each buffer.
    sources: Vec<&'a [u8]>,
}

impl<'a> TextReader<'a> {
    #[inline(always)]
    pub fn get(&self, row: usize) -> Text<'a> {
        let view = self.views[row];
        let (buffer, offset) = view.place();
        let source = select_unpredictable(view.is_short(), 0, buffer + 1);
        let offset = select_unpredictable(view.is_short(), row * size_of::<View>() + 4, offset);
        // SAFETY: every view of a `Texts` denotes valid UTF-8, which starts at this offset in this source.
        unsafe { Text::from_room(self.sources.get_unchecked(source).get_unchecked(offset..), view.length()) }
    }

    /// Bytes that are the same for equal texts, and more than [`View::INLINE`]: a short text's view, or a long text.
    #[inline(always)]
    pub fn key(&self, row: usize) -> &'a [u8] {
        let view = self.views[row];
        let (buffer, offset) = view.place();
        let source = select_unpredictable(view.is_short(), 0, buffer + 1);
        let offset = select_unpredictable(view.is_short(), row * size_of::<View>(), offset);
        let length = select_unpredictable(view.is_short(), size_of::<View>(), view.length());
        // SAFETY: the first source holds all views, and a long view denotes bytes of its buffer.
        unsafe { self.sources.get_unchecked(source).get_unchecked(offset..offset + length) }
    }
}

impl<S: AsRef<str>> FromIterator<S> for Texts {
    fn from_iter<I: IntoIterator<Item = S>>(texts: I) -> Self {
        let texts = texts.into_iter();
        let mut builder = TextBuilder::new(texts.size_hint().0);
        texts.for_each(|text| builder.push(text.as_ref()));
        builder.finish()
    }
}

/// Makes a [`Texts`] one value at a time. A value must be shorter than [`TextBuilder::BUFFER_BYTES`].
#[derive(Default)]
pub struct TextBuilder {
    views: Vec<View>,
    full: Vec<Bytes>,
    open: String,
}

impl TextBuilder {
    /// A buffer is closed at this size, which keeps offsets within 32 bits.
    pub const BUFFER_BYTES: usize = 1 << 30;

    pub fn new(rows: usize) -> Self {
        Self { views: Vec::with_capacity(rows), ..Self::default() }
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        if text.len() <= View::INLINE {
            self.views.push(View::short(text.as_bytes()));
        } else {
            self.push_with(|out| out.push_str(text));
        }
    }

    /// Adds the value that `write` appends to the string it is given. It must not touch what is there already.
    #[inline(always)]
    pub fn push_with<T>(&mut self, write: impl FnOnce(&mut String) -> T) -> T {
        self.make_room();
        let start = self.open.len();
        let outcome = write(&mut self.open);
        let text = &self.open[start..];
        if text.len() <= View::INLINE {
            self.views.push(View::short(text.as_bytes()));
            self.open.truncate(start);
        } else {
            self.views.push(View::within(self.open.as_bytes(), start, text.len(), self.full.len() as u32));
        }
        outcome
    }

    /// Copies a long string of another column, and returns its view here.
    #[inline(always)]
    fn store(&mut self, view: View, text: &[u8]) -> View {
        self.make_room();
        let moved = view.moved_to(self.full.len(), self.open.len());
        // SAFETY: `text` is a whole value of a `Texts`, and so valid UTF-8.
        self.open.push_str(unsafe { std::str::from_utf8_unchecked(text) });
        moved
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.open.len() >= Self::BUFFER_BYTES {
            self.close_buffer();
        }
    }

    #[cold]
    fn close_buffer(&mut self) {
        self.full.push(std::mem::take(&mut self.open).into());
    }

    pub fn finish(mut self) -> Texts {
        if !self.open.is_empty() {
            self.close_buffer();
        }
        Texts { views: self.views.into(), buffers: Arc::new(self.full) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_make_a_view_agrees() {
        let source = "abcdefghijklmnopqrstuvwxyz0123456789";
        for start in 0..source.len() {
            for end in start..=source.len() {
                let text = &source[start..end];
                let built = Texts::from_iter([text]);
                let view = View::within(source.as_bytes(), start, text.len(), 0);
                // SAFETY: the source is ASCII.
                let borrowed = unsafe { Texts::from_views(vec![view], vec![Bytes::from(source)]) };
                assert_eq!([built.get(0), borrowed.get(0), borrowed.compact().get(0)], [text; 3]);
                let own = built.views()[0];
                assert!(if own.is_short() { own == view } else { own.head() == view.head() }, "{text}");
            }
        }
    }
}
