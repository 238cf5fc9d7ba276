//! Carries out a script's directives in order.

use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use llvm_tests::oracle::Log;
use llvm_tests::{Decoded, Mode, Output, Run, Sandbox};

use crate::expectation;
use crate::script::{Directive, Script};

const OPTIONS: &str = "PATHPROF_OPTIONS=";
const PROFILE: &str = "llvmprof.out";

static REPEATS: LazyLock<usize> = LazyLock::new(|| {
    let text = std::env::var("PATHPROF_TEST_REPEAT").unwrap_or_else(|_| "1".into());
    text.parse().ok().filter(|&times| times > 0).expect("PATHPROF_TEST_REPEAT should be a count")
});

pub fn run(script: &Script) -> Result<()> {
    let compiled = (*REPEATS > 1).then(Sandbox::new);
    let once = || {
        Attempt { script, compiled: compiled.as_ref(), sandbox: Sandbox::new(), decoded: None }
            .run()
    };
    if script.is_known_fault() {
        ensure!(once().is_err(), "it passes now, so remove its XFAIL line");
        Ok(())
    } else if script.directives.iter().any(|it| it.keyword == "ORACLE") {
        // The oracle repeats just the instrumented run.
        once()
    } else {
        repeat(once)
    }
}

fn repeat(once: impl Fn() -> Result<()>) -> Result<()> {
    let errors: Vec<_> = (0..*REPEATS).filter_map(|_| once().err()).collect();
    let failed = errors.len();
    match errors.into_iter().next() {
        Some(error) if *REPEATS > 1 => {
            Err(error.context(format!("{failed} of {} runs failed", *REPEATS)))
        }
        error => error.map_or(Ok(()), Err),
    }
}

struct Attempt<'a> {
    script: &'a Script,
    /// Where the compilers' results are kept between attempts, if there are to be several.
    compiled: Option<&'a Sandbox>,
    sandbox: Sandbox,
    /// What expectations read.
    decoded: Option<Decoded>,
}

impl Attempt<'_> {
    fn run(mut self) -> Result<()> {
        let script = self.script;
        for Directive { line, keyword, text } in &script.directives {
            let text = script.substitute(text, &self.sandbox);
            let place = || format!("{}:{line}: {keyword}", script.file.display());
            self.step(keyword, &text).with_context(place)?;
        }
        Ok(())
    }

    fn step(&mut self, keyword: &str, text: &str) -> Result<()> {
        self.decoded = match keyword {
            "RUN" => self.shell(text).map(|()| None)?,
            "ORACLE" => self.oracle(text).map(|()| None)?,
            "DECODE" => Some(self.decode(text)?),
            _ if expectation::KEYWORDS.contains(&keyword) => {
                let profile = self.decoded.take().map_or_else(|| self.decode(""), Ok)?;
                expectation::check(keyword, text, &profile)?;
                Some(profile)
            }
            _ => return Ok(()),
        };
        Ok(())
    }

    fn decode(&self, words: &str) -> Result<Decoded> {
        let arguments: Vec<_> = words.split_whitespace().collect();
        match self.script.mode {
            Some(mode) => mode.decode(&self.sandbox, &arguments),
            None => self.sandbox.try_decode(&arguments),
        }
    }

    fn oracle(&self, words: &str) -> Result<()> {
        let (subject, sandbox) = (self.script.subject(words)?, &self.sandbox);
        let program = subject.build(sandbox)?;
        let log = Log::record(sandbox, &subject)?;
        repeat(|| {
            ensure!(subject.check_run(sandbox, &program, &log)?.path_runs > 0, "no path ran");
            Ok(())
        })
    }

    /// The mode goes before any options that the line sets. With `mode=trace` the whole line is
    /// recorded, and its trace is added to the profile.
    fn shell(&self, line: &str) -> Result<()> {
        let (sandbox, mode) = (&self.sandbox, self.script.mode);
        let mut bash = match mode {
            None => sandbox.shell(line),
            Some(mode) => {
                let setting = format!("{OPTIONS}'{};'", mode.options());
                let line = format!("export {setting}; {}", line.replace(OPTIONS, &setting));
                sandbox.shell_through(mode.command(sandbox, "bash", ".wpp"), &line)
            }
        };
        if let Some(compiled) = self.compiled {
            let functions = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files/replay.bash");
            bash.env("BASH_ENV", functions).env("REPLAY", compiled.dir());
        }
        let Output { status, stdout, stderr } = bash.finish()?;
        ensure!(status.success(), "{line}\n{status}\n{stdout}{stderr}");
        if mode == Some(Mode::Trace) {
            let earlier = Some(PROFILE).filter(|name| sandbox.path(name).exists());
            sandbox.pathprof().args(["merge", "-o", PROFILE, ".wpp"]).args(earlier).checked()?;
        }
        Ok(())
    }
}
