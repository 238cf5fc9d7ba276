//! Stands in for clang and clang++.

pub mod invocation;
pub mod response_file;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, bail};
use pathprof_options::{At, DEFER_VARIABLE, Options, VARIABLE};
use pathprof_system::{UsageError, installation, launch};
use pathprof_toolchain::{HEADER, platform};

use self::invocation::{Invocation, Lto, Phase, Product};
use crate::cache;
use crate::tools::Tools;
use crate::words::{after, for_linker, joined};

const LINE_TABLES: &str = "-gline-tables-only";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

pub fn run(language: Language, arguments: Vec<OsString>) -> Result<ExitCode> {
    let expanded = response_file::expand(&arguments);
    let uses_response_files = expanded.words != arguments;
    let mut words = expanded.words.clone();
    let mut options = Options::take_from(&mut words).map_err(UsageError::new)?;
    let invocation = Invocation::parse(&words);
    let tools = Tools::choose()?;
    let additions = Additions::plan(&invocation, &tools, &mut options)?;
    if let Some(index) = invocation.end_of_options {
        remove_end_of_options(&mut words, index);
    }

    let mut clang = Command::new(&tools.clang);
    if language == Language::Cxx {
        clang.arg("--driver-mode=g++");
    }
    clang.env(VARIABLE, options.to_list()).args(quietly(additions.before));
    if additions.defers {
        clang.env(DEFER_VARIABLE, options.deferred());
    }
    let mut rewritten = None;
    if words == expanded.words && !expanded.drained_a_pipe {
        clang.args(arguments);
    } else if uses_response_files {
        // They may be there because the command line would be too long.
        let file = rewritten.insert(tempfile::NamedTempFile::with_prefix("pathprof-")?);
        response_file::write(&words, file)?;
        clang.arg(joined("@", file.path()));
    } else {
        clang.args(words);
    }
    clang.args(quietly(additions.after));

    let caller = cache::CallingCache::find().filter(|_| !invocation.is_probe);
    if let Some(caller) = caller.as_ref().filter(|_| invocation.generates_code()) {
        caller.refuse_depend_mode()?;
    }
    let wants_key = caller.filter(|_| invocation.phase == Phase::Preprocess);
    if wants_key.is_none() && rewritten.is_none() {
        tracing::debug!("running {clang:?}");
        return Err(clang.exec()).with_context(|| format!("cannot run {}", tools.clang.display()));
    }
    let status = launch::spawn(&mut clang)?.wait()?;
    drop(rewritten);
    if let Some(caller) = wants_key.filter(|_| status.success()) {
        caller.mark(invocation.output.as_deref(), &cache::key(&tools, &options)?)?;
    }
    Ok(launch::exit_like(status))
}

/// The flags that go before the user's, which can override them, and those that go after.
#[derive(Default)]
struct Additions {
    before: Vec<OsString>,
    after: Vec<OsString>,
    /// The plugin is only to keep the options for a later link.
    defers: bool,
}

impl Additions {
    fn plan(invocation: &Invocation, tools: &Tools, options: &mut Options) -> Result<Self> {
        let mut additions = Self::default();
        if !invocation.has_inputs() || invocation.is_cut_short {
            return Ok(additions);
        }
        let needs_runtime = invocation.links() && invocation.product != Product::Relocatable;
        if invocation.is_probe {
            // A probe may link a library that was instrumented earlier. But libtool and CMake take
            // what a verbose link mentions for the compiler's own libraries.
            if needs_runtime && !invocation.is_verbose && invocation.foreign_target.is_none() {
                additions.after.extend(for_linker(&tools.runtime));
            }
            return Ok(additions);
        }
        if let Some(target) = &invocation.foreign_target {
            if invocation.generates_code() || invocation.links() {
                bail!(platform::refusal(target));
            }
            return Ok(additions);
        }

        // With every source and the link in one command, it is known where the code ends up.
        if invocation.links() && invocation.product == Product::Executable {
            options.set("link", "executable")?;
        }
        if invocation.reads_source() {
            additions.before.push(LINE_TABLES.into());
            additions.after.extend(header_flag());
        }
        let after_optimiser = options.at == At::Optimized;
        if invocation.generates_code() {
            // Under LTO, only the linker sees the code that ships. At -O0 there is nothing to wait
            // for, and a fat object's machine code may be linked as it is.
            let optimises = invocation.optimisation.as_deref().is_some_and(|level| level != "0");
            let is_lto = invocation.lto.is_some() && optimises && !invocation.fat_objects;
            let waits_for_link = is_lto && after_optimiser;
            additions.defers = waits_for_link && !invocation.links();
            if !waits_for_link || additions.defers {
                additions.before.push(joined("-fpass-plugin=", &tools.plugin));
            }
            // clang ignores this parameter, and caches hash it.
            additions.after.push(joined("--param=pathprof=", cache::key(tools, options)?));
        }
        // lld optimises any bitcode that it meets, even with no -flto.
        let may_meet_bitcode = invocation.links_with_lld && tools.lld().is_ok();
        if invocation.links() && (invocation.lto.is_some() || may_meet_bitcode) {
            additions.link_bitcode(invocation, tools, options)?;
        }
        if needs_runtime {
            additions.after.extend(for_linker(&tools.runtime));
        }
        Ok(additions)
    }

    fn link_bitcode(
        &mut self,
        invocation: &Invocation,
        tools: &Tools,
        options: &Options,
    ) -> Result<()> {
        self.after.extend(tools.instrumenting_linker()?);
        // At -O0, ThinLTO calls no plugin, though the objects may be waiting for it. Those that
        // were compiled at -O0 are marked `optnone`, and stay as they are.
        if invocation.optimisation.as_deref() == Some("0") && invocation.lto != Some(Lto::Full) {
            self.after.extend(for_linker("--lto-O1"));
        }
        // lld's cache knows nothing of plugins.
        if let Some(folder) = &invocation.thinlto_cache {
            let own = Path::new(folder).join(format!("pathprof-{}", cache::key(tools, options)?));
            self.after.extend(for_linker(joined("--thinlto-cache-dir=", own)));
        }
        Ok(())
    }
}

/// What another build system has to give clang, to compile as this wrapper does.
pub fn compile_flags(plugin: &Path) -> impl Iterator<Item = OsString> + use<> {
    [joined("-fpass-plugin=", plugin), LINE_TABLES.into()].into_iter().chain(header_flag())
}

/// Lets a program include `pathprof.h`. The folder is searched last, so it hides no other header.
fn header_flag() -> Option<OsString> {
    Some(joined("-idirafter", installation::file(HEADER).ok()?.parent()?))
}

/// Flags that a step does not use would be warned of, and are errors under `-Werror`.
fn quietly(mut flags: Vec<OsString>) -> Vec<OsString> {
    if !flags.is_empty() {
        flags.insert(0, "--start-no-unused-arguments".into());
        flags.push("--end-no-unused-arguments".into());
    }
    flags
}

/// Flags are added after the inputs, so `--` has to go, and the inputs must not look like flags.
fn remove_end_of_options(words: &mut Vec<OsString>, index: usize) {
    words.remove(index);
    for word in &mut words[index..] {
        if after(word, "-").is_some_and(|rest| !rest.is_empty()) {
            *word = joined("./", &word);
        }
    }
}
