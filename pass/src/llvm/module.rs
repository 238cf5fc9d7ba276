//! The module, and the constants and globals that the pass adds to it.

use std::ffi::{CStr, CString};

use llvm_sys::comdat::{LLVMGetOrInsertComdat, LLVMSetComdat};
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef};
use llvm_sys::{LLVMLinkage, LLVMThreadLocalMode, LLVMVisibility};

use super::value::llvm;
use super::{Value, shim, slice};

/// Borrowed from the host, unlike inkwell's, which would free it.
#[derive(Clone, Copy)]
pub struct Module(pub(super) LLVMModuleRef);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Byte,
    Half,
    Word,
    Pointer,
}

#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Constant,
    Variable,
    ThreadLocal {
        is_in_executable: bool,
    },
    /// In a section that the linker keeps.
    Section(&'a str),
}

fn c_string(text: &str) -> CString {
    CString::new(text).expect("the pass's own names hold no NUL")
}

impl Module {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetModuleContext(self.0))
    }

    pub(super) fn type_of(self, kind: Type) -> LLVMTypeRef {
        match kind {
            Type::Byte => llvm!(LLVMInt8TypeInContext(self.context())),
            Type::Half => llvm!(LLVMInt32TypeInContext(self.context())),
            Type::Word => llvm!(LLVMInt64TypeInContext(self.context())),
            Type::Pointer => llvm!(LLVMPointerTypeInContext(self.context(), 0)),
        }
    }

    pub fn source_name<'a>(self) -> &'a [u8] {
        let mut length = 0;
        llvm!(slice(LLVMGetSourceFileName(self.0, &mut length).cast(), length))
    }

    pub fn triple(self) -> String {
        llvm!(CStr::from_ptr(LLVMGetTarget(self.0))).to_string_lossy().into_owned()
    }

    pub fn has_flag(self, name: &str) -> bool {
        !llvm!(LLVMGetModuleFlag(self.0, name.as_ptr().cast(), name.len())).is_null()
    }

    pub fn to_text(self) -> Vec<u8> {
        let text = llvm!(LLVMPrintModuleToString(self.0));
        let bytes = llvm!(CStr::from_ptr(text)).to_bytes().to_vec();
        llvm!(LLVMDisposeMessage(text));
        bytes
    }

    /// Declarations too.
    pub fn functions(self) -> Vec<Value> {
        let first = Value::wrap(llvm!(LLVMGetFirstFunction(self.0)));
        std::iter::successors(first, |at| Value::wrap(llvm!(LLVMGetNextFunction(at.0)))).collect()
    }

    pub fn ifunc_resolvers(self) -> impl Iterator<Item = Value> {
        let first = Value::wrap(llvm!(LLVMGetFirstGlobalIFunc(self.0)));
        std::iter::successors(first, |at| Value::wrap(llvm!(LLVMGetNextGlobalIFunc(at.0))))
            .filter_map(|ifunc| Value::wrap(llvm!(LLVMGetGlobalIFuncResolver(ifunc.0))))
    }

    pub fn function(self, name: &str) -> Option<Value> {
        Value::wrap(llvm!(LLVMGetNamedFunction(self.0, c_string(name).as_ptr())))
    }

    pub fn global(self, name: &str) -> Option<Value> {
        Value::wrap(llvm!(LLVMGetNamedGlobal(self.0, c_string(name).as_ptr())))
    }

    /// Declares a function that returns nothing.
    pub fn declare(self, name: &str, parameters: &[Type]) -> Value {
        let mut types: Vec<_> = parameters.iter().map(|&kind| self.type_of(kind)).collect();
        let void = llvm!(LLVMVoidTypeInContext(self.context()));
        let signature = llvm!(LLVMFunctionType(void, types.as_mut_ptr(), types.len() as u32, 0));
        Value(llvm!(LLVMAddFunction(self.0, c_string(name).as_ptr(), signature)))
    }

    /// An entry point of this executable's or library's own copy of the runtime.
    pub fn runtime_function(self, name: &str) -> Value {
        self.function(name).unwrap_or_else(|| hide(self.declare(name, &[])))
    }

    /// One that is called like a C function, and never unwinds.
    pub fn runtime_call(self, name: &str, parameters: &[Type]) -> Value {
        let function = self.function(name).unwrap_or_else(|| hide(self.declare(name, parameters)));
        function.add_attribute("nounwind", 0);
        function
    }

    /// A word of the runtime's.
    pub fn runtime_word(self, name: &str) -> Value {
        self.global(name).unwrap_or_else(|| {
            let word = self.type_of(Type::Word);
            let global = Value(llvm!(LLVMAddGlobal(self.0, word, c_string(name).as_ptr())));
            hide(global)
        })
    }

    /// A thread-local word of which each executable or library has one, however many define it.
    pub fn shared_thread_local(self, name: &str, value: Value, is_in_executable: bool) -> Value {
        self.global(name).unwrap_or_else(|| {
            let global = self.define(name, value, Storage::ThreadLocal { is_in_executable });
            llvm!(LLVMSetLinkage(global.0, LLVMLinkage::LLVMWeakAnyLinkage));
            llvm!(LLVMSetComdat(global.0, LLVMGetOrInsertComdat(self.0, c_string(name).as_ptr())));
            llvm!(shim::pathprof_keep(global.0));
            hide(global)
        })
    }

    /// Adds a local function for assembly alone. Returns it, and the instruction to build before.
    pub fn naked_function(self, name: &str) -> (Value, Value) {
        let function = self.declare(name, &[]);
        llvm!(LLVMSetLinkage(function.0, LLVMLinkage::LLVMInternalLinkage));
        for attribute in ["naked", "noinline", "nounwind", "noprofile"] {
            function.add_attribute(attribute, 0);
        }
        let block = llvm!(LLVMAppendBasicBlockInContext(self.context(), function.0, c"".as_ptr()));
        let builder = llvm!(LLVMCreateBuilderInContext(self.context()));
        llvm!(LLVMPositionBuilderAtEnd(builder, block));
        let end = Value(llvm!(LLVMBuildUnreachable(builder)));
        llvm!(LLVMDisposeBuilder(builder));
        (function, end)
    }

    /// Adds a global that only this module can name. LLVM renames it if the name is taken.
    pub fn define(self, name: &str, value: Value, storage: Storage) -> Value {
        let global = llvm!(LLVMAddGlobal(self.0, LLVMTypeOf(value.0), c_string(name).as_ptr()));
        llvm!(LLVMSetInitializer(global, value.0));
        llvm!(LLVMSetLinkage(global, LLVMLinkage::LLVMInternalLinkage));
        llvm!(LLVMSetAlignment(global, 8));
        llvm!(shim::pathprof_hide_from_sanitizers(global));
        match storage {
            Storage::Constant => llvm!(LLVMSetGlobalConstant(global, 1)),
            Storage::Variable => {}
            Storage::ThreadLocal { is_in_executable } => {
                make_thread_local(Value(global), is_in_executable)
            }
            Storage::Section(section) => {
                llvm!(LLVMSetSection(global, c_string(section).as_ptr()));
                llvm!(shim::pathprof_keep(global));
            }
        }
        Value(global)
    }

    pub fn integer(self, kind: Type, value: u64) -> Value {
        let bits = llvm!(LLVMGetIntTypeWidth(self.type_of(kind)));
        Value(llvm!(LLVMConstInt(self.type_of(kind), value & (u64::MAX >> (64 - bits)), 0)))
    }

    pub fn word(self, value: u64) -> Value {
        self.integer(Type::Word, value)
    }

    pub fn truth(self, value: bool) -> Value {
        Value(llvm!(LLVMConstInt(LLVMInt1TypeInContext(self.context()), value.into(), 0)))
    }

    pub fn null(self) -> Value {
        Value(llvm!(LLVMConstNull(self.type_of(Type::Pointer))))
    }

    pub fn zero_words(self, count: u64) -> Value {
        Value(llvm!(LLVMConstNull(LLVMArrayType2(self.type_of(Type::Word), count))))
    }

    pub fn bytes(self, bytes: &[u8]) -> Value {
        let data = bytes.as_ptr().cast();
        Value(llvm!(LLVMConstStringInContext2(self.context(), data, bytes.len(), 1)))
    }

    pub fn structure(self, fields: &[Value]) -> Value {
        let (data, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Value(llvm!(LLVMConstStructInContext(self.context(), data, count, 0)))
    }
}

impl Value {
    /// The section of a global, or nothing if it names none.
    pub fn section<'a>(self) -> &'a [u8] {
        let name = llvm!(LLVMGetSection(self.0));
        if name.is_null() { b"" } else { llvm!(CStr::from_ptr(name)).to_bytes() }
    }

    /// The initial value of a global that this module defines.
    pub fn initializer(self) -> Self {
        Self(llvm!(LLVMGetInitializer(self.0)))
    }

    pub fn set_initializer(self, value: Self) {
        llvm!(LLVMSetInitializer(self.0, value.0));
    }

    /// The contents of what [`Module::bytes`] made.
    pub fn as_bytes<'a>(self) -> &'a [u8] {
        assert!(llvm!(LLVMIsConstantString(self.0)) != 0);
        let mut length = 0;
        llvm!(slice(LLVMGetAsString(self.0, &mut length).cast(), length))
    }

    pub fn erase_global_if_unused(self) {
        llvm!(shim::pathprof_erase_if_unused(self.0));
    }
}

fn hide(global: Value) -> Value {
    llvm!(LLVMSetVisibility(global.0, LLVMVisibility::LLVMHiddenVisibility));
    llvm!(shim::pathprof_set_dso_local(global.0));
    global
}

/// The general model calls `malloc` in a library that was loaded late. LLVM turns initial-exec into
/// the faster local-exec wherever it knows that it is compiling an executable.
fn make_thread_local(global: Value, is_in_executable: bool) {
    use LLVMThreadLocalMode::{LLVMInitialExecTLSModel, LLVMLocalExecTLSModel};
    let model = if is_in_executable { LLVMLocalExecTLSModel } else { LLVMInitialExecTLSModel };
    llvm!(LLVMSetThreadLocalMode(global.0, model));
}
