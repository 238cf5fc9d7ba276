//! Reads the `@FILE` arguments of a command line as clang does, since pathprof's options may be there.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use crate::words::{after, joined};

/// Deeper than any real build nests, so a file that names itself is left for clang to report.
const MAX_DEPTH: usize = 16;

/// A command line whose words can be changed, even inside its response files.
pub struct CommandLine {
    arguments: Vec<Argument>,
    temporary_files: Vec<TempPath>,
}

struct Argument {
    /// `None` once it no longer gives `words`: they were edited, or read from a pipe.
    text: Option<OsString>,
    words: Vec<OsString>,
    is_file: bool,
}

impl CommandLine {
    pub fn read(arguments: Vec<OsString>) -> Self {
        let read = |text: OsString| {
            let mut argument = Argument { text: Some(text.clone()), words: vec![], is_file: false };
            argument.add(text, &mut Vec::new());
            argument
        };
        Self { arguments: arguments.into_iter().map(read).collect(), temporary_files: Vec::new() }
    }

    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        self.arguments.iter().flat_map(|argument| &argument.words)
    }

    pub fn edit(&mut self, mut edit: impl FnMut(OsString) -> Option<OsString>) {
        for argument in &mut self.arguments {
            let words: Vec<_> = argument.words.iter().cloned().filter_map(&mut edit).collect();
            argument.text.take_if(|_| words != argument.words);
            argument.words = words;
        }
    }

    /// A response file that has changed is replaced by another, as its words may be too many to pass.
    pub fn arguments(&mut self) -> std::io::Result<Vec<OsString>> {
        for argument in self.arguments.iter_mut().filter(|each| each.text.is_none()) {
            argument.text = argument.words.first().cloned();
            if argument.is_file {
                let file = NamedTempFile::with_prefix("pathprof-")?.into_temp_path();
                fs_err::write(&file, join(&argument.words))?;
                argument.text = Some(joined("@", &file));
                self.temporary_files.push(file);
            }
        }
        Ok(self.arguments.iter().filter_map(|argument| argument.text.clone()).collect())
    }

    pub fn has_temporary_files(&self) -> bool {
        !self.temporary_files.is_empty()
    }
}

impl Argument {
    fn add(&mut self, word: OsString, open: &mut Vec<OsString>) {
        let may_open = open.len() < MAX_DEPTH && !open.contains(&word);
        let file = after(&word, "@").filter(|_| may_open).map(Path::new);
        let Some((file, Ok(text))) = file.map(|file| (file, std::fs::read(file))) else {
            return self.words.push(word);
        };
        self.is_file = true;
        self.text.take_if(|_| !file.is_file());
        open.push(word);
        split(&to_utf8(text)).into_iter().for_each(|word| self.add(word, open));
        open.pop();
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

/// The text that [`split`] and clang both read back as `words`.
fn join(words: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for word in words {
        for &byte in word.as_bytes() {
            if b"\\\"' \t\r\n".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_escapes_follow_gnu() {
        let words = split(b"-c 'a b.c'\r\n\"-DX=\\\"y\\\"\"  c\\ d\t-I'x'y");
        assert_eq!(words, ["-c", "a b.c", "-DX=\"y\"", "c d", "-Ixy"]);
        assert_eq!(split(&join(&words)), words);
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
        let words = CommandLine::read(vec![outer.clone()]).words().cloned().collect::<Vec<_>>();
        assert_eq!(words, ["-c".into(), "a.c".into(), outer, "@missing".into()]);
    }
}
