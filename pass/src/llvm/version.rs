//! All that differs between versions of LLVM.
//!
//! Otherwise the plugin calls only C functions that every supported version has.

use std::ffi::{c_char, c_void};

use llvm_sys::LLVMOpcode;

/// The major version whose headers the shim was compiled with.
const MAJOR: u32 = match u32::from_str_radix(env!("PATHPROF_LLVM_MAJOR"), 10) {
    Ok(major) => major,
    Err(_) => panic!("build.rs gives a number"),
};

/// The opcodes of `br`.
pub const BRANCH_OPCODES: &[u32] = &[LLVMOpcode::LLVMBr as u32];

/// `memory(inaccessiblemem: readwrite)`, as the attribute's value encodes it.
pub const ONLY_INACCESSIBLE_MEMORY: u64 = 0b11 << 2;

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: extern "C" fn(*mut c_void),
    #[cfg(plugin_api_2)]
    before_code_generation: *const c_void,
}

impl PluginInfo {
    pub(super) fn new(register: extern "C" fn(*mut c_void)) -> Self {
        Self {
            api_version: if cfg!(plugin_api_2) { 2 } else { 1 },
            name: c"pathprof".as_ptr(),
            version: concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast(),
            register,
            #[cfg(plugin_api_2)]
            before_code_generation: std::ptr::null(),
        }
    }
}

/// The layouts of LLVM's classes differ, so there is no safe way to report a mismatch through it.
pub fn exit_unless_host_matches() {
    let (mut host, mut minor, mut patch) = (0, 0, 0);
    // SAFETY: it only writes the three numbers.
    unsafe { llvm_sys::core::LLVMGetVersion(&mut host, &mut minor, &mut patch) };
    if host != MAJOR {
        eprintln!(
            "error: pathprof: this plugin was built for LLVM {MAJOR}, but LLVM {host} loaded it. \
             Use clang-{MAJOR}, or run `pathprof doctor` to see the supported versions."
        );
        std::process::exit(1);
    }
}
