//! What every copy of the runtime in a process shares, so that a sample is taken only once.
//!
//! Copies export nothing, so they find each other, and the causal profiler, through ELF notes.

use core::ffi::{CStr, c_int, c_void};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

use pathprof_abi::sample::{NOTE_HUB, NOTE_OBSERVER, NOTE_OWNER, Observer};
use pathprof_sampling::Periods;
use pathprof_sampling::settings::{self, Event};

use super::perf::Descriptors;
use super::thread::Threads;
use super::ticker::Ticker;
use crate::environment::variable;
use crate::sys;

static HUB: AtomicPtr<Hub> = AtomicPtr::new(core::ptr::null_mut());
pathprof_abi::sample_note!(NOTE_HUB, HUB);

/// It is never unmapped, and outlives the library that made it.
#[repr(C)]
pub struct Hub {
    pub event: Event,
    pub period: u64,
    fuzz: u64,
    pub observer: Option<&'static Observer>,
    pub avoids_perf: AtomicBool,
    /// How many copies of the runtime use it.
    pub copies: AtomicU32,
    pub descriptors: Descriptors,
    pub process: Process,
}

/// The kernel wipes this in a forked child, however it was forked.
#[repr(C, align(4096))]
pub struct Process {
    /// 0 until the first thread is attached.
    pub id: AtomicU32,
    /// The process's CPU time at that moment.
    started: AtomicU64,
    /// Of time only.
    pub samples: AtomicU64,
    pub ticker: Ticker,
    pub threads: Threads,
}

pub fn get() -> Option<&'static Hub> {
    // SAFETY: it is null, or a hub that stays mapped.
    unsafe { HUB.load(Acquire).as_ref() }
}

/// Finds the process's hub or makes it. The loader runs one constructor at a time.
pub fn join() {
    let mut found = Found::default();
    // SAFETY: the callback takes this argument.
    unsafe { libc::dl_iterate_phdr(Some(read_notes), (&raw mut found).cast()) };
    let hub = found.hub.or_else(|| Hub::create(found.observer));
    hub.inspect(|hub| _ = hub.copies.fetch_add(1, Relaxed));
    HUB.store(
        hub.map_or(core::ptr::null_mut(), |hub| core::ptr::from_ref(hub).cast_mut()),
        Release,
    );
}

impl Hub {
    fn create(observer: Option<&'static Observer>) -> Option<&'static Self> {
        // SAFETY: zeros make a valid hub, and the mapping is page-aligned.
        let hub = unsafe { &mut *sys::map_private(size_of::<Self>()).ok()?.cast::<Self>() };
        hub.observer = observer;
        *hub.avoids_perf.get_mut() =
            variable(settings::NO_PERF_VARIABLE.to_bytes()).is_some_and(|value| value != b"0");
        if sys::wipe_on_fork(&raw const hub.process as usize, size_of::<Process>()).is_err() {
            super::warn(&[b"no samples will be taken: that needs Linux 4.14 or later"]);
        } else if let Some(settings) = read_settings() {
            (hub.event, hub.period, hub.fuzz) = settings;
        }
        Some(hub)
    }

    /// Whether the settings are valid.
    pub fn is_usable(&self) -> bool {
        self.period != 0
    }

    /// Whether the caller is a child of `vfork`, which is using its parent's memory.
    pub fn is_borrowed(&self) -> bool {
        ![0, sys::process_id()].contains(&self.process.id.load(Relaxed))
    }

    /// Does nothing unless the process is new.
    pub fn begin_process(&self) {
        if self.process.id.swap(sys::process_id(), Relaxed) == 0 {
            self.process.started.store(process_time(), Relaxed);
            self.descriptors.close(None);
        }
    }

    pub fn periods(&self) -> Periods {
        let seed = sys::nanoseconds_since_1970() ^ u64::from(sys::thread_id()) << 32;
        Periods::new(self.period, self.fuzz, seed)
    }

    /// The samples that the process's CPU time calls for and no thread has taken: those of threads
    /// that run no instrumented code, or none after some point. A gap that chance explains is 0.
    pub fn take_unseen_samples(&self) -> u64 {
        let Process { started, samples, ticker, threads, .. } = &self.process;
        let used = process_time().saturating_sub(started.load(Relaxed) + ticker.cpu_time());
        let taken = samples.load(Relaxed);
        let unseen = (used / self.period.max(1)).saturating_sub(taken);
        let variance = taken / 12 + threads.attached() * if ticker.cpu_time() > 0 { 4 } else { 1 };
        if self.event != Event::Time || unseen.saturating_mul(unseen) <= 9 * variance {
            return 0;
        }
        samples.fetch_add(unseen, Relaxed);
        unseen
    }
}

fn process_time() -> u64 {
    sys::read_clock(libc::CLOCK_PROCESS_CPUTIME_ID).unwrap_or(0)
}

fn read_settings() -> Option<(Event, u64, u64)> {
    let event = setting(settings::EVENT_VARIABLE, Event::Time, Event::parse)?;
    let period = setting(settings::PERIOD_VARIABLE, event.default_period(), |text| {
        event.parse_period(text)
    })?;
    let fuzz = setting(settings::FUZZ_VARIABLE, settings::DEFAULT_FUZZ, settings::parse_fuzz)?;
    Some((event, period, fuzz))
}

fn setting<T>(
    name: &CStr,
    default: T,
    parse: impl Fn(&[u8]) -> Result<T, &'static str>,
) -> Option<T> {
    let name = name.to_bytes();
    let complain = |expected: &&str| {
        super::warn(&[b"no samples will be taken: ", name, b" is invalid: ", expected.as_bytes()]);
    };
    variable(name).map_or(Ok(default), parse).inspect_err(complain).ok()
}

#[derive(Default)]
struct Found {
    hub: Option<&'static Hub>,
    observer: Option<&'static Observer>,
}

/// Elf64_Nhdr, then what our notes hold.
#[repr(C, packed(4))]
struct Note {
    owner_bytes: u32,
    content_bytes: u32,
    kind: u32,
    owner: [u8; 12],
    distance: isize,
}

unsafe extern "C" fn read_notes(
    image: *mut libc::dl_phdr_info,
    _: usize,
    found: *mut c_void,
) -> c_int {
    // SAFETY: the loader describes a loaded image, whose segments of notes are mapped. A note of
    // ours leads to the subject that its type says. `found` is what `join` passed.
    unsafe {
        let (image, found) = (&*image, &mut *found.cast::<Found>());
        let segments = core::slice::from_raw_parts(image.dlpi_phdr, image.dlpi_phnum.into());
        for segment in segments.iter().filter(|at| at.p_type == libc::PT_NOTE && at.p_align <= 4) {
            let mut at = image.dlpi_addr.wrapping_add(segment.p_vaddr) as usize;
            let end = at + segment.p_memsz as usize;
            while at + size_of::<Note>() <= end {
                let note = &*(at as *const Note);
                let subject = (&raw const note.distance).wrapping_byte_offset(note.distance);
                match (&note.owner == NOTE_OWNER, note.kind) {
                    (true, NOTE_HUB) => {
                        found.hub = found
                            .hub
                            .or((*subject.cast::<AtomicPtr<Hub>>()).load(Acquire).as_ref());
                    }
                    (true, NOTE_OBSERVER) => found.observer = Some(&*subject.cast()),
                    _ => {}
                }
                let padded = |bytes: u32| (bytes as usize).next_multiple_of(4);
                at += 12 + padded(note.owner_bytes) + padded(note.content_bytes);
            }
        }
    }
    0
}
