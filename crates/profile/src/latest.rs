//! Finds the builds that a later build has replaced.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::counts::{BuildId, Profile};
use crate::index::ModuleIndex;

impl Profile {
    /// The builds that have been replaced in every executable or library that they ran in.
    pub fn older_builds(&self) -> BTreeSet<BuildId> {
        let (mut older, mut latest) = (BTreeSet::new(), BTreeSet::new());
        for starts in self.images.values() {
            // Builds that started together were linked together, so none replaces another.
            let mut newest_first: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (id, &time) in starts {
                if let Some(build) = self.builds.get(id) {
                    newest_first.entry(Reverse(time)).or_default().push((*id, &*build.map));
                }
            }
            let mut newer = Newer::default();
            for builds in newest_first.values() {
                for &(id, map) in builds {
                    if newer.replaces(map) { &mut older } else { &mut latest }.insert(id);
                }
                builds.iter().for_each(|&(_, map)| newer.add(map));
            }
        }
        &older - &latest
    }
}

/// What the builds that started later in one executable or library hold.
#[derive(Default)]
struct Newer<'a> {
    modules: HashSet<(&'a [u8], &'a [u8])>,
    symbols: HashSet<&'a [u8]>,
}

impl<'a> Newer<'a> {
    fn add(&mut self, map: &'a ModuleIndex) {
        self.modules.insert((&map.directory, &map.name));
        self.symbols.extend(global_symbols(map));
    }

    /// Symbols give away a module that was renamed, as rustc's codegen units often are.
    fn replaces(&self, map: &ModuleIndex) -> bool {
        self.modules.contains(&(&map.directory, &map.name))
            || global_symbols(map).any(|symbol| self.symbols.contains(symbol))
    }
}

fn global_symbols(map: &ModuleIndex) -> impl Iterator<Item = &[u8]> {
    map.functions.iter().filter(|function| !function.is_local).map(|function| &*function.symbol)
}
