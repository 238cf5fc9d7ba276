//! `pathprof decode`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use pathprof_analysis::select::PathId;
use pathprof_profile::legacy::LegacyProfile;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::text;
use pathprof_render::decode;
use pathprof_system::UsageError;

use crate::commands::format::TextOrJson;
use crate::load::{self, Inputs};
use crate::output;
use crate::select::FunctionArgs;

/// List each path that ran: its number, count, blocks and source lines
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    functions: FunctionArgs,
    /// Only this path, whether or not it ran: a number, or FUNCTION#NUMBER as reports write it
    #[arg(long, value_name = "ID", value_parser = crate::select::parse_path_id)]
    path: Option<PathId>,
    /// Also list the functions that never ran
    #[arg(long)]
    all: bool,
    /// Split each path's count by its callers; needs --pp-context=on, or a trace
    #[arg(long)]
    contexts: bool,
    #[arg(long, value_enum, default_value = "text")]
    format: TextOrJson,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let file = args.output.as_deref();
    load::refuse_to_replace(file, args.inputs.paths())?;
    if let Some(legacy) = Legacy::read(&args.inputs.files)? {
        return legacy.list(&args);
    }
    let filter = args.functions.filter();
    let is_on_path =
        |function: &_| args.path.as_ref().is_none_or(|it| it.function.matches(function));
    // With both options, each is to say whether it matches anything by itself.
    let wanted = |function: &Function| match filter.is_empty() {
        true => is_on_path(function),
        false => filter.matches(function),
    };
    let mut program = if args.contexts {
        args.inputs.load_with_contexts()?
    } else {
        args.inputs.load_only(wanted)?
    };
    if args.contexts && program.contexts.is_empty() {
        bail!("the profile has no calling contexts; build with --pp-context=on");
    }
    let contexts = args.contexts.then(|| decode::Contexts::of(program.clone()));
    let contexts = contexts.as_ref();
    let sampling = pathprof_profile::sampling::Sampling::all(&program);
    args.functions.apply(&mut program);
    match &args.path {
        Some(path) => keep_path(&mut program, path)?,
        None if args.all => {}
        None => keep_functions_that_ran(&mut program),
    }
    match args.format {
        TextOrJson::Text => {
            output::write_styled(file, |out| Ok(decode::text::write(out, &program, contexts)?))?
        }
        TextOrJson::Json => {
            output::write(file, |out| Ok(decode::json::write(out, &program, &sampling, contexts)?))?
        }
    }
    Ok(load::exit_code(&program))
}

fn keep_functions_that_ran(program: &mut Program) {
    let known = program.functions.len() as u64;
    program.functions.retain(|function| !function.paths.is_empty());
    if program.functions.is_empty() && known > 0 {
        let functions = text::counted(known, "function");
        tracing::info!("no path ran; --all lists {functions} that never ran");
    }
}

fn keep_path(program: &mut Program, path: &PathId) -> Result<()> {
    crate::select::warn_of_unmatched(&path.function, &[program]);
    path.function.retain(program);
    let number = path.number;
    let possible = Function::possible_paths;
    match program.functions.iter().max_by_key(|function| possible(function)) {
        None => bail!("there is no function to look for path {number} in"),
        Some(largest) if possible(largest) <= number => bail!(
            "there is no path {number}: {}{} has {}, numbered from 0",
            largest.name,
            if program.functions.len() > 1 { ", the function with the most," } else { "" },
            text::counted(possible(largest), "possible path"),
        ),
        Some(_) => program.functions.retain(|function| number < possible(function)),
    }
    for function in &mut program.functions {
        function.paths = [(number, function.paths.remove(&number).unwrap_or_default())].into();
    }
    Ok(())
}

/// The sum of files from LLVM 2.9 to 3.3.
struct Legacy {
    profile: LegacyProfile,
    unreadable: Vec<String>,
}

impl Legacy {
    /// `None` unless every file is of that kind, since they cannot be summed with any other.
    fn read(files: &[PathBuf]) -> Result<Option<Self>> {
        let mut sum = Self { profile: LegacyProfile::default(), unreadable: Vec::new() };
        for path in files {
            match pathprof_format::legacy::read(path) {
                Ok(Some(profile)) => sum.profile.add(profile),
                Ok(None) | Err(pathprof_format::Error::Io(_)) => return Ok(None),
                Err(error) => sum.unreadable.push(format!("{}: {error}", text::escape_path(path))),
            }
        }
        if sum.unreadable.len() == files.len() {
            bail!("{}", sum.unreadable.join("\n"));
        }
        Ok(Some(sum))
    }

    fn list(&self, args: &Args) -> Result<ExitCode> {
        if !args.functions.filter().is_empty()
            || args.path.is_some()
            || args.inputs.options.since.is_some()
        {
            bail!(UsageError(
                "--function, --path and --since do not apply to a profile from LLVM 2.9 to 3.3"
                    .to_owned()
            ));
        }
        self.unreadable.iter().for_each(|cause| tracing::warn!("skipped {cause}"));
        output::write(args.output.as_deref(), |out| match args.format {
            TextOrJson::Text => Ok(decode::legacy::write_text(out, &self.profile)?),
            TextOrJson::Json => Ok(decode::legacy::write_json(out, &self.profile)?),
        })?;
        Ok(if self.unreadable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}
