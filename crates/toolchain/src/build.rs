//! Builds a library folder, with the plugins and the runtime, from a checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::{HEADER, Llvm, PRELOAD, Platform, RUNTIME};

pub struct Builder {
    pub checkout: PathBuf,
    /// Where Cargo works. Keeping it makes the next build quick.
    pub work: PathBuf,
    /// The library folder to fill.
    pub out: PathBuf,
}

/// The versions that a plugin can be built for on this machine. There is at least one.
pub fn buildable_versions() -> Result<Vec<Llvm>> {
    let found: Vec<_> =
        Llvm::ALL.into_iter().filter(|llvm| llvm.development_files().is_some()).collect();
    ensure!(!found.is_empty(), missing_headers(Llvm::PREFERRED));
    Ok(found)
}

fn missing_headers(llvm: Llvm) -> String {
    format!(
        "the plugin is built against {llvm}'s llvm-config and headers, which were not found. \
         On Debian: sudo apt-get install g++ {}",
        llvm.packages().join(" ")
    )
}

impl Builder {
    /// Returns the files that it made, relative to the library folder.
    pub fn build(&self, versions: &[Llvm]) -> Result<Vec<PathBuf>> {
        Platform::host()?;
        let mut files = Vec::new();
        for &llvm in versions {
            files.push(self.plugin(llvm).with_context(|| format!("cannot build for {llvm}"))?);
        }
        files.push(self.runtime(versions[0]).context("cannot build the runtime")?);
        files.push(self.preload().context("cannot build the library for causal profiling")?);
        files.push(self.install(&self.checkout.join("include").join(HEADER), HEADER.into())?);
        Ok(files)
    }

    fn preload(&self) -> Result<PathBuf> {
        let target = self.work.join("preload");
        run(self.cargo(".", &target).args(["--package", "pathprof-preload"]))?;
        self.install(&target.join("release").join(PRELOAD), PRELOAD.into())
    }

    fn plugin(&self, llvm: Llvm) -> Result<PathBuf> {
        let config = llvm.development_files().with_context(|| missing_headers(llvm))?;
        // Each version has a target folder of its own, or they would rebuild each other in turn.
        // Starting from a copy of another's saves compiling the same dependencies twice.
        let folder = |llvm: Llvm| self.work.join(format!("plugin-{}", llvm.major()));
        let target = folder(llvm);
        if !target.exists()
            && let Some(other) = Llvm::ALL.map(folder).into_iter().find(|other| other.exists())
        {
            run(Command::new("cp").arg("-a").arg(other).arg(&target))?;
        }
        let mut cargo = self.cargo(".", &target);
        run(cargo.args(["--package", "pathprof-pass"]).env("PATHPROF_LLVM_CONFIG", config))?;
        self.install(&target.join("release/libpathprof.so"), llvm.plugin_path())
    }

    /// Cargo's archive also holds `compiler_builtins`, which would replace functions of libm's and
    /// clash with Rust's standard library. So only each crate's own object is shipped.
    fn runtime(&self, llvm: Llvm) -> Result<PathBuf> {
        let target = self.work.join("runtime");
        run(&mut self.cargo("rt", &target))?;
        let archiver = llvm.tool("llvm-ar").unwrap_or_else(|| "ar".into());
        let scratch = target.join(format!("archive-{}", std::process::id()));
        fs::create_dir_all(&scratch)?;
        for name in
            ["pathprof_rt_count", "pathprof_rt_context", "pathprof_rt_sample", "pathprof_rt_trace"]
        {
            let whole = target.join(format!("release/lib{name}.a"));
            let members = run(Command::new(&archiver).arg("t").arg(&whole))?;
            let members = String::from_utf8_lossy(&members);
            let own: Vec<_> = members.lines().filter(|member| member.starts_with(name)).collect();
            ensure!(own.len() == 1, "{} should hold one object of ours: {own:?}", whole.display());
            let object = format!("{name}.o");
            let bytes = run(Command::new(&archiver).arg("p").arg(&whole).arg(own[0]))?;
            fs::write(scratch.join(&object), bytes)?;
            run(Command::new(&archiver).current_dir(&scratch).args(["crsD", RUNTIME, &object]))?;
        }
        let installed = self.install(&scratch.join(RUNTIME), RUNTIME.into());
        fs::remove_dir_all(&scratch)?;
        installed
    }

    fn cargo(&self, workspace: &str, target: &Path) -> Command {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.current_dir(self.checkout.join(workspace));
        cargo.args(["build", "--release", "--locked", "--target-dir"]).arg(target);
        // What an outer Cargo set, or the user meant for the command, must not reach code that is
        // linked into other people's programs.
        let outer = ["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_PROFILE_", "CARGO_BUILD_TARGET"];
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.ends_with("RUSTFLAGS") || outer.iter().any(|prefix| text.starts_with(prefix)) {
                cargo.env_remove(&name);
            }
        }
        cargo.env_remove("RUSTC_WORKSPACE_WRAPPER");
        cargo
    }

    /// Replaces by rename, since a compiler may have the old plugin mapped.
    fn install(&self, built: &Path, name: PathBuf) -> Result<PathBuf> {
        let path = self.out.join(&name);
        let copy = || {
            if fs::read(&path).ok() == Some(fs::read(built)?) {
                return Ok(());
            }
            fs::create_dir_all(path.parent().expect("it is in the library folder"))?;
            let temporary = path.with_extension(std::process::id().to_string());
            fs::copy(built, &temporary)?;
            fs::rename(&temporary, &path)
        };
        copy().with_context(|| format!("cannot copy {} to {}", built.display(), path.display()))?;
        Ok(name)
    }
}

/// Returns the command's stdout.
fn run(command: &mut Command) -> Result<Vec<u8>> {
    let program = Path::new(command.get_program()).display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot start {program}"))?;
    ensure!(output.status.success(), "{program} failed ({})", output.status);
    Ok(output.stdout)
}
