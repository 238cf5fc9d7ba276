//! Follows each frame through the log, and ends its path where the definition of a path says.

use std::collections::{HashMap, HashSet};
use std::fmt;

use anyhow::{Result, bail, ensure};

use super::probes::{Meaning, Probes};
use crate::Decoded;
use crate::decoded::{self, End, Start};

/// The program ran into `unreachable`, so what it did next says nothing about the profiler.
#[derive(Debug)]
pub struct Undefined;

impl fmt::Display for Undefined {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the program's behaviour is undefined")
    }
}

impl std::error::Error for Undefined {}

/// A path, with no number.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Route {
    pub start: Start,
    pub blocks: Vec<u32>,
    pub end: End,
    /// Where a back edge or cut leads.
    pub next_block: Option<u32>,
}

impl From<&decoded::Path> for Route {
    fn from(path: &decoded::Path) -> Self {
        let decoded::Path { start, end, next_block, .. } = *path;
        Self { start, blocks: path.blocks.clone(), end, next_block }
    }
}

/// `frame` numbers the calls of the whole run from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event<'a> {
    /// `caller` is the nearest logged frame above, in a mode with contexts.
    Called {
        symbol: &'a str,
        frame: usize,
        caller: Option<usize>,
    },
    Finished {
        symbol: &'a str,
        frame: usize,
        route: &'a Route,
    },
    /// The frame made its last call, which never came back. If that was a tail call then the path
    /// was counted before it, so the profile may hold this run of the path or not.
    Abandoned {
        symbol: &'a str,
        frame: usize,
        route: &'a Route,
    },
}

struct Frame {
    /// The probe that it last ran.
    last: usize,
    /// The path in progress, if there is one.
    path: Option<(Start, Vec<u32>)>,
}

pub struct Replay<'a> {
    probes: &'a Probes,
    /// For each function, the paths that the profile says end in a cut.
    cuts: Vec<HashSet<Route>>,
    /// For each function, the edges that those are cut at, which spares most look-ups in `cuts`.
    cut_edges: Vec<Vec<(u32, u32)>>,
    frames: Vec<Option<Frame>>,
    /// The callers of frames that are about to begin.
    callers: HashMap<usize, usize>,
}

impl<'a> Replay<'a> {
    pub fn new(probes: &'a Probes, profile: &Decoded) -> Self {
        let mut by_symbol: HashMap<&str, HashSet<Route>> = HashMap::new();
        for function in &profile.functions {
            let cut = function.paths.iter().filter(|path| path.end == End::Cut);
            by_symbol.entry(&function.symbol).or_default().extend(cut.map(Route::from));
        }
        let cuts_of = |symbol: &str| by_symbol.get(symbol).cloned().unwrap_or_default();
        let cuts: Vec<_> = probes.functions.iter().map(|it| cuts_of(&it.symbol)).collect();
        let edges_of = |routes: &HashSet<Route>| {
            let edge = |route: &Route| Some((*route.blocks.last()?, route.next_block?));
            Vec::from_iter(routes.iter().filter_map(edge).collect::<HashSet<_>>())
        };
        let cut_edges = cuts.iter().map(edges_of).collect();
        Self { probes, cuts, cut_edges, frames: Vec::new(), callers: HashMap::new() }
    }

    pub fn set_caller(&mut self, frame: usize, caller: usize) {
        self.callers.insert(frame, caller);
    }

    pub fn step(
        &mut self,
        frame: usize,
        index: usize,
        visit: &mut impl FnMut(Event),
    ) -> Result<()> {
        let probe = &self.probes.probes[index];
        let function = &self.probes.functions[probe.function];
        let symbol = &function.symbol;
        if self.frames.len() <= frame {
            self.frames.resize_with(frame + 1, || None);
        }
        let Some(mut state) = self.frames[frame].take() else {
            ensure!(matches!(probe.meaning, Meaning::Called), "{symbol} ran without being called");
            self.frames[frame] = Some(Frame { last: index, path: Some((Start::Entry, vec![0])) });
            visit(Event::Called { symbol, frame, caller: self.callers.remove(&frame) });
            return Ok(());
        };
        let mut finished = None;
        match probe.meaning {
            Meaning::EnteredBlock => {
                let from = self.probes.probes[state.last].block;
                let is_edge = function.flow.successors[from as usize].contains(&probe.block);
                ensure!(is_edge, "{symbol} has no edge from {from} to {}", probe.block);
                finished = self.advance(probe.function, &mut state, probe.block);
            }
            Meaning::Undefined => bail!(Undefined),
            Meaning::Ends(end) => finished = state.end(end, None),
            Meaning::Returned if !self.is_first_return(&state, probe.block) => {
                self.abandon(frame, &mut state, visit);
                state.path = Some((Start::Resume, vec![probe.block]));
            }
            _ => {}
        }
        if let Some(route) = &finished {
            visit(Event::Finished { symbol, frame, route });
        }
        state.last = index;
        self.frames[frame] = Some(state);
        Ok(())
    }

    /// Gives up the frames that never ended.
    pub fn finish(mut self, visit: &mut impl FnMut(Event)) {
        for (frame, state) in std::mem::take(&mut self.frames).into_iter().enumerate() {
            if let Some(mut state) = state {
                self.abandon(frame, &mut state, visit);
            }
        }
    }

    fn is_first_return(&self, state: &Frame, block: u32) -> bool {
        let last = &self.probes.probes[state.last];
        last.block == block && matches!(last.meaning, Meaning::MayReturnTwice)
    }

    /// Takes the edge to `next`, and returns the path that this ends, if any.
    fn advance(&self, function: usize, state: &mut Frame, next: u32) -> Option<Route> {
        let Some((start, blocks)) = &mut state.path else {
            // A no-return call ended the last path, and then unwound to this landing pad.
            state.path = Some((Start::Resume, vec![next]));
            return None;
        };
        let from = blocks[blocks.len() - 1];
        let is_cut = || {
            let (start, blocks) = (*start, blocks.clone());
            let route = Route { start, blocks, end: End::Cut, next_block: Some(next) };
            self.cuts[function].contains(&route)
        };
        let (end, restart) = if self.probes.functions[function].flow.is_back_edge(from, next) {
            (End::BackEdge, Start::Loop)
        } else if self.cut_edges[function].contains(&(from, next)) && is_cut() {
            (End::Cut, Start::Cut)
        } else {
            blocks.push(next);
            return None;
        };
        let route = state.end(end, Some(next));
        state.path = Some((restart, vec![next]));
        route
    }

    fn abandon(&self, frame: usize, state: &mut Frame, visit: &mut impl FnMut(Event)) {
        let probe = &self.probes.probes[state.last];
        let Meaning::LastCall { onward } = &probe.meaning else { return };
        let symbol = &self.probes.functions[probe.function].symbol;
        let mut routes: Vec<_> =
            onward.iter().filter_map(|&next| self.advance(probe.function, state, next)).collect();
        routes.extend(state.end(End::Return, None));
        routes.iter().for_each(|route| visit(Event::Abandoned { symbol, frame, route }));
    }
}

impl Frame {
    fn end(&mut self, end: End, next_block: Option<u32>) -> Option<Route> {
        self.path.take().map(|(start, blocks)| Route { start, blocks, end, next_block })
    }
}
