//! Shows paths to viewers that know only call stacks: the callers, the function, its path, and then
//! each inlined call and the line.

use std::collections::{BTreeMap, HashMap};
use std::io;

use pathprof_analysis::calls::{CallTree, call_at};
use pathprof_analysis::line_cost;
use pathprof_profile::counts::Tally;
use pathprof_profile::map::{Location, LocationId, ModuleMap, ScopeId};
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::{escape, escape_bytes, escape_path};

use super::Export;

/// The frame for samples that fell on no path.
pub const NO_PATH: &str = "(no path)";

const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StackFrame {
    pub name: String,
    pub file: String,
    /// Where its function is declared.
    pub start_line: u32,
    /// The line that is running.
    pub line: u32,
}

/// An index into [`Stacks::frames`].
pub type FrameId = usize;

/// One path in one calling context. Each stack starts at its root.
pub struct PathStacks<'a> {
    pub tally: &'a Tally,
    /// It ends in the path's frame.
    pub whole: Vec<FrameId>,
    /// Each ends in a line's frame, unless the code has no line.
    pub costs: BTreeMap<Vec<FrameId>, u64>,
    /// The nanoseconds or events that the samples stand for, by event. Each stack ends in the path's
    /// frame, at one of the function's own lines.
    pub samples: BTreeMap<&'a str, BTreeMap<Vec<FrameId>, u64>>,
}

pub struct Stacks<'a> {
    pub frames: Vec<StackFrame>,
    ids: HashMap<StackFrame, FrameId>,
    export: &'a Export,
    /// How many functions that ran have each name.
    namesakes: HashMap<String, usize>,
    /// By function and location, the frames under the path's.
    line_frames: HashMap<(usize, LocationId), Vec<FrameId>>,
}

impl<'a> Stacks<'a> {
    pub fn new(export: &'a Export) -> Self {
        let mut namesakes = HashMap::new();
        for function in export.program.functions.iter().filter(|it| !it.paths.is_empty()) {
            *namesakes.entry(readable_name(function)).or_default() += 1;
        }
        let (frames, ids, line_frames) = Default::default();
        Self { frames, ids, export, namesakes, line_frames }
    }

    /// Gives `visit` each path that ran, with the frames known so far.
    pub fn visit(
        &mut self,
        mut visit: impl FnMut(PathStacks, &[StackFrame]) -> io::Result<()>,
    ) -> io::Result<()> {
        let tree = CallTree::of(&self.export.program);
        let mut calls: Vec<Vec<FrameId>> = Vec::new();
        for (id, node) in tree.nodes.iter().enumerate() {
            let caller = node.parent.map(|parent| tree.function(&tree.nodes[parent]));
            let at = caller.and_then(|caller| call_at(caller, node.site)?.location);
            calls.push(caller.map(|caller| self.call_frames(caller, at)).unwrap_or_default());
            let function = tree.function(node);
            if node.paths.is_empty() || !self.export.functions.matches(function) {
                continue;
            }
            let chain =
                Vec::from_iter(std::iter::successors(Some(id), |&it| tree.nodes[it].parent));
            let callers = Vec::from_iter(chain.iter().rev().flat_map(|&it| &calls[it]).copied());
            let own = self.function_frame(function);
            for (&number, tally) in node.paths.iter() {
                let (path, name) = (function.decode(number), format!("{}#{number}", own.name));
                let mut at_lines = HashMap::new();
                let mut stack = |stacks: &mut Self, location: Option<LocationId>| {
                    let outermost = location.and_then(|id| function.module.inline_stack(id).last());
                    let is_own_file = |at: &&Location| {
                        function.map().scope.is_some_and(|it| {
                            function.module[it].file == function.module[at.scope].file
                        })
                    };
                    let line = outermost.filter(is_own_file).map_or(own.line, |at| at.line);
                    let frames = at_lines.entry(line).or_insert_with(|| {
                        [&own.name, &name].map(|name| {
                            stacks.intern(StackFrame { name: name.clone(), line, ..own.clone() })
                        })
                    });
                    [&callers[..], frames].concat()
                };
                let mut stacks = PathStacks {
                    tally,
                    whole: stack(self, None),
                    costs: BTreeMap::new(),
                    samples: BTreeMap::new(),
                };
                for (location, cost) in line_cost::of_path(function, &path, tally.count) {
                    let mut frames = stack(self, location);
                    frames.extend(
                        location.into_iter().flat_map(|id| self.frames_at(node.function, id)),
                    );
                    let sum = stacks.costs.entry(frames).or_default();
                    *sum = sum.saturating_add(cost);
                }
                for (event, &samples) in &tally.samples {
                    let amount =
                        self.export.events.get(event).map_or(0, |it| it.amount(samples) as u64);
                    for (_, location, part) in
                        line_cost::spread(function, &path, tally, event, amount)
                    {
                        *stacks
                            .samples
                            .entry(event)
                            .or_default()
                            .entry(stack(self, location))
                            .or_default() += part;
                    }
                }
                visit(stacks, &self.frames)?;
            }
        }
        Ok(())
    }

    pub fn intern(&mut self, frame: StackFrame) -> FrameId {
        *self.ids.entry(frame).or_insert_with_key(|frame| {
            self.frames.push(frame.clone());
            self.frames.len() - 1
        })
    }

    fn function_frame(&self, function: &Function) -> StackFrame {
        let mut name = readable_name(function);
        // Viewers add up frames of one name, and path numbers mean nothing across keys.
        if self.namesakes.get(&name).is_some_and(|&namesakes| namesakes > 1) {
            name += &format!(" [{}]", function.key());
        }
        match function.map().scope {
            Some(scope) => self.frame_in(&function.module, scope, name),
            None => StackFrame { name, ..StackFrame::default() },
        }
    }

    fn frame_in(&self, module: &ModuleMap, scope: ScopeId, name: String) -> StackFrame {
        let file = escape_path(&self.export.sources.locate(&module[module[scope].file]));
        let line = module[scope].function_line;
        StackFrame { name, file, start_line: line, line }
    }

    /// The caller's frame, then one for each inlined function that the call is in.
    fn call_frames(&mut self, caller: &Function, at: Option<LocationId>) -> Vec<FrameId> {
        let (module, own) = (&*caller.module, self.function_frame(caller));
        let mut frames =
            Vec::from_iter(at.into_iter().flat_map(|id| module.inline_stack(id)).map(|at| {
                let name =
                    at.inlined_at.map_or(own.name.clone(), |_| inlined_name(module, at.scope));
                StackFrame { line: at.line, ..self.frame_in(module, at.scope, name) }
            }));
        frames.extend(frames.is_empty().then_some(own));
        frames.into_iter().rev().map(|frame| self.intern(frame)).collect()
    }

    fn frames_at(&mut self, function: usize, id: LocationId) -> Vec<FrameId> {
        if let Some(known) = self.line_frames.get(&(function, id)) {
            return known.clone();
        }
        let module = &*self.export.program.functions[function].module;
        let mut frames = Vec::from_iter(module.inline_stack(id).map(|at| {
            let base_name = module[module[at.scope].file].name.rsplit(|&byte| byte == b'/').next();
            let inlined = at.inlined_at.map(|_| inlined_name(module, at.scope) + " at ");
            let name = format!(
                "{}{}:{}",
                inlined.unwrap_or_default(),
                escape_bytes(base_name.unwrap_or_default()),
                at.line
            );
            self.intern(StackFrame {
                start_line: at.line,
                line: at.line,
                ..self.frame_in(module, at.scope, name)
            })
        }));
        frames.reverse();
        self.line_frames.insert((function, id), frames.clone());
        frames
    }
}

fn inlined_name(module: &ModuleMap, scope: ScopeId) -> String {
    escape(&short_name(&demangle(&module[module[scope].symbol]))).into_owned()
}

/// A template's full name can fill a page, and viewers show only how it starts.
pub(super) fn readable_name(function: &Function) -> String {
    let name = &function.name;
    escape(&if name.len() > LONGEST_NAME { short_name(name) } else { name.clone() }).into_owned()
}
