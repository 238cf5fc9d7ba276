//! Asks clang's driver what a command line would run.
//!
//! The driver has by then read its configuration files and resolved every alias, so the jobs that
//! `-###` prints spell each choice in one way.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};

use crate::words::after;

#[derive(Debug, Default)]
pub struct Jobs {
    pub triple: String,
    pub jobs: Vec<Job>,
}

/// A program and its arguments.
#[derive(Debug)]
pub struct Job(pub Vec<OsString>);

impl Jobs {
    /// Returns `None` if the driver finds fault with the arguments.
    pub fn ask(mut clang: Command, arguments: &[OsString]) -> Result<Option<Self>> {
        // `clang` may be ccache's link, and ccache has no part in this.
        clang.arg("-###").args(arguments).env("CCACHE_DISABLE", "1").stdin(Stdio::null());
        let output =
            clang.output().with_context(|| format!("cannot run {:?}", clang.get_program()))?;
        Ok(output.status.success().then(|| Self::parse(&output.stderr)))
    }

    /// A job is a line that starts with a space and a quote. Its words may hold line breaks.
    pub fn parse(mut text: &[u8]) -> Self {
        let mut parsed = Self::default();
        while !text.is_empty() {
            let words: Vec<_> = std::iter::from_fn(|| quoted_word(&mut text)).collect();
            if !words.is_empty() {
                parsed.jobs.push(Job(words));
            }
            let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
            if let Some(triple) = line.strip_prefix(b"Target: ") {
                parsed.triple = String::from_utf8_lossy(triple.trim_ascii()).into();
            }
            text = &text[line.len()..];
        }
        parsed
    }

    /// The front end's runs on C, C++ or IR, and not those that only preprocess assembly.
    pub fn front_ends(&self) -> impl Iterator<Item = &Job> {
        let is_assembly = |job: &Job| job.value("-x").is_some_and(|x| x == "assembler-with-cpp");
        self.jobs.iter().filter(move |job| job.has(&["-cc1"]) && !is_assembly(job))
    }

    /// One of the jobs that run the optimiser.
    pub fn compile(&self) -> Option<&Job> {
        self.front_ends()
            .filter(|job| job.has(&["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"]))
            .last()
    }

    /// The driver gives every ELF linker this flag, and no assembler or archiver.
    pub fn link(&self) -> Option<&Job> {
        self.jobs.last().filter(|job| job.has(&["--eh-frame-hdr"]))
    }
}

fn quoted_word(text: &mut &[u8]) -> Option<OsString> {
    let mut bytes = text.strip_prefix(b" \"")?.iter();
    let mut word = Vec::new();
    loop {
        match *bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
    *text = bytes.as_slice();
    Some(OsString::from_vec(word))
}

impl Job {
    pub fn has(&self, any_of: &[&str]) -> bool {
        self.0.iter().any(|word| any_of.iter().any(|flag| word == flag))
    }

    pub fn makes_shared_library(&self) -> bool {
        self.has(&["-shared", "--shared", "-Bshareable"])
    }

    /// The word after each `flag`.
    pub fn values(&self, flag: &str) -> impl Iterator<Item = &OsStr> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| &*pair[1])
    }

    /// The word after the last `flag`.
    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.values(flag).last()
    }

    /// The rest of the last word that starts with one of the prefixes.
    pub fn suffix(&self, prefixes: &[&str]) -> Option<&OsStr> {
        self.0.iter().rev().find_map(|word| prefixes.iter().find_map(|prefix| after(word, prefix)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_target_and_each_job() {
        let text = "clang version 22\nTarget: i386-pc-linux-gnu\n (in-process)\n \
                    \"clang\" \"-cc1\" \"-S\" \"-D\" \"\n \\\"a\\\\\" \"\"\n \"ld\" \"--eh-frame-hdr\"\n";
        let jobs = Jobs::parse(text.as_bytes());
        assert_eq!(jobs.triple, "i386-pc-linux-gnu");
        assert_eq!(jobs.compile().unwrap().0, ["clang", "-cc1", "-S", "-D", "\n \"a\\", ""]);
        assert_eq!(jobs.link().unwrap().0[0], "ld");
    }
}
