//! Carries options from an LTO compile to its link, which is where the code is instrumented.
//!
//! Build systems often give the two steps different flags. So the compile applies its filter at
//! once, and writes its other options on each function that is left.

use std::ffi::{CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;

use pathprof_options::Filter;

use crate::instrument::directory_of;
use crate::llvm::Module;
use crate::select::Selection;

const OPTIONS: &CStr = c"pathprof-options";

pub fn record(module: Module, filter: &Filter, options: &OsStr) {
    let mut selection = Selection::new(module, filter, &directory_of(module));
    let options = CString::new(options.as_bytes()).expect("a variable's value holds no NUL");
    let skipped = selection.skipped.drain(..).map(|each| each.0);
    for function in selection.chosen.drain(..).chain(skipped).filter(|_| !options.is_empty()) {
        function.add_tag(OPTIONS, &options);
    }
    selection.mark_as_seen();
}

/// A module has one mode, so where the linker has joined several, the first one's options hold.
pub fn recorded<'a>(module: Module) -> &'a OsStr {
    let tag = module
        .functions()
        .into_iter()
        .filter(|each| each.is_defined())
        .find_map(|each| each.tag(OPTIONS));
    OsStr::from_bytes(tag.unwrap_or_default())
}
