//! Reads the `@FILE` arguments of a command line as clang does.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use crate::words::after;

/// Deeper than any real build nests, so a file that names itself is left for clang to report.
const MAX_DEPTH: usize = 16;

pub struct Expanded {
    pub words: Vec<OsString>,
    /// One of the files was a pipe, which clang cannot read a second time.
    pub drained_a_pipe: bool,
}

pub fn expand(arguments: &[OsString]) -> Expanded {
    let mut expanded = Expanded { words: Vec::new(), drained_a_pipe: false };
    expanded.add(arguments.to_vec(), &mut Vec::new());
    expanded
}

impl Expanded {
    fn add(&mut self, words: Vec<OsString>, open: &mut Vec<OsString>) {
        for word in words {
            let may_open = open.len() < MAX_DEPTH && !open.contains(&word);
            let file = after(&word, "@").filter(|_| may_open).map(Path::new);
            let Some((file, Ok(text))) = file.map(|file| (file, std::fs::read(file))) else {
                self.words.push(word);
                continue;
            };
            self.drained_a_pipe |= !file.is_file();
            open.push(word);
            self.add(split(&to_utf8(text)), open);
            open.pop();
        }
    }
}

/// Drops a byte order mark, and decodes the UTF-16 that one may announce.
fn to_utf8(text: Vec<u8>) -> Vec<u8> {
    match encoding_rs::Encoding::for_bom(&text) {
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => text[mark..].to_vec(),
        Some((encoding, _)) => encoding.decode(&text).0.into_owned().into_bytes(),
        None => text,
    }
}

/// GNU's rules: white space separates, either quote groups, and a backslash escapes anywhere.
fn split(text: &[u8]) -> Vec<OsString> {
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut quote = None;
    let mut bytes = text.iter().copied();
    while let Some(byte) = bytes.next() {
        match (byte, quote) {
            (b'\\', _) => word.push(bytes.next().unwrap_or(byte)),
            (_, Some(open)) if byte == open => quote = None,
            (b'"' | b'\'', None) => quote = Some(byte),
            (b' ' | b'\t' | b'\r' | b'\n', None) => words.push(std::mem::take(&mut word)),
            _ => word.push(byte),
        }
    }
    words.push(word);
    words.into_iter().filter(|word| !word.is_empty()).map(OsString::from_vec).collect()
}

/// Writes a file that [`expand`] and clang both read back as `words`.
pub fn write(words: &[impl AsRef<OsStr>], out: &mut impl Write) -> std::io::Result<()> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_ref().as_bytes() {
            if b"\\\"' \t\r\n".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    out.write_all(&text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::joined;

    #[test]
    fn quotes_and_escapes_follow_gnu() {
        let words = split(b"-c 'a b.c'\r\n\"-DX=\\\"y\\\"\"  c\\ d\t-I'x'y");
        assert_eq!(words, ["-c", "a b.c", "-DX=\"y\"", "c d", "-Ixy"]);
        let mut text = Vec::new();
        write(&words, &mut text).unwrap();
        assert_eq!(split(&text), words);
    }

    #[test]
    fn nested_missing_and_circular_files() {
        let folder = tempfile::tempdir().unwrap();
        let (outer, inner) = (folder.path().join("outer"), folder.path().join("inner"));
        std::fs::write(&outer, format!("\u{feff}-c @{} @missing", inner.display())).unwrap();
        let text = format!("\u{feff}a.c @{}", outer.display());
        let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        std::fs::write(&inner, utf16).unwrap();
        let outer = joined("@", outer);
        let words = expand(std::slice::from_ref(&outer)).words;
        assert_eq!(words, ["-c".into(), "a.c".into(), outer, "@missing".into()]);
    }
}
