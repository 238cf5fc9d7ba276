//! `pathprof causal`.

mod report;
mod run;

subcommands! {
    /// Find which path is worth speeding up, by experiments on the running program
    enum Args {
        Run => run,
        Report => report,
    }
}
