//! What one run of rustc makes, and the flags that instrument it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// With one object for each crate, the linker takes all of a crate or none. And ThinLTO would drop
/// dead functions before the plugin saw them.
pub const KEEP_UNUSED: [&str; 4] = [
    "-Clink-dead-code",
    "-Ccodegen-units=1",
    // A macro's code counts for the line that uses it.
    "-Ccollapse-macro-debuginfo=yes",
    "-Clink-arg=-Wl,-mllvm,-compute-dead=false,--gc-sections",
];

/// One run of the compiler, as options and their values. `-C KEY=VALUE` has the option `-CKEY`.
pub struct Unit(Vec<(String, String)>);

impl Unit {
    pub fn parse(arguments: &[OsString]) -> Self {
        let mut words = arguments.iter().flat_map(|word| expand(word));
        let mut options = Vec::new();
        while let Some(mut word) = words.next() {
            match word.as_str() {
                "-C" | "--codegen" => word = format!("-C{}", words.next().unwrap_or_default()),
                "--target"
                | "--crate-type"
                | "--crate-name"
                | "--out-dir"
                | "--remap-path-prefix" => {
                    word = format!("{word}={}", words.next().unwrap_or_default());
                }
                "-O" => word = "-Copt-level=3".into(),
                "-g" => word = "-Cdebuginfo=2".into(),
                _ if word.starts_with("--codegen=") => word = word.replacen("--codegen=", "-C", 1),
                _ => {}
            }
            let (option, value) = word.split_once('=').unwrap_or((&word, ""));
            options.push((option.replace('_', "-"), value.to_owned()));
        }
        Self(options)
    }

    fn values(&self, option: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |pair| pair.0 == option).map(|pair| pair.1.as_str())
    }

    pub fn value(&self, option: &'static str) -> Option<&str> {
        self.values(option).last()
    }

    pub fn is_executable(&self) -> bool {
        // A test with no harness has neither flag, and is a `bin` by default.
        self.value("--test").is_some() || self.values("--crate-type").all(|kind| kind == "bin")
    }

    pub fn is_linked(&self) -> bool {
        self.is_executable() || self.values("--crate-type").any(|kind| kind.ends_with("dylib"))
    }

    pub fn is_static_library(&self) -> bool {
        !self.is_executable() && self.values("--crate-type").any(|kind| kind == "staticlib")
    }

    /// The name that debug information gives to `path`. The last rule that matches holds.
    pub fn remap(&self, path: &Path) -> PathBuf {
        let rules = self.values("--remap-path-prefix").filter_map(|rule| rule.rsplit_once('='));
        let names =
            rules.filter_map(|(from, to)| Some(Path::new(to).join(path.strip_prefix(from).ok()?)));
        names.last().unwrap_or_else(|| path.into())
    }

    fn optimisation(&self) -> &str {
        self.value("-Copt-level").unwrap_or("0")
    }

    pub fn compile_flags(&self, at_source: bool) -> Vec<&'static str> {
        let mut flags = vec!["-Clinker-plugin-lto"];
        if matches!(self.value("-Cdebuginfo"), None | Some("0" | "none")) {
            flags.push("-Cdebuginfo=limited");
        }
        if at_source {
            // rustc inlines and threads jumps before LLVM sees the code, unless it is told not to
            // optimise. lld does the optimising instead, after the plugin has run.
            flags.extend([
                "-Copt-level=0",
                "-Cno-prepopulate-passes",
                "-Cpasses=name-anon-globals",
            ]);
            if self.optimisation() != "0" && self.value("-Cdebug-assertions").is_none() {
                flags.push("-Cdebug-assertions=off");
            }
            flags.extend(self.value("-Clto").map(|_| "-Clto=off"));
        }
        flags
    }

    pub fn link_flags(&self, at_source: bool, keeps_unused: bool) -> Option<String> {
        let level = match self.optimisation() {
            // At this level ThinLTO calls no plugin, unless the pipeline names it. Its own passes
            // remove unused functions.
            "0" => {
                let passes =
                    if keeps_unused { "pathprof,thinlto<O0>" } else { "thinlto<O0>,pathprof" };
                return Some(format!("-Clink-args=-Xlinker --lto-newpm-passes={passes}"));
            }
            "s" | "z" => "2",
            level => level,
        };
        at_source.then(|| format!("-Clink-arg=-Wl,--lto-O{level}"))
    }

    /// One of the files that rustc writes, such as `output("lib", ".so")`.
    pub fn output(&self, prefix: &str, extension: &str) -> Option<PathBuf> {
        let (name, hash) =
            (self.value("--crate-name")?, self.value("-Cextra-filename").unwrap_or(""));
        Some(Path::new(self.value("--out-dir")?).join(format!("{prefix}{name}{hash}{extension}")))
    }
}

/// Cargo puts a command line that is too long in a file, one argument a line.
fn expand(word: &OsStr) -> Vec<String> {
    let word = word.to_string_lossy();
    match word.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok()) {
        Some(text) => text.lines().map(String::from).collect(),
        None => vec![word.into()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(line: &str) -> Unit {
        Unit::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn knows_what_is_linked() {
        for (line, is_linked, is_executable) in [
            ("--crate-type lib", false, false),
            ("--crate-type bin", true, true),
            ("--crate-type lib --test", true, true),
            ("--cfg test", true, true),
            ("--crate-type=rlib --crate-type cdylib", true, false),
        ] {
            assert_eq!(
                (unit(line).is_linked(), unit(line).is_executable()),
                (is_linked, is_executable),
                "{line}"
            );
        }
    }

    #[test]
    fn every_spelling_of_a_codegen_option_is_read() {
        for last in
            ["-Copt-level=0", "-C opt_level=0", "--codegen opt-level=0", "--codegen=opt-level=0"]
        {
            assert_eq!(unit(&format!("-O {last}")).optimisation(), "0", "{last}");
        }
    }

    #[test]
    fn not_optimising_leaves_debug_assertions_as_they_were() {
        let turns_off = |line| unit(line).compile_flags(true).contains(&"-Cdebug-assertions=off");
        assert!(turns_off("-C opt-level=3"));
        assert!(!turns_off("-C opt-level=3 -Cdebug_assertions=on") && !turns_off("-C debuginfo=2"));
    }
}
