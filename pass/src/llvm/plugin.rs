//! Where LLVM calls in. No panic crosses back.

use std::ffi::{CString, OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use super::{Module, Value, shim};
use crate::promote::Stage;

/// Where in a pipeline the pass is running.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code, reason = "only the shim makes these")]
pub enum Hook {
    /// Where `-passes` names it.
    Named,
    BeforeOptimizer,
    AfterOptimizer,
}

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    #[cfg(plugin_api_2)]
    before_code_generation: *const c_void,
}

#[unsafe(export_name = "llvmGetPassPluginInfo")]
extern "C" fn plugin_info() -> PluginInfo {
    let (mut host, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: it only writes the three numbers.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut host, &mut minor, &mut patch) };
    let built_for = env!("PATHPROF_LLVM_MAJOR");
    if host.to_string() != built_for {
        // The layouts of LLVM's classes differ, so there is no safe way to report this through it.
        eprintln!(
            "error: pathprof: this plugin was built for LLVM {built_for}, but LLVM {host} loaded \
             it. Use clang-{built_for}, or run `pathprof doctor` to see the supported versions."
        );
        std::process::exit(1);
    }
    PluginInfo {
        api_version: if cfg!(plugin_api_2) { 2 } else { 1 },
        name: c"pathprof".as_ptr(),
        version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
        register: shim::pathprof_register,
        #[cfg(plugin_api_2)]
        before_code_generation: std::ptr::null(),
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn pathprof_run_on_module(
    module: LLVMModuleRef,
    hook: Hook,
    is_o0: bool,
    options: *const u8,
    length: usize,
) -> bool {
    // SAFETY: the shim passes a string that it owns.
    let options = OsStr::from_bytes(unsafe { super::slice(options, length) });
    let module = Module(module);
    reporting_errors(module, || crate::run_on_module(module, hook, is_o0, options))
}

#[unsafe(no_mangle)]
extern "C" fn pathprof_run_on_function(function: LLVMValueRef, is_before_vectorizer: bool) -> bool {
    let function = Value(function);
    let stage = if is_before_vectorizer { Stage::BeforeVectorizer } else { Stage::Simplifying };
    reporting_errors(function.module(), || Ok(crate::run_on_function(function, stage)))
}

/// Returns whether the IR may have changed.
fn reporting_errors(module: Module, work: impl FnOnce() -> Result<bool, String>) -> bool {
    let internal_error = |_| Err("internal error; please report it with the message above".into());
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal_error).unwrap_or_else(|message| {
        let message = CString::new(format!("pathprof: {message}")).unwrap_or_default();
        // SAFETY: the message is a C string that outlives the call.
        unsafe { shim::pathprof_report_error(module.0, message.as_ptr()) };
        true
    })
}
