//! Decides what to add to a clang command, from the jobs that it would run.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pathprof_options::{At, Options};
use pathprof_system::installation;
use pathprof_toolchain::{HEADER, Platform, platform};

use super::driver::{Job, Jobs};
use crate::cache;
use crate::tools::Tools;
use crate::words::{for_linker, joined};

const LINE_TABLES: &str = "-gline-tables-only";

/// The optimiser gives these warnings, and so they can be due to the counting code alone.
const EXCUSED_WARNINGS: [&str; 3] =
    ["-Wno-pass-failed", "-Wno-frame-larger-than", "-Wno-error=attribute-warning"];

#[derive(Default)]
pub struct Additions {
    /// The flags that go before the user's, which can override them.
    pub before: Vec<OsString>,
    pub after: Vec<OsString>,
    /// The plugin is only to keep the options for a later link.
    pub defers: bool,
    pub replaces_linker: bool,
}

impl Additions {
    /// A probe may link a library that was instrumented earlier. But libtool and CMake take what a
    /// verbose link mentions for the compiler's own libraries.
    pub fn for_probe(jobs: &Jobs, is_verbose: bool, tools: &Tools) -> Self {
        let wanted = jobs.link().is_some_and(is_final) && !is_verbose;
        let runtime =
            Platform::of(&jobs.triple).filter(|_| wanted).map(|_| for_linker(&tools.runtime));
        Self { after: runtime.into_iter().flatten().collect(), ..Self::default() }
    }

    pub fn for_build(jobs: &Jobs, tools: &Tools, options: &mut Options) -> Result<Self> {
        let mut additions = Self::default();
        let (compile, link) = (jobs.compile(), jobs.link());
        if Platform::of(&jobs.triple).is_none() {
            ensure!(compile.is_none() && link.is_none(), platform::refusal(&jobs.triple));
            return Ok(additions);
        }
        // With every source and the link in one command, it is known where the code ends up.
        if link.is_some_and(|link| is_final(link) && !link.makes_shared_library()) {
            options.set("link", "executable")?;
        }
        if jobs.front_ends().next().is_some() {
            additions.before.extend(options.use_profile.is_none().then(|| LINE_TABLES.into()));
            additions.after.extend(header_flag());
        }
        if let Some(compile) = compile {
            let counts = options.use_profile.is_none();
            ensure!(
                !(counts
                    && compile.has(&["-x86-asm-syntax=intel"])
                    && compile.has(&["-no-integrated-as"])),
                "the counting code is in AT&T syntax, which an outside assembler cannot mix with \
                 Intel's. Drop -masm=intel or -fno-integrated-as"
            );
            // Under LTO, only the linker sees the code that ships. At -O0 there is nothing to wait
            // for, and a fat object's machine code may be linked as it is.
            let waits_for_link = options.at == At::Optimized
                && !options.is_pgo()
                && compile.has(&["-flto=thin", "-flto=full"])
                && compile.suffix(&["-O"]).is_some_and(|level| level != "0")
                && !compile.has(&["-ffat-lto-objects"]);
            additions.defers = waits_for_link && link.is_none();
            if !waits_for_link || additions.defers {
                additions.before.push(joined("-fpass-plugin=", &tools.plugin));
            }
            if options.keeps_unused() {
                additions.after.push("-femit-all-decls".into());
                // clang 19 cannot compile its own AMX header's functions without this feature, so
                // the header's guards keep it out of <immintrin.h>.
                if tools.llvm.major() <= 19 && !compile.has(&["+amx-int8"]) {
                    let guards = ["-D__AMXINTRIN_H", "-D__AMX_COMPLEXINTRIN_H"];
                    additions.after.extend(guards.map(OsString::from));
                }
                // Coverage is nothing without lines, so this outranks a `-g0`.
                let has_lines = compile.suffix(&["-debug-info-kind="]).is_some();
                additions.after.extend((!has_lines).then(|| LINE_TABLES.into()));
                exclude_system_headers(compile, options)?;
            }
            additions.after.extend(EXCUSED_WARNINGS.iter().filter(|_| counts).map(OsString::from));
            // clang ignores this parameter, and caches hash it.
            additions.after.push(joined("--param=pathprof=", cache::key(tools, options)?));
        }
        if let Some(link) = link {
            let is_lto = link.suffix(&["-plugin-opt="]).is_some();
            // lld optimises any bitcode that it meets, even with no -flto.
            let has_bitcode = is_lto || (is_lld(&link.0[0]) && tools.lld().is_ok());
            if has_bitcode && !options.is_pgo() {
                additions.link_bitcode(link, tools, options)?;
            }
            if is_final(link) {
                additions.after.extend(for_linker(&tools.runtime));
            }
        }
        Ok(additions)
    }

    fn link_bitcode(&mut self, link: &Job, tools: &Tools, options: &Options) -> Result<()> {
        self.replaces_linker = true;
        self.after.extend(tools.instrumenting_linker()?);
        // At level 0, ThinLTO calls no plugin, though the objects may be waiting for it. Those that
        // were compiled at -O0 are marked `optnone`, and stay as they are.
        if link
            .suffix(&["-plugin-opt=O", "--plugin-opt=O", "--lto-O"])
            .is_some_and(|level| level == "0")
        {
            self.after.extend(for_linker("--lto-O1"));
        }
        // lld's cache knows nothing of plugins.
        let cache = link.suffix(&[
            "--thinlto-cache-dir=",
            "cache-dir=",
            "-plugin-opt=cache-dir=",
            "--plugin-opt=cache-dir=",
        ]);
        if let Some(folder) = cache {
            let own = Path::new(folder).join(format!("pathprof-{}", cache::key(tools, options)?));
            self.after.extend(for_linker(joined("--thinlto-cache-dir=", own)));
        }
        Ok(())
    }
}

/// Every function in them is now emitted, and none is the user's to test.
fn exclude_system_headers(compile: &Job, options: &mut Options) -> Result<()> {
    for folder in
        compile.values("-internal-isystem").chain(compile.values("-internal-externc-isystem"))
    {
        // Filters see paths without `..`.
        let mut plain = PathBuf::new();
        for part in Path::new(folder) {
            if part != ".." || !plain.pop() {
                plain.push(part);
            }
        }
        options.exclude_folder(&plain)?;
    }
    Ok(())
}

/// Whether a link makes a program or a shared library, and not an object to be linked again.
fn is_final(link: &Job) -> bool {
    !link.has(&["-r", "-i", "--relocatable"])
}

fn is_lld(linker: &OsStr) -> bool {
    let linker = std::fs::canonicalize(linker).unwrap_or_else(|_| linker.into());
    linker.file_name().is_some_and(|name| name.to_string_lossy().contains("lld"))
}

/// Knows Autoconf's, CMake's and Meson's test programs by their names and folders.
pub fn is_probe(jobs: &Jobs) -> bool {
    let is_scratch = |folder: &OsStr| {
        let folder = folder.to_string_lossy();
        ["CMakeScratch", "CMakeTmp", "CompilerIdC", "CompilerIdCXX", "meson-private"]
            .contains(&&*folder)
            || folder.starts_with("cmTC_")
    };
    let sources = jobs.front_ends().filter_map(|job| job.0.last()).map(|source| &**source);
    sources.chain(jobs.jobs.last().and_then(|job| job.value("-o"))).map(Path::new).any(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.split('.').next().unwrap_or_default();
        stem.trim_end_matches(|last: char| last.is_ascii_digit()) == "conftest"
            || std::path::absolute(file).is_ok_and(|path| path.iter().any(is_scratch))
    })
}

/// What another build system has to give clang, to compile as this wrapper does.
pub fn compile_flags(plugin: &Path) -> impl Iterator<Item = OsString> + use<> {
    [joined("-fpass-plugin=", plugin), LINE_TABLES.into()].into_iter().chain(header_flag())
}

/// Lets a program include `pathprof.h`. The folder is searched last, so it hides no other header.
fn header_flag() -> Option<OsString> {
    Some(joined("-idirafter", installation::file(HEADER).ok()?.parent()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_probes_from_programs() {
        let is_probe = |output: &str, source: &str| {
            let job = Job(["clang", "-cc1", "-o", output, source].map(OsString::from).to_vec());
            is_probe(&Jobs { jobs: vec![job], ..Jobs::default() })
        };
        assert!(is_probe("a.o", "sub/conftest2.cpp"));
        assert!(is_probe("CMakeFiles/cmTC_1a2b3.dir/src.c.o", "/project/cmake/check.c"));
        assert!(is_probe("-", "/b/meson-private/tmpx/testfile.c"));
        assert!(!is_probe("CMakeFiles/app.dir/a.o", "conftest_runner.c"));
    }
}
