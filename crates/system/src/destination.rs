//! Where a program that pathprof starts will write its profile.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub const DEFAULT_FILE: &str = "llvmprof.out";
pub const VARIABLE: &str = "LLVMPROF_OUTPUT";

pub struct Destination {
    /// As the user gave it. `%p` and `%h` may stand in it.
    pattern: PathBuf,
    /// The same from the root, since the program may start others in other directories.
    absolute: PathBuf,
}

impl Destination {
    /// `file`, or else what the environment names, or else the default.
    pub fn new(file: Option<PathBuf>) -> Result<Self> {
        let inherited = || std::env::var_os(VARIABLE).filter(|name| !name.is_empty());
        let pattern =
            file.or_else(|| inherited().map(PathBuf::from)).unwrap_or(DEFAULT_FILE.into());
        ensure!(!pattern.is_dir(), "cannot write {}: it is a folder", pattern.display());
        // The runtime would expand a `%p` in the current directory's name too.
        let here = std::env::current_dir().ok().filter(|here| !varies(here.as_os_str().as_bytes()));
        Ok(Self { absolute: here.unwrap_or_default().join(&pattern), pattern })
    }

    pub fn give_to(&self, command: &mut Command) {
        command.env(VARIABLE, &self.absolute);
    }

    pub fn absolute(&self) -> &Path {
        &self.absolute
    }

    /// The profiles that are there now.
    pub fn files(&self) -> Vec<PathBuf> {
        let host = std::fs::read("/proc/sys/kernel/hostname").unwrap_or_default();
        let mut files = vec![PathBuf::new()];
        for part in &self.pattern {
            let expand = |folder: &PathBuf| -> Vec<PathBuf> {
                if !varies(part.as_bytes()) {
                    return vec![folder.join(part)];
                }
                let entries = std::fs::read_dir(Path::new(".").join(folder)).into_iter().flatten();
                let names = entries.flatten().map(|entry| entry.file_name());
                let names = names
                    .filter(|name| expands_to(part.as_bytes(), name.as_bytes(), host.trim_ascii()));
                names.map(|name| folder.join(name)).collect()
            };
            files = files.iter().flat_map(expand).collect();
        }
        // A pattern can match files that the user never named.
        files.retain(|file| file.is_file() && (*file == self.pattern || is_profile(file)));
        files.sort();
        files
    }

    /// Deletes `old`, unless `start` fails. A program that has one of them mapped is not harmed.
    pub fn replacing<T>(&self, old: &[PathBuf], start: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut set_aside = Vec::new();
        let outcome = old
            .iter()
            .try_for_each(|file| {
                // Through a symbolic link, replace the file that it names.
                let file = fs_err::canonicalize(file)?;
                let aside = tempfile::Builder::new()
                    .prefix(".pathprof-")
                    .make_in(file.parent().unwrap_or(&file), |aside| std::fs::rename(&file, aside))
                    .with_context(|| format!("cannot replace {}", file.display()))?;
                set_aside.push((aside, file));
                Ok(())
            })
            .and_then(|()| start());
        if outcome.is_err() {
            for (aside, file) in set_aside {
                aside.persist(file).map_err(|failure| failure.error)?;
            }
        }
        outcome
    }

    /// What the user can paste into a shell to see the profile.
    pub fn report_command(&self) -> String {
        if self.pattern == Path::new(DEFAULT_FILE) {
            return "pathprof report".into();
        }
        let name = self.pattern.to_string_lossy();
        let pieces: Vec<_> = name.replace("%h", "%p").split("%p").map(shell_word).collect();
        format!(
            "pathprof report {}{}",
            if name.starts_with('-') { "./" } else { "" },
            pieces.join("*")
        )
    }
}

fn varies(name: &[u8]) -> bool {
    name.windows(2).any(|pair| pair == b"%p" || pair == b"%h")
}

pub fn shell_word(text: &str) -> String {
    if text.chars().all(|letter| letter.is_alphanumeric() || "_-./+=:,@%".contains(letter)) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

fn is_profile(file: &Path) -> bool {
    use std::io::Read;
    let mut magic = [0; 8];
    std::fs::File::open(file).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == pathprof_abi::file::MAGIC
}

/// Whether some process on `host` would turn `pattern` into `name`.
fn expands_to(pattern: &[u8], name: &[u8], host: &[u8]) -> bool {
    let then = |literal: &[u8], rest| {
        name.strip_prefix(literal).is_some_and(|name| expands_to(rest, name, host))
    };
    match pattern {
        [] => name.is_empty(),
        [b'%', b'p', rest @ ..] => {
            let digits = name.iter().take_while(|byte| byte.is_ascii_digit()).count();
            (1..=digits).any(|taken| expands_to(rest, &name[taken..], host))
        }
        [b'%', b'h', rest @ ..] => then(host, rest),
        [byte, rest @ ..] => then(&[*byte], rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_matches_only_what_the_runtime_would_write() {
        let matches = |name: &str| expands_to(b"%h-%p1.%", name.as_bytes(), b"box");
        assert!(matches("box-4211.%"));
        assert!(!matches("box-1.%") && !matches("other-421.%") && !matches("box-x1.%"));
    }

    #[test]
    fn the_suggested_command_quotes_the_name() {
        let command = |name: &str| Destination::new(Some(name.into())).unwrap().report_command();
        assert_eq!(command("llvmprof.out"), "pathprof report");
        assert_eq!(command("it's $x.%p.out"), r"pathprof report 'it'\''s $x.'*.out");
    }
}
