//! Runs commands beside the stored files, and writes down what a user would see.

use std::fmt::Write;
use std::io::Read;
use std::process::{Command, Output};

use llvm_tests::{Run, Sandbox, artefacts};

use crate::html;

/// A folder with the stored files and their sources, and stand-ins for the libraries in `lib/`.
pub struct Session(pub Sandbox);

impl Session {
    pub fn new() -> Self {
        let sandbox = Sandbox::new();
        let stored = artefacts::repository().join("llvm-tests/samples/a1d011f");
        for folder in [stored.join("src"), stored] {
            Command::new("cp").arg("-RT").arg(folder).arg(sandbox.dir()).succeeds();
        }
        for name in ["libpathprof.so", "llvm-19/libpathprof.so", "libpathprof_rt.a", "pathprof.h"] {
            sandbox.write(format!("lib/{name}"), "");
        }
        Self(sandbox)
    }

    /// `line` is the arguments, after any `VARIABLE=value`. No compiler is on the `PATH`.
    pub fn run(&self, line: &str) -> Output {
        let mut command = Command::new(artefacts::pathprof());
        command.current_dir(self.0.dir()).env_clear().env("PATH", self.0.path("lib"));
        command.env("COLUMNS", "100").env("PATHPROF_LIB_DIR", self.0.path("lib"));
        let mut words = line.split_whitespace().peekable();
        while let Some(setting) = words.next_if(|word| word.starts_with(char::is_uppercase)) {
            command.envs(setting.split_once('='));
        }
        command.args(words).output().unwrap()
    }

    /// Each of the lines with its stdout, its stderr, and its exit status unless that is 0.
    pub fn transcript(&self, lines: &str) -> String {
        let mut text = String::new();
        for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let Output { status, stdout, stderr } = self.run(line);
            write!(text, "$ pathprof {line}\n{}", readable(&stdout)).unwrap();
            for line in String::from_utf8(stderr).unwrap().lines() {
                writeln!(text, "{}", format!("stderr: {line}").trim_end()).unwrap();
            }
            if !status.success() {
                writeln!(text, "{status}").unwrap();
            }
            text.push('\n');
        }
        let dir = self.0.dir().canonicalize().unwrap();
        text.replace(dir.to_str().unwrap(), "$PWD").replace('\x1b', "␛")
    }
}

fn readable(bytes: &[u8]) -> String {
    match std::str::from_utf8(bytes) {
        Ok(page) if page.to_ascii_lowercase().starts_with("<!doctype") => html::outline(page),
        // JSON comes on one line, in which no change could be found.
        Ok(json) if json.starts_with("{\"") => {
            json.replace(",{\"", ",\n{\"").replace("[{\"", "[\n{\"")
        }
        Ok(text) if !text.contains('\0') => text.to_owned(),
        _ if bytes.starts_with(b"\x1f\x8b") => pprof_fields(&gunzip(bytes)),
        _ => format!("{} bytes with CRC-32 {:08x}\n", bytes.len(), crc32fast::hash(bytes)),
    }
}

pub fn gunzip(packed: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
    bytes
}

/// The top-level fields of pprof's `Profile` message. Field 6 is its table of strings.
fn pprof_fields(mut bytes: &[u8]) -> String {
    let mut text = String::new();
    while !bytes.is_empty() {
        // Every field is a number, or else a length and then that many bytes.
        let (key, number) = (varint(&mut bytes), varint(&mut bytes));
        let body = bytes.split_off(..if key & 7 == 2 { number as usize } else { 0 }).unwrap();
        match (key >> 3, key & 7) {
            (6, _) => writeln!(text, "6: {:?}", String::from_utf8_lossy(body)),
            (field, 2) => writeln!(text, "{field}: {body:?}"),
            (field, _) => writeln!(text, "{field}: {number}"),
        }
        .unwrap();
    }
    text
}

fn varint(bytes: &mut &[u8]) -> u64 {
    let length = bytes.iter().position(|byte| byte & 0x80 == 0).unwrap() + 1;
    let digits = bytes.split_off(..length).unwrap().iter().rev();
    digits.fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f))
}
