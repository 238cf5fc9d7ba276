//! Runs the user's program so that it keeps its streams, its signals and its exit status.

use std::ffi::c_int;
use std::io::ErrorKind;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::JoinHandle;

use anyhow::{Context, Result, anyhow};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::consts::{SIGALRM, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::iterator::{Handle, SignalsInfo};

use crate::dispositions;

/// The signals that would end pathprof, and that go to the program instead while it runs.
static RELAYED: LazyLock<Vec<c_int>> = LazyLock::new(|| {
    // Catching a signal that our parent ignores, as under nohup, would reset it in the program.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = ignored.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0);
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM]
        .into_iter()
        .filter(|signal| ignored >> (signal - 1) & 1 == 0)
        .collect()
});

/// Set while no program runs, when those signals end pathprof as usual.
static IDLE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
    let idle = Arc::new(AtomicBool::new(true));
    for &signal in RELAYED.iter() {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&idle))
            .expect("these signals can be caught");
    }
    idle
});

/// A program that has been started. Only one may run at a time.
pub struct Running {
    child: Child,
    relay: Option<(Handle, JoinHandle<()>)>,
}

/// Starts `command`. Until it has been waited for, signals sent to pathprof go to it.
pub fn spawn(command: &mut Command) -> Result<Running> {
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(RELAYED.iter())?;
    IDLE.store(false, Ordering::SeqCst);
    tracing::debug!("running {command:?}");
    dispositions::give_to(command);
    let child = command.spawn().map_err(|error| {
        IDLE.store(true, Ordering::SeqCst);
        let program = Path::new(command.get_program());
        let is_bare_name = program.components().count() == 1;
        if error.kind() == ErrorKind::NotFound && is_bare_name && program.is_file() {
            anyhow!("cannot run {0}: it is not on PATH; did you mean ./{0}?", program.display())
        } else {
            anyhow!("cannot run {}: {error}", program.display())
        }
    })?;
    let pid = Pid::from_child(&child);
    let leads_session = rustix::process::getsid(None) == Ok(rustix::process::getpid());
    let handle = signals.handle();
    let thread = std::thread::spawn(move || {
        for info in signals.forever() {
            // A terminal signals the whole process group, so the program has had this one.
            // Only its hangup goes to the session's leader alone.
            let from_terminal = info.si_code == libc::SI_KERNEL && info.si_signo != SIGALRM;
            if from_terminal && !(info.si_signo == SIGHUP && leads_session) {
                continue;
            }
            if let Some(signal) = Signal::from_named_raw(info.si_signo) {
                // It fails only if the program has just ended.
                let _ = kill_process(pid, signal);
            }
        }
    });
    Ok(Running { child, relay: Some((handle, thread)) })
}

/// Becomes `command`, or returns why it cannot.
pub fn exec(command: &mut Command) -> anyhow::Error {
    tracing::debug!("running {command:?}");
    dispositions::give_to(command);
    let error = command.exec();
    anyhow!("cannot run {}: {error}", command.get_program().display())
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn wait(&mut self) -> Result<ExitStatus> {
        let status = self.child.wait().context("cannot wait for the program")?;
        self.stop_relaying();
        Ok(status)
    }

    /// The program's status, if it has ended.
    pub fn try_wait(&mut self) -> Result<Option<ExitStatus>> {
        let status = self.child.try_wait().context("cannot wait for the program")?;
        if status.is_some() {
            self.stop_relaying();
        }
        Ok(status)
    }

    fn stop_relaying(&mut self) {
        if let Some((handle, thread)) = self.relay.take() {
            handle.close();
            let _ = thread.join();
            IDLE.store(true, Ordering::SeqCst);
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.stop_relaying();
    }
}

/// For work that must be finished after the program has ended. From now on, the signals that would
/// end pathprof only set the flag.
pub fn catch_interrupts() -> Result<Arc<AtomicBool>> {
    let interrupted = Arc::new(AtomicBool::new(false));
    IDLE.store(false, Ordering::SeqCst);
    for &signal in RELAYED.iter() {
        signal_hook::flag::register(signal, Arc::clone(&interrupted))?;
    }
    Ok(interrupted)
}

/// Ends as the program did. If a signal killed it, this raises that signal and does not return,
/// so finish all output and drop temporary files first.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // A core dump of pathprof would overwrite the program's.
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
