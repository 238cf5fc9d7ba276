//! `cargo xtask fuzz`, which builds this with the oracle optimised.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, ensure};
use clap::Parser;
use llvm_tests::fuzz::{Case, Generator, Trainer};
use llvm_tests::{Mode, artefacts};

/// Checks random programs against the oracle, and shrinks those that fail
#[derive(Parser)]
#[command(bin_name = "cargo xtask fuzz")]
struct Fuzz {
    /// Stop starting programs after this long [default: 60, unless --programs is given]
    #[arg(long)]
    seconds: Option<u64>,
    /// Stop after at least this many programs
    #[arg(long)]
    programs: Option<u64>,
    /// The first seed, after which they count up [default: from the clock]
    #[arg(long)]
    seed: Option<u64>,
    /// Use only this generator
    #[arg(long, value_parser = ["csmith", "ir"])]
    generator: Option<String>,
    /// Use only the seeds that choose these modes: count, sample, trace, context or time
    #[arg(long, value_delimiter = ',')]
    mode: Vec<Mode>,
    /// Rebuild each program with its own profile, a stale one or another's, and compare what it prints
    #[arg(long)]
    pgo: bool,
    /// How many programs of IR share a module
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    batch: u16,
    /// How many modules to check at once [default: one for each core]
    #[arg(long)]
    jobs: Option<usize>,
    /// The most builds to spend on shrinking one failure
    #[arg(long, default_value_t = 300)]
    shrink_attempts: usize,
}

#[derive(Default)]
struct Totals {
    clean: u64,
    set_aside: u64,
    failed: u64,
    distinct_paths: u64,
    path_runs: u64,
}

fn main() -> Result<()> {
    let fuzz = Fuzz::parse();
    // Whatever must be built is built before the clock starts.
    artefacts::lib_dir();
    artefacts::pathprof();

    let first = match fuzz.seed {
        Some(seed) => seed,
        None => SystemTime::UNIX_EPOCH.elapsed()?.as_millis() as u64 % (1 << 31),
    };
    eprintln!("Starting from seed {first}");
    let seconds = fuzz.seconds.or(fuzz.programs.is_none().then_some(60));
    let deadline = seconds.map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let (seeds, started) = (AtomicU64::new(first), AtomicU64::new(0));
    let totals = Mutex::new(Totals::default());
    let work = || -> Result<()> {
        loop {
            let seed = seeds.fetch_add(1, Ordering::Relaxed);
            if !fuzz.mode.is_empty() && !fuzz.mode.contains(&Case::mode_for(seed)) {
                continue;
            }
            let case = Case::new(fuzz.generator_for(seed), seed)?;
            let index = started.fetch_add(case.programs() as u64, Ordering::Relaxed);
            let out_of_time = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if out_of_time || fuzz.programs.is_some_and(|programs| index >= programs) {
                return Ok(());
            }
            match fuzz.pgo {
                true => {
                    check_pgo(&case, Trainer::ALL[seed as usize % Trainer::ALL.len()], &totals)?
                }
                false => fuzz.check(&case, &totals)?,
            }
        }
    };
    let jobs =
        fuzz.jobs.map_or_else(|| std::thread::available_parallelism().map(Into::into), Ok)?;
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..jobs).map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("a worker panicked"))
    })?;

    let Totals { clean, set_aside, failed, distinct_paths, path_runs } = totals.into_inner()?;
    let result = match fuzz.pgo {
        true => "behaved the same with a profile".into(),
        false => format!("agreed with the oracle, on {path_runs} runs of {distinct_paths} paths"),
    };
    println!("{clean} programs {result}. {set_aside} were set aside. {failed} failed.");
    ensure!(failed == 0, "some programs failed");
    Ok(())
}

fn check_pgo(case: &Case, trainer: Trainer, totals: &Mutex<Totals>) -> Result<()> {
    let outcome = case.check_pgo(trainer);
    let mut totals = totals.lock().expect("a worker panicked");
    match outcome {
        Ok(true) => totals.clean += case.programs() as u64,
        Ok(false) => totals.set_aside += case.programs() as u64,
        Err(error) => {
            let folder = case.save(&artefacts::target_dir().join("fuzz"))?;
            eprintln!(
                "FAILED {case}, trained on {trainer:?}, saved in {}\n{error:#}",
                folder.display()
            );
            totals.failed += 1;
        }
    }
    Ok(())
}

impl Fuzz {
    /// Each generator takes eight seeds in turn, which is once round the levels and `at`.
    fn generator_for(&self, seed: u64) -> Generator {
        match self.generator.as_deref() {
            Some("csmith") => Generator::Csmith,
            None if seed % 16 < 8 => Generator::Csmith,
            _ => Generator::Ir { programs: self.batch.into() },
        }
    }

    fn check(&self, case: &Case, totals: &Mutex<Totals>) -> Result<()> {
        let outcome = case.check();
        // One program that must be set aside does not take the others with it.
        if let (Ok(None), Some(halves)) = (&outcome, case.halves()) {
            return halves.iter().try_for_each(|half| self.check(half, totals));
        }
        if let Err(error) = &outcome {
            eprintln!("FAILED {case}\n{error:#}");
            let smallest = case.shrink(self.shrink_attempts);
            let folder = smallest.save(&artefacts::target_dir().join("fuzz"))?;
            eprintln!("The smallest program that fails alike is in {}", folder.display());
        }
        let mut totals = totals.lock().expect("a worker panicked");
        match outcome {
            Ok(Some(agreement)) => {
                totals.clean += case.programs() as u64;
                totals.distinct_paths += agreement.distinct_paths;
                totals.path_runs += agreement.path_runs;
            }
            Ok(None) => totals.set_aside += 1,
            Err(_) => totals.failed += 1,
        }
        Ok(())
    }
}
