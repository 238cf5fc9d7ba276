//! `pathprof causal run`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use pathprof_analysis::select::PathId;
use pathprof_profile::causal::Label;
use pathprof_profile::text::truncate;
use pathprof_record::causal::{DEFAULT_FILE, Session, Settings};
use pathprof_render::numbers::counted;
use pathprof_sampling::settings::Event;
use pathprof_system::{destination, launch};

use crate::commands::program::ProgramArgs;
use crate::progress::{self, ProgressBar};
use crate::select::{FunctionArgs, parse_path_id};

/// With threads kept waiting for more than this share of their time, predictions are not trusted.
const BUSY: f64 = 0.2;

/// Run a program built with --pp-mode=sample, speeding up one path at a time virtually
#[derive(clap::Args)]
pub struct Args {
    /// The file to add the experiments to; the paths' maps and counts go to OUT.paths
    #[arg(short, long, value_name = "OUT", default_value = DEFAULT_FILE)]
    output: PathBuf,
    /// Run the program this many times; with no progress point, each run is one experiment
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    #[command(flatten)]
    functions: FunctionArgs,
    /// Only the path with this number, or FUNCTION#NUMBER
    #[arg(long, value_name = "ID", value_parser = parse_path_id)]
    path: Option<PathId>,
    /// Speed up all of a function's paths together
    #[arg(long, conflicts_with = "path")]
    whole_function: bool,
    /// Stop experimenting, and end the program, after this long (such as 30s or 5m)
    #[arg(long, value_name = "TIME", value_parser = parse_limit)]
    time_limit: Option<Duration>,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
    /// Only take this percentage off a path's time; may be repeated [default: 25, 50, 75, 100]
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u32).range(1..=100))]
    speedup: Vec<u32>,
    /// CPU time between samples, which should be short beside the work between two waits
    #[arg(long, value_name = "TIME", default_value = "250us", value_parser = parse_time)]
    period: u64,
    /// The least time that an experiment takes, which should be long beside the time in a queue
    #[arg(long, value_name = "TIME", default_value = "150ms", value_parser = parse_time)]
    length: u64,
    #[command(flatten)]
    program: ProgramArgs,
}

fn parse_time(text: &str) -> Result<u64, &'static str> {
    Event::Time.parse_period(text.as_bytes())
}

fn parse_limit(text: &str) -> Result<Duration, &'static str> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let units = [("ms", 0.001), ("", 1.0), ("s", 1.0), ("m", 60.0), ("min", 60.0), ("h", 3600.0)];
    let scale = units.iter().find(|known| known.0 == unit).map(|known| known.1);
    let seconds = number.parse::<f64>().ok().zip(scale).map(|(number, scale)| number * scale);
    let seconds = seconds.filter(|&seconds| seconds > 0.0 && seconds < 1e9);
    seconds.map(Duration::from_secs_f64).ok_or("expected a time such as 500ms, 30s, 5m or 1h")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let Args { output, runs, functions, path, speedup: speedups, period, length, program, .. } =
        args;
    let functions = functions.filter();
    let is_wanted = Box::new(move |function: &_, number| {
        let is_fixed = |fixed: &PathId| fixed.number == number && fixed.function.matches(function);
        functions.matches(function) && path.as_ref().is_none_or(is_fixed)
    });
    let spinner =
        if args.quiet { ProgressBar::hidden() } else { progress::spinner("Experimenting") };
    let shown = spinner.clone();
    let progress = Box::new(move |done, next: &Label| {
        shown.set_message(format!(
            "{} done; trying {}",
            counted(done, "experiment"),
            truncate(&next.text, 40)
        ));
    });
    let deadline = args.time_limit.map(|limit| Instant::now() + limit);
    let settings = Settings {
        is_wanted,
        whole_functions: args.whole_function,
        deadline,
        progress,
        speedups,
        period,
        length: Duration::from_nanos(length),
    };
    let mut session = Session::open(&output, settings)?;
    let mut status = session.run(program.command())?;
    for _ in 1..runs {
        let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
        if is_late || !status.success() || !session.paths.program.can_be_sampled() {
            break;
        }
        status = session.run(program.command())?;
    }
    spinner.finish_and_clear();
    if session.was_stopped {
        tracing::info!("the time limit passed, so the program was ended");
    }
    if session.share_waiting > BUSY && session.experiments > 0 {
        tracing::warn!(
            "the machine was too busy for these experiments to be trusted: the program's threads \
             spent {:.0}% of their time waiting for a core. Stop other work, or use fewer threads",
            100.0 * session.share_waiting
        );
    }
    if let Some(problem) = problem(&session) {
        tracing::warn!("{problem}");
    } else if !session.has_progress {
        tracing::info!(
            "no progress point was reached, so each run is one experiment; --runs makes more"
        );
    }
    if session.paths.program.can_be_sampled() {
        let experiments = counted(session.experiments, "experiment");
        let file = destination::shell_word(&output.to_string_lossy());
        tracing::info!("added {experiments}; to see the results: pathprof causal report {file}");
    }
    Ok(if session.was_stopped { ExitCode::SUCCESS } else { launch::exit_like(status) })
}

fn problem(session: &Session) -> Option<&'static str> {
    if !session.paths.program.can_be_sampled() {
        Some(
            "the program took no samples. Build it with --pp-mode=sample on `pathprof cc`, `c++` or `cargo`",
        )
    } else if session.experiments > 0 {
        None
    } else if session.paths.sampled().next().is_none() {
        Some("no path has a sample yet: the program spent almost no CPU time in instrumented code")
    } else if !session.paths.sampled().any(|(path, _)| session.is_wanted(path)) {
        Some(
            "no path with samples matches --function and --path; `pathprof report --sort time` on the .paths file lists them",
        )
    } else {
        Some(
            "no experiment finished. One needs five visits to a progress point, or else a run that no signal ends",
        )
    }
}
