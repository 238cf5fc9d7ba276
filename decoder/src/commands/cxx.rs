//! `pathprof c++`.

use std::ffi::OsString;
use std::process::ExitCode;

use pathprof_wrappers::clang::{self, Language};

/// Stand in for clang++ as CXX, adding the plugin, line tables and the runtime
#[derive(clap::Args)]
pub struct Args {
    /// clang's arguments, and any --pp-KEY=VALUE options
    #[arg(allow_hyphen_values = true, value_name = "ARGS")]
    pub arguments: Vec<OsString>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    clang::run(Language::Cxx, args.arguments)
}
