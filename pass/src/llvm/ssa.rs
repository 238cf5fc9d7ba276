//! LLVM's `SSAUpdater`, which puts in the phis that join several definitions of one variable.

use std::ffi::c_void;
use std::ptr::NonNull;

use super::handles::{Block, Value};

#[repr(transparent)]
pub struct SsaUpdater(NonNull<c_void>);

impl Value {
    shim! { fn new_updater(self) -> SsaUpdater = pathprof_new_updater; }
}

impl SsaUpdater {
    shim! {
        /// Says what the variable is at the bottom of a block.
        pub fn define(&self, block: Block, value: Value) = pathprof_updater_define;
        /// Ask only when every definition has been given.
        pub fn at_top(&self, block: Block) -> Value = pathprof_updater_at_top;
        fn free(&self) = pathprof_drop_updater;
    }

    /// For a variable of this value's type.
    pub fn new(like: Value) -> Self {
        like.new_updater()
    }

    fn raw(&self) -> *mut c_void {
        self.0.as_ptr()
    }
}

impl Drop for SsaUpdater {
    fn drop(&mut self) {
        self.free();
    }
}
