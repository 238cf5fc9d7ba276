//! Gives each distinct event a terminal, and keeps the path maps that the events refer to.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use pathprof_abi::trace::{self as wire, Channel};
use pathprof_format::Reader;
use pathprof_format::map::ModuleMap;
use pathprof_format::trace::Event;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Catalogue {
    /// By terminal.
    pub events: Vec<Event>,
    pub encoded_maps: Vec<Vec<u8>>,
    /// By the words that a program writes: the prefix or 0, and the main word.
    by_words: FxHashMap<(u64, u64), u32>,
    /// By function key and path, so that the copies of an inline function have the same events.
    by_meaning: FxHashMap<(u64, Option<u64>), u32>,
    /// By index in the channel: the index in `encoded_maps` and the maps, if they can be read.
    modules: FxHashMap<u16, Option<(u32, Arc<ModuleMap>)>>,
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
        let (module, map) = self
            .modules
            .entry(module)
            .or_insert_with(|| {
                let (encoded, map) = read_maps(channel, module)?;
                self.encoded_maps.push(encoded);
                Some((self.encoded_maps.len() as u32 - 1, map))
            })
            .as_ref()?;
        let map = map.functions.get(function as usize)?;
        if path.is_some_and(|path| path >= map.numbering.possible_paths()) {
            return None;
        }
        let terminal = *self.by_meaning.entry((map.key, path)).or_insert_with(|| {
            self.events.push(Event { module: *module, function, path });
            self.events.len() as u32 - 1
        });
        self.by_words.insert((prefix, main), terminal);
        Some(terminal)
    }
}

fn read_maps(channel: &Channel, index: u16) -> Option<(Vec<u8>, Arc<ModuleMap>)> {
    let module = &channel.modules[usize::from(index)];
    let (build, bytes) = (module.build.load(Acquire), module.map_bytes.load(Relaxed));
    let words = channel.map_words(module.first_map_word.load(Relaxed), bytes)?;
    let mut encoded: Vec<u8> =
        words.iter().flat_map(|word| word.load(Relaxed).to_le_bytes()).collect();
    encoded.truncate(bytes as usize);
    let (hash, decoded) = Reader::default().build(&encoded).ok()?;
    (hash == build).then_some((encoded, decoded.map))
}
