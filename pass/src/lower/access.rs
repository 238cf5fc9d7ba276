//! How code finds its thread's slab. [`link::Attachment`] describes the two ways.

use std::mem::offset_of;

use pathprof_abi::{link, symbol};
use pathprof_options::Link;

use crate::arch::{ask_runtime, call_runtime, load_thread_word};
use crate::descriptor;
use crate::llvm::{Builder, Module, Predicate, Storage, Type, Value};

pub struct Access {
    descriptor: Value,
    /// The module's own thread-local attachment, unless it may be in a shared library.
    thread_local: Option<Value>,
}

pub fn may_be_library(module: Module, link: Link) -> bool {
    link != Link::Executable && module.has_flag("PIC Level") && !module.has_flag("PIE Level")
}

impl Access {
    pub fn new(module: Module, descriptor: Value, link: Link) -> Self {
        let is_in_executable = link == Link::Executable;
        let thread_local = (!may_be_library(module, link)).then(|| {
            let spare_slab = descriptor::spare_slab(module);
            let unattached = module.structure(&[spare_slab, module.word(0)]);
            let storage = Storage::ThreadLocal { is_in_executable };
            module.define("__pathprof_attachment", unattached, storage)
        });
        Self { descriptor, thread_local }
    }

    /// The address of this thread's attachment. With `check`, a new thread is attached first.
    pub fn attachment(&self, builder: Builder, check: bool) -> Value {
        let attachment = self.find(&builder);
        // A library may have no thread-local word, and then only the runtime can find it.
        if !check && self.thread_local.is_some() {
            return attachment;
        }
        let (position, before) = (builder.position(), builder.position().block());
        let flag = builder.field(attachment, offset_of!(link::Attachment, is_attached));
        let zero = builder.module.integer(Type::Byte, 0);
        let is_new = builder.compare(Predicate::LLVMIntEQ, builder.load(Type::Byte, flag), zero);
        let first_time = builder.rarely(is_new);
        if let Some(own) = self.thread_local {
            call_runtime(&first_time, symbol!(attach), &[self.descriptor, own]);
            return own;
        }
        let found =
            ask_runtime(&first_time, symbol!(attach), &[self.descriptor, first_time.word(0)]);
        let arriving = [(attachment, before), (found, found.block())];
        Builder::phi(position.block(), Type::Pointer, &arriving)
    }

    fn find(&self, builder: &Builder) -> Value {
        self.thread_local.unwrap_or_else(|| {
            let offset = builder.module.runtime_word(symbol!(thread_word_offset));
            let distance = load_thread_word(builder, builder.load(Type::Word, offset));
            builder.element(Type::Byte, self.descriptor, distance)
        })
    }

    pub fn slab(&self, builder: &Builder, attachment: Value) -> Value {
        builder.load(Type::Pointer, builder.field(attachment, offset_of!(link::Attachment, slab)))
    }
}
