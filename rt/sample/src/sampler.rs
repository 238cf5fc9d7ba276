//! What every copy of the runtime in a process shares, so that a sample is taken only once.

use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

use pathprof_abi::note;
use pathprof_abi::sample::Observer;
use pathprof_sampling::settings::{self, Event};
use rt_core::environment::{is_on, variable};
use rt_core::lock::Lock;
use rt_core::shared::Shared;
use rt_core::text::warn;
use rt_core::thread::ThreadList;
use rt_core::{images, process, sys};

use crate::perf::{Descriptors, Settings};
use crate::thread::SampledThread;

// SAFETY: zeros make a sampler that is not set up.
static SHARED: Shared<UnsafeCell<SharedSampler>> =
    unsafe { Shared::new(note::SAMPLER, c"pathprof-sampler-3") };
note!(note::SAMPLER, SHARED);

static HAS_JOINED: AtomicBool = AtomicBool::new(false);
/// Set when this copy's code may be about to be unmapped.
pub static IS_FINISHED: AtomicBool = AtomicBool::new(false);

/// It is never unmapped, and outlives the library that made it.
#[repr(C)]
pub struct SharedSampler {
    is_set_up: bool,
    pub settings: Settings,
    pub observer: Option<&'static Observer>,
    /// How many copies of the runtime use it.
    pub copies: AtomicU32,
    pub descriptors: Descriptors,
    process: *const Process,
}

/// The part that is wiped in a forked child.
#[repr(C)]
pub struct Process {
    /// 0 until the first thread is attached.
    pub id: AtomicU32,
    /// The process's CPU time at that moment.
    started: AtomicU64,
    /// Of time only.
    pub samples: AtomicU64,
    /// How many threads there have ever been.
    pub attached: AtomicU64,
    pub ticker: Ticker,
    /// Taken to change `threads`.
    pub lock: Lock<()>,
    pub threads: ThreadList<SampledThread>,
}

#[repr(C)]
pub struct Ticker {
    /// The copy of the runtime whose code it runs, or 0 if another should be started.
    pub copy: AtomicUsize,
    /// Its thread id. The kernel clears this once its stack is free.
    pub id: AtomicU32,
    pub should_stop: AtomicU32,
    /// What it has used itself.
    pub cpu_time: AtomicU64,
    pub stack: UnsafeCell<[u128; 1024]>,
}

/// Tells this copy of the runtime from the others.
pub fn this_copy() -> usize {
    &raw const SHARED as usize
}

pub fn get() -> Option<&'static SharedSampler> {
    // SAFETY: only atomic fields change once any copy has joined.
    SHARED.get().filter(|_| HAS_JOINED.load(Acquire)).map(|sampler| unsafe { &*sampler.get() })
}

/// Finds the process's sampler, or sets it up.
pub fn join() {
    let Ok(sampler) = SHARED.join().map(UnsafeCell::get) else { return };
    // SAFETY: the loader runs one constructor at a time, and no copy uses a sampler before it is set up.
    unsafe {
        if !(*sampler).is_set_up {
            (*sampler).set_up();
        }
        (*sampler).copies.fetch_add(1, Relaxed);
    }
    HAS_JOINED.store(true, Release);
}

impl SharedSampler {
    fn set_up(&mut self) {
        self.is_set_up = true;
        // SAFETY: the subject of such a note is an observer, in a library that is never unloaded.
        self.observer = images::find_note(note::OBSERVER, |at| Some(unsafe { &*at.cast() }));
        let Ok(process) = process::map_wiped_on_fork() else {
            return warn(&[b"no samples will be taken: that needs Linux 4.14 or later"]);
        };
        if let Some(settings) = read_settings() {
            (self.process, self.settings) = (process, settings);
        }
    }

    /// Whether samples can be taken. Nothing else may be asked of a sampler that says no.
    pub fn is_usable(&self) -> bool {
        !self.process.is_null()
    }

    pub fn process(&self) -> &Process {
        // SAFETY: a usable sampler has mapped it for good, and zeros make a valid one.
        unsafe { &*self.process }
    }

    /// Whether the caller is a child of `vfork`, which is using its parent's memory.
    pub fn is_borrowed(&self) -> bool {
        ![0, sys::process_id()].contains(&self.process().id.load(Relaxed))
    }

    /// Does nothing unless the process is new.
    pub fn begin_process(&self) {
        if self.process().id.swap(sys::process_id(), Relaxed) == 0 {
            self.process().started.store(process_time(), Relaxed);
            self.descriptors.close(None);
        }
    }

    /// The samples that the process's CPU time calls for and no thread has taken: those of threads
    /// that run no instrumented code, or none after some point. A gap that chance explains is 0.
    pub fn take_unseen_samples(&self) -> u64 {
        let Process { started, samples, ticker, attached, .. } = self.process();
        let ticker_time = ticker.cpu_time.load(Relaxed);
        let used = process_time().saturating_sub(started.load(Relaxed) + ticker_time);
        let taken = samples.load(Relaxed);
        let unseen = (used / self.settings.period.max(1)).saturating_sub(taken);
        let variance = taken / 12 + attached.load(Relaxed) * if ticker_time > 0 { 4 } else { 1 };
        if self.settings.event != Event::Time || unseen.saturating_mul(unseen) <= 9 * variance {
            return 0;
        }
        samples.fetch_add(unseen, Relaxed);
        unseen
    }
}

fn process_time() -> u64 {
    sys::read_clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or(0)
}

fn read_settings() -> Option<Settings> {
    let event = setting(settings::EVENT_VARIABLE, Event::Time, Event::parse)?;
    let period = setting(settings::PERIOD_VARIABLE, event.default_period(), |text| {
        event.parse_period(text)
    })?;
    let fuzz = setting(settings::FUZZ_VARIABLE, settings::DEFAULT_FUZZ, settings::parse_fuzz)?;
    let avoids_perf = is_on(settings::NO_PERF_VARIABLE.to_bytes());
    Some(Settings { event, period, fuzz, avoids_perf })
}

fn setting<T>(
    name: &CStr,
    default: T,
    parse: impl Fn(&[u8]) -> Result<T, &'static str>,
) -> Option<T> {
    let name = name.to_bytes();
    let complain = |expected: &&str| {
        warn(&[b"no samples will be taken: ", name, b" is invalid: ", expected.as_bytes()]);
    };
    variable(name).map_or(Ok(default), parse).inspect_err(complain).ok()
}
