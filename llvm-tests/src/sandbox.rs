//! A temporary folder, and commands that run in it with a known environment.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::{Decoded, Run, artefacts};

/// Removed when dropped, unless `PATHPROF_TEST_KEEP` is set.
pub struct Sandbox {
    dir: TempDir,
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let keep = env::var_os("PATHPROF_TEST_KEEP").is_some();
        let dir = tempfile::Builder::new().prefix("pathprof-test-").disable_cleanup(keep).tempdir();
        let dir = dir.expect("a temporary folder");
        if keep {
            eprintln!("keeping {}", dir.path().display());
        }
        Self { dir }
    }

    /// Starts with a copy of the small projects in `llvm-tests/projects`.
    pub fn with_projects() -> Self {
        let sandbox = Self::new();
        let projects = artefacts::repository().join("llvm-tests/projects");
        sandbox.command("cp").arg("-RT").arg(projects).arg(".").succeeds();
        sandbox
    }

    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.dir().join(name)
    }

    /// Makes the folders on the way too.
    pub fn write(&self, name: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs_err::create_dir_all(path.parent().expect("it is in the sandbox")).unwrap();
        fs_err::write(&path, contents).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs_err::read_to_string(self.path(name)).unwrap()
    }

    /// A command that runs here. `clang`, `opt` and the like mean the LLVM under test, and none of
    /// the caller's own settings for pathprof reach it.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir());
        command.env("PATH", search_path([artefacts::llvm_bin_dir()]));
        command.env("PATHPROF_LLVM", artefacts::llvm_version().to_string());
        command.env("XDG_CACHE_HOME", self.path(".cache"));
        command.env_remove("PATHPROF_CLANG").env_remove("CARGO_TARGET_DIR");
        for variable in ["LLVMPROF_OUTPUT", "PATHPROF_OPTIONS", "PATHPROF_QUIET", "PATHPROF_LOG"] {
            command.env_remove(variable);
        }
        command
    }

    /// Like [`Self::command`], but a deadlock becomes exit status 124.
    pub fn with_deadline(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command("timeout");
        command.args(["--kill-after=5", "300"]).arg(program);
        command
    }

    /// The `pathprof` command, able to find the plugin and the runtime.
    pub fn pathprof(&self) -> Command {
        let mut command = self.command(artefacts::pathprof());
        command.env("PATHPROF_LIB_DIR", artefacts::lib_dir());
        command
    }

    /// A bash script that stops at its first failure. It has `pathprof` on its `PATH`, and the
    /// paths of the plugin and the runtime in `$PLUGIN` and `$RUNTIME`.
    pub fn shell(&self, script: &str) -> Command {
        self.shell_through(self.with_deadline("bash"), script)
    }

    /// Like [`Self::shell`], where `bash` is a command whose last word so far is bash.
    pub fn shell_through(&self, mut bash: Command, script: &str) -> Command {
        let commands = artefacts::pathprof().parent().expect("it is a file");
        bash.args(["-e", "-o", "pipefail", "-c", script])
            .env("PATH", search_path([commands, artefacts::llvm_bin_dir()]))
            .env("PATHPROF_LIB_DIR", artefacts::lib_dir())
            .env("PLUGIN", artefacts::plugin())
            .env("RUNTIME", artefacts::runtime());
        bash
    }

    /// `clang`, or `clang++` if `source` is C++, with no plugin and no arguments.
    pub fn compiler_for(&self, source: impl AsRef<Path>) -> Command {
        let extension = source.as_ref().extension().and_then(OsStr::to_str);
        let is_cxx = matches!(extension, Some("cc" | "cpp"));
        self.command(artefacts::llvm_tool(if is_cxx { "clang++" } else { "clang" }))
    }

    /// Compiles and links one instrumented program, named after `source` less its extension.
    /// `options` are as in `PATHPROF_OPTIONS`.
    #[track_caller]
    pub fn build(&self, source: impl AsRef<Path>, flags: &[&str], options: &str) -> PathBuf {
        let source = source.as_ref();
        let program = self.path(source.file_stem().expect("the source is a file"));
        self.compiler_for(source)
            .env("PATHPROF_OPTIONS", options)
            .arg(format!("-fpass-plugin={}", artefacts::plugin().display()))
            .arg(source)
            .args(flags)
            .arg(artefacts::runtime())
            .args(["-pthread", "-lm", "-o"])
            .arg(&program)
            .succeeds();
        program
    }

    /// `pathprof decode --format json ARGUMENTS`. With no file named, that reads `llvmprof.out`.
    pub fn try_decode(&self, arguments: &[&str]) -> Result<Decoded> {
        let mut command = self.pathprof();
        let output = command.args(["decode", "--format", "json"]).args(arguments).checked()?;
        serde_json::from_str(&output.stdout).context("`decode` printed JSON of the wrong shape")
    }

    #[track_caller]
    pub fn decode(&self, arguments: &[&str]) -> Decoded {
        self.try_decode(arguments).unwrap()
    }
}

/// An uninstrumented object file, for support code that many programs link.
pub(crate) fn object_of(name: &str, source: &str) -> Vec<u8> {
    let sandbox = Sandbox::new();
    sandbox.write(name, source);
    sandbox.compiler_for(name).args(["-O2", "-fPIC", "-c", name, "-o", "object.o"]).succeeds();
    fs_err::read(sandbox.path("object.o")).unwrap()
}

fn search_path<'a>(first: impl IntoIterator<Item = &'a Path>) -> OsString {
    let inherited = env::var_os("PATH").unwrap_or_default();
    let folders = first.into_iter().map(PathBuf::from).chain(env::split_paths(&inherited));
    env::join_paths(folders).expect("no folder's name holds a colon")
}
