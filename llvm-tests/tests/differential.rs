//! A fixed sample of what `cargo xtask fuzz` runs.

use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use llvm_tests::fuzz::{Case, Generator, Trainer};

fn main() -> ExitCode {
    // 40 seeds are once round the levels, the values of `at` and the modes.
    let samples =
        [("csmith", Generator::Csmith, 0..16), ("ir", Generator::Ir { programs: 2 }, 0..40)];
    let trials = samples.into_iter().flat_map(|(name, generator, seeds)| {
        seeds.map(move |seed| Trial::test(format!("{name}-{seed}"), move || check(generator, seed)))
    });
    let rebuilds = Trainer::ALL.into_iter().zip(1..).map(|(trainer, seed)| {
        Trial::test(format!("pgo-{trainer:?}"), move || {
            let case = Case::new(Generator::Ir { programs: 4 }, seed)?;
            let was_checked =
                case.check_pgo(trainer).map_err(|error| format!("{case}\n{error:#}"))?;
            was_checked.then_some(()).ok_or("the programs were set aside".into())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.chain(rebuilds).collect()).exit_code()
}

/// A program that runs too long proves nothing, so another that is built alike takes its place.
fn check(generator: Generator, first_seed: u64) -> Result<(), Failed> {
    for seed in (first_seed..).step_by(1200).take(10) {
        let case = Case::new(generator, seed)?;
        let outcome = case.check().map_err(|error| format!("{case}\n{error:#}"))?;
        if outcome.is_some_and(|agreement| agreement.path_runs > 0) {
            return Ok(());
        }
    }
    Err("ten programs in a row gave nothing to check".into())
}
