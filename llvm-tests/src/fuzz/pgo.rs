//! Whatever profile a program is optimised with, it must behave as it did.

use anyhow::{Result, ensure};
use fastrand::Rng;

use super::{Case, Generator, Programs};
use crate::{Output, Run, Sandbox, artefacts};

/// Whose profile a case is rebuilt with.
#[derive(Clone, Copy, Debug)]
pub enum Trainer {
    Itself,
    /// The same programs, less a few of their statements.
    Stale,
    /// Other programs, whose functions have the same names.
    Foreign,
}

impl Trainer {
    pub const ALL: [Self; 3] = [Self::Itself, Self::Stale, Self::Foreign];
}

impl Case {
    /// `false` if a program says nothing, as for [`Self::check`].
    pub fn check_pgo(&self, trainer: Trainer) -> Result<bool> {
        let trainer = self.trainer(trainer)?;
        match self.rebuild_with(&trainer) {
            Err(_)
                if self.breaks_plain_clang(self.level())
                    || trainer.breaks_plain_clang(self.level()) =>
            {
                Ok(false)
            }
            Err(_) if self.check()?.is_none() => Ok(false),
            outcome => outcome,
        }
    }

    fn level(&self) -> &'static str {
        ["-O1", "-O2", "-O3", "-Os"][self.seed as usize % 4]
    }

    /// LLVM's own tail recursion elimination breaks some functions that have a `musttail` call.
    fn breaks_plain_clang(&self, level: &str) -> bool {
        let sandbox = self.sandbox();
        let mut clang = self.subject.compiler(&sandbox);
        clang.args(&self.subject.flags).args(&self.subject.sources).args(&self.subject.link);
        clang.args([level, "-fverify-intermediate-code", "-o", "program"]).checked().is_err()
    }

    fn trainer(&self, trainer: Trainer) -> Result<Self> {
        let mut rng = Rng::with_seed(self.seed);
        let other = |generator| Ok(self.with(Self::new(generator, self.seed + 1)?.programs));
        match (trainer, &self.programs) {
            (Trainer::Itself, _) => Ok(self.clone()),
            (Trainer::Stale, Programs::Ir(programs)) => {
                let mut programs = programs.clone();
                programs.iter_mut().for_each(|shapes| shapes.retain(|_| rng.u8(..40) != 0));
                Ok(self.with(Programs::Ir(programs)))
            }
            (Trainer::Foreign, Programs::Ir(all)) => other(Generator::Ir { programs: all.len() }),
            // Few edits leave one of Csmith's programs valid.
            (_, Programs::C(_)) => other(Generator::Csmith),
        }
    }

    fn rebuild_with(&self, trainer: &Self) -> Result<bool> {
        let sandbox = self.sandbox();
        let Some(expected) = self.build_and_run(&sandbox, None)? else { return Ok(false) };
        let trained = trainer.sandbox();
        // A run that is cut short leaves a profile all the same.
        trainer.build_and_run(&trained, Some("for=pgo"))?;
        let options = format!("use={}", trained.path("llvmprof.out").display());
        let output = self.build_and_run(&sandbox, Some(&options))?;
        ensure!(
            output.as_ref() == Some(&expected),
            "the program behaves differently\nwith the profile: {output:?}\nplain: {expected:?}"
        );
        Ok(true)
    }

    /// With no options it is built without the plugin, at `-O0`. `None` if it does not end soon.
    fn build_and_run(&self, sandbox: &Sandbox, options: Option<&str>) -> Result<Option<Output>> {
        let mut clang = self.subject.compiler(sandbox);
        clang.args(&self.subject.flags).args(&self.subject.sources).args(&self.subject.link);
        match options {
            None => clang.arg("-O0"),
            Some(options) => clang
                .env("PATHPROF_OPTIONS", options)
                .args([self.level(), "-fverify-intermediate-code"])
                .arg(format!("-fpass-plugin={}", artefacts::plugin().display()))
                .arg(artefacts::runtime()),
        };
        clang.args(["-o", "program"]).checked()?;
        // The limit is on CPU time, so that a busy machine cannot reach it.
        let seconds = if options.is_some() { 10 } else { 1 };
        let output =
            sandbox.shell(&format!("ulimit -c 0 -t {seconds}; exec ./program")).finish()?;
        Ok(Some(output).filter(|output| output.status.code().is_some()))
    }
}
