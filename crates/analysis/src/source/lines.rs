//! Lines and columns as compilers count them.

use std::ops::Range;
use std::path::Path;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Default)]
pub(super) struct Lines {
    bytes: Vec<u8>,
    ranges: Vec<Range<usize>>,
    /// How many bytes the compiler counted before the first line's text.
    counted_mark: usize,
}

impl Lines {
    /// Clang ends a line at a lone CR and counts a byte order mark's columns. Rustc does neither.
    pub fn new(bytes: Vec<u8>, name: &Path) -> Self {
        let is_rust = name.extension().is_some_and(|extension| extension == "rs");
        let mark = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let mut ranges = Vec::new();
        let mut start = mark;
        for end in memchr::memchr2_iter(b'\n', b'\r', &bytes) {
            let is_pair = bytes[end..].starts_with(b"\r\n");
            if end >= start && (bytes[end] == b'\n' || is_pair || !is_rust) {
                ranges.push(start..end);
                start = end + 1 + usize::from(is_pair);
            }
        }
        ranges.extend((start < bytes.len()).then_some(start..bytes.len()));
        Self { bytes, ranges, counted_mark: if is_rust { 0 } else { mark } }
    }

    pub fn get(&self, line: u32) -> Option<&[u8]> {
        Some(&self.bytes[self.ranges.get(line.checked_sub(1)? as usize)?.clone()])
    }

    pub fn byte_index(&self, line: u32, column: u32) -> Option<usize> {
        let before = 1 + if line == 1 { self.counted_mark } else { 0 };
        let length = self.get(line)?.len();
        (column as usize).checked_sub(before).filter(|&index| index < length)
    }
}
