//! A line of source as people see it.

use std::ops::Range;

use pathprof_analysis::source::Source;
use pathprof_profile::text;

use crate::terminal::{truncate, truncate_start, width};

const TAB_STOP: usize = 4;

/// A line with tabs expanded and controls escaped. Bytes that are not UTF-8 are read as Latin-1.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ShownLine {
    pub text: String,
    /// The byte offset in `text` of each position that was asked for.
    pub offsets: Vec<Option<usize>>,
}

impl ShownLine {
    /// One line of a file, with the position in it of each of the compiler's `columns`.
    pub fn of(source: &Source, line: u32, columns: &[u32]) -> Self {
        let bytes = source.bytes(line).unwrap_or_default();
        let indices = columns.iter().map(|&column| source.byte_index(line, column));
        // Most lines are shown just as they are.
        if bytes.iter().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(byte)) {
            let text = String::from_utf8_lossy(bytes.trim_ascii_end()).into_owned();
            let offsets = indices.map(|index| index.filter(|&index| index < text.len())).collect();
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
            column += width(&shown[start..]);
        }
        shown.truncate(shown.trim_end().len());
        let offset = |index: Option<usize>| {
            offset_of_byte.get(index?).copied().filter(|&offset| offset < shown.len())
        };
        Self { offsets: indices.map(offset).collect(), text: shown }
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

/// A line without its indentation, unless the file is missing or has changed.
pub fn quote(source: &Source, line: u32) -> Option<String> {
    let text = ShownLine::of(source, line, &[]).text;
    (source.state.is_reliable() && !text.is_empty())
        .then(|| truncate(text.trim_start(), 120).into())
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
        if width(before) + 4 > columns && width(line) > columns {
            start = focus - (truncate_start(before, columns / 2).len() - '…'.len_utf8());
        }
        let lead = if start > 0 { "…" } else { "" };
        let rest = truncate(&line[start..], columns - width(lead));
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
    use pathprof_analysis::source::Sources;
    use pathprof_profile::map::SourceFile;
    use proptest::prelude::*;

    use super::*;

    fn shown(file: &[u8], name: &str, line: u32, columns: &[u32]) -> ShownLine {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), file).unwrap();
        let directory = folder.path().as_os_str().as_encoded_bytes().to_vec();
        let file = SourceFile { directory, name: name.into(), checksum: None };
        ShownLine::of(&Sources::default().get(&file), line, columns)
    }

    /// What is shown of a line from a column on.
    fn from_column(file: &[u8], name: &str, line: u32, column: u32) -> String {
        let shown = shown(file, name, line, &[column]);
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
        assert!(pieces.iter().all(|piece| width(&piece.text) <= 20));
    }

    const PIECES: &[&[u8]] = &[
        b"if (x)",
        b"//",
        b"/*",
        b"*/",
        b" ",
        b"\n",
        b"\r",
        b"\t",
        b"\"",
        b"\0",
        b"\x1b",
        b"\xff",
        b"\xef\xbb\xbf",
        b"\xe6\x97\xa5",
        b"\xcc\x81",
    ];

    proptest! {
        #[test]
        fn any_file_is_shown_as_text_with_its_positions_in_the_code(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 0..24),
            line in 0..4u32,
            column in 0..40u32,
        ) {
            let shown = shown(&pieces.concat(), "x.c", line, &[column, u32::MAX]);
            prop_assert!(!shown.text.contains(char::is_control));
            let (code, _) = shown.split_comment();
            prop_assert!(shown.offsets.iter().flatten().all(|&at| code.is_char_boundary(at)));
        }
    }
}
