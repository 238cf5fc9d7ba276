//! Stands in for clang and clang++.

mod additions;
pub mod driver;
pub mod response_file;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::process::{Command, ExitCode};

use anyhow::Result;
use pathprof_options::{DEFER_VARIABLE, Options, VARIABLE};
use pathprof_system::{UsageError, launch};

use self::additions::Additions;
pub use self::additions::compile_flags;
use self::driver::Jobs;
use self::response_file::CommandLine;
use crate::cache::{self, CallingCache};
use crate::tools::Tools;
use crate::words::{after, joined};
use crate::{audit, build};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

pub fn run(language: Language, arguments: Vec<OsString>) -> Result<ExitCode> {
    let mut line = CommandLine::read(arguments);
    let mut options =
        Options::take_from(&mut line.words().cloned().collect()).map_err(UsageError::new)?;
    line.edit(|word| Some(word).filter(|word| !Options::is_flag(word)));
    remove_end_of_options(&mut line);
    let tools = Tools::choose()?;
    let driver = || {
        let mut clang = Command::new(&tools.clang);
        clang.args((language == Language::Cxx).then_some("--driver-mode=g++"));
        clang
    };
    build::note_use();

    let Some(jobs) = Jobs::ask(driver(), &line.arguments()?)? else {
        // clang explains what is wrong, as it would without pathprof.
        let status = launch::spawn(driver().args(line.arguments()?))?.wait()?;
        if status.success() {
            tracing::warn!("nothing was instrumented, because `clang -###` fails on this command");
        }
        drop(line);
        return Ok(launch::exit_like(status));
    };
    let is_probe = additions::is_probe(&jobs);
    let additions = if is_probe {
        Additions::for_probe(
            &jobs,
            line.words().any(|word| word == "-v" || word == "--verbose"),
            &tools,
        )
    } else {
        jobs.link()
            .filter(|_| options.use_profile.is_none())
            .inspect(|link| audit::warn_of_plain_objects(&link.0));
        Additions::for_build(&jobs, &tools, &mut options)?
    };
    if additions.replaces_linker {
        line.edit(|word| Some(spelt_for_lld(word)));
    }

    let mut clang = driver();
    clang.args(quietly(additions.before)).args(line.arguments()?).args(quietly(additions.after));
    clang.env(VARIABLE, options.to_list());
    clang.envs(additions.defers.then(|| (DEFER_VARIABLE, options.deferred())));

    let cache = CallingCache::find().filter(|_| !is_probe);
    if let Some(cache) = cache.as_ref().filter(|_| jobs.compile().is_some()) {
        cache.refuse_depend_mode()?;
    }
    let wants_key =
        cache.zip(jobs.jobs.last().filter(|job| job.has(&["-E"]) && job.has(&["-cc1"])));
    let library = jobs.link().filter(|link| link.makes_shared_library());
    if wants_key.is_none() && library.is_none() && !line.has_temporary_files() {
        return Err(launch::exec(&mut clang));
    }
    let status = launch::spawn(&mut clang)?.wait()?;
    drop(line);
    library.filter(|_| !status.success()).inspect(|link| audit::explain_failed_library(&link.0));
    if let Some((cache, preprocessor)) = wants_key.filter(|_| status.success()) {
        cache.mark(preprocessor.value("-o"), &cache::key(&tools, &options)?)?;
    }
    Ok(launch::exit_like(status))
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
fn remove_end_of_options(line: &mut CommandLine) {
    let mut has_ended = false;
    line.edit(|word| {
        if has_ended && after(&word, "-").is_some_and(|rest| !rest.is_empty()) {
            return Some(joined("./", word));
        }
        has_ended |= word == "--";
        Some(word).filter(|word| word != "--")
    });
}

/// lld takes the options of GNU linkers' LTO plugin, but for those of its cache.
fn spelt_for_lld(word: OsString) -> OsString {
    let mut word = word.into_vec();
    for gnu in
        ["--plugin-opt=cache-", "--plugin-opt,cache-", "-plugin-opt=cache-", "-plugin-opt,cache-"]
    {
        while let Some(at) = word.windows(gnu.len()).position(|part| part == gnu.as_bytes()) {
            word.splice(at..at + gnu.len(), *b"--thinlto-cache-");
        }
    }
    OsString::from_vec(word)
}
