//! Places that printed text goes to: a vector, or room for one short value that needs no check at each write.

/// The most text that a [`Room`] takes. A decimal of 38 digits comes closest.
pub const BRIEF_BYTES: usize = 48;

/// The bytes that a [`Room`] needs to exist. It may spoil the eight after its text.
pub const ROOM_BYTES: usize = POSITIONS + size_of::<u64>();

/// A power of two, so that a mask shows the compiler that a position lies within the room.
const POSITIONS: usize = BRIEF_BYTES.next_power_of_two();

pub trait Out {
    fn put(&mut self, bytes: &[u8]);

    /// Appends the first `length` bytes of a word.
    fn put_word(&mut self, word: u64, length: usize);
}

impl Out for Vec<u8> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }

    #[inline(always)]
    fn put_word(&mut self, word: u64, length: usize) {
        let end = self.len() + length;
        self.extend_from_slice(&word.to_le_bytes());
        self.truncate(end);
    }
}

pub struct Room<'a> {
    bytes: &'a mut [u8; ROOM_BYTES],
    length: usize,
}

impl<'a> Room<'a> {
    #[inline(always)]
    pub fn at_start_of(bytes: &'a mut [u8]) -> Self {
        Self { bytes: bytes.first_chunk_mut().expect("there is room for a value"), length: 0 }
    }

    #[inline(always)]
    pub fn length(&self) -> usize {
        debug_assert!(self.length <= BRIEF_BYTES);
        self.length
    }
}

impl Out for Room<'_> {
    #[inline(always)]
    fn put(&mut self, bytes: &[u8]) {
        self.bytes[self.length % POSITIONS..][..bytes.len()].copy_from_slice(bytes);
        self.length += bytes.len();
    }

    #[inline(always)]
    fn put_word(&mut self, word: u64, length: usize) {
        self.bytes[self.length % POSITIONS..][..size_of::<u64>()].copy_from_slice(&word.to_le_bytes());
        self.length += length;
    }
}

/// A place for each row of a column.
pub trait Rooms {
    /// Calls `write` with each row and the bytes from its place on. It gives how many of them it has used.
    fn fill(&mut self, write: impl FnMut(usize, &mut [u8]) -> usize);
}

/// Brief values, end to end.
pub(super) struct Joined {
    pub bytes: Vec<u8>,
    pub ends: Vec<u32>,
}

impl Joined {
    pub fn new(rows: usize) -> Self {
        Self { bytes: vec![0; rows * 12], ends: vec![0; rows] }
    }
}

impl Rooms for Joined {
    #[inline(always)]
    fn fill(&mut self, mut write: impl FnMut(usize, &mut [u8]) -> usize) {
        let mut length = 0;
        for (row, end) in self.ends.iter_mut().enumerate() {
            if self.bytes.len() < length + ROOM_BYTES {
                self.bytes.resize(2 * length + ROOM_BYTES, 0);
            }
            length += write(row, &mut self.bytes[length..]);
            *end = length as u32;
        }
        self.bytes.truncate(length);
    }
}
