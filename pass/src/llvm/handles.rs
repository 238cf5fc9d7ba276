//! One type for each class of LLVM's that the pass uses. A subclass dereferences to its base.

use std::ptr::NonNull;

use llvm_sys::prelude::LLVMValueRef;

macro_rules! classes {
    ($($(#[$doc:meta])* $name:ident($raw:ty);)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(NonNull<$raw>);

        impl $name {
            pub(super) fn raw(self) -> *mut $raw {
                self.0.as_ptr()
            }
        }
        convert!($name => *mut $raw, $name::raw);
        convert!(*mut $raw => Option<$name>, |raw| NonNull::new(raw).map($name));
        convert!(*mut $raw => $name, |raw| $name(NonNull::new(raw).expect("LLVM gave null")));
    )*};
}

macro_rules! subclasses {
    ($($(#[$doc:meta])* $name:ident($base:ty);)*) => {$(
        $(#[$doc])*
        #[repr(transparent)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(super) $base);

        impl std::ops::Deref for $name {
            type Target = $base;

            fn deref(&self) -> &$base {
                &self.0
            }
        }
        convert!($name => LLVMValueRef, |handle| handle.raw());
        convert!(LLVMValueRef => Option<$name>, |raw| (!raw.is_null()).then(|| raw.convert()));
        convert!(LLVMValueRef => $name, |raw| $name(raw.convert()));
    )*};
}

classes! {
    Attribute(llvm_sys::LLVMOpaqueAttributeRef);
    Block(llvm_sys::LLVMBasicBlock);
    Comdat(llvm_sys::LLVMComdat);
    Context(llvm_sys::LLVMContext);
    DebugLocation(llvm_sys::LLVMOpaqueMetadata);
    /// A function, or a lexical block in one.
    DebugScope(llvm_sys::LLVMOpaqueMetadata);
    Module(llvm_sys::LLVMModule);
    TypeRef(llvm_sys::LLVMType);
    Use(llvm_sys::LLVMUse);
    Value(llvm_sys::LLVMValue);
}

subclasses! {
    Instruction(Value);
    /// A `call`, `invoke` or `callbr`.
    Call(Instruction);
    Phi(Instruction);
    Switch(Instruction);
    Constant(Value);
    /// Anything with a symbol.
    Global(Constant);
    Function(Global);
    IFunc(Global);
    Variable(Global);
}

/// The types of the values that the pass makes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Int(u32),
    Pointer,
    WordAndPointer,
}

impl Type {
    pub const BYTE: Self = Self::Int(8);
    pub const WORD: Self = Self::Int(64);
}
