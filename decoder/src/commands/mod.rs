//! One module for each subcommand, with its clap `Args` and its `run`.

use std::process::ExitCode;

/// Declares each subcommand's variant and its dispatch. The help text is the doc comment on `Args`.
macro_rules! commands {
    ($($(#[$attribute:meta])* $variant:ident => $module:ident,)*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($(#[$attribute])* $variant($module::Args),)*
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<ExitCode> {
                match self {
                    $(Self::$variant(args) => $module::run(args),)*
                }
            }
        }
    };
}

pub mod cargo;
mod causal;
pub mod cc;
mod completions;
pub mod cxx;
mod decode;
mod diff;
mod doctor;
mod export;
mod flags;
mod format;
mod manual;
mod merge;
mod program;
mod report;
mod run;
mod wpp;

// In the order of `pathprof --help`.
commands! {
    Cc => cc,
    #[command(name = "c++")]
    Cxx => cxx,
    Cargo => cargo,
    Flags => flags,
    Run => run,
    Report => report,
    Decode => decode,
    Diff => diff,
    Merge => merge,
    Wpp => wpp,
    Causal => causal,
    Export => export,
    Doctor => doctor,
    Completions => completions,
    Manual => manual,
}
