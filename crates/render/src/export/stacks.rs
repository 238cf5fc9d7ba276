//! Shows paths to viewers that know only call stacks, as function, then path, then line.

use std::collections::{BTreeMap, HashMap};
use std::io;

use pathprof_analysis::line_cost;
use pathprof_profile::counts::Tally;
use pathprof_profile::map::{LocationId, ModuleMap};
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::{escape, escape_bytes, escape_path};

use super::Export;

/// The frame for samples that fell on no path.
pub const NO_PATH: &str = "(no path)";

const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StackFrame {
    pub name: String,
    pub file: String,
    pub line: u32,
}

/// An index into [`Stacks::frames`].
pub type FrameId = usize;

pub struct PathStack<'a> {
    /// The function's frame, then the path's.
    pub frames: [FrameId; 2],
    pub tally: &'a Tally,
    /// The path's cost, by the frames under its own: each inlined call, then the line. Code with
    /// no line is under no frame.
    pub costs: BTreeMap<Vec<FrameId>, u64>,
}

pub struct Stacks<'a> {
    pub frames: Vec<StackFrame>,
    ids: HashMap<StackFrame, FrameId>,
    export: &'a Export,
    /// How many functions that ran have each name.
    namesakes: HashMap<String, usize>,
    /// The frames of each location of the function in hand.
    line_frames: HashMap<LocationId, Vec<FrameId>>,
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
        mut visit: impl FnMut(PathStack, &[StackFrame]) -> io::Result<()>,
    ) -> io::Result<()> {
        for function in self.export.program.functions.iter().filter(|it| !it.paths.is_empty()) {
            self.line_frames.clear();
            let whole = self.function_frame(function);
            let root = self.intern(whole.clone());
            for (number, path, tally) in function.decoded_paths() {
                let name = format!("{}#{number}", whole.name);
                let frames = [root, self.intern(StackFrame { name, ..whole.clone() })];
                let mut costs = BTreeMap::<_, u64>::new();
                for (location, cost) in line_cost::of_path(function, &path, tally.count) {
                    let under = location.map(|id| self.frames_at(&function.module, id));
                    let sum = costs.entry(under.unwrap_or_default()).or_default();
                    *sum = sum.saturating_add(cost);
                }
                visit(PathStack { frames, tally, costs }, &self.frames)?;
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
        if self.namesakes[&name] > 1 {
            name += &format!(" [{}]", function.key());
        }
        let scope = function.map().scope.map(|scope| &function.module[scope]);
        let file = scope.map(|scope| self.export.sources.locate(&function.module[scope.file]));
        let file = file.as_deref().map(escape_path).unwrap_or_default();
        StackFrame { name, file, line: scope.map_or(0, |scope| scope.function_line) }
    }

    fn frames_at(&mut self, module: &ModuleMap, id: LocationId) -> Vec<FrameId> {
        if let Some(known) = self.line_frames.get(&id) {
            return known.clone();
        }
        let at = &module[id];
        let scope = &module[at.scope];
        let source = &module[scope.file];
        let base_name = source.name.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        let mut name = format!("{}:{}", escape_bytes(base_name), at.line);
        let mut frames = Vec::new();
        if let Some(call) = at.inlined_at {
            // The reader's limit on inlining depth bounds this recursion.
            frames = self.frames_at(module, call);
            let inlined = short_name(&demangle(&module[scope.symbol]));
            name = format!("{} at {name}", escape(&inlined));
        }
        let file = escape_path(&self.export.sources.locate(source));
        frames.push(self.intern(StackFrame { name, file, line: at.line }));
        self.line_frames.insert(id, frames.clone());
        frames
    }
}

/// A template's full name can fill a page, and viewers show only how it starts.
pub(super) fn readable_name(function: &Function) -> String {
    let name = &function.name;
    escape(&if name.len() > LONGEST_NAME { short_name(name) } else { name.clone() }).into_owned()
}
