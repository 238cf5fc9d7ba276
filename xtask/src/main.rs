//! The project's automation: `cargo xtask TASK`.
#![forbid(unsafe_code)]

mod bench;
mod build;
mod check;
mod dist;
mod projects;
mod setup;
mod shell;

use std::process::ExitCode;

use clap::Parser;

/// Builds, tests and measures pathprof. Each task installs the Debian packages that it lacks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Build the command, the plugin and the runtime into target/release
    Build(build::Build),
    /// Build, then profile the FFT example and show its hot paths
    Demo,
    /// Run every test, against each supported LLVM
    Test,
    /// Check formatting, and run the linters
    Lint,
    /// Make a relocatable tarball in target/dist
    Dist,
    /// Install pathprof in each documented way, and use it as a user who is not root
    TestInstall(dist::TestInstall),
    /// Fetch a real project for each build system, then build, test and profile it unchanged
    Projects(projects::Projects),
    /// Install the packages that the tests need
    Setup,
    /// Check random programs against the oracle, and shrink those that fail
    #[command(disable_help_flag = true)]
    Fuzz {
        #[arg(allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run the slow tests too: every real program, at -O0 and -O2, and the oracle on them
    TestWorkloads,
    /// Build PostgreSQL, nginx and memcached, and check their counts of requests on loopback
    TestServers,
    /// Measure what profiling costs, and what it gains
    Bench(bench::Bench),
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Build(build) => build::run(&build).map(drop),
        Task::Demo => build::demo(),
        Task::Test => check::test(),
        Task::Lint => check::lint(),
        Task::Dist => dist::tarball().map(|tarball| println!("{}", tarball.display())),
        Task::TestInstall(choice) => dist::test_install(&choice),
        Task::Projects(projects) => projects::run(&projects),
        Task::Setup => setup::require_for_tests(),
        Task::Fuzz { arguments } => check::fuzz(&arguments),
        Task::TestWorkloads => check::slow_tests("workloads", &["valgrind"]),
        Task::TestServers => {
            check::slow_tests("servers", &["bison", "bzip2", "flex", "libevent-dev"])
        }
        Task::Bench(bench) => bench::run(&bench),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
