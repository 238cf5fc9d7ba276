//! Control-flow graphs for Graphviz, with counts on them and each function's hottest path lit.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::io::{self, Write};

use pathprof_analysis::route::{Library, Router};
use pathprof_profile::flow::{self, Flow};
use pathprof_profile::map::{Block, Terminator};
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
        Graph::of(id, function, all).write(out)?;
    }
    writeln!(out, "}}")
}

struct Graph<'a> {
    id: usize,
    function: &'a Function,
    flow: Flow,
    router: Router<'a>,
    draws_cold_blocks: bool,
    title: Vec<String>,
    lit_blocks: BTreeSet<u32>,
    lit_edges: BTreeSet<(u32, u32)>,
}

impl<'a> Graph<'a> {
    fn of(id: usize, function: &'a Function, all: bool) -> Self {
        let (map, flow) = (function.map(), Flow::of(function));
        let mut title = vec![format!("{}  key {}", readable_name(function), function.key())];
        let (mut lit_blocks, mut lit_edges) = Default::default();
        let hottest = function.decoded_paths().min_by_key(|(.., tally)| Reverse(tally.count));
        if let Some((number, path, tally)) = hottest {
            let (count, runs) = (thousands(tally.count), counted(function.runs(), "run"));
            title.push(format!("lit: path {number}, with {count} of {runs}"));
            lit_edges = flow::edges(&path).collect();
            lit_blocks = path.blocks.into_iter().collect();
        }
        let draws_cold_blocks = all || map.blocks.len() <= SMALL_FUNCTION;
        let cold = flow.blocks.iter().filter(|&&count| count == 0).count() as u64;
        if !draws_cold_blocks && cold != 0 {
            title.push(format!("left out: {} that never ran", counted(cold, "block")));
        }
        let router = Router::new(function, Library::Folded);
        Self { id, function, flow, router, draws_cold_blocks, title, lit_blocks, lit_edges }
    }

    fn draws(&self, block: u32) -> bool {
        self.draws_cold_blocks || self.flow.blocks[block as usize] != 0
    }

    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "  subgraph cluster_{} {{", self.id)?;
        writeln!(out, "    label={};", label(&self.title))?;
        let blocks = || (0..).zip(&self.function.map().blocks).filter(|(i, _)| self.draws(*i));
        for (index, block) in blocks() {
            self.write_block(out, index, block)?;
        }
        for (from, block) in blocks() {
            let targets: BTreeSet<u32> = block.terminator.targets().into_iter().collect();
            for to in targets.into_iter().filter(|&to| self.draws(to)) {
                self.write_edge(out, (from, to), &block.terminator)?;
            }
        }
        writeln!(out, "  }}")
    }

    fn write_block(&self, out: &mut dyn Write, index: u32, block: &Block) -> io::Result<()> {
        let module = &*self.function.module;
        let count = self.flow.blocks[index as usize];
        let mut text = vec![format!("{index} {}", from_bytes(&module[block.name]))];
        // Inlined code goes by the line of its call, so that every line is in this function.
        let lines = block.locations.iter().filter_map(|&id| module.inline_stack(id).last());
        let lines: BTreeSet<u32> = lines.map(|at| at.line).filter(|&line| line != 0).collect();
        text.extend(lines.first().zip(lines.last()).map(|(first, last)| match first == last {
            true => format!("line {first}"),
            false => format!("lines {first}-{last}"),
        }));
        let last = block.locations.last().map(|&id| self.router.places.get(id));
        text.extend(
            last.filter(|place| place.frames.len() > 1).and_then(|place| route::place(&place)),
        );
        text.push(counted(count, "run"));
        let look = look(self.lit_blocks.contains(&index), count);
        writeln!(out, "    f{}b{index} [label={}{look}];", self.id, label(&text))
    }

    fn write_edge(
        &self,
        out: &mut dyn Write,
        edge: (u32, u32),
        end: &Terminator,
    ) -> io::Result<()> {
        let (id, (from, to)) = (self.id, edge);
        let way = match *end {
            Terminator::Branch { if_true, if_false, .. } if if_true != if_false => {
                if to == if_true { "T " } else { "F " }
            }
            Terminator::Invoke { unwind, .. } if to == unwind => "unwind ",
            _ => "",
        };
        let count = self.flow.edge(from, to);
        let look = look(self.lit_edges.contains(&edge), count);
        let style = if self.router.is_back_edge(from, to) { ", style=dashed" } else { "" };
        let count = thousands(count);
        writeln!(out, "    f{id}b{from} -> f{id}b{to} [label=\" {way}{count}\"{look}{style}];")
    }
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
