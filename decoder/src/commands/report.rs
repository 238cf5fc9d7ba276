//! `pathprof report`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use crate::commands::format::{Format, FormatArg};
use crate::load::{self, Inputs};
use crate::report::{self, Extent, Sort};
use crate::route::Library;
use crate::select::{FunctionFilter, PathId};
use crate::source::{SourceArgs, Sources};
use crate::{drawing, json, output};
use pathprof_profile::text;

/// Rank the hot paths, and draw each one on its source
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    functions: FunctionFilter,
    /// Only this path, as FUNCTION#NUMBER
    #[arg(long, value_name = "ID", value_parser = PathId::parse)]
    path: Option<PathId>,
    /// How many paths and functions to rank, or 0 for all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// What makes a path hot
    #[arg(long, value_enum, default_value_t)]
    sort: Sort,
    /// Whose samples to show, if not those of time
    #[arg(long, value_name = "NAME")]
    event: Option<String>,
    /// Draw every line and step of a long path
    #[arg(long)]
    full: bool,
    /// Draw the code inlined from the C++ or Rust standard library too
    #[arg(long)]
    std_frames: bool,
    #[command(flatten)]
    sources: SourceArgs,
    #[command(flatten)]
    format: FormatArg,
    /// Write to this file instead of stdout
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
}

impl Args {
    fn format(&self) -> Format {
        self.format.of(self.output.as_deref())
    }

    fn options(&self) -> report::Options {
        let mut drawing = drawing::Options::default();
        let mut extent = Extent::Findings;
        if self.format() == Format::Html {
            // A page scrolls, so it has room for more.
            (drawing.most_rows, drawing.context, extent) = (120, 6, Extent::EveryFunction);
        }
        if self.full {
            drawing.most_rows = usize::MAX;
        }
        if self.std_frames {
            drawing.library = Library::Shown;
        }
        report::Options {
            sort: self.sort,
            event: self.event.clone(),
            top: if self.top == 0 { usize::MAX } else { self.top },
            functions: self.functions.clone(),
            path: self.path.clone(),
            extent,
            drawing,
        }
    }
}

pub fn run(args: Args) -> Result<ExitCode> {
    let file = args.output.as_deref();
    load::refuse_to_replace(file, &args.inputs)?;
    let program = args.inputs.load()?;
    args.functions.warn_of_unmatched(&[&program]);
    let report = report::assemble(&program, &Sources::new(&args.sources), &args.options())?;
    match &args.path {
        Some(path) if report.paths.is_empty() => {
            path.function.warn_of_unmatched(&[&program]);
            bail!("no such path ran; `pathprof decode --path` shows a path whether or not it ran")
        }
        _ if report.paths.is_empty() && report.totals.paths_ran > 0 => {
            output::note("none of the paths that ran is in a matching function");
        }
        _ => {}
    }
    match args.format() {
        Format::Text => output::write_styled(file, |out| {
            Ok(report::text::write(out, &report, text::terminal_columns())?)
        })?,
        Format::Json => output::write(file, |out| json::write(out, &report))?,
        Format::Html => {
            let names: Vec<_> =
                args.inputs.files.iter().map(|file| text::escape_path(file)).collect();
            let page = report::html::render(&report, &names.join(", "))?;
            output::write(file, |out| Ok(out.write_all(page.as_bytes())?))?;
        }
    }
    Ok(load::exit_code(&program))
}
