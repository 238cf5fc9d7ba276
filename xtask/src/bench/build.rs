//! Compiles and links programs, one cached object at a time.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::Result;
use pathprof_workloads::{LINK_FLAGS, Program, Workload};

use super::cache::Key;
use super::variant::Variant;
use crate::shell;

const COMMON_FLAGS: [&str; 2] = ["-O2", "-gline-tables-only"];

/// A built program and the arguments to run it with.
#[derive(Clone, Debug)]
pub struct Executable {
    /// Names the program and variant in messages.
    pub label: String,
    pub path: PathBuf,
    pub args: Vec<OsString>,
}

impl Executable {
    /// A command whose profile, of any kind, is written in `dir`.
    pub fn command_in(&self, dir: &Path) -> Command {
        let mut command = Command::new(&self.path);
        command.args(&self.args).current_dir(dir);
        command.env_remove("LLVMPROF_OUTPUT").env_remove("LLVM_PROFILE_FILE");
        command
    }
}

/// One of LLVM's tools, in the version that the benchmark uses.
pub fn llvm_tool(name: &str) -> Command {
    Command::new(format!("{name}-{}", pathprof_toolchain::Llvm::PREFERRED.major()))
}

/// Where the key of anything that a compiler makes starts.
pub fn compiler_key() -> Key {
    static VERSION: LazyLock<String> =
        LazyLock::new(|| shell::read(llvm_tool("clang").arg("--version")).unwrap_or_default());
    Key::default().words([&*VERSION])
}

pub fn workload(workload: Workload, variant: &Variant) -> Result<Executable> {
    program(workload.name(), &workload.fetch()?, variant)
}

/// `program` in each of `variants`.
pub fn each(name: &str, program: &Program, variants: &[Variant]) -> Result<Vec<Executable>> {
    variants.iter().map(|variant| self::program(name, program, variant)).collect()
}

pub fn program(name: &str, program: &Program, variant: &Variant) -> Result<Executable> {
    let label = format!("{name} ({})", variant.name);
    let key = compiler_key()
        .words(COMMON_FLAGS)
        .words(&program.flags)
        .words(&variant.compile_flags)
        .words([&variant.options])
        .words(variant.file_flags.iter().map(|(flag, _)| flag))
        .contents(variant.file_flags.iter().map(|(_, file)| file))?;
    let mut announced = false;
    let mut inputs = Vec::new();
    for source in &program.sources {
        let key = key.clone().words(source.file_name()).contents([source])?;
        let folder = key.folder("objects", |dir| {
            if !std::mem::replace(&mut announced, true) {
                eprintln!("compiling {label}");
            }
            shell::run(&mut compile_command(program, variant, source, &dir.join("object.o")))
        })?;
        inputs.push(folder.join("object.o"));
    }
    inputs.extend_from_slice(&variant.archives);
    let key = compiler_key().words([name]).words(&variant.link_flags).contents(&inputs)?;
    let folder = key.folder("programs", |dir| {
        let mut link = compiler(program);
        link.args(&variant.link_flags).args(&inputs).args(LINK_FLAGS);
        shell::run(link.arg("-o").arg(dir.join(name)))
    })?;
    Ok(Executable { label, path: folder.join(name), args: program.run_args.clone() })
}

pub fn compile_command(
    program: &Program,
    variant: &Variant,
    source: &Path,
    object: &Path,
) -> Command {
    let mut command = compiler(program);
    command.args(COMMON_FLAGS).args(&program.flags).args(&variant.compile_flags);
    for (flag, file) in &variant.file_flags {
        command.arg(OsString::from_iter([flag.as_ref(), file.as_os_str()]));
    }
    // A static function's unique name hashes the source's path, which the cache's key leaves out.
    command.current_dir(source.parent().unwrap_or(source)).arg("-c").args(source.file_name());
    command.env("PATHPROF_OPTIONS", &variant.options).arg("-o").arg(object);
    command
}

fn compiler(program: &Program) -> Command {
    llvm_tool(if program.is_cxx { "clang++" } else { "clang" })
}
