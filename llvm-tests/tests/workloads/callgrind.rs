//! `pathprof calls` beside callgrind, which watches the same run of the same executable.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use llvm_tests::oracle::Subject;
use llvm_tests::{Run, Sandbox};
use serde::Deserialize;

/// The number of calls from one symbol to another.
type Arcs = BTreeMap<(String, String), u64>;

#[derive(Deserialize)]
struct Calls {
    functions: Vec<Function>,
}

#[derive(Deserialize)]
struct Function {
    symbol: String,
    callers: Vec<Caller>,
}

#[derive(Deserialize)]
struct Caller {
    symbol: String,
    calls: u64,
}

/// A call is counted when its first path ends. So each of the run's `errors`, which leave by
/// `longjmp`, takes one call from each of the arcs into `abandoned`. All others must be equal.
pub fn agrees(sandbox: &Sandbox, subject: &Subject, errors: u64, abandoned: &[&str]) -> Result<()> {
    let program = subject.build(sandbox)?;
    let mut valgrind = sandbox.with_deadline("valgrind");
    valgrind.args(["--tool=callgrind", "--separate-recs=1", "--compress-strings=no"]);
    valgrind
        .arg("--callgrind-out-file=callgrind.out")
        .arg(program)
        .args(&subject.arguments)
        .checked()?;

    let output = sandbox.pathprof().args(["calls", "--format=json"]).checked()?;
    let mut ours = Arcs::new();
    for Function { symbol, callers } in serde_json::from_str::<Calls>(&output.stdout)?.functions {
        for caller in callers {
            *ours.entry((caller.symbol, symbol.clone())).or_default() += caller.calls;
        }
    }
    let functions = sandbox.try_decode(&["--all"])?.functions;
    let instrumented: BTreeSet<_> = functions.iter().map(|function| &function.symbol).collect();
    let theirs = arcs_in(&sandbox.read("callgrind.out"))?;

    let mut arcs: BTreeSet<_> = ours.keys().chain(theirs.keys()).collect();
    arcs.retain(|(caller, callee)| instrumented.contains(caller) && instrumented.contains(callee));
    let (mut equal, mut explained, mut differences) = (0, Vec::new(), Vec::new());
    for &arc in &arcs {
        let [ours, theirs] = [&ours, &theirs].map(|calls| calls.get(arc).copied().unwrap_or(0));
        let line = format!("{} -> {}: {ours}, and callgrind {theirs}", arc.0, arc.1);
        if ours == theirs {
            equal += 1;
        } else if ours + errors == theirs && abandoned.contains(&&*arc.1) {
            explained.push(line);
        } else {
            differences.push(line);
        }
    }
    println!("{equal} of {} arcs are equal. Short by longjmp: {explained:#?}", arcs.len());
    ensure!(differences.is_empty(), "the calls differ:\n{}", differences.join("\n"));
    ensure!(equal > 300, "too little ran");
    Ok(())
}

fn arcs_in(text: &str) -> Result<Arcs> {
    let (mut arcs, mut caller, mut callee) = (Arcs::new(), "", "");
    for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
        match key {
            "fn" => caller = value,
            "cfn" => callee = value,
            "calls" => {
                let calls: u64 = value.split(' ').next().unwrap_or_default().parse()?;
                *arcs.entry((caller.into(), callee.into())).or_default() += calls;
            }
            _ => {}
        }
    }
    Ok(arcs)
}
