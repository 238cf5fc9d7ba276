//! Real programs. The slow cases are ignored here, and `cargo xtask test-workloads` runs them.

mod callgrind;

use std::process::ExitCode;

use anyhow::{Result, ensure};
use libtest_mimic::{Arguments, Trial};
use llvm_tests::oracle::Subject;
use llvm_tests::{Mode, Run, Sandbox, artefacts};
use pathprof_workloads::{Workload, driver};

/// Left alone, Lua seeds its hashes and pivots from the clock, and caches strings by address.
const REPEATABLE_LUA: [&str; 4] =
    ["-Dluai_makeseed(L)=0", "-Dl_randomizePivot()=0", "-DSTRCACHE_N=1", "-DSTRCACHE_M=1"];

/// What to replace in each driver, so that a log of every block stays small.
const SHORTER_LUA: [(&str, &str); 5] = [
    ("fib(31)", "fib(16)"),
    ("tree(14)", "tree(6)"),
    ("150000", "1000"),
    ("120000", "1000"),
    ("1, 50000", "1, 300"),
];
const SHORTER_SQLITE: [(&str, &str); 1] = [("150000", "400")];

/// The functions that are on their first path when Lua raises an error.
const ABANDONED_IN_LUA: [&str; 2] = ["luaD_precall", "precallC"];

fn main() -> ExitCode {
    let mut trials = Vec::new();
    let mut add = |name: String, is_quick: bool, test: Box<dyn FnOnce() -> Result<()> + Send>| {
        let trial = Trial::test(name, || test().map_err(|error| format!("{error:#}").into()));
        trials.push(trial.with_ignored_flag(!is_quick));
    };
    for (level, at) in [("-O2", "optimized"), ("-O0", "optimized"), ("-O2", "source")] {
        for workload in [Workload::Lua, Workload::Sqlite] {
            let is_quick = at == "optimized" && (workload == Workload::Lua) == (level == "-O2");
            let name = format!("oracle {} {level} at={at}", workload.name());
            add(name, is_quick, Box::new(move || agrees_with_oracle(workload, level, at)));
        }
    }
    for (workload, level) in [(Workload::Lua, "-O2"), (Workload::Sqlite, "-O0")] {
        let name = format!("callgrind {} {level}", workload.name());
        add(name, false, Box::new(move || agrees_with_callgrind(workload, level)));
    }
    for workload in Workload::SIX {
        for level in ["-O0", "-O2"] {
            let is_quick = level == "-O2" && matches!(workload, Workload::Zlib | Workload::Kernels);
            let name = format!("whole {} {level}", workload.name());
            add(name, is_quick, Box::new(move || runs_unchanged(workload, level)));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

/// It passes the verifier, prints what it prints uninstrumented, and has nothing skipped.
fn runs_unchanged(workload: Workload, level: &str) -> Result<()> {
    let (sandbox, program) = (Sandbox::new(), workload.fetch()?);
    let compiler = || {
        let mut clang = sandbox.compiler_for(&program.sources[0]);
        clang.args([level, "-w"]).args(program.compile_args());
        clang
    };
    compiler().args(["-o", "plain"]).checked()?;
    let plugin = format!("-fpass-plugin={}", artefacts::plugin().display());
    let flags = [&plugin, "-g", "-fverify-intermediate-code", "-o", "instrumented"];
    compiler().args(flags).arg(artefacts::runtime()).checked()?;

    let run = |name| sandbox.with_deadline(sandbox.path(name)).args(&program.run_args).checked();
    let (plain, instrumented) = (run("plain")?, run("instrumented")?);
    ensure!(!plain.stdout.is_empty() && plain == instrumented, "{plain:?}\n{instrumented:?}");

    let profile = sandbox.try_decode(&[])?;
    ensure!(profile.skipped.is_empty(), "{:?}", profile.skipped);
    ensure!(profile.incomplete.is_empty(), "{:?}", profile.incomplete);
    ensure!(profile.function("main").calls() == 1, "main was not counted once");
    Ok(())
}

/// A short run that takes the same routes each time.
fn short_run(workload: Workload, level: &str, at: &str) -> Result<(Sandbox, Subject)> {
    let (sandbox, program) = (Sandbox::new(), workload.fetch()?);
    let mut subject = Subject::new("", &[level], &format!("at={at}"));
    subject.flags.extend(program.flags);
    subject.sources = program.sources;
    if workload == Workload::Lua {
        subject.flags.extend(REPEATABLE_LUA.map(Into::into));
        sandbox.write("short.lua", shortened("lua_work.lua", &SHORTER_LUA)?);
        subject.arguments.push("short.lua".into());
    } else {
        subject.sources[0] = sandbox.write("short.c", shortened("sqlite_work.c", &SHORTER_SQLITE)?);
    }
    Ok((sandbox, subject))
}

fn agrees_with_callgrind(workload: Workload, level: &str) -> Result<()> {
    let (sandbox, subject) = short_run(workload, level, "optimized")?;
    // Every third of the script's 300 protected calls fails.
    let abandoned: &[_] = if workload == Workload::Lua { &ABANDONED_IN_LUA } else { &[] };
    callgrind::agrees(&sandbox, &Subject { mode: Mode::Context, ..subject }, 100, abandoned)
}

fn agrees_with_oracle(workload: Workload, level: &str, at: &str) -> Result<()> {
    let (sandbox, subject) = short_run(workload, level, at)?;
    let agreement = subject.check(&sandbox)?;
    println!("{agreement:?}");
    ensure!(agreement.distinct_paths > 500, "too little ran");
    ensure!(agreement.cut_runs * 100 < agreement.path_runs, "over 1% of path runs end in a cut");
    Ok(())
}

fn shortened(name: &str, replacements: &[(&str, &str)]) -> Result<String> {
    let mut text = fs_err::read_to_string(driver(name))?;
    for (long, short) in replacements {
        ensure!(text.contains(long), "{name} no longer says {long}");
        text = text.replace(long, short);
    }
    Ok(text)
}
