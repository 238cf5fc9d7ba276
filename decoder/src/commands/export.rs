//! `pathprof export`.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use pathprof_system::UsageError;

use crate::export::{dot, folded, lcov, llvm_sample, pprof};
use crate::load::{self, Inputs};
use crate::output;
use crate::select::FunctionArgs;
use crate::source::SourceArgs;
use pathprof_profile::program::Program;
use pathprof_profile::sampling::Sampling;
use pathprof_profile::text::counted;
use pathprof_profile::weight::Weight;

/// Write a profile in another tool's format
#[derive(clap::Args)]
pub struct Args {
    #[arg(long, value_enum)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[command(flatten)]
    functions: FunctionArgs,
    /// For pprof and folded: `cost` (the default), `count`, or a sampled event such as `time`
    #[arg(long, value_name = "WEIGHT")]
    weight: Option<Weight>,
    /// For dot: also draw the functions, and the blocks of large functions, that never ran
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    sources: SourceArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A sample profile for clang's -fprofile-sample-use
    LlvmSample,
    /// Gzipped protobuf for pprof, speedscope and Perfetto
    Pprof,
    /// Line, function and branch counts for genhtml and coverage services
    Lcov,
    /// Folded stacks for flame graphs
    Folded,
    /// Control-flow graphs for Graphviz
    Dot,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let file = args.output.as_deref().filter(|&path| path != Path::new("-"));
    check_usage(&args, file)?;
    load::refuse_to_replace(file, &args.inputs)?;
    let mut program = args.inputs.load()?;
    load::warn_of_incomplete(&program);
    let weight = args.weight.unwrap_or_default();
    weight.check(&program)?;
    // Shares stay shares of the whole program.
    let events = Sampling::all(&program);
    args.functions.apply(&mut program);
    let sources = args.sources.sources();
    if args.format == Format::Lcov {
        check_lines(&program)?;
    }
    if args.format == Format::LlvmSample {
        llvm_sample::check(&program)?;
    }
    output::write(file, |out| {
        match args.format {
            Format::LlvmSample => llvm_sample::write(out, &program)?,
            Format::Pprof => pprof::write(out, &program, &sources, &weight, events)?,
            Format::Lcov => lcov::write(out, &program, &sources)?,
            Format::Folded => folded::write(out, &program, &sources, &weight, &events)?,
            Format::Dot => dot::write(out, &program, args.all)?,
        }
        Ok(())
    })?;
    Ok(load::exit_code(&program))
}

fn check_usage(args: &Args, file: Option<&Path>) -> Result<(), UsageError> {
    let mistake = if args.weight.is_some() && !matches!(args.format, Format::Pprof | Format::Folded)
    {
        "--weight applies only to --format pprof and --format folded"
    } else if args.all && args.format != Format::Dot {
        "--all applies only to --format dot"
    } else if args.format == Format::Pprof && file.is_none() && std::io::stdout().is_terminal() {
        "pprof's format is not text; give -o a file, or redirect stdout"
    } else {
        return Ok(());
    };
    Err(UsageError(mistake.to_owned()))
}

/// Says how far the line counts can be trusted.
fn check_lines(program: &Program) -> Result<()> {
    let lineless = program.functions.iter().filter(|f| f.needs_debug_info()).count();
    if lineless != 0 {
        let functions = counted(lineless as u64, "function");
        let message = format!("no debug info for {functions}: compile with -g to get their lines");
        if lineless == program.functions.len() {
            bail!(message);
        }
        output::warn(message);
    }
    if program.functions.iter().any(|function| function.map().optimized) {
        output::note(
            "the optimiser moves, merges and copies lines, so these counts are approximate; \
             build with --pp-at=source for the source's own",
        );
    }
    Ok(())
}
