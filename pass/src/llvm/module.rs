//! The module, and the constants and globals that the pass adds to it.

use std::ffi::{CStr, c_char};

use llvm_sys::LLVMLinkage;
use llvm_sys::comdat::LLVMGetOrInsertComdat;
use llvm_sys::core::*;

use super::bind::{Convert, Span, c_string};
use super::handles::*;

#[derive(Clone, Copy)]
pub enum Storage<'a> {
    Constant,
    Variable,
    /// In a section that takes no room in the file.
    Zeros(&'a str),
    Section(&'a str),
}

impl Context {
    bind! {
        fn void(self) -> TypeRef = LLVMVoidTypeInContext;
        fn int(self, bits: u32) -> TypeRef = LLVMIntTypeInContext;
        fn pointer(self, address_space: u32) -> TypeRef = LLVMPointerTypeInContext;
        pub(super) fn attribute(self, kind: u32, value: u64) -> Attribute = LLVMCreateEnumAttribute;
        pub(super) fn type_attribute(self, kind: u32, of: TypeRef) -> Attribute
            = LLVMCreateTypeAttribute;
    }

    pub(super) fn type_ref(self, kind: Type) -> TypeRef {
        match kind {
            Type::Int(bits) => self.int(bits),
            Type::Pointer => self.pointer(0),
            Type::WordAndPointer => {
                let mut fields = [self.int(64).raw(), self.pointer(0).raw()];
                // SAFETY: the pointer is to the two types that the count says.
                unsafe { LLVMStructTypeInContext(self.raw(), fields.as_mut_ptr(), 2, 0) }.convert()
            }
        }
    }

    pub(super) fn signature(self, result: Option<Type>, parameters: &[TypeRef]) -> TypeRef {
        let result = result.map_or(self.void(), |kind| self.type_ref(kind));
        let (first, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        // SAFETY: a handle has the layout of its pointer, and the array is only read.
        unsafe { LLVMFunctionType(result.raw(), first, count, 0) }.convert()
    }
}

impl TypeRef {
    bind! {
        fn zero(self) -> Constant = LLVMConstNull;
        fn integer(self, value: u64) -> Constant = LLVMConstInt(false);
        fn array(self, length: u64) -> TypeRef = LLVMArrayType2;
    }
}

impl Function {
    bind! { fn next(self) -> Option<Function> = LLVMGetNextFunction; }
    shim! { fn add_unreachable_body(self) -> Instruction = pathprof_add_unreachable_body; }
}

impl IFunc {
    bind! {
        fn next(self) -> Option<IFunc> = LLVMGetNextGlobalIFunc;
        fn resolver(self) -> Option<Value> = LLVMGetGlobalIFuncResolver;
    }
}

impl Module {
    bind! {
        pub(super) fn context(self) -> Context = LLVMGetModuleContext;
        fn target(self) -> *const c_char = LLVMGetTarget;
        fn print(self) -> *mut c_char = LLVMPrintModuleToString;
        fn first_function(self) -> Option<Function> = LLVMGetFirstFunction;
        fn first_ifunc(self) -> Option<IFunc> = LLVMGetFirstGlobalIFunc;
        fn find_function(self, name: &CStr) -> Option<Function> = LLVMGetNamedFunction;
        fn find_variable(self, name: &CStr) -> Option<Variable> = LLVMGetNamedGlobal;
        fn add_function(self, name: &CStr, signature: TypeRef) -> Function = LLVMAddFunction;
        fn add_variable(self, of: TypeRef, name: &CStr) -> Variable = LLVMAddGlobal;
        pub(super) fn comdat(self, name: &CStr) -> Comdat = LLVMGetOrInsertComdat;
    }
    shim! {
        fn source_span(&self) -> Span<'_, u8> = pathprof_source_name;
        fn append_to_used(self, variables: Span<Variable>) = pathprof_append_to_used;
        fn add_ident(self, text: Span<u8>) = pathprof_sign;
        fn add_warning(self, assembly: Span<u8>) = pathprof_add_codegen_warning;
        pub fn remove_unused_globals(self) = pathprof_remove_unused_globals;
        pub fn remove_codegen_warnings(self) -> bool = pathprof_remove_codegen_warnings;
    }

    /// Adds a line to the object's `.comment` section.
    pub fn sign(self, text: &str) {
        self.add_ident(Span::new(text.as_bytes()));
    }

    /// Makes whatever generates this module's code print a warning.
    pub fn add_codegen_warning(self, text: &str) {
        // The assembler prints its string as it is written, so nothing in it can be escaped.
        let text =
            text.replace(|letter: char| letter.is_control() || "\"\\$".contains(letter), "?");
        self.add_warning(Span::new(format!(".warning \"{text}\"").as_bytes()));
    }

    pub fn source_name(&self) -> &[u8] {
        self.source_span().get()
    }

    pub fn triple(self) -> String {
        // SAFETY: the module keeps its triple as a C string.
        unsafe { CStr::from_ptr(self.target()) }.to_string_lossy().into_owned()
    }

    pub fn has_flag(self, name: &str) -> bool {
        // SAFETY: the pointer and the length are one string's.
        !unsafe { LLVMGetModuleFlag(self.raw(), name.as_ptr().cast(), name.len()) }.is_null()
    }

    pub fn to_text(self) -> Vec<u8> {
        let text = self.print();
        // SAFETY: it is a C string that is ours, and it is copied before it is freed.
        unsafe { (CStr::from_ptr(text).to_bytes().to_vec(), LLVMDisposeMessage(text)).0 }
    }

    /// Declarations too.
    pub fn functions(self) -> impl Iterator<Item = Function> {
        std::iter::successors(self.first_function(), |each| each.next())
    }

    pub fn ifunc_resolvers(self) -> impl Iterator<Item = Value> {
        std::iter::successors(self.first_ifunc(), |each| each.next()).filter_map(IFunc::resolver)
    }

    pub fn function(self, name: &str) -> Option<Function> {
        self.find_function(&c_string(name))
    }

    pub fn variable(self, name: &str) -> Option<Variable> {
        self.find_variable(&c_string(name))
    }

    /// Declares a function that returns nothing.
    pub fn declare(self, name: &str, parameters: &[Type]) -> Function {
        let types: Vec<_> = parameters.iter().map(|&kind| self.context().type_ref(kind)).collect();
        self.add_function(&c_string(name), self.context().signature(None, &types))
    }

    /// A function of this executable's or library's own copy of the runtime. It is declared as
    /// data, because the dataflow sanitizer renames functions.
    pub fn runtime_symbol(self, name: &str) -> Constant {
        let (name, byte) = (c_string(name), self.context().type_ref(Type::BYTE));
        let variable = self.find_variable(&name).unwrap_or_else(|| self.add_variable(byte, &name));
        variable.hide();
        variable.constant()
    }

    /// Keeps variables from both the optimiser and the linker's garbage collection.
    pub fn retain(self, variables: &[Variable]) {
        self.append_to_used(Span::new(variables));
    }

    /// Adds a local function for assembly alone. Returns the instruction to build before.
    pub fn define_naked(self, name: &str) -> Instruction {
        let function = self.declare(name, &[]);
        function.set_linkage(LLVMLinkage::LLVMInternalLinkage);
        function.add_attributes(&["naked", "noinline", "nounwind", "noprofile"]);
        function.add_unreachable_body()
    }

    /// Adds a variable that only this module can name. LLVM renames it if the name is taken.
    pub fn define(self, name: &str, value: Constant, storage: Storage) -> Variable {
        let variable = self.add_variable(value.type_ref(), &c_string(name));
        variable.set_initializer(value);
        variable.set_linkage(LLVMLinkage::LLVMInternalLinkage);
        variable.set_alignment(8);
        variable.hide_from_sanitizers();
        match storage {
            Storage::Constant => variable.set_constant(),
            Storage::Variable => {}
            Storage::Zeros(section) => variable.set_zeros_section(Span::new(section.as_bytes())),
            Storage::Section(section) => variable.set_section(&c_string(section)),
        }
        variable
    }

    pub fn integer(self, bits: u32, value: u64) -> Constant {
        self.context().int(bits).integer(value & (u64::MAX >> (64 - bits)))
    }

    pub fn word(self, value: u64) -> Constant {
        self.integer(64, value)
    }

    pub fn zero_words(self, count: u64) -> Constant {
        self.context().int(64).array(count).zero()
    }

    pub fn bytes(self, bytes: &[u8]) -> Constant {
        let (context, first) = (self.context().raw(), bytes.as_ptr().cast());
        // SAFETY: the pointer and the length are one slice's.
        unsafe { LLVMConstStringInContext2(context, first, bytes.len(), 1) }.convert()
    }

    pub fn structure(self, fields: &[Constant]) -> Constant {
        let (first, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        // SAFETY: a handle has the layout of its pointer, and the array is only read.
        unsafe { LLVMConstStructInContext(self.context().raw(), first, count, 0) }.convert()
    }
}
