//! Copies some of a module's functions, with only the names and locations that they use.

use std::collections::HashMap;

use crate::map::{FileId, FunctionMap, LocationId, ModuleMap, NameId, ScopeId, Terminator};

impl ModuleMap {
    /// A map whose functions are these, in this order.
    pub fn extract(&self, functions: impl IntoIterator<Item = u32>) -> Self {
        let part = Self {
            name: self.name.clone(),
            directory: self.directory.clone(),
            names: Vec::new(),
            files: Vec::new(),
            scopes: Vec::new(),
            locations: Vec::new(),
            functions: Vec::new(),
            skipped: Vec::new(),
            ..*self
        };
        let mut copier = Copier { whole: self, part, copied: Copied::default() };
        for index in functions {
            copier.add_function(self.functions[index as usize].clone());
        }
        for mut skipped in self.skipped.iter().cloned() {
            copier.name(&mut skipped.symbol);
            copier.part.skipped.push(skipped);
        }
        copier.part
    }
}

/// From ids in the whole to ids in the part.
#[derive(Default)]
struct Copied {
    names: HashMap<NameId, NameId>,
    files: HashMap<FileId, FileId>,
    scopes: HashMap<ScopeId, ScopeId>,
    locations: HashMap<LocationId, LocationId>,
}

/// Each method turns an id in the whole into one in the part.
struct Copier<'a> {
    whole: &'a ModuleMap,
    part: ModuleMap,
    copied: Copied,
}

fn push<T>(table: &mut Vec<T>, item: T) -> u32 {
    table.push(item);
    table.len() as u32 - 1
}

impl Copier<'_> {
    fn add_function(&mut self, mut function: FunctionMap) {
        self.name(&mut function.symbol);
        function.scope.iter_mut().for_each(|scope| self.scope(scope));
        for block in &mut function.blocks {
            self.name(&mut block.name);
            for call in &mut block.calls {
                call.callee.iter_mut().for_each(|callee| self.name(callee));
                call.location.iter_mut().for_each(|at| self.location(at));
            }
            let decision = match &mut block.terminator {
                Terminator::Branch { condition: at, .. }
                | Terminator::Switch { condition: at, .. }
                | Terminator::Indirect { location: at, .. } => at.as_mut(),
                Terminator::Exit | Terminator::Jump(_) | Terminator::Invoke { .. } => None,
            };
            let probes = block.probes.iter_mut().map(|probe| &mut probe.location);
            let lines = block.locations.iter_mut().chain(&mut block.selects);
            lines.chain(probes).chain(decision).for_each(|at| self.location(at));
        }
        self.part.functions.push(function);
    }

    fn name(&mut self, id: &mut NameId) {
        let add = || NameId(push(&mut self.part.names, self.whole[*id].to_vec()));
        *id = *self.copied.names.entry(*id).or_insert_with(add);
    }

    fn file(&mut self, id: &mut FileId) {
        let add = || FileId(push(&mut self.part.files, self.whole[*id].clone()));
        *id = *self.copied.files.entry(*id).or_insert_with(add);
    }

    fn scope(&mut self, id: &mut ScopeId) {
        if !self.copied.scopes.contains_key(id) {
            let mut scope = self.whole[*id].clone();
            self.name(&mut scope.symbol);
            self.file(&mut scope.file);
            self.copied.scopes.insert(*id, ScopeId(push(&mut self.part.scopes, scope)));
        }
        *id = self.copied.scopes[id];
    }

    fn location(&mut self, id: &mut LocationId) {
        let stack = std::iter::successors(Some(*id), |&at| self.whole[at].inlined_at);
        let new: Vec<_> = stack.take_while(|at| !self.copied.locations.contains_key(at)).collect();
        // A call comes before what was inlined into it.
        for at in new.into_iter().rev() {
            let mut location = self.whole[at];
            self.scope(&mut location.scope);
            location.inlined_at = location.inlined_at.map(|call| self.copied.locations[&call]);
            self.copied.locations.insert(at, LocationId(push(&mut self.part.locations, location)));
        }
        *id = self.copied.locations[id];
    }
}
