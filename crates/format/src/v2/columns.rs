//! A frame: columns of variable-length numbers, compressed together.
//!
//! Values of one kind go in one column, where they resemble their neighbours. A reader takes
//! values in the order in which the writer gave them, so no column needs any structure.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;

use super::Decoded;

/// A shorter column does not repay Huffman tables of its own.
const OWN_BLOCK_BYTES: usize = 300;

/// A writer pads its output to keep to this, so a small file cannot demand much memory.
const MAX_EXPANSION: u64 = 32;

const ENDS_EARLY: &str = "it ends early";
pub const OUT_OF_RANGE: &str = "it holds a value that is out of range";

/// Which column a value goes in. A frame with fewer columns than kinds wraps around.
#[derive(Clone, Copy)]
pub struct Column(pub usize);

/// Names columns by number, and defines `COLUMNS`, the count of them.
macro_rules! columns {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Order { $($name,)* End }
        $(pub(super) const $name: super::columns::Column = super::columns::Column(Order::$name as usize);)*
        pub(super) const COLUMNS: usize = Order::End as usize;
    };
}
pub(super) use columns;

fn put(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[inline]
fn take(bytes: &mut &[u8]) -> Decoded<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first().ok_or(ENDS_EARLY)?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(OUT_OF_RANGE)
}

fn take_bytes<'a>(bytes: &mut &'a [u8], length: u64) -> Decoded<&'a [u8]> {
    bytes.split_off(..usize::try_from(length).map_err(|_| ENDS_EARLY)?).ok_or(ENDS_EARLY)
}

pub struct Writer(Vec<Vec<u8>>);

impl Writer {
    pub fn new(columns: usize) -> Self {
        Self(vec![Vec::new(); columns])
    }

    fn column(&mut self, Column(index): Column) -> &mut Vec<u8> {
        let columns = self.0.len();
        &mut self.0[index % columns]
    }

    pub fn number(&mut self, column: Column, value: impl Into<u64>) {
        put(self.column(column), value.into());
    }

    pub fn length(&mut self, column: Column, length: usize) {
        self.number(column, length as u64);
    }

    /// A value that is likely to be near `base`, on either side.
    pub fn near(&mut self, column: Column, base: impl Into<u64>, value: impl Into<u64>) {
        let difference = value.into().wrapping_sub(base.into()) as i64;
        self.number(column, (difference << 1 ^ difference >> 63) as u64);
    }

    pub fn hash(&mut self, column: Column, value: u64) {
        self.column(column).extend(value.to_le_bytes());
    }

    pub fn text(&mut self, column: Column, text: &[u8]) {
        self.length(column, text.len());
        self.column(column).extend(text);
    }

    /// Appends the frame to `out`, and returns its size before compression.
    pub fn finish(self, out: &mut Vec<u8>) -> u64 {
        let mut lengths = Vec::new();
        put(&mut lengths, self.0.len() as u64);
        self.0[1..].iter().for_each(|column| put(&mut lengths, column.len() as u64));
        let pieces: Vec<_> = [&lengths].into_iter().chain(&self.0).map(Vec::as_slice).collect();
        let size: u64 = pieces.iter().map(|piece| piece.len() as u64).sum();
        let mut compressed = compress(&pieces).expect("memory takes any write");
        compressed.resize(compressed.len().max(size.div_ceil(MAX_EXPANSION) as usize), 0);
        let stored = if (compressed.len() as u64) < size { compressed } else { pieces.concat() };
        put(out, size);
        put(out, stored.len() as u64);
        out.extend(stored);
        size
    }
}

fn compress(pieces: &[&[u8]]) -> std::io::Result<Vec<u8>> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    let mut in_block = 0;
    for piece in pieces {
        if in_block >= OWN_BLOCK_BYTES && piece.len() >= OWN_BLOCK_BYTES {
            encoder.flush()?;
            in_block = 0;
        }
        encoder.write_all(piece)?;
        in_block += piece.len();
    }
    encoder.finish()
}

/// A frame that is still compressed.
pub struct Frame<'a> {
    /// Before compression. Check it against a limit before [`Self::expand`].
    pub size: u64,
    stored: &'a [u8],
}

impl<'a> Frame<'a> {
    pub fn take(bytes: &mut &'a [u8]) -> Decoded<Self> {
        let (size, stored) = (take(bytes)?, take(bytes)?);
        if size.div_ceil(MAX_EXPANSION) > stored {
            return Err("it claims to hold more than its size allows");
        }
        Ok(Self { size, stored: take_bytes(bytes, stored)? })
    }

    /// Gives the columns to `read`, which must use them up.
    pub fn expand<T>(&self, read: impl FnOnce(&mut Reader) -> Decoded<T>) -> Decoded<T> {
        let mut expanded = Vec::new();
        let mut bytes = self.stored;
        if bytes.len() as u64 != self.size {
            let size = DeflateDecoder::new(bytes).take(self.size + 1).read_to_end(&mut expanded);
            if size.ok() != Some(self.size as usize) {
                return Err("it cannot be decompressed");
            }
            bytes = &expanded;
        }
        let count = take(&mut bytes).ok().filter(|count| (1..=64).contains(count));
        let lengths = (1..count.ok_or(OUT_OF_RANGE)?).map(|_| take(&mut bytes));
        let lengths = lengths.collect::<Decoded<Vec<_>>>()?;
        // The first column has whatever the others leave.
        let others = lengths.iter().fold(0, |sum: u64, &length| sum.saturating_add(length));
        let first = (bytes.len() as u64).checked_sub(others).ok_or(ENDS_EARLY)?;
        let columns = [first].into_iter().chain(lengths).map(|it| take_bytes(&mut bytes, it));
        let mut reader = Reader(columns.collect::<Decoded<_>>()?);
        let value = read(&mut reader)?;
        reader.is_used_up().then_some(value).ok_or("it has bytes left over")
    }
}

pub struct Reader<'a>(Vec<&'a [u8]>);

impl<'a> Reader<'a> {
    pub fn is_used_up(&self) -> bool {
        self.0.iter().all(|column| column.is_empty())
    }

    #[inline]
    fn column(&mut self, Column(index): Column) -> &mut &'a [u8] {
        let columns = self.0.len();
        &mut self.0[if index < columns { index } else { index % columns }]
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self, column: Column) -> Decoded<T> {
        T::try_from(take(self.column(column))?).map_err(|_| OUT_OF_RANGE)
    }

    #[inline]
    pub fn near<T: TryFrom<u64>>(&mut self, column: Column, base: impl Into<u64>) -> Decoded<T> {
        let coded: u64 = self.number(column)?;
        let difference = coded >> 1 ^ (coded & 1).wrapping_neg();
        T::try_from(base.into().wrapping_add(difference)).map_err(|_| OUT_OF_RANGE)
    }

    /// A number that stands for one of `choices`.
    pub fn choice<T: Copy>(&mut self, column: Column, choices: &[T]) -> Decoded<T> {
        choices.get(self.number::<usize>(column)?).copied().ok_or(OUT_OF_RANGE)
    }

    pub fn hash(&mut self, column: Column) -> Decoded<u64> {
        let bytes = take_bytes(self.column(column), 8)?;
        Ok(u64::from_le_bytes(bytes.try_into().expect("eight bytes were taken")))
    }

    pub fn text(&mut self, column: Column) -> Decoded<Vec<u8>> {
        let length = self.number(column)?;
        take_bytes(self.column(column), length).map(Vec::from)
    }

    pub fn string(&mut self, column: Column) -> Decoded<String> {
        String::from_utf8(self.text(column)?).map_err(|_| "it holds text that is not UTF-8")
    }

    /// A length, then that many items. Each item takes a byte at least, which bounds the work.
    pub fn list<T>(
        &mut self,
        column: Column,
        mut item: impl FnMut(&mut Self) -> Decoded<T>,
    ) -> Decoded<Vec<T>> {
        let length: usize = self.number(column)?;
        let mut items = Vec::with_capacity(length.min(1024));
        for _ in 0..length {
            items.push(item(self)?);
        }
        Ok(items)
    }
}

/// The number that [`Reader::choice`] reads back as `value`.
pub fn position<T: PartialEq>(choices: &[T], value: T) -> u64 {
    choices.iter().position(|choice| *choice == value).expect("every value is listed") as u64
}

/// Packs flags, the first into the lowest bit.
pub fn bits<const N: usize>(flags: [bool; N]) -> u64 {
    flags.iter().rev().fold(0, |bits, &flag| bits << 1 | u64::from(flag))
}

pub fn flags<const N: usize>(bits: u64) -> Decoded<[bool; N]> {
    (bits >> N == 0).then(|| std::array::from_fn(|bit| bits >> bit & 1 == 1)).ok_or(OUT_OF_RANGE)
}
