//! Control-flow graphs for Graphviz, with counts on them and each function's hottest path lit.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use pathprof_analysis::route::{Library, Router};
use pathprof_profile::flow::{self, Flow};
use pathprof_profile::map::Terminator;
use pathprof_profile::program::Function;
use pathprof_profile::text::{escape, from_bytes};

use super::stacks::readable_name;
use super::{Export, Format};
use crate::numbers::{counted, thousands};
use crate::route;
use crate::terminal::truncate;

pub const FORMAT: Format = Format {
    name: "dot",
    help: "Control-flow graphs for Graphviz",
    flags: &["--all"],
    is_text: true,
    has_callers: false,
    check: |_| Ok(()),
    write,
};

/// Past this many blocks, those that never ran are left out, since layout time grows steeply.
const SMALL_FUNCTION: usize = 100;
/// Graphviz refuses very long strings.
const LONGEST_LINE: usize = 160;
const LIT: &str = "#d9480f";

fn write(out: &mut dyn Write, &Export { ref program, all, .. }: &Export) -> io::Result<()> {
    writeln!(out, "digraph pathprof {{")?;
    writeln!(out, "  graph [fontname=\"sans-serif\", labeljust=l];")?;
    writeln!(out, "  node [fontname=\"monospace\", fontsize=10, shape=box];")?;
    writeln!(out, "  edge [fontname=\"sans-serif\", fontsize=9];")?;
    let drawn = program.functions.iter().filter(|function| all || !function.paths.is_empty());
    for (id, function) in drawn.enumerate() {
        write_graph(out, id, function, all)?;
    }
    writeln!(out, "}}")
}

/// One function's cluster.
fn write_graph(out: &mut dyn Write, id: usize, function: &Function, all: bool) -> io::Result<()> {
    let (blocks, flow) = (&function.map().blocks, Flow::of(function));
    let router = Router::new(function, Library::Folded);
    let mut title = vec![format!("{}  key {}", readable_name(function), function.key())];
    let (mut lit_blocks, mut lit_edges) = (BTreeSet::new(), BTreeSet::new());
    let hottest = function.decoded_paths().min_by_key(|(.., tally)| Reverse(tally.count));
    if let Some((number, path, tally)) = hottest {
        let (count, runs) = (thousands(tally.count), counted(function.runs(), "run"));
        title.push(format!("lit: path {number}, with {count} of {runs}"));
        lit_edges.extend(flow::edges(&path));
        lit_blocks.extend(path.blocks);
    }
    let draws = |block| all || blocks.len() <= SMALL_FUNCTION || flow.blocks[block as usize] != 0;
    let drawn = Vec::from_iter((0..).zip(blocks).filter(|&(index, _): &(u32, _)| draws(index)));
    if let cold @ 1.. = blocks.len() - drawn.len() {
        title.push(format!("left out: {} that never ran", counted(cold as u64, "block")));
    }

    writeln!(out, "  subgraph cluster_{id} {{\n    label={};", label(&title))?;
    for &(index, _) in &drawn {
        let count = flow.blocks[index as usize];
        let look = look(lit_blocks.contains(&index), count);
        writeln!(out, "    f{id}b{index} [label={}{look}];", block_label(&router, index, count))?;
    }
    for (from, block) in drawn {
        for to in
            BTreeSet::from_iter(block.terminator.targets()).into_iter().filter(|&to| draws(to))
        {
            let way = match block.terminator {
                Terminator::Branch { if_true, if_false, .. } if if_true != if_false => {
                    if to == if_true { "T " } else { "F " }
                }
                Terminator::Invoke { unwind, .. } if to == unwind => "unwind ",
                _ => "",
            };
            let look = look(lit_edges.contains(&(from, to)), flow.edge(from, to));
            let style = if router.is_back_edge(from, to) { ", style=dashed" } else { "" };
            let count = thousands(flow.edge(from, to));
            writeln!(
                out,
                "    f{id}b{from} -> f{id}b{to} [label=\" {way}{count}\"{look}{style}];"
            )?;
        }
    }
    writeln!(out, "  }}")
}

fn block_label(router: &Router, index: u32, count: u64) -> String {
    let (module, block) = (&*router.function.module, router.block(index));
    let mut text = vec![format!("{index} {}", from_bytes(&module[block.name]))];
    // Inlined code goes by the line of its call, so that every line is in this function.
    let lines = block.locations.iter().filter_map(|&id| module.inline_stack(id).last());
    let lines: BTreeSet<u32> = lines.map(|at| at.line).filter(|&line| line != 0).collect();
    text.extend(lines.first().zip(lines.last()).map(|(first, last)| match first == last {
        true => format!("line {first}"),
        false => format!("lines {first}-{last}"),
    }));
    let last = block.locations.last().map(|&id| router.places.get(id));
    text.extend(last.filter(|place| place.frames.len() > 1).and_then(|place| route::place(&place)));
    text.push(counted(count, "run"));
    label(&text)
}

fn look(is_lit: bool, count: u64) -> String {
    match (is_lit, count) {
        (true, _) => format!(", color=\"{LIT}\", penwidth=2.5"),
        (false, 0) => ", color=gray70, fontcolor=gray60".to_owned(),
        (false, _) => String::new(),
    }
}

/// A quoted label of left-aligned lines. Graphviz acts on both backslashes and entities in one.
fn label(lines: &[String]) -> String {
    let mut quoted = String::from('"');
    for line in lines {
        let line = escape(line.trim_end());
        let line = truncate(&line, LONGEST_LINE);
        quoted += &line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        quoted += "\\l";
    }
    quoted + "\""
}
