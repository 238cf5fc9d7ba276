//! `pathprof flags`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use anyhow::Result;
use pathprof_system::installation;
use pathprof_toolchain::{HEADER, Llvm, RUNTIME};
use pathprof_wrappers::clang;
use pathprof_wrappers::tools::Tools;

use crate::output;

/// Print the flags, or one file's path, for other build systems
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    wanted: Wanted,
    /// The major version of the clang or opt that will load the plugin [default: that of `pathprof cc`]
    #[arg(long, value_name = "VERSION")]
    llvm: Option<Llvm>,
}

#[derive(clap::Args)]
#[group(required = true)]
struct Wanted {
    /// The flags for compiling with clang
    #[arg(long)]
    compile: bool,
    /// The flags for linking, which go after the objects
    #[arg(long)]
    link: bool,
    /// The path of the plugin
    #[arg(long, conflicts_with_all = ["compile", "link", "runtime", "header"])]
    plugin: bool,
    /// The path of the runtime
    #[arg(long, conflicts_with_all = ["compile", "link", "header"])]
    runtime: bool,
    /// The path of pathprof.h
    #[arg(long, conflicts_with_all = ["compile", "link"])]
    header: bool,
}

pub fn run(Args { wanted, llvm }: Args) -> Result<ExitCode> {
    let plugin = || match llvm {
        Some(llvm) => installation::file(llvm.plugin_path()),
        None => Tools::plugin_without_clang(),
    };
    let mut words: Vec<OsString> = Vec::new();
    if wanted.compile {
        words.extend(clang::compile_flags(&plugin()?));
    }
    if wanted.plugin {
        words.push(plugin()?.into());
    }
    if wanted.link || wanted.runtime {
        words.push(installation::file(RUNTIME)?.into());
    }
    if wanted.header {
        words.push(installation::file(HEADER)?.into());
    }
    if (wanted.compile || wanted.link) && words.iter().any(|word| word.as_bytes().contains(&b' ')) {
        tracing::warn!(
            "a shell will split these paths at their spaces; use `pathprof cc`, or quote the paths that --plugin and --runtime print"
        );
    }
    let mut line = words.join(OsStr::new(" "));
    line.push("\n");
    output::write(None, |out| Ok(out.write_all(line.as_bytes())?))?;
    Ok(ExitCode::SUCCESS)
}
