//! Copies some of a module's functions, with only the names and locations that they use.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher as Fast;

use crate::map::{
    FileId, FunctionMap, Location, LocationId, ModuleMap, NameId, Scope, ScopeId, Terminator,
};

impl ModuleMap {
    /// A map whose functions are these, in this order. Its tables are in the order of first use.
    pub fn extract(&self, functions: impl IntoIterator<Item = u32>) -> Self {
        let mut used = Used::default();
        let copy = |index| used.function(self, self.functions[index as usize].clone());
        let functions = functions.into_iter().map(copy).collect();
        Self {
            name: self.name.clone(),
            directory: self.directory.clone(),
            names: used.names.iter().map(|&id| self[id].to_vec()).collect(),
            files: used.files.iter().map(|&id| self[id].clone()).collect(),
            scopes: used.scopes.into_iter().collect(),
            locations: used.locations.into_values().collect(),
            functions,
            skipped: Vec::new(),
            ..*self
        }
    }
}

/// The tables of the part, in the order of first use. Each method turns an id in the whole into
/// one in the part.
#[derive(Default)]
struct Used {
    names: IndexSet<NameId, Fast>,
    files: IndexSet<FileId, Fast>,
    scopes: IndexSet<Scope, Fast>,
    locations: IndexMap<LocationId, Location, Fast>,
}

impl Used {
    fn function(&mut self, whole: &ModuleMap, mut function: FunctionMap) -> FunctionMap {
        self.name(&mut function.symbol);
        function.scope.iter_mut().for_each(|scope| self.scope(whole, scope));
        for block in &mut function.blocks {
            self.name(&mut block.name);
            block.locations.iter_mut().for_each(|at| self.location(whole, at));
            for call in &mut block.calls {
                call.callee.iter_mut().for_each(|callee| self.name(callee));
                call.location.iter_mut().for_each(|at| self.location(whole, at));
            }
            let decision = match &mut block.terminator {
                Terminator::Branch { condition: at, .. }
                | Terminator::Switch { condition: at, .. }
                | Terminator::Indirect { location: at, .. } => at.as_mut(),
                Terminator::Exit | Terminator::Jump(_) | Terminator::Invoke { .. } => None,
            };
            let probes = block.probes.iter_mut().map(|probe| &mut probe.location);
            block
                .selects
                .iter_mut()
                .chain(probes)
                .chain(decision)
                .for_each(|at| self.location(whole, at));
        }
        function
    }

    fn name(&mut self, id: &mut NameId) {
        id.0 = self.names.insert_full(*id).0 as u32;
    }

    fn scope(&mut self, whole: &ModuleMap, id: &mut ScopeId) {
        let mut scope = whole[*id].clone();
        self.name(&mut scope.symbol);
        scope.file.0 = self.files.insert_full(scope.file).0 as u32;
        id.0 = self.scopes.insert_full(scope).0 as u32;
    }

    fn location(&mut self, whole: &ModuleMap, id: &mut LocationId) {
        let copy_of = |used: &Self, id| {
            used.locations.get_index_of::<LocationId>(&id).map(|it| LocationId(it as u32))
        };
        let stack = std::iter::successors(Some(*id), |&at| whole[at].inlined_at);
        let new: Vec<_> = stack.take_while(|at| !self.locations.contains_key(at)).collect();
        // A call comes before what was inlined into it.
        for at in new.into_iter().rev() {
            let mut location = whole[at];
            self.scope(whole, &mut location.scope);
            location.inlined_at = location.inlined_at.and_then(|call| copy_of(self, call));
            self.locations.insert(at, location);
        }
        *id = copy_of(self, *id).expect("it was just copied");
    }
}
