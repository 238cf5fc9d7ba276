//! One module for each subcommand, with its clap `Args` and its `run`.

/// Declares a module's `Args` as a choice of subcommands, and its `run` as their dispatch. Each
/// one's help text is the doc comment on its own `Args`.
macro_rules! subcommands {
    ($(#[$help:meta])* enum Args { $($(#[$attribute:meta])* $variant:ident => $module:ident,)* }) => {
        $(#[$help])*
        #[derive(clap::Subcommand)]
        pub enum Args {
            $($(#[$attribute])* $variant($module::Args),)*
        }

        pub fn run(args: Args) -> anyhow::Result<std::process::ExitCode> {
            match args {
                $(Args::$variant(args) => $module::run(args),)*
            }
        }
    };
}

pub mod build;
mod calls;
pub mod cargo;
mod causal;
pub mod cc;
mod completions;
mod coverage;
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

/// The exit status when all went well, but a limit such as `--fail-above` was passed.
const GATE_FAILED: u8 = 3;

// In the order of `pathprof --help`.
subcommands! { enum Args {
    Build => build,
    Cc => cc,
    #[command(name = "c++")]
    Cxx => cxx,
    Cargo => cargo,
    Flags => flags,
    Run => run,
    Report => report,
    Calls => calls,
    Decode => decode,
    Diff => diff,
    Coverage => coverage,
    Merge => merge,
    #[command(subcommand)]
    Wpp => wpp,
    #[command(subcommand)]
    Causal => causal,
    Export => export,
    Doctor => doctor,
    Completions => completions,
    Manual => manual,
}}
