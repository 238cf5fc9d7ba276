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
pub mod causal;
pub mod cc;
pub mod completions;
pub mod cxx;
pub mod decode;
pub mod diff;
pub mod doctor;
pub mod export;
pub mod flags;
mod format;
pub mod manual;
pub mod merge;
mod program;
pub mod report;
pub mod run;
pub mod wpp;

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
