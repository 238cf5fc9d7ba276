//! Reading the profile of a program with 200,000 functions, all of which ran.

use anyhow::Result;
use fs_err as fs;

use super::spread::Spread;
use super::table::Table;
use super::variant::Variant;
use super::{Bench, artefacts, build, generated, measure};

const MOST_ROUNDS: u16 = 3;
const COMMANDS: [&str; 3] = ["decode --function f100_500", "report", "report --format html"];

pub fn run(bench: &Bench) -> Result<()> {
    let mut files = generated::many_files(200, 1000);
    files.push("void call_all(void);\nint main(void) { call_all(); }\n".into());
    // The optimiser would turn the branches into arithmetic.
    let program = generated::program(&files, &["-O0"])?;
    let profile = measure::path_profile(&build::program("large", &program, &Variant::paths()?)?)?;
    eprintln!("the profile is {}", profile.display());
    bench.start_measuring()?;
    let output = tempfile::NamedTempFile::new()?;
    let results = measure::interleaved(&COMMANDS, bench.rounds.min(MOST_ROUNDS), |words| {
        let mut command = artefacts::pathprof(words)?;
        let usage = measure::usage(command.arg(&profile).arg("-o").arg(output.path()))?;
        Ok((usage, fs::metadata(output.path())?.len()))
    })?;
    let mut table = Table::new(["command", "seconds", "CPU seconds", "peak MB", "output, MB"]);
    for (words, rounds) in COMMANDS.into_iter().zip(results) {
        let (first, bytes) = rounds[0];
        let cells = [
            Spread::of(rounds.iter().map(|round| round.0.wall_seconds)).to_string(),
            Spread::of(rounds.iter().map(|round| round.0.cpu_seconds)).to_string(),
            format!("{:.0}", first.peak_megabytes),
            format!("{:.1}", bytes as f64 / 1e6),
        ];
        table.row(words, cells);
    }
    table.print();
    Ok(())
}
