//! Lines and columns as compilers count them, and as people see them.

use std::ops::Range;
use std::path::Path;

use pathprof_profile::text;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const TAB_STOP: usize = 4;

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

/// A line with tabs expanded and controls escaped. Bytes that are not UTF-8 are read as Latin-1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShownLine {
    pub text: String,
    /// The byte offset in `text` of each position that was asked for.
    pub offsets: Vec<Option<usize>>,
}

impl ShownLine {
    pub(super) fn new(bytes: &[u8], indices: &[Option<usize>]) -> Self {
        // Most lines are shown just as they are.
        if bytes.iter().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(byte)) {
            let text = String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned();
            let offsets =
                indices.iter().map(|index| index.filter(|&index| index < text.len())).collect();
            return Self { text, offsets };
        }
        let characters = bytes.utf8_chunks().flat_map(|chunk| {
            let valid = chunk.valid().chars().map(|character| (character, character.len_utf8()));
            valid.chain(chunk.invalid().iter().map(|&byte| (char::from(byte), 1)))
        });
        let mut shown = String::with_capacity(bytes.len());
        let mut offset_of_byte = Vec::with_capacity(bytes.len());
        let mut column = 0;
        for (character, length) in characters {
            let start = shown.len();
            offset_of_byte.extend(std::iter::repeat_n(start, length));
            match character {
                '\t' => shown.extend(std::iter::repeat_n(' ', TAB_STOP - column % TAB_STOP)),
                _ => text::push_escaped(&mut shown, character),
            }
            column += text::width(&shown[start..]);
        }
        shown.truncate(shown.trim_end().len());
        let offset = |index: &Option<usize>| {
            offset_of_byte.get((*index)?).copied().filter(|&offset| offset < shown.len())
        };
        Self { offsets: indices.iter().map(offset).collect(), text: shown }
    }

    /// The code, and any comment that follows it to the end of the line, which can give way.
    pub fn split_comment(&self) -> (&str, &str) {
        let text = &self.text;
        let last_offset = self.offsets.iter().flatten().max().copied().unwrap_or(0);
        let starts_comment = |&(at, _): &(usize, &str)| {
            let (code, rest) = text.split_at(at);
            let reaches_end = rest.starts_with(" //")
                || (rest.starts_with(" /*")
                    && rest.find("*/").is_none_or(|end| end + 2 == rest.len()));
            reaches_end
                && at > last_offset
                && !code.trim().is_empty()
                && code.matches('"').count() % 2 == 0
        };
        text.split_at(
            text.match_indices(" /").find(starts_comment).map_or(text.len(), |(at, _)| at),
        )
    }
}

/// As much of a long line as fits, with `…` where it was cut.
pub struct Excerpt {
    pub text: String,
    kept: Range<usize>,
}

impl Excerpt {
    /// At most `columns` of `line`, including the byte offset `focus`.
    pub fn around(line: &str, focus: usize, columns: usize) -> Self {
        let columns = columns.max(8);
        let before = &line[..focus];
        let mut start = 0;
        if text::width(before) + 4 > columns && text::width(line) > columns {
            start = focus - (text::truncate_start(before, columns / 2).len() - '…'.len_utf8());
        }
        let lead = if start > 0 { "…" } else { "" };
        let rest = text::truncate(&line[start..], columns - text::width(lead));
        let cut = if *rest == line[start..] { 0 } else { '…'.len_utf8() };
        Self { kept: start..start + rest.len() - cut, text: format!("{lead}{rest}") }
    }

    /// Where a byte offset of the whole line is in the excerpt, if it was kept.
    pub fn offset(&self, offset: usize) -> Option<usize> {
        let lead = if self.kept.start > 0 { '…'.len_utf8() } else { 0 };
        self.kept.contains(&offset).then(|| offset - self.kept.start + lead)
    }

    /// Cuts a line into as few excerpts as show every offset, each with its share of the offsets.
    pub fn covering(line: &ShownLine, columns: usize) -> Vec<ShownLine> {
        if line.text.len() <= columns {
            return vec![line.clone()];
        }
        let focus = line.offsets.iter().flatten().next().copied().unwrap_or(0);
        let mut excerpt = Self::around(&line.text, focus, columns);
        let (mut pieces, mut offsets) = (Vec::new(), Vec::new());
        for &offset in &line.offsets {
            if let Some(missed) = offset.filter(|&offset| excerpt.offset(offset).is_none()) {
                let done =
                    std::mem::replace(&mut excerpt, Self::around(&line.text, missed, columns));
                pieces.push(ShownLine { text: done.text, offsets: std::mem::take(&mut offsets) });
            }
            offsets.push(offset.and_then(|offset| excerpt.offset(offset)));
        }
        pieces.push(ShownLine { text: excerpt.text, offsets });
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is shown of a line from a column on.
    fn from_column(file: &[u8], name: &str, line: u32, column: u32) -> String {
        let lines = Lines::new(file.to_vec(), Path::new(name));
        let shown = ShownLine::new(lines.get(line).unwrap(), &[lines.byte_index(line, column)]);
        shown.text[shown.offsets[0].unwrap()..].to_owned()
    }

    #[test]
    fn lines_end_where_the_compiler_ends_them() {
        assert_eq!(from_column(b"a\r\nb\rc\n\nd", "x.c", 3, 1), "c");
        assert_eq!(from_column(b"a\r\nb\rc\n\nd", "x.c", 5, 1), "d");
        assert_eq!(from_column(b"a\r\nb\rc\n\nd", "x.rs", 2, 1), r"b\x0dc");
    }

    #[test]
    fn columns_count_bytes() {
        assert_eq!(from_column(b"\xef\xbb\xbfab", "x.c", 1, 5), "b");
        assert_eq!(from_column(b"\xef\xbb\xbfab", "x.rs", 1, 2), "b");
        assert_eq!(from_column("\t日本\x1b<é".as_bytes(), "x.c", 1, 9), "<é");
        assert_eq!(from_column(b"\xe9\xe9 <\xe9", "x.c", 1, 4), "<é");
    }

    #[test]
    fn a_long_line_is_cut_around_each_position() {
        let text = format!("A{}B{}C", "語".repeat(40_000), "x".repeat(50));
        let offsets = ["B", "C", "A"].map(|letter| text.find(letter)).to_vec();
        let pieces = Excerpt::covering(&ShownLine { text, offsets }, 20);
        let at = |piece: &ShownLine| piece.text[piece.offsets[0].unwrap()..][..1].to_owned();
        assert_eq!(pieces.iter().map(at).collect::<Vec<_>>(), ["B", "C", "A"]);
        assert!(pieces.iter().all(|piece| text::width(&piece.text) <= 20));
    }
}
