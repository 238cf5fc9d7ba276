//! How code finds its thread's slab. [`link::Attachment`] describes the two ways.

use std::mem::offset_of;

use pathprof_abi::{link, symbol};
use pathprof_options::Link;

use super::descriptor::EmbeddedMap;
use crate::llvm::{Builder, Constant, Module, Storage, Type, Value};
use crate::target::Target;

pub fn may_be_library(module: Module, link: Link) -> bool {
    link != Link::Executable && module.has_flag("PIC Level") && !module.has_flag("PIE Level")
}

pub fn thread_local(link: Link) -> Storage<'static> {
    Storage::ThreadLocal { is_in_executable: link == Link::Executable }
}

pub struct SlabAccess {
    target: &'static dyn Target,
    descriptor: Value,
    /// The module's own thread-local attachment, unless it may be in a shared library.
    thread_local: Option<Value>,
}

impl SlabAccess {
    /// Adds the module's [`link::Module`].
    pub fn new(map: &EmbeddedMap, target: &'static dyn Target, link: Link) -> Self {
        let (module, words) = (map.module, map.map.slab_words);
        let spare = module.zero_words(words.max(1));
        let spare = module.define("__pathprof_spare_slab", spare, Storage::Variable).constant();
        let (zero, words) = (module.word(0), module.word(words));
        let runtime = module.runtime_function(symbol!(attach), &[]).constant();
        let fields: [Constant; size_of::<link::Module>() / 8] =
            [spare, zero, map.build, map.bytes, map.length, words, runtime, zero, zero, zero];
        let descriptor = map.describe(symbol!(modules_section), &fields).value();
        let thread_local = (!may_be_library(module, link)).then(|| {
            let unattached = module.structure(&[spare, zero]);
            module.define("__pathprof_attachment", unattached, thread_local(link)).value()
        });
        Self { target, descriptor, thread_local }
    }

    /// The address of this thread's attachment. With `check`, a new thread is attached first.
    pub fn attachment(&self, builder: Builder, check: bool) -> Value {
        let attachment = self.find(&builder);
        // A library may have no thread-local word, and then only the runtime can find it.
        if !check && self.thread_local.is_some() {
            return attachment;
        }
        let (position, before) = (builder.position, builder.position.block());
        let flag = builder.field(attachment, offset_of!(link::Attachment, is_attached));
        let zero = builder.module.integer(8, 0).value();
        let is_new = builder.equal(builder.load(Type::BYTE, flag), zero);
        let first_time = builder.rarely(is_new);
        let fields = [self.descriptor, self.thread_local.unwrap_or(first_time.word(0))];
        let asks = self.thread_local.is_none();
        let found = self.target.call_runtime(&first_time, symbol!(attach), &fields, asks);
        self.thread_local.unwrap_or_else(|| {
            let arriving = [(attachment, before), (found, first_time.position.block())];
            Builder::phi(position.block(), Type::Pointer, &arriving).value()
        })
    }

    fn find(&self, builder: &Builder) -> Value {
        self.thread_local.unwrap_or_else(|| {
            let offset = builder.module.runtime_word(symbol!(thread_word_offset)).value();
            let distance = self.target.load_thread_word(builder, builder.load(Type::WORD, offset));
            builder.element(Type::BYTE, self.descriptor, distance)
        })
    }

    pub fn slab(&self, builder: &Builder, attachment: Value) -> Value {
        builder.load(Type::Pointer, builder.field(attachment, offset_of!(link::Attachment, slab)))
    }
}
