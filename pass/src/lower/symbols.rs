//! A unit's map and other data. An inline function's go in a COMDAT group that is named for the
//! map's contents, so the linker keeps one group for each way that the function was compiled, and
//! whichever copy of the code it keeps finds its own.

use pathprof_format::{content_hash, encode_map, hash};
use pathprof_profile::map::ModuleMap;

use crate::ir::Unit;
use crate::llvm::{Constant, Instruction, Module, Storage, Variable};

const MAP: &str = "__pathprof_map";

pub struct UnitSymbols<'a> {
    pub module: Module,
    pub map: &'a ModuleMap,
    pub encoded: Vec<u8>,
    /// The hash of the encoded map.
    pub build: u64,
    /// What ends each name, for an inline function.
    suffix: Option<String>,
}

impl<'a> UnitSymbols<'a> {
    pub fn new(
        module: Module,
        Unit { map, inline_function, .. }: &'a Unit,
    ) -> Result<Self, String> {
        let too_large = |error| {
            let name = String::from_utf8_lossy(&map.name);
            format!("{name:?} is too large to profile: {error}. Split it, or use exclude=")
        };
        let encoded = encode_map(map).map_err(too_large)?;
        let contents = inline_function.map(|_| content_hash(map)).transpose().map_err(too_large)?;
        let suffix = contents.map(|contents| format!(".{contents:016x}"));
        Ok(Self { module, map, build: hash(&encoded), encoded, suffix })
    }

    pub fn is_shared(&self) -> bool {
        self.suffix.is_some()
    }

    pub fn define_map(&self) -> Constant {
        let map = self.define(MAP, self.module.bytes(&self.encoded), Storage::Constant);
        map.set_alignment(1);
        map.constant()
    }

    pub fn define(&self, name: &str, value: Constant, storage: Storage) -> Variable {
        let variable = self.module.define(&self.name(name), value, storage);
        self.suffix.iter().for_each(|_| variable.share(&self.name(MAP)));
        variable
    }

    /// Returns the instruction to build the function's body before.
    pub fn define_naked(&self, name: &str) -> Instruction {
        let body = self.module.define_naked(&self.name(name));
        self.suffix.iter().for_each(|_| body.function().share(&self.name(MAP)));
        body
    }

    fn name(&self, stem: &str) -> String {
        format!("{stem}{}", self.suffix.as_deref().unwrap_or_default())
    }
}
