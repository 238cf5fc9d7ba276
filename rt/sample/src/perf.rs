//! Has the kernel raise a thread's sample flag, through `perf_event_open`.
//!
//! The flag is the head of the event's ring of records, which the kernel writes and never reads.
//! The records say only whether the kernel was running: how many samples are due comes from the event's count.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use pathprof_sampling::Periods;
use pathprof_sampling::settings::Event;
use rt_core::arch::page_size;
use rt_core::sys::{self, Errno, Fd};
use rt_core::syscall;

/// What the environment asks for.
pub struct Settings {
    pub event: Event,
    pub period: u64,
    pub fuzz: u64,
    pub avoids_perf: bool,
}

impl Settings {
    pub fn periods(&self) -> Periods {
        let seed = sys::nanoseconds_since_1970() ^ u64::from(sys::thread_id()) << 32;
        Periods::new(self.period, self.fuzz, seed)
    }
}

/// The offsets of `data_head` and `data_tail` in `perf_event_mmap_page`.
pub const HEAD: usize = 1024;
const TAIL: usize = 1032;
const RECORD_BYTES: u64 = 8;
/// `PERF_RECORD_SAMPLE`, and `PERF_RECORD_MISC_KERNEL` above it.
const KERNEL_SAMPLE: u64 = 9 | 1 << 32;

const REFRESH: usize = 0x2402;
const ENABLE: usize = 0x2400;
const SET_PERIOD: usize = 0x4008_2404;
const GET_ID: usize = 0x8008_2407;

const DISABLED: u64 = 1;
const EXCLUDE_KERNEL: u64 = 1 << 5 | 1 << 6;
const RECORD_SWITCHES: u64 = 1 << 26;

/// The first version of `perf_event_attr`.
#[repr(C)]
#[derive(Default)]
struct Attributes {
    kind: u32,
    size: u32,
    config: u64,
    period: u64,
    sample_type: u64,
    read_format: u64,
    flags: u64,
    unused: [u64; 2],
}

/// The descriptors that are kept open, with each one's event id. They count against the program's
/// limit, so there are few. A forked child inherits the table and closes them.
#[repr(C)]
pub struct Descriptors([[AtomicU64; 2]; 64]);

impl Descriptors {
    /// Returns the event's id, if there is room.
    fn keep(&self, descriptor: Fd) -> Option<u64> {
        let id = event_id(descriptor)?;
        let mut slots = self.0.iter().take(sys::descriptor_limit() as usize / 16);
        let [_, kept] =
            slots.find(|[known, _]| known.compare_exchange(0, id, Relaxed, Relaxed).is_ok())?;
        kept.store(descriptor.0 as u64, Relaxed);
        Some(id)
    }

    /// Closes the event with this id, or with `None` every event.
    pub fn close(&self, only: Option<u64>) {
        for [known, kept] in &self.0 {
            let (id, descriptor) = (known.load(Relaxed), Fd(kept.load(Relaxed) as usize));
            if id != 0 && only.is_none_or(|only| only == id) {
                // The program may have closed it, and since been given its number.
                if event_id(descriptor) == Some(id) {
                    descriptor.close();
                }
                known.store(0, Relaxed);
            }
        }
    }
}

fn event_id(descriptor: Fd) -> Option<u64> {
    let mut id = 0u64;
    control(descriptor, GET_ID, &raw mut id as usize).ok().map(|_| id)
}

fn control(descriptor: Fd, request: usize, argument: usize) -> sys::Result<usize> {
    // SAFETY: each caller passes an integer or a pointer to its own word, as its request needs.
    unsafe { syscall!(SYS_ioctl, descriptor.0, request, argument) }
}

/// One thread's event. All zeros means none.
#[repr(C)]
pub struct PerfEvent {
    /// The event's id, or 0 if its descriptor is not kept.
    id: u64,
    descriptor: Fd,
    /// The events for each record, unless it is armed for each sample.
    period: u64,
    tail: u64,
    count: u64,
    /// Whether it was last armed to fire only once.
    is_once: bool,
}

/// The kernel cannot vary its own events' period, but they are rare enough to raise the flag for each.
fn raises_for_each(event: Event) -> bool {
    matches!(event, Event::PageFaults | Event::ContextSwitches)
}

impl PerfEvent {
    /// Opens the event for the calling thread, and maps it over the two pages at `ring`.
    pub fn open(
        &mut self,
        settings: &Settings,
        descriptors: &Descriptors,
        ring: usize,
    ) -> sys::Result<()> {
        descriptors.close(Some(core::mem::take(&mut self.id)));
        if settings.avoids_perf {
            return Err(Errno(libc::EPERM));
        }
        self.period = if raises_for_each(settings.event) { 1 } else { settings.periods().draw() };
        (self.tail, self.count) = (0, 0);
        let descriptor = open_event(settings.event, self.period)?.move_aside();
        let flags = libc::MAP_SHARED | libc::MAP_FIXED;
        let bytes = 2 * page_size();
        // SAFETY: these pages are set aside for this. If it fails they may be gone, and then the
        // page above grows over them.
        let mapped =
            unsafe { syscall!(SYS_mmap, ring, bytes, sys::READ_WRITE, flags, descriptor.0, 0) };
        let kept = mapped.ok().and_then(|_| descriptors.keep(descriptor));
        if mapped.is_ok() && (kept.is_none() || raises_for_each(settings.event)) {
            let _ = control(descriptor, ENABLE, 0);
        }
        match kept {
            Some(id) => (self.id, self.descriptor) = (id, descriptor),
            // The mapping keeps the event going, at the one period that this thread drew.
            None => descriptor.close(),
        }
        mapped.map(drop)
    }

    pub fn is_free_running(&self) -> bool {
        self.id == 0
    }

    /// Frees the records up to `head`, and says how many there were, and how many in the kernel.
    pub fn consume(&mut self, ring: usize, head: u64) -> (u64, u64) {
        let records = head.saturating_sub(self.tail) / RECORD_BYTES;
        // A record is a bare header: 32 bits of type, and then the processor's mode.
        let written = records.min(page_size() as u64 / RECORD_BYTES);
        let is_kernel = |index: &u64| {
            let at = ring
                + page_size()
                + ((self.tail + index * RECORD_BYTES) as usize & (page_size() - 1));
            // SAFETY: the page is mapped for good.
            unsafe { &*(at as *const AtomicU64) }.load(Relaxed) & 0x7_ffff_ffff == KERNEL_SAMPLE
        };
        let in_kernel = (0..written).filter(is_kernel).count() as u64 * records / written.max(1);
        self.tail = self.tail.max(head);
        self.count += records * self.period;
        // SAFETY: the page is mapped for good.
        unsafe { &*((ring + TAIL) as *const AtomicU64) }.store(self.tail, Relaxed);
        (records, in_kernel)
    }

    /// How many samples a timer's `records` can stand for. A thread's clock also runs while its
    /// virtual processor is taken away, and that time must not all fall on one path.
    pub fn most_samples(&self, event: Event, records: u64) -> u64 {
        let is_complete = (1..page_size() as u64 / RECORD_BYTES / 2).contains(&records);
        if event == Event::Time && is_complete && !self.is_once {
            2 * records + 2
        } else {
            u64::MAX
        }
    }

    /// Whether the program has closed the descriptor, so that the event must be opened again.
    pub fn check_lost(&mut self, descriptors: &Descriptors) -> bool {
        let is_lost = self.id != 0 && event_id(self.descriptor) != Some(self.id);
        if is_lost {
            descriptors.close(Some(core::mem::take(&mut self.id)));
        }
        is_lost
    }

    /// The thread's CPU time, or its count of events.
    pub fn read(&mut self, event: Event) -> u64 {
        match event {
            Event::Time => return sys::read_clock(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0),
            Event::ContextSwitches => {
                let (willing, unwilling) = sys::context_switches();
                return willing + unwilling;
            }
            _ if self.id != 0 => {
                // SAFETY: it writes one word.
                let _ = unsafe { syscall!(SYS_read, self.descriptor.0, &raw mut self.count, 8) };
            }
            _ => {}
        }
        self.count
    }

    /// Has the flag raised when the count has grown by `left`.
    pub fn arm(&mut self, settings: &Settings, left: u64) {
        if self.id == 0 || raises_for_each(settings.event) {
            return;
        }
        // Until the next poll the event goes on firing at this period, so a short one would be
        // a storm of interrupts. Time has a clock of its own, and its event can stop after one.
        let is_once = settings.event == Event::Time && left < settings.period / 4;
        self.is_once = is_once;
        let period = left.max(if is_once { 1 } else { settings.period / 16 });
        let _ = control(self.descriptor, SET_PERIOD, &raw const period as usize);
        let _ = control(self.descriptor, if is_once { REFRESH } else { ENABLE }, is_once.into());
    }
}

fn open_event(event: Event, period: u64) -> sys::Result<Fd> {
    const HARDWARE: u32 = 0;
    const SOFTWARE: u32 = 1;
    let (kind, config, flags) = match event {
        Event::Time => (SOFTWARE, 1, 0),
        Event::PageFaults => (SOFTWARE, 2, 0),
        // Unlike the event of that name, a dummy that records switches needs no privilege.
        Event::ContextSwitches => (SOFTWARE, 9, RECORD_SWITCHES | EXCLUDE_KERNEL),
        Event::Cycles => (HARDWARE, 0, 0),
        Event::CacheMisses => (HARDWARE, 3, 0),
        Event::BranchMisses => (HARDWARE, 5, 0),
    };
    let open = |flags: u64| {
        const CLOSE_ON_EXEC: usize = 8;
        let size = size_of::<Attributes>() as u32;
        let attributes = Attributes {
            kind,
            size,
            config,
            period,
            flags: flags | DISABLED,
            ..Default::default()
        };
        // SAFETY: the attributes say their own size.
        unsafe {
            syscall!(SYS_perf_event_open, &raw const attributes, 0, -1i32, -1i32, CLOSE_ON_EXEC)
        }
        .map(Fd)
    };
    match open(flags) {
        // Time in system calls would go unseen, so for time the ticker is the better choice.
        Err(Errno(libc::EACCES)) if event != Event::Time => open(flags | EXCLUDE_KERNEL),
        result => result,
    }
}

pub fn describe(error: Errno) -> &'static [u8] {
    match error.0 {
        libc::EACCES | libc::EPERM => {
            b"perf_event_open is not allowed (see kernel.perf_event_paranoid), and only time works without it"
        }
        libc::ENOSYS => b"there is no perf_event_open, and only time works without it",
        libc::ENOENT | libc::EOPNOTSUPP | libc::ENODEV | libc::EINVAL => {
            b"this processor or virtual machine does not offer that event"
        }
        _ => rt_core::text::describe(error),
    }
}
