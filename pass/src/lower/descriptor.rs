//! The data by which the runtime finds a module and its map.

use pathprof_format::{encode_map, hash};
use pathprof_profile::map::ModuleMap;

use crate::llvm::{Constant, Module, Storage, Variable};

/// Just inside the runtime's own constructor and destructor, and so around the program's, which may
/// clear the environment or drop privileges.
pub const CONSTRUCTORS: &str = ".init_array.00051";
pub const DESTRUCTORS: &str = ".fini_array.00051";

pub struct EmbeddedMap<'a> {
    pub module: Module,
    pub map: &'a ModuleMap,
    /// The hash of the bytes.
    pub build: Constant,
    pub bytes: Constant,
    pub length: Constant,
}

impl<'a> EmbeddedMap<'a> {
    pub fn new(module: Module, map: &'a ModuleMap) -> Self {
        let encoded = encode_map(map).unwrap_or_else(|error| {
            module.fail(&format!("{error}; split the file, or leave functions out with `exclude`"));
            Vec::new()
        });
        let [build, length] = [hash(&encoded), encoded.len() as u64].map(|each| module.word(each));
        let bytes = module.define("__pathprof_map", module.bytes(&encoded), Storage::Constant);
        Self { module, map, build, bytes: bytes.constant(), length }
    }

    /// The linker gathers the descriptors of one section into an array.
    pub fn describe(&self, section: &str, fields: &[Constant]) -> Variable {
        let fields = self.module.structure(fields);
        self.module.define("__pathprof_module", fields, Storage::Section(section))
    }

    /// Has one of the runtime's functions called at [`CONSTRUCTORS`] or [`DESTRUCTORS`].
    pub fn add_hook(&self, section: &str, symbol: &str) {
        let function = self.module.runtime_function(symbol, &[]).constant();
        self.module.define("__pathprof_hook", function, Storage::Section(section));
    }
}
