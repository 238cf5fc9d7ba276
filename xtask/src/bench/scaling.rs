//! Whether the pass, the runtime and the reader are linear: generated programs at two sizes.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use fs_err as fs;

use super::build::{Executable, compiler_key, llvm_tool};
use super::generated::decisions;
use super::measure::{self, Usage};
use super::spread::Spread;
use super::table::Table;
use super::{Bench, artefacts};
use crate::shell;

/// The larger programs take seconds a step.
const MOST_ROUNDS: u16 = 3;

/// What grows, the smaller size, and the C program of a given size.
type Shape = (&'static str, usize, fn(usize) -> String);

const SHAPES: [Shape; 3] = [
    ("blocks in a function", 10_000, many_blocks),
    ("functions in a module", 2_000, many_functions),
    ("distinct paths", 30_000, many_paths),
];

fn main_looping(turns: usize, statement: &str) -> String {
    format!("int main(void) {{\n  for (unsigned i = 0; i < {turns}; i++)\n    {statement};\n}}\n")
}

fn many_blocks(blocks: usize) -> String {
    decisions("f", blocks / 2) + &main_looping(2_000, "f(i % 16)")
}

fn many_functions(functions: usize) -> String {
    let names: Vec<_> = (0..functions).map(|index| format!("f{index}")).collect();
    let definitions: String = names.iter().map(|name| decisions(name, 3)).collect();
    let table = format!("unsigned (*all[])(unsigned) = {{{}}};\n", names.join(",\n"));
    definitions + &table + &main_looping(functions * 1_000, "all[i / 1000](i)")
}

fn many_paths(paths: usize) -> String {
    decisions("f", 24) + &main_looping(paths * 10, &format!("f(i % {paths})"))
}

/// One generated program, at each stage of being profiled.
struct Case {
    bitcode: PathBuf,
    executable: Executable,
    profile: PathBuf,
}

impl Case {
    fn build(source: &str) -> Result<Self> {
        let libraries = [artefacts::plugin()?, artefacts::runtime()?];
        let key = compiler_key().words([source]).contents(&libraries)?;
        let folder = key.folder("scaling", |dir| {
            fs::write(dir.join("case.c"), source)?;
            let front_end = ["-gline-tables-only", "-emit-llvm", "-c", "case.c", "-o", "case.bc"];
            shell::run(llvm_tool("clang").args(front_end).current_dir(dir))?;
            shell::run(pass()?.args(["case.bc", "-o", "counted.bc"]).current_dir(dir))?;
            let mut link = llvm_tool("clang");
            shell::run(link.arg("counted.bc").arg(&libraries[1]).arg("-ocase").current_dir(dir))
        })?;
        let executable =
            Executable { label: "case".to_owned(), path: folder.join("case"), args: Vec::new() };
        let profile = measure::path_profile(&executable)?;
        Ok(Self { bitcode: folder.join("case.bc"), executable, profile })
    }

    fn pass(&self) -> Result<Usage> {
        measure::usage(pass()?.arg("-disable-output").arg(&self.bitcode))
    }

    fn runtime(&self) -> Result<Usage> {
        let dir = tempfile::tempdir()?;
        measure::usage(&self.executable.command_in(dir.path()))
    }

    fn reader(&self) -> Result<Usage> {
        measure::usage(artefacts::pathprof("decode --format json")?.arg(&self.profile))
    }
}

fn pass() -> Result<Command> {
    let mut opt = llvm_tool("opt");
    opt.arg("-load-pass-plugin").arg(artefacts::plugin()?).arg("-passes=pathprof");
    Ok(opt)
}

pub fn run(bench: &Bench) -> Result<()> {
    let stages: [(_, fn(&Case) -> _); 3] =
        [("pass", Case::pass), ("runtime", Case::runtime), ("reader", Case::reader)];
    let mut table = Table::new(["what grows", "part", "seconds", "growth", "peak MB", "growth"]);
    let mut built = Vec::new();
    for (what, size, generate) in SHAPES {
        built.push((
            what,
            size,
            [Case::build(&generate(size))?, Case::build(&generate(10 * size))?],
        ));
    }
    bench.start_measuring()?;
    for (what, size, cases) in built {
        for (part, stage) in stages {
            let usages = measure::interleaved(&cases, bench.rounds.min(MOST_ROUNDS), stage)?;
            let growth = |digits: usize, field: fn(&Usage) -> f64| {
                let [small, large] =
                    [0, 1].map(|case| Spread::of(usages[case].iter().map(field)).median);
                [format!("{small:.digits$} → {large:.digits$}"), format!("{:.1}", large / small)]
            };
            let time = growth(3, |usage| usage.wall_seconds);
            let memory = growth(0, |usage| usage.peak_megabytes);
            let cells = [part.to_owned()].into_iter().chain(time).chain(memory);
            table.row(&format!("{what}, from {size}"), cells);
        }
    }
    table.print();
    Ok(())
}
