//! Functions and global variables.

use std::ffi::CStr;

use llvm_sys::comdat::LLVMSetComdat;
use llvm_sys::core::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMVisibility};

use super::bind::{Span, c_string};
use super::handles::*;
use super::version::ONLY_INACCESSIBLE_MEMORY;

pub fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the pointer and the length are one string's.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

impl Constant {
    bind! {
        fn address(self, as_type: TypeRef) -> Constant = LLVMConstPtrToInt;
        fn minus(self, other: Constant) -> Constant = LLVMConstSub;
    }

    /// Lets any subclass be passed as a constant.
    pub fn constant(self) -> Self {
        self
    }

    /// The bytes from one global to another, which the linker works out.
    pub fn distance_from(self, origin: Self) -> Self {
        let word = self.type_ref().context().type_ref(Type::WORD);
        self.address(word).minus(origin.address(word))
    }
}

impl Global {
    bind! {
        pub fn module(self) -> Module = LLVMGetGlobalParent;
        fn linkage(self) -> LLVMLinkage = LLVMGetLinkage;
        pub(super) fn set_linkage(self, linkage: LLVMLinkage) = LLVMSetLinkage;
        fn set_comdat(self, comdat: Comdat) = LLVMSetComdat;
        fn set_hidden(self) = LLVMSetVisibility(LLVMVisibility::LLVMHiddenVisibility);
    }
    shim! { fn set_dso_local(self) = pathprof_set_dso_local; }

    /// Whether only this module can name it.
    pub fn is_local(self) -> bool {
        matches!(self.linkage(), LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage)
    }

    /// Whether other modules may hold copies of it, as of an inline function.
    pub fn may_have_copies(self) -> bool {
        !self.is_local() && self.linkage() != LLVMLinkage::LLVMExternalLinkage
    }

    /// Whether the linker keeps one copy of it, and a module that does not use it has none.
    pub fn is_link_once(self) -> bool {
        use LLVMLinkage::{LLVMLinkOnceAnyLinkage, LLVMLinkOnceODRLinkage};
        matches!(self.linkage(), LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage)
    }

    /// Puts it in a COMDAT group, of which each executable or library keeps one.
    pub fn share(self, group: &str) {
        self.set_linkage(LLVMLinkage::LLVMLinkOnceAnyLinkage);
        self.set_comdat(self.module().comdat(&c_string(group)));
        self.hide();
    }

    /// Binds it within the executable or library that the module is linked into.
    pub(super) fn hide(self) {
        self.set_hidden();
        self.set_dso_local();
    }
}

impl Variable {
    bind! {
        pub fn set_initializer(self, value: Constant) = LLVMSetInitializer;
        pub fn set_alignment(self, bytes: u32) = LLVMSetAlignment;
        pub fn set_constant(self) = LLVMSetGlobalConstant(true);
        pub(super) fn set_section(self, name: &CStr) = LLVMSetSection;
    }
    shim! {
        pub(super) fn set_zeros_section(self, name: Span<u8>) = pathprof_set_zeros_section;
        pub(super) fn hide_from_sanitizers(self) = pathprof_hide_from_sanitizers;
    }
}

impl Function {
    shim! {
        /// Sends each exception that would pass straight through to an empty landing pad.
        pub fn add_cleanups(self, keeps_tail_calls: bool) = pathprof_add_cleanups;
    }
    bind! {
        fn first_block(self) -> Option<Block> = LLVMGetFirstBasicBlock;
        pub(super) fn signature(self) -> TypeRef = LLVMGlobalGetValueType;
        fn attribute(self, at: u32, kind: u32) -> Option<Attribute> = LLVMGetEnumAttributeAtIndex;
        fn add(self, at: u32, attribute: Attribute) = LLVMAddAttributeAtIndex;
        fn remove(self, at: u32, kind: u32) = LLVMRemoveEnumAttributeAtIndex;
        /// Adds a string attribute.
        pub fn add_tag(self, tag: &CStr, value: &CStr) = LLVMAddTargetDependentFunctionAttr;
        fn erase_unused(self) = LLVMDeleteFunction;
    }
    shim! { fn find_tag(self, tag: Span<u8>, value: &mut Span<u8>) -> bool = pathprof_tag; }

    pub fn blocks(self) -> impl Iterator<Item = Block> {
        std::iter::successors(self.first_block(), |block| block.next())
    }

    pub fn entry(self) -> Block {
        self.first_block().expect("the function is defined")
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction> {
        self.blocks().flat_map(Block::instructions)
    }

    pub fn is_defined(self) -> bool {
        self.first_block().is_some()
    }

    /// Every call of it, if it is local and nothing takes its address.
    pub fn local_calls(self) -> Option<Vec<Call>> {
        let is_direct = |call: &Call| {
            call.callee() == self.value()
                && call.operands().filter(|&it| it == self.value()).count() == 1
        };
        self.is_local()
            .then(|| self.users().map(|user| user.as_call().filter(is_direct)).collect())?
    }

    pub fn has(self, attribute: &str) -> bool {
        self.attribute(LLVMAttributeFunctionIndex, attribute_kind(attribute)).is_some()
    }

    pub fn add_attributes(self, attributes: &[&str]) {
        attributes.iter().for_each(|attribute| self.set_attribute(attribute, 0));
    }

    pub fn set_only_accesses_inaccessible_memory(self) {
        self.set_attribute("memory", ONLY_INACCESSIBLE_MEMORY);
    }

    fn set_attribute(self, name: &str, value: u64) {
        let attribute = self.module().context().attribute(attribute_kind(name), value);
        self.add(LLVMAttributeFunctionIndex, attribute);
    }

    pub fn remove_attribute(self, attribute: &str) {
        self.remove(LLVMAttributeFunctionIndex, attribute_kind(attribute));
    }

    /// The value of a string attribute.
    pub fn tag(&self, tag: &CStr) -> Option<&[u8]> {
        let mut value = Span::new(&[]);
        self.find_tag(Span::new(tag.to_bytes()), &mut value).then(|| value.get())
    }

    pub fn erase(self) {
        assert!(self.users().next().is_none());
        self.erase_unused();
    }
}
