//! The order of a function's nodes, inputs and ends, which decides every path number.
//!
//! The acyclic graph mostly repeats the blocks' edges, so each node is predicted from them, and
//! only what differs is stored.

use pathprof_paths::{End, EndKind, Input, Node, Numbering, StartKind};
use pathprof_profile::map::Block;

use super::Decoded;
use super::columns::{OUT_OF_RANGE, Reader, Writer, position};
use super::kinds::{END, END_KIND, INPUT, INPUTS, NODE};

const STARTS: [StartKind; 4] =
    [StartKind::Entry, StartKind::Loop, StartKind::Cut, StartKind::Resume];
const ENDS: [EndKind; 6] = [
    EndKind::Return,
    EndKind::BackEdge,
    EndKind::Cut,
    EndKind::NoReturn,
    EndKind::Unwind,
    EndKind::Suspend,
];
/// Only so many candidates are ranked, which keeps the work linear. Anything else is spelt out.
const CANDIDATES: usize = 8;

/// What the nodes so far suggest about the next.
struct Predictor<'a> {
    blocks: &'a [Block],
    /// For each block, the nodes that lead to it and that no node of it has yet followed.
    waiting: Vec<Vec<u32>>,
    /// The blocks that have been led to, latest last.
    frontier: Vec<u32>,
    is_entered: Vec<bool>,
    /// Edges that may still be followed. Copies of blocks with many edges could make it quadratic.
    budget: usize,
}

impl<'a> Predictor<'a> {
    fn new(blocks: &'a [Block]) -> Self {
        let edges: usize = blocks.iter().map(|block| block.terminator.successors().count()).sum();
        Self {
            blocks,
            waiting: vec![Vec::new(); blocks.len()],
            frontier: Vec::new(),
            is_entered: vec![false; blocks.len()],
            budget: 4 * edges,
        }
    }

    /// The likely blocks of the next node, the likeliest last.
    fn next_blocks(&self) -> &[u32] {
        &self.frontier[self.frontier.len().saturating_sub(CANDIDATES)..]
    }

    /// The likely inputs of a node of `block`, which it now takes.
    fn enter(&mut self, block: u32) -> Vec<u32> {
        let start = self.frontier.len().saturating_sub(CANDIDATES);
        if let Some(rank) = self.frontier[start..].iter().position(|&it| it == block) {
            self.frontier.remove(start + rank);
        }
        let Some(waiting) = self.waiting.get_mut(block as usize) else { return Vec::new() };
        self.is_entered[block as usize] = true;
        std::mem::take(waiting)
    }

    fn leave(&mut self, node: u32, block: u32) {
        let Some(block) = self.blocks.get(block as usize) else { return };
        for target in block.terminator.successors().take(self.budget) {
            self.budget -= 1;
            let Some(waiting) = self.waiting.get_mut(target as usize) else { continue };
            if waiting.is_empty() && !self.is_entered[target as usize] {
                self.frontier.push(target);
            }
            if waiting.last() != Some(&node) {
                waiting.push(node);
            }
        }
    }
}

pub fn write(out: &mut Writer, numbering: &Numbering, blocks: &[Block]) {
    let mut predictor = Predictor::new(blocks);
    let nodes = numbering.nodes();
    out.near(END, blocks.len() as u64, nodes.len() as u64);
    let mut last_block = 0;
    for (index, &Node { block, ref inputs }) in (0..).zip(nodes) {
        let rank = predictor.next_blocks().iter().rev().position(|&it| it == block);
        out.length(NODE, rank.map_or(0, |rank| rank + 1));
        if rank.is_none() {
            out.near(NODE, last_block, block);
        }
        last_block = block;
        let mut likely = predictor.enter(block);
        let is_as_predicted = inputs.iter().copied().eq(likely.iter().copied().map(Input::Node));
        out.number(INPUTS, is_as_predicted);
        if !is_as_predicted {
            out.length(INPUTS, inputs.len());
            // Reversed, so that taking one of the first few moves only a few.
            likely.reverse();
            for &input in inputs {
                let code = match input {
                    Input::Start(kind) => position(&STARTS, kind) as usize,
                    Input::Node(from) => {
                        match likely.iter().rev().take(CANDIDATES).position(|&it| it == from) {
                            Some(rank) => {
                                likely.remove(likely.len() - 1 - rank);
                                STARTS.len() + rank
                            }
                            None => STARTS.len() + CANDIDATES + (index - from) as usize,
                        }
                    }
                };
                out.length(INPUT, code);
            }
        }
        predictor.leave(index, block);
    }
    out.length(END, numbering.ends().len());
    let mut last_node = 0;
    for end in numbering.ends() {
        out.near(END, std::mem::replace(&mut last_node, end.node), end.node);
        out.number(END_KIND, 2 * position(&ENDS, end.kind) + u64::from(end.next_block.is_some()));
        if let Some(next) = end.next_block {
            out.near(END, nodes[end.node as usize].block, next);
        }
    }
}

pub fn read(from: &mut Reader, blocks: &[Block]) -> Decoded<Numbering> {
    let mut predictor = Predictor::new(blocks);
    let mut nodes: Vec<Node> = Vec::with_capacity(blocks.len());
    let mut block = 0;
    for index in 0..from.near::<u32>(END, blocks.len() as u64)? {
        block = match from.number::<usize>(NODE)?.checked_sub(1) {
            Some(rank) => *predictor.next_blocks().iter().nth_back(rank).ok_or(OUT_OF_RANGE)?,
            None => from.near(NODE, block)?,
        };
        let mut likely = predictor.enter(block);
        let inputs = if from.choice(INPUTS, &[false, true])? {
            likely.into_iter().map(Input::Node).collect()
        } else {
            likely.reverse();
            from.list(INPUTS, |from| {
                let code = from.number::<u32>(INPUT)? as usize;
                let node = match code.checked_sub(STARTS.len()) {
                    None => return Ok(Input::Start(STARTS[code])),
                    Some(rank @ ..CANDIDATES) => {
                        likely.len().checked_sub(rank + 1).map(|at| likely.remove(at))
                    }
                    Some(far) => index.checked_sub((far - CANDIDATES) as u32),
                };
                node.map(Input::Node).ok_or(OUT_OF_RANGE)
            })?
        };
        nodes.push(Node { block, inputs });
        predictor.leave(index, block);
    }
    let mut node = 0_u32;
    let ends = from.list(END, |from| {
        node = from.near(END, node)?;
        let block = nodes.get(node as usize).ok_or(OUT_OF_RANGE)?.block;
        let code: usize = from.number(END_KIND)?;
        let next_block = (code % 2 == 1).then(|| from.near(END, block)).transpose()?;
        Ok(End { node, kind: *ENDS.get(code / 2).ok_or(OUT_OF_RANGE)?, next_block })
    })?;
    Numbering::new(nodes, ends).map_err(|_| "a function's paths cannot be numbered")
}
