//! Where LLVM calls in. No panic crosses back.

use std::ffi::{OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::bind::Span;
use super::handles::{Function, Module};
use super::version::{self, PluginInfo};

/// Where in a pipeline a module is handed over. The same as `Hook` in `shim/registration.h`.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(dead_code, reason = "only the shim makes these")]
pub enum Hook {
    /// Where `-passes` names the pass.
    Named,
    BeforeOptimizer,
    /// Still before the optimiser proper, but with variables in registers.
    AfterCleanUp,
    AfterOptimizer,
}

/// One is made for each `PassBuilder`, and serves every hook of its pipelines, on one thread.
/// Each method returns whether the IR may have changed.
pub trait Passes {
    /// `options` are those that follow the name, at [`Hook::Named`].
    fn run_on_module(
        &mut self,
        module: Module,
        hook: Hook,
        is_o0: bool,
        options: &OsStr,
    ) -> Result<bool, String>;

    /// Called at each peephole step, and once more before the vectoriser.
    fn run_on_function(&mut self, function: Function, is_before_vectorizer: bool) -> bool;
}

/// The shim holds a thin pointer to it.
struct Shared(Box<dyn Passes>);

pub fn plugin_info<P: Passes + Default + 'static>() -> PluginInfo {
    unsafe extern "C" {
        fn pathprof_register(pass_builder: *mut c_void, passes: *mut c_void);
    }
    extern "C" fn register<P: Passes + Default + 'static>(pass_builder: *mut c_void) {
        let passes = Box::into_raw(Box::new(Shared(Box::<P>::default())));
        // SAFETY: LLVM passes a `PassBuilder`, and the shim takes over the box.
        unsafe { pathprof_register(pass_builder, passes.cast()) }
    }
    version::exit_unless_host_matches();
    PluginInfo::new(register::<P>)
}

#[unsafe(no_mangle)]
extern "C" fn pathprof_drop_passes(_: Box<Shared>) {}

#[unsafe(no_mangle)]
extern "C" fn pathprof_run_on_module(
    passes: &mut Shared,
    module: Module,
    hook: Hook,
    is_o0: bool,
    options: Span<u8>,
) -> bool {
    let options = OsStr::from_bytes(options.get());
    module.reporting_errors(|| passes.0.run_on_module(module, hook, is_o0, options))
}

#[unsafe(no_mangle)]
extern "C" fn pathprof_run_on_function(passes: &mut Shared, of: Function, is_late: bool) -> bool {
    of.module().reporting_errors(|| Ok(passes.0.run_on_function(of, is_late)))
}

impl Module {
    shim! { fn report_error(self, message: Span<u8>) = pathprof_report_error; }

    /// Makes the compilation fail.
    pub fn fail(self, message: &str) {
        self.report_error(Span::new(format!("pathprof: {message}").as_bytes()));
    }

    fn reporting_errors(self, work: impl FnOnce() -> Result<bool, String>) -> bool {
        let internal = |_| Err("internal error; please report it with the message above".into());
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(internal).unwrap_or_else(|message| {
            self.fail(&message);
            true
        })
    }
}
