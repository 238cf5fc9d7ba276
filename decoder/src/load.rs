//! From the files on a command line to a [`Program`].

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use pathprof_format::{Error, Reader};
use pathprof_profile::counts::{Loss, Profile};
use pathprof_profile::program::{Function, Incomplete, OLDER_BUILD, Program};
use pathprof_profile::text;
use pathprof_system::destination::DEFAULT_FILE;
use rayon::prelude::*;

use crate::progress;

/// A larger program has its maps decoded again where they are used, which is usually a few.
const FUNCTIONS_HELD_DECODED: usize = 20_000;
const UNREADABLE_FILE: &str = "unreadable-file";

#[derive(clap::Args, Clone, Debug)]
pub struct Inputs {
    /// Profiles to read; several are summed
    #[arg(value_name = "FILE", default_value = DEFAULT_FILE)]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(clap::Args, Clone, Debug, Default)]
#[group(id = "load-options")]
pub struct Options {
    /// Leave out what was already counted in this snapshot, made earlier with `pathprof merge`
    #[arg(long, value_name = "SNAPSHOT")]
    pub since: Option<PathBuf>,
    /// Include the counts of builds that a later build has replaced
    #[arg(long)]
    pub all_builds: bool,
}

/// The sum of the files that could be read.
pub struct Sum {
    pub profile: Profile,
    /// The files that could not, each with a message that names it.
    pub unreadable: Vec<(PathBuf, String)>,
}

impl Inputs {
    /// Every file that [`Self::load`] reads.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.options.since)
    }

    /// Fails if no file can be read. If only some cannot, they are named on stderr and in
    /// [`Program::incomplete`], and the command should end with [`exit_code`].
    pub fn load(&self) -> Result<Program> {
        self.load_only(|_| true)
    }

    /// The same, but it may leave out functions that are not `wanted`, and never decodes those.
    pub fn load_only(&self, wanted: impl Fn(&Function) -> bool) -> Result<Program> {
        self.assemble(sum(&self.files, self.options.since.as_deref())?, wanted)
    }

    /// [`Self::load`], which also replays each trace to find its calling contexts.
    pub fn load_with_contexts(&self) -> Result<Program> {
        let _spinner = (self.files.len() == 1).then(|| progress::spinner("Reading"));
        let reader = Reader::lazy().replaying_traces();
        self.assemble(sum_with(reader, &self.files, self.options.since.as_deref())?, |_| true)
    }

    fn assemble(&self, sum: Sum, wanted: impl Fn(&Function) -> bool) -> Result<Program> {
        let Sum { profile, unreadable } = sum;
        let mut program = Program::select(profile, self.options.all_builds, wanted);
        check_maps(&mut program, &self.files)?;
        program.incomplete.extend(unreadable.into_iter().map(|(_, message)| Incomplete {
            reason: UNREADABLE_FILE,
            message: format!("skipped {message}"),
        }));
        Ok(program)
    }
}

/// Decodes and checks the maps of every function in a program from [`sum`].
pub fn check_maps(program: &mut Program, files: &[PathBuf]) -> Result<()> {
    let keep_decoded = program.functions.len() <= FUNCTIONS_HELD_DECODED;
    let checked = program.part_checks().into_par_iter().try_for_each(|part| part.run(keep_decoded));
    checked.map_err(|cause| {
        let names: Vec<_> = files.iter().map(|file| text::escape_path(file)).collect();
        anyhow!("{}: {cause}", names.join(" or "))
    })
}

/// Failure if some file was skipped.
pub fn exit_code(program: &Program) -> ExitCode {
    let skipped = program.incomplete.iter().any(|missing| missing.reason == UNREADABLE_FILE);
    if skipped { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

pub fn warn_of_losses(losses: &BTreeSet<Loss>) {
    losses.iter().for_each(|loss| tracing::warn!("{}", loss.explain().message));
}

/// Says on stderr which builds were left out, for results that have no place to say it.
pub fn warn_of_older_builds(program: &Program) {
    let older = program.incomplete.iter().filter(|missing| missing.reason == OLDER_BUILD);
    older.for_each(|missing| tracing::warn!("{}", missing.message));
}

/// Fails if a result that is no profile would be written over one of the profiles it came from.
pub fn refuse_to_replace(
    output: Option<&Path>,
    inputs: impl IntoIterator<Item: AsRef<Path>>,
) -> Result<()> {
    match output
        .filter(|output| inputs.into_iter().any(|input| is_same_file(input.as_ref(), output)))
    {
        Some(output) => bail!("{} is an input; give -o another name", text::escape_path(output)),
        None => Ok(()),
    }
}

pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path: &Path| {
        path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
    };
    identity(a).is_some_and(|a| identity(b) == Some(a))
}

/// Sums every build in `files`, holding one file at a time, and warns of lost counts.
pub fn sum(files: &[PathBuf], since: Option<&Path>) -> Result<Sum> {
    sum_with(Reader::lazy(), files, since)
}

fn sum_with(mut reader: Reader, files: &[PathBuf], since: Option<&Path>) -> Result<Sum> {
    let snapshot = since.map(|path| read(&mut reader, path)).transpose()?;
    let mut sum = Sum { profile: Profile::default(), unreadable: Vec::new() };
    let bar = (files.len() > 1).then(|| progress::bar("Reading", files.len() as u64));
    for path in files {
        match (read(&mut reader, path), &bar) {
            (Ok(profile), _) => sum.profile.add(profile),
            (Err(error), None) => return Err(error),
            (Err(error), Some(_)) => {
                tracing::warn!("skipped {error:#}");
                sum.unreadable.push((path.clone(), format!("{error:#}")));
            }
        }
        bar.iter().for_each(|bar| bar.inc(1));
    }
    if sum.unreadable.len() == files.len() {
        bail!("none of the {} files could be read", files.len());
    }
    if let Some((path, snapshot)) = since.zip(snapshot) {
        sum.profile = sum.profile.since(&snapshot).with_context(|| {
            format!("{} is not an earlier snapshot of this profile", text::escape_path(path))
        })?;
    }
    warn_of_losses(&sum.profile.losses);
    Ok(sum)
}

fn read(reader: &mut Reader, path: &Path) -> Result<Profile> {
    let advice = format!(
        "an instrumented program writes its profile to {DEFAULT_FILE} in the directory where it \
         starts, or to $LLVMPROF_OUTPUT"
    );
    let profile = explained(reader.read(path), path, &advice)?;
    tracing::trace!(?path, builds = profile.builds.len(), "read a profile");
    Ok(profile)
}

/// Names the file in an error, and gives `advice` if it is missing.
pub fn explained<T>(read: Result<T, Error>, path: &Path, advice: &str) -> Result<T> {
    let read = read.map_err(|error| match error {
        Error::Io(error) if error.kind() == ErrorKind::NotFound => {
            anyhow!("no such file; {advice}")
        }
        error => error.into(),
    });
    read.with_context(|| text::escape_path(path))
}
