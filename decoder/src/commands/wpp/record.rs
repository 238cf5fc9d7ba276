//! `pathprof wpp record`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use pathprof_system::launch;

use super::DEFAULT_FILE;
use crate::commands::program::ProgramArgs;
use crate::progress::{self, ProgressBar};
use crate::{load, output};
use pathprof_profile::text::{counted, escape_path};
use pathprof_record::trace::{Recorder, Summary};

/// Run a program that was built with --pp-mode=trace, and compress its events as they come
#[derive(clap::Args)]
pub struct Args {
    /// The trace to write
    #[arg(short, long, value_name = "OUT", default_value = DEFAULT_FILE)]
    output: PathBuf,
    /// When the grammar takes this much memory, write it out and start another; K, M and G may follow
    #[arg(long, value_name = "SIZE", default_value = "320M", value_parser = parse_size)]
    memory_limit: usize,
    /// Show no progress and no summary
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    program: ProgramArgs,
}

fn parse_size(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match &*unit.to_ascii_uppercase() {
        "" | "B" => Some(0),
        "K" | "KB" | "KIB" => Some(10),
        "M" | "MB" | "MIB" => Some(20),
        "G" | "GB" | "GIB" => Some(30),
        _ => None,
    };
    let bytes =
        digits.parse::<usize>().ok().zip(shift).and_then(|(n, shift)| n.checked_mul(1 << shift));
    bytes.filter(|&bytes| bytes >= 16 << 10).ok_or("expected a size of 16K or more, such as 500M")
}

pub fn run(args: Args) -> Result<ExitCode> {
    let name = escape_path(&args.output);
    let is_used =
        args.program.program.iter().any(|it| load::is_same_file(it.as_ref(), &args.output));
    ensure!(!is_used, "{name} is on the program's command line; give -o another name");
    ensure!(args.output.as_os_str() != "-", "stdout is the program's; give -o a file");
    let recorder = Recorder::new()?;
    // The program starts only once the file is known to be writable.
    let summary = output::write(Some(&args.output), |out| {
        let program = recorder.start(args.program.command())?;
        let progress =
            if args.quiet { ProgressBar::hidden() } else { progress::spinner("Recording") };
        let show = |events| {
            if !progress.is_hidden() {
                progress.set_message(counted(events, "event"));
            }
        };
        recorder.record(program, args.memory_limit, &show, out)
    })?;
    let Summary { status, events, threads, file_bytes, losses } = summary;
    load::warn_of_losses(&losses);
    if events == 0 {
        tracing::warn!("the program sent no events. Was it built with --pp-mode=trace?");
    } else if !args.quiet {
        let (events, threads) = (counted(events, "event"), counted(threads as u64, "thread"));
        let bytes = counted(file_bytes, "byte");
        tracing::info!("recorded {events} of {threads} in {name} ({bytes})");
    }
    Ok(launch::exit_like(status))
}
