//! `pathprof run`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use pathprof_system::destination::Destination;
use pathprof_system::launch;

use crate::commands::program::ProgramArgs;
use crate::load::{self, Inputs};
use crate::older_programs::{self, OpenToVersion1};
use crate::sample_settings::SampleArgs;

/// Run a program into a fresh profile, then summarise it on stderr
#[derive(clap::Args)]
pub struct Args {
    /// The profile to write; %p is the process id, %h the host [default: $LLVMPROF_OUTPUT, or llvmprof.out]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Add to the profile instead of replacing it
    #[arg(long)]
    append: bool,
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    sampling: SampleArgs,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let destination = Destination::new(args.output)?;
    let mut command = args.program.command();
    destination.give_to(&mut command);
    args.sampling.give_to(&mut command)?;
    let mut old = if args.append { Vec::new() } else { destination.files() };
    old.extend(Vec::from_iter(old.iter().filter_map(|file| older_programs::sibling(file))));
    for file in &old {
        let is_used =
            args.program.program.iter().any(|word| load::is_same_file(word.as_ref(), file));
        ensure!(
            !is_used,
            "{} is on the program's command line; give -o another name",
            file.display()
        );
    }
    let added_to = if args.append { destination.files() } else { Vec::new() };
    let opened: Vec<_> = added_to.iter().map(|file| OpenToVersion1::new(file)).collect();
    let mut program = destination.replacing(&old, || launch::spawn(&mut command))?;
    let status = program.wait()?;
    drop(opened);
    // The program's status is the result, whatever becomes of the summary.
    if let Err(error) = summarise(&destination, &args.sampling) {
        tracing::warn!("{error:#}");
    }
    Ok(launch::exit_like(status))
}

fn summarise(destination: &Destination, sampling: &SampleArgs) -> Result<()> {
    let files = destination.files();
    ensure!(
        !files.is_empty(),
        "the program wrote no profile. Was it built with `pathprof cc`, `pathprof c++` or \
         `pathprof cargo`?"
    );
    files.iter().try_for_each(|file| older_programs::fold_sibling_into(file))?;
    let program = Inputs { files, options: Default::default() }.load()?;
    load::warn_of_older_builds(&program);
    sampling.warn_if_ignored(&program);
    super::report::summarize(&program)?;
    tracing::info!("to see the paths on the source: {}", destination.report_command());
    Ok(())
}
