//! Whole program paths, from compiling with `mode=trace` to reading the trace.

mod commands;
mod order;
mod processes;

use std::path::{Path, PathBuf};
use std::process::Command;

use llvm_tests::decoded::{End, Start};
use llvm_tests::{Run, Sandbox, artefacts};
use serde::Deserialize;

const TRACE: &str = "pathprof.wpp";

/// From `wpp expand --blocks --format json`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Event {
    thread: usize,
    position: u64,
    kind: String,
    symbol: String,
    id: Option<String>,
    start: Option<Start>,
    end: Option<End>,
    blocks: Option<Vec<u32>>,
    next_block: Option<u32>,
}

impl Event {
    /// `+f` for an entry, and `f` for a path.
    fn short(&self) -> String {
        format!("{}{}", if self.kind == "entry" { "+" } else { "" }, self.symbol)
    }
}

fn input(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/wpp/inputs").join(name)
}

/// `wpp record`, with the options and the program still to come.
fn record(sandbox: &Sandbox) -> Command {
    let mut command = sandbox.with_deadline(artefacts::pathprof());
    command.args(["wpp", "record", "--quiet"]);
    command
}

fn json(sandbox: &Sandbox, arguments: &[&str]) -> serde_json::Value {
    let output = sandbox.pathprof().arg("wpp").args(arguments).arg("--format=json").succeeds();
    serde_json::from_str(&output.stdout).unwrap()
}

fn expand(sandbox: &Sandbox, options: &[&str]) -> Vec<Event> {
    let mut document = json(sandbox, &[&["expand", "--blocks"], options].concat());
    serde_json::from_value(document["events"].take()).unwrap()
}

/// Each thread's events as [`Event::short`] spells them.
fn outline(sandbox: &Sandbox) -> Vec<String> {
    let events = expand(sandbox, &[]);
    let threads = events.chunk_by(|a, b| a.thread == b.thread);
    threads.map(|events| events.iter().map(Event::short).collect::<Vec<_>>().join(" ")).collect()
}
