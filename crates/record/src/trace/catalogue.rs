//! Gives each distinct event a terminal, and keeps the path maps that the events refer to.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use indexmap::{IndexMap, IndexSet};
use pathprof_abi::trace::{self as wire, Channel};
use pathprof_format::Reader;
use pathprof_profile::index::ModuleIndex;
use pathprof_profile::map::{ModuleMap, NameId, Skipped};
use pathprof_profile::trace::TraceEvent;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Catalogue {
    /// By terminal.
    pub events: Vec<TraceEvent>,
    /// By a module's index in the channel and its part, the functions of that part that ran. Each
    /// part becomes a module of the trace, and events number modules and functions in this order.
    ran: IndexMap<(u16, usize), IndexSet<u32>>,
    /// By the words that a program writes: the prefix or 0, and the main word.
    by_words: FxHashMap<(u64, u64), u32>,
    /// By function key and path, so that the copies of an inline function have the same events.
    by_meaning: FxHashMap<(u64, Option<u64>), u32>,
    /// By index in the channel. `None` if the module's maps cannot be read.
    maps: FxHashMap<u16, Option<Arc<ModuleIndex>>>,
}

impl Catalogue {
    /// `None` for words that no runtime wrote: the program has overwritten the channel.
    #[inline]
    pub fn terminal(&mut self, channel: &Channel, prefix: u64, main: u64) -> Option<u32> {
        self.by_words.get(&(prefix, main)).copied().or_else(|| self.add(channel, prefix, main))
    }

    #[cold]
    fn add(&mut self, channel: &Channel, prefix: u64, main: u64) -> Option<u32> {
        let wire::Event { module, function, path } = wire::Event::unpack(prefix, main);
        let map = self.maps.entry(module).or_insert_with(|| read_maps(channel, module)).as_ref()?;
        let function_map = map.functions.get(function as usize)?;
        if path.is_some_and(|path| path >= function_map.possible_paths) {
            return None;
        }
        let terminal = *self.by_meaning.entry((function_map.key, path)).or_insert_with(|| {
            let (part, function) = map.locate(function);
            let ran = self.ran.entry((module, part));
            let module = ran.index() as u32;
            let function = ran.or_default().insert_full(function).0 as u32;
            self.events.push(TraceEvent { module, function, path });
            self.events.len() as u32 - 1
        });
        self.by_words.insert((prefix, main), terminal);
        Some(terminal)
    }

    /// The maps of the functions that ran, in the order in which events number them.
    pub fn maps(&self) -> impl Iterator<Item = ModuleMap> {
        self.ran.iter().map(|((module, part), functions)| {
            let map = self.maps[module].as_ref().expect("a module with events has maps");
            let mut ran = map.part(*part).extract(functions.iter().copied());
            for (symbol, reason) in map.skipped.iter().cloned() {
                ran.skipped.push(Skipped { symbol: NameId(ran.names.len() as u32), reason });
                ran.names.push(symbol);
            }
            ran
        })
    }
}

fn read_maps(channel: &Channel, index: u16) -> Option<Arc<ModuleIndex>> {
    let module = &channel.modules[usize::from(index)];
    let (build, bytes) = (module.build.load(Acquire), module.map_bytes.load(Relaxed));
    let words = channel.map_words(module.first_map_word.load(Relaxed), bytes)?;
    let mut encoded: Vec<u8> =
        words.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).collect();
    encoded.truncate(bytes as usize);
    let (hash, decoded) = Reader::default().build(&encoded).ok()?;
    (hash == build).then_some(decoded.map)
}
