//! Carries options from an LTO compile to its link, which is where the code is instrumented.
//!
//! Build systems often give the two steps different flags. So the compile applies its filter at
//! once, and writes its other options on each function that is left. It also leaves a warning, which
//! the plugin removes at the link, and which any link without the plugin prints.

use std::ffi::{CStr, CString, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use pathprof_options::Filter;

use super::select::Selection;
use crate::llvm::Module;

const OPTIONS: &CStr = c"pathprof-options";

pub fn record(module: Module, filter: &Filter, options: &OsStr) {
    let mut selection = Selection::new(module, filter);
    let has_work = !selection.chosen.is_empty();
    let options = CString::new(options.as_bytes()).expect("a variable's value holds no NUL");
    let skipped = selection.skipped.drain(..).map(|each| each.0);
    for function in selection.chosen.drain(..).chain(skipped).filter(|_| !options.is_empty()) {
        function.add_tag(OPTIONS, &options);
    }
    selection.mark_as_seen();
    if has_work {
        module.add_codegen_warning(&format!(
            "pathprof: {} will count nothing. It was compiled with -flto, to be instrumented by \
             the link, and the plugin did not run there. Link with `pathprof cc -flto`, or compile \
             with --pp-at=source",
            String::from_utf8_lossy(module.source_name())
        ));
    }
}

/// A module has one mode, so where the linker has joined several, the first one's options hold.
pub fn recorded(module: Module) -> OsString {
    let mut defined = module.functions().filter(|each| each.is_defined());
    OsString::from_vec(
        defined.find_map(|each| Some(each.tag(OPTIONS)?.to_vec())).unwrap_or_default(),
    )
}
