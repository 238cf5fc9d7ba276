//! Checks a module's maps, so that no later index into them can be out of range.

use crate::layout::SlabLayout;
use crate::map::{Block, FunctionMap, LocationId, ModuleMap, NameId, ScopeId, Terminator};
use crate::{Error, codec, limits};
use pathprof_paths::Input;

type Checked = Result<(), &'static str>;

impl ModuleMap {
    /// Decodes and validates what [`codec::encode`] made of a module's maps.
    pub fn decode(bytes: &[u8]) -> Result<Self, Error> {
        Error::check_limit("the size of a path map", bytes.len() as u64, limits::MAP_BYTES)?;
        let map: Self = codec::decode(bytes)
            .map_err(|cause| Error::damaged(format!("a path map cannot be decoded: {cause}")))?;
        map.validate()?;
        Ok(map)
    }

    /// Checks that every id and block index is in range, that every path follows the edges of its
    /// function, and that the counters fit in the slab.
    pub fn validate(&self) -> Result<(), Error> {
        Error::check_limit("the number of counters", self.slab_words, limits::SLAB_WORDS)?;
        let invalid = |cause| Error::damaged(format!("a path map is invalid: {cause}"));
        self.check_tables().map_err(invalid)?;
        Error::check_limit("the inlining depth", self.inline_depth(), limits::INLINE_DEPTH.into())?;
        for function in &self.functions {
            self.check_name(function.symbol).map_err(invalid)?;
            self.check_function(function).map_err(|cause| {
                let symbol = self[function.symbol].escape_ascii();
                Error::damaged(format!("the path map of {symbol} is invalid: {cause}"))
            })?;
        }
        SlabLayout::of(self).map(drop)
    }

    fn check_tables(&self) -> Checked {
        for scope in &self.scopes {
            self.check_name(scope.symbol)?;
            below(scope.file.0, self.files.len(), "it names a file that it lacks")?;
        }
        for (index, location) in self.locations.iter().enumerate() {
            self.check_scope(location.scope)?;
            if let Some(call) = location.inlined_at {
                below(call.0, index, "its inlined calls are out of order")?;
            }
        }
        self.skipped.iter().try_for_each(|skipped| self.check_name(skipped.symbol))
    }

    fn inline_depth(&self) -> u64 {
        let mut depths: Vec<u64> = Vec::with_capacity(self.locations.len());
        for location in &self.locations {
            depths.push(location.inlined_at.map_or(0, |call| depths[call.0 as usize] + 1));
        }
        depths.into_iter().max().unwrap_or(0)
    }

    fn check_function(&self, function: &FunctionMap) -> Checked {
        function.scope.map_or(Ok(()), |scope| self.check_scope(scope))?;
        below(0, function.blocks.len(), "it has no entry block")?;
        let check_block = |index| below(index, function.blocks.len(), "it names a block it lacks");

        let mut edges = Vec::new();
        for (from, block) in (0..).zip(&function.blocks) {
            self.check_block(block)?;
            for to in block.terminator.targets() {
                check_block(to)?;
                edges.push((from, to));
            }
        }
        edges.sort_unstable();
        let check_edge = |from: u32, to: u32| {
            edges.binary_search(&(from, to)).map(drop).map_err(|_| "a path leaves its graph")
        };

        let nodes = function.numbering.nodes();
        for node in nodes {
            check_block(node.block)?;
            for input in &node.inputs {
                if let Input::Node(from) = *input {
                    check_edge(nodes[from as usize].block, node.block)?;
                }
            }
        }
        for end in function.numbering.ends() {
            if let Some(next) = end.next_block {
                check_edge(nodes[end.node as usize].block, next)?;
            }
        }
        Ok(())
    }

    fn check_block(&self, block: &Block) -> Checked {
        self.check_name(block.name)?;
        for callee in block.calls.iter().filter_map(|call| call.callee) {
            self.check_name(callee)?;
        }
        block.probes.iter().try_for_each(|probe| self.check_location(probe.location))?;
        let decision = match block.terminator {
            Terminator::Branch { condition, .. } | Terminator::Switch { condition, .. } => {
                condition
            }
            Terminator::Indirect { location, .. } => location,
            Terminator::Exit | Terminator::Jump(_) | Terminator::Invoke { .. } => None,
        };
        let calls = block.calls.iter().filter_map(|call| call.location);
        let mut all =
            block.locations.iter().chain(&block.selects).copied().chain(calls).chain(decision);
        all.try_for_each(|location| self.check_location(location))
    }

    fn check_name(&self, id: NameId) -> Checked {
        below(id.0, self.names.len(), "it uses a name that it lacks")
    }

    fn check_scope(&self, id: ScopeId) -> Checked {
        below(id.0, self.scopes.len(), "it names a scope that it lacks")
    }

    fn check_location(&self, id: LocationId) -> Checked {
        below(id.0, self.locations.len(), "it names a location that it lacks")
    }
}

fn below(index: u32, length: usize, cause: &'static str) -> Checked {
    if (index as usize) < length { Ok(()) } else { Err(cause) }
}
