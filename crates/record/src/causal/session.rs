//! Runs a program under the causal library, and adds its experiments to a file.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use pathprof_delays::{BOARD_VARIABLE, Board, PathId};
use pathprof_format::{Reader, coz};
use pathprof_profile::causal::{
    CausalPaths, Experiment, Label, PathKey, Progress, Totals, WHOLE_RUN,
};
use pathprof_profile::program::Function;
use pathprof_profile::text;
use pathprof_sampling::settings::{EVENT_VARIABLE, PERIOD_VARIABLE};
use pathprof_system::destination::Destination;
use pathprof_system::{installation, launch};

use super::companion;
use super::plan::Plan;
use super::watch::{Reading, Watch};

/// How long to wait for samples when no path can be chosen yet.
const PATIENCE: Duration = Duration::from_millis(20);

/// Whether to experiment on the path of this function that has this number.
type PathFilter = dyn Fn(&Function, u64) -> bool;

/// Told how many experiments are done, and what the next one speeds up.
type ShowProgress = dyn Fn(u64, &Label);

pub struct Settings {
    pub is_wanted: Box<PathFilter>,
    /// Whether to speed up all of a function's paths together.
    pub whole_functions: bool,
    /// When to stop experimenting and end the program.
    pub deadline: Option<Instant>,
    pub progress: Box<ShowProgress>,
    /// Empty for the whole range.
    pub speedups: Vec<u32>,
    /// Nanoseconds of CPU time for each sample.
    pub period: u64,
    pub length: Duration,
}

pub struct Session {
    settings: Settings,
    file: fs_err::File,
    profile: PathBuf,
    pub paths: CausalPaths,
    plan: Plan,
    /// Whether some run has reached a progress point.
    pub has_progress: bool,
    /// How many experiments this session has recorded.
    pub experiments: u64,
    /// Whether the deadline ended a run.
    pub was_stopped: bool,
    /// In the worst run, the share of their time in which ready threads had no core.
    pub share_waiting: f64,
}

impl Session {
    pub fn open(output: &Path, settings: Settings) -> Result<Self> {
        let mut file =
            fs_err::OpenOptions::new().read(true).append(true).create(true).open(output)?;
        ensure!(
            file.metadata()?.is_file(),
            "cannot add to {}: it is no plain file",
            output.display()
        );
        // Two runs' lines would interleave, and each would count the other's samples.
        rustix::fs::flock(&file, rustix::fs::FlockOperation::NonBlockingLockExclusive)
            .with_context(|| {
                format!("another `pathprof causal run` is adding to {}", output.display())
            })?;
        let cannot_add = || format!("cannot add to {}", output.display());
        let bytes = coz::read(&mut file).with_context(cannot_add)?;
        ensure!(!coz::is_json(&bytes), "{}: Coz wrote it as JSON", cannot_add());
        let mut earlier = coz::parse(&bytes).with_context(cannot_add)?;
        if bytes.last().is_some_and(|&last| last != b'\n') {
            writeln!(file)?;
        }
        let profile = companion(output);
        let paths = if profile.exists() { load_paths(&profile)? } else { CausalPaths::default() };
        earlier.retain(|run| run.started >= paths.replaced_at);
        let mut points =
            earlier.iter().flat_map(|run| &run.experiments).flat_map(|done| &done.points);
        let has_progress = points.any(|(name, _)| name != WHOLE_RUN);
        let plan = Plan::new(&settings.speedups, &earlier);
        Ok(Self {
            settings,
            file,
            profile,
            paths,
            plan,
            has_progress,
            experiments: 0,
            was_stopped: false,
            share_waiting: 0.0,
        })
    }

    pub fn run(&mut self, mut command: Command) -> Result<ExitStatus> {
        let shared = tempfile::Builder::new().prefix("pathprof-causal-").tempdir()?;
        let board = self.prepare(&mut command, shared.path())?;
        let samples_before: BTreeMap<_, _> = self.paths.sampled().collect();
        let replaced_before = self.paths.replaced_at;

        // Unless a progress point turns up, the whole run is one experiment.
        let whole_run = self.choose(self.paths.sampled()).filter(|_| !self.has_progress);
        if let Some((path, speedup)) = whole_run {
            self.select(board, path, speedup);
        }
        let started = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut watch = Watch::new(board, launch::spawn(&mut command)?, self.settings.deadline);
        let outcome = self.append(coz::startup(started.as_nanos() as u64));
        let outcome = outcome.and_then(|()| self.experiment(board, &mut watch));
        // Whatever went wrong here, the program runs to its end, and with no more delays.
        board.select(None, 0);
        watch.await_visits(u64::MAX)?;
        outcome?;
        let (status, elapsed) = watch.ended.expect("that many visits cannot come first");
        self.was_stopped = watch.stopped.is_some();
        self.share_waiting =
            self.share_waiting.max(watch.scheduling.share_waiting().unwrap_or(0.0));

        if board.points.overflowed() {
            tracing::warn!("the program has more than 256 progress points; the rest were ignored");
        }
        if !self.profile.exists() {
            return Ok(status);
        }
        self.paths = load_paths(&self.profile)?;
        let added = self.paths.sampled().filter_map(|(path, samples)| {
            let added = samples.saturating_sub(samples_before.get(&path).copied().unwrap_or(0));
            (added > 0).then(|| Some((self.paths.label(path)?, added)))?
        });
        let locations: Vec<_> = added.collect();
        // Its run would pass for an experiment that gained nothing.
        ensure!(
            locations.is_empty() || board.samples() > 0,
            "the program did not load {}, so nothing was sped up. It must be linked dynamically, \
             and keep LD_PRELOAD",
            pathprof_toolchain::PRELOAD
        );
        if self.paths.replaced_at != replaced_before && watch.latest.progress() == 0 {
            self.plan = Plan::new(&self.settings.speedups, &[]);
        }
        let is_whole = status.signal().is_none() && !self.was_stopped;
        if watch.latest.progress() == 0 && is_whole && !locations.is_empty() {
            self.has_progress = false;
            self.record_whole_run(whole_run, &watch.latest)?;
        }
        let totals = Totals {
            elapsed: elapsed.as_nanos() as u64,
            threads: board.threads(),
            period: board.period(),
            samples: board.samples(),
            locations,
        };
        self.append(coz::totals_lines(&totals))?;
        Ok(status)
    }

    /// Makes a board in `folder`, and tells the program of it.
    fn prepare(&self, command: &mut Command, folder: &Path) -> Result<&'static Board> {
        let folder = std::path::absolute(folder)?;
        let file = fs_err::OpenOptions::new()
            .read(true)
            .write(true)
            .create_new(true)
            .open(folder.join("board"))?;
        let board = Board::create(file.file(), self.settings.period)
            .with_context(|| format!("cannot share {}", file.path().display()))?;
        let mut library = installation::file(pathprof_toolchain::PRELOAD)?;
        // LD_PRELOAD has no way to quote its separators.
        if library.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
            let link = folder.join(pathprof_toolchain::PRELOAD);
            fs_err::os::unix::fs::symlink(&library, &link)?;
            library = link;
        }
        let mut preload = library.into_os_string();
        if let Some(others) = std::env::var_os("LD_PRELOAD") {
            preload.extend([":".into(), others]);
        }
        // The runtime would expand a `%p` in the name.
        let mut profile = std::path::absolute(&self.profile)?;
        if profile.as_os_str().as_bytes().contains(&b'%') {
            let link = folder.join("profile");
            fs_err::os::unix::fs::symlink(&profile, &link)?;
            profile = link;
        }
        Destination::new(Some(profile))?.give_to(command);
        let variable = |name: &'static CStr| OsStr::from_bytes(name.to_bytes());
        command
            .env("LD_PRELOAD", preload)
            .env(variable(BOARD_VARIABLE), file.path())
            .env(variable(EVENT_VARIABLE), "time")
            .env(variable(PERIOD_VARIABLE), format!("{}ns", self.settings.period));
        Ok(board)
    }

    /// Runs one experiment after another, from the first progress point to the program's end.
    fn experiment(&mut self, board: &Board, watch: &mut Watch) -> Result<()> {
        watch.await_visits(1)?;
        self.has_progress |= watch.latest.progress() > 0;
        let mut known_keys = Vec::new();
        while watch.is_going() {
            let mut recent = BTreeMap::new();
            for PathId { function_key, number } in board.recent() {
                *recent.entry(PathKey { function_key, number }).or_insert(0) += 1;
            }
            // The program has just started, or has loaded a library.
            let is_new =
                |key: &u64| !known_keys.contains(key) && self.paths.function(*key).is_none();
            let new: Vec<_> = recent.keys().map(|path| path.function_key).filter(is_new).collect();
            if !new.is_empty() && self.profile.exists() {
                self.paths = load_paths(&self.profile)?;
                known_keys.extend(new);
            }
            let Some((path, speedup)) = self.choose(recent.into_iter()) else {
                board.select(None, 0);
                watch.rest(PATIENCE, false)?;
                continue;
            };
            self.select(board, path, speedup);
            if let Some((start, end)) = watch.measure(self.settings.length)? {
                let label = self.paths.label(path).expect("only paths that exist are chosen");
                self.record(path, &end.since(&start, label, speedup))?;
            }
        }
        Ok(())
    }

    /// A first run has no samples to choose by, so it becomes a baseline afterwards.
    fn record_whole_run(&mut self, chosen: Option<(PathKey, u32)>, end: &Reading) -> Result<()> {
        let baseline = || self.choose(self.paths.sampled()).map(|(path, _)| (path, 0));
        let Some((path, speedup)) = chosen.or_else(baseline) else { return Ok(()) };
        // A path of an older build was never sped up.
        let Some(label) = self.paths.label(path) else { return Ok(()) };
        let mut experiment = end.since(&Reading::default(), label, speedup);
        experiment.points = vec![(WHOLE_RUN.to_owned(), Progress::Throughput { visits: 1 })];
        self.record(path, &experiment)
    }

    fn choose(&self, sampled: impl Iterator<Item = (PathKey, u64)>) -> Option<(PathKey, u32)> {
        let mut candidates = BTreeMap::new();
        for (path, samples) in sampled.filter(|&(path, _)| self.is_wanted(path)) {
            let unit = if self.settings.whole_functions { path.whole_function() } else { path };
            *candidates.entry(unit).or_insert(0) += samples;
        }
        self.plan.next(candidates.into_iter().collect())
    }

    fn select(&self, board: &Board, path: PathKey, speedup: u32) {
        const _: () = assert!(PathKey::WHOLE_FUNCTION == PathId::WHOLE_FUNCTION);
        let PathKey { function_key, number } = path;
        self.paths.label(path).inspect(|label| (self.settings.progress)(self.experiments, label));
        board.select(Some(PathId { function_key, number }), speedup);
    }

    pub fn is_wanted(&self, path: PathKey) -> bool {
        self.paths.function(path.function_key).is_some_and(|function| {
            path.number < function.possible_paths()
                && (self.settings.is_wanted)(function, path.number)
        })
    }

    fn record(&mut self, path: PathKey, experiment: &Experiment) -> Result<()> {
        self.plan.note(path);
        self.experiments += 1;
        self.append(coz::experiment_lines(experiment))
    }

    /// In one write, so that a report made meanwhile sees whole lines.
    fn append(&mut self, lines: String) -> Result<()> {
        Ok(self.file.write_all(lines.as_bytes())?)
    }
}

fn load_paths(file: &Path) -> Result<CausalPaths> {
    Ok(CausalPaths::of(Reader::default().read(file).with_context(|| text::escape_path(file))?))
}
