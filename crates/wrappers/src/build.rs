//! Runs any build with `CC` and `CXX` set to compilers of one word each.
//!
//! They are scripts in the user's cache, which remember the settings that they were made with. So a
//! tree that was configured with them builds in the same way later, with or without `pathprof build`.

use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};
use pathprof_options::{Options, VARIABLE};
use pathprof_system::{UsageError, installation, launch};
use xxhash_rust::xxh3::xxh3_64;

use crate::tools::Tools;
use crate::words::after;

/// Names a file that stays empty until a wrapper has run.
const WITNESS_VARIABLE: &str = "PATHPROF_BUILD_WITNESS";

/// Each variable, the command that its script runs, and the script's name, from which build
/// systems tell that it is a clang.
const COMPILERS: [(&str, &str, &str); 2] =
    [("CC", "cc", "pathprof-clang"), ("CXX", "c++", "pathprof-clang++")];

pub fn run(mut words: Vec<OsString>) -> Result<ExitCode> {
    let command = words.split_off(words.iter().take_while(|word| Options::is_flag(word)).count());
    let options = Options::take_from(&mut words).map_err(UsageError::new)?;
    let command = command.strip_prefix(&["--".into()]).unwrap_or(&command);
    let Some((program, arguments)) =
        command.split_first().filter(|(program, _)| after(program, "-").is_none())
    else {
        bail!(UsageError::new("say what to run: pathprof build [--pp-KEY=VALUE]... -- COMMAND"));
    };

    // Besides choosing, this fails here with its cause, and not deep in a configure script's log.
    let tools = Tools::choose()?;
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let mut settings = vec![(VARIABLE, options.to_list())];
    for (name, value) in [
        ("PATHPROF_LLVM", tools.llvm.major().to_string().into()),
        ("PATHPROF_CLANG", tools.clang.into()),
        ("PATHPROF_LIB_DIR", tools.runtime.parent().unwrap_or(&tools.runtime).into()),
    ] {
        settings.extend(is_set(name).then_some((name, value)));
    }
    let script = script(&settings)?;
    let folder = installation::in_cache("the compilers", |cache| write_compilers(cache, &script))?;

    let witness = tempfile::NamedTempFile::with_prefix("pathprof-")?;
    let mut build = Command::new(program);
    build.args(arguments).envs(settings).env(WITNESS_VARIABLE, witness.path());
    build.envs(COMPILERS.map(|(variable, _, name)| (variable, folder.join(name))));
    let status = launch::spawn(&mut build)?.wait()?;
    if status.success() && witness.as_file().metadata()?.len() == 0 {
        tracing::info!(
            "this compiled nothing with pathprof. If the tree was built before or with other \
             options, clean it. If it names its own compiler, configure it afresh under `pathprof \
             build`, or run: make CC={0}/{1} CXX={0}/{2}",
            folder.display(),
            COMPILERS[0].2,
            COMPILERS[1].2,
        );
    }
    drop(witness);
    Ok(launch::exit_like(status))
}

/// Tells the `pathprof build` that this process runs under, if any, that its compilers are in use.
pub(crate) fn note_use() {
    if let Some(witness) = std::env::var_os(WITNESS_VARIABLE) {
        // A build server may outlive that command, and its file.
        let _ = std::fs::File::options().write(true).open(witness).and_then(|file| file.set_len(1));
    }
}

/// All of a script but its last words. A variable that is set when it runs wins over `settings`.
fn script(settings: &[(&str, OsString)]) -> Result<Vec<u8>> {
    let quote = |text: &OsStr| shlex::bytes::try_quote(text.as_bytes()).map(Vec::from);
    let mut script = b"#!/bin/sh\n".to_vec();
    for (name, value) in settings {
        script.extend(format!("[ -n \"${name}\" ] || export {name}=").bytes());
        script.extend(quote(value)?);
        script.push(b'\n');
    }
    Ok([script, b"exec ".into(), quote(std::env::current_exe()?.as_ref())?].concat())
}

fn write_compilers(cache: &Path, script: &[u8]) -> Result<PathBuf> {
    let folder = cache.join(format!("compilers-{:016x}", xxh3_64(script)));
    let name = folder.as_os_str().as_bytes();
    ensure!(*shlex::bytes::try_quote(name)? == *name, "a shell would misread {}", folder.display());
    fs_err::create_dir_all(&folder)?;
    for (_, command, name) in COMPILERS {
        // Build systems start again when a compiler's time changes, so one that is there is kept.
        if !folder.join(name).is_file() {
            let file = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
            fs_err::write(&file, [script, format!(" {command} \"$@\"\n").as_bytes()].concat())?;
            fs_err::set_permissions(&file, Permissions::from_mode(0o755))?;
            file.persist(folder.join(name))?;
        }
    }
    Ok(folder)
}
