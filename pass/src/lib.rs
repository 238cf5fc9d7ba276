//! The LLVM pass plugin. [`pipeline`] gives the order of its stages.
//!
//! [`instrument`] numbers each function's paths, and puts a *marker* wherever one ends: a call that
//! stands for "count this path". [`optimize`] rewrites markers into fewer or cheaper ones, and
//! [`lower`] turns them into code for a [`target`]. The three share only what is in [`ir`].
#![deny(unsafe_code)]

mod instrument;
mod ir;
#[allow(unsafe_code)]
mod llvm;
mod lower;
mod optimize;
mod pgo;
mod pipeline;
mod target;

#[allow(unsafe_code, reason = "LLVM looks for this name")]
#[unsafe(export_name = "llvmGetPassPluginInfo")]
extern "C" fn plugin_info() -> llvm::PluginInfo {
    llvm::plugin_info::<pipeline::Pipeline>()
}
