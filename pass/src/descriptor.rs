//! The module's [`link::Module`], by which the runtime finds its maps.

use std::mem::offset_of;

use pathprof_abi::trace::TracedModule;
use pathprof_abi::{link, symbol};
use pathprof_format::{encode_map, hash};
use pathprof_profile::map::{Mode, ModuleMap};

use crate::llvm::{Module, Storage, Value};
use crate::lower::{sample, trace};

/// The descriptor has this name for as long as the module has markers.
pub const PENDING: &str = "pathprof.module";

pub fn pending(module: Module) -> Option<Value> {
    module.global(PENDING)
}

pub fn embed(module: Module, map: &ModuleMap) {
    let bytes = encode_map(map);
    match map.mode {
        Mode::TRACE => return trace::embed(module, &bytes),
        Mode::SAMPLE => sample::embed(module, hash(&bytes), map),
        _ => {}
    }
    let section = Storage::Section(symbol!(modules_section));
    module.define(PENDING, contents(module, &bytes, map.slab_words), section);
}

fn contents(module: Module, map: &[u8], slab_words: u64) -> Value {
    let spare_slab = module.zero_words(slab_words.max(1));
    let zero = module.word(0);
    let fields: [Value; size_of::<link::Module>() / 8] = [
        module.define("__pathprof_spare_slab", spare_slab, Storage::Variable),
        zero,
        module.word(hash(map)),
        module.define("__pathprof_map", module.bytes(map), Storage::Constant),
        module.word(map.len() as u64),
        module.word(slab_words),
        module.runtime_function(symbol!(attach)),
        zero,
        zero,
        zero,
    ];
    module.structure(&fields)
}

fn field(module: Module, offset: usize) -> Value {
    let descriptor = pending(module).expect("the module has markers");
    descriptor.initializer().operand((offset / 8) as u32)
}

pub fn spare_slab(module: Module) -> Value {
    field(module, offset_of!(link::Module, unattached.slab))
}

pub fn slab_words(module: Module) -> u64 {
    let words = field(module, offset_of!(link::Module, slab_words));
    words.as_integer().expect("the size is a constant") as u64
}

/// A field that both kinds of descriptor have.
fn common_field(module: Module, if_counted: usize, if_traced: usize) -> Value {
    let is_traced = pending(module).is_some_and(trace::is_traced);
    field(module, if is_traced { if_traced } else { if_counted })
}

/// The hash of the map.
pub fn build(module: Module) -> u64 {
    let build =
        common_field(module, offset_of!(link::Module, build), offset_of!(TracedModule, build));
    build.as_integer().expect("the hash is a constant") as u64
}

/// `None` if the map is past the reader's limits.
pub fn map(module: Module) -> Option<ModuleMap> {
    let map = common_field(module, offset_of!(link::Module, map), offset_of!(TracedModule, map));
    pathprof_format::decode_map(map.initializer().as_bytes()).ok()
}

/// Only in `mode=count`, where nothing else names the build.
pub fn replace_map(module: Module, map: &ModuleMap) {
    assert_eq!(map.mode, Mode::COUNT);
    let old = [spare_slab(module), field(module, offset_of!(link::Module, map))];
    let descriptor = pending(module).expect("the module has markers");
    descriptor.set_initializer(contents(module, &encode_map(map), map.slab_words));
    old.into_iter().for_each(Value::erase_global_if_unused);
}
