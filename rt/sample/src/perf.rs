//! Has the kernel ring a thread's bell, through `perf_event_open`.
//!
//! The bell is the head of the event's ring of records, which the kernel writes and never reads.
//! The records say nothing: how many samples are due comes from the event's count.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

use pathprof_sampling::settings::Event;

use super::hub::Hub;
use crate::sys::{self, Errno, Fd, PAGE};

/// The offsets of `data_head` and `data_tail` in `perf_event_mmap_page`.
pub const HEAD: usize = 1024;
const TAIL: usize = 1032;
const RECORD_BYTES: u64 = 8;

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
    unsafe { sys::call(libc::SYS_ioctl, [descriptor.0, request, argument]) }
}

/// One thread's event. All zeros means none.
#[repr(C)]
pub struct Counter {
    /// The event's id, or 0 if its descriptor is not kept.
    id: u64,
    descriptor: Fd,
    /// The events for each record, unless it is armed for each sample.
    period: u64,
    tail: u64,
    count: u64,
}

/// The kernel cannot vary its own events' period, but they are rare enough to visit for each.
fn rings_for_each(event: Event) -> bool {
    matches!(event, Event::PageFaults | Event::ContextSwitches)
}

impl Counter {
    /// Opens the hub's event for the calling thread, and maps it over the two pages at `ring`.
    pub fn open(&mut self, hub: &Hub, ring: usize) -> sys::Result<()> {
        hub.descriptors.close(Some(core::mem::take(&mut self.id)));
        if hub.avoids_perf.load(Relaxed) {
            return Err(Errno(libc::EPERM));
        }
        self.period = if rings_for_each(hub.event) { 1 } else { hub.periods().draw() };
        (self.tail, self.count) = (0, 0);
        let descriptor = open_event(hub.event, self.period)?.move_aside();
        let flags = libc::MAP_SHARED | libc::MAP_FIXED;
        let arguments = [ring, 2 * PAGE, sys::READ_WRITE as usize, flags as usize, descriptor.0, 0];
        // SAFETY: these pages are set aside for this. If it fails they may be gone, and then the
        // page above grows over them.
        let mapped = unsafe { sys::call(libc::SYS_mmap, arguments) };
        let kept = mapped.ok().and_then(|_| hub.descriptors.keep(descriptor));
        if mapped.is_ok() && (kept.is_none() || rings_for_each(hub.event)) {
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

    /// Frees the records up to `head`, and says how many there were.
    pub fn consume(&mut self, ring: usize, head: u64) -> u64 {
        let records = head.saturating_sub(self.tail) / RECORD_BYTES;
        self.tail = self.tail.max(head);
        self.count += records * self.period;
        // SAFETY: the page is mapped for good.
        unsafe { &*((ring + TAIL) as *const AtomicU64) }.store(self.tail, Relaxed);
        records
    }

    /// Whether the program has closed the descriptor, so that the event must be opened again.
    pub fn check_lost(&mut self, hub: &Hub) -> bool {
        let is_lost = self.id != 0 && event_id(self.descriptor) != Some(self.id);
        if is_lost {
            hub.descriptors.close(Some(core::mem::take(&mut self.id)));
        }
        is_lost
    }

    /// The thread's CPU time, or its count of events.
    pub fn read(&mut self, hub: &Hub) -> u64 {
        match hub.event {
            Event::Time => return sys::read_clock(libc::CLOCK_THREAD_CPUTIME_ID).unwrap_or(0),
            Event::ContextSwitches => {
                let (willing, unwilling) = sys::context_switches();
                return willing + unwilling;
            }
            _ if self.id != 0 => {
                // SAFETY: it writes one word.
                let _ = unsafe {
                    sys::call(libc::SYS_read, [self.descriptor.0, &raw mut self.count as usize, 8])
                };
            }
            _ => {}
        }
        self.count
    }

    /// Has the bell rung when the count has grown by `left`.
    pub fn arm(&self, hub: &Hub, left: u64) {
        if self.id == 0 || rings_for_each(hub.event) {
            return;
        }
        // Until the next visit the event goes on firing at this period, so a short one would be
        // a storm of interrupts. Time has a clock of its own, and its event can stop after one.
        let is_once = hub.event == Event::Time && left < hub.period / 4;
        let period = left.max(if is_once { 1 } else { hub.period / 16 });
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
        let arguments = [&raw const attributes as usize, 0, usize::MAX, usize::MAX, CLOSE_ON_EXEC];
        // SAFETY: the attributes say their own size.
        unsafe { sys::call(libc::SYS_perf_event_open, arguments) }.map(Fd)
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
        _ => crate::text::describe(error),
    }
}
