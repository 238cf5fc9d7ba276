//! Shows paths to viewers that know only call stacks, as function, then path, then line.

use std::collections::{BTreeMap, HashMap};

use pathprof_profile::counts::Tally;
use pathprof_profile::map::{LocationId, ModuleMap};
use pathprof_profile::names::demangle;

use pathprof_analysis::source::Sources;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::{escape, escape_bytes, escape_path};

/// The frame for samples that fell on no path.
pub const NO_PATH: &str = "(no path)";

const LONGEST_NAME: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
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
    /// The instructions of one run, by the frames under the path's: each inlined call, then the
    /// line. Those with no line are under no frame.
    pub lines: BTreeMap<Vec<FrameId>, u64>,
}

pub struct Stacks<'a> {
    pub frames: Vec<Frame>,
    ids: HashMap<Frame, FrameId>,
    sources: &'a Sources,
    /// How many functions that ran have each name.
    namesakes: HashMap<String, usize>,
    /// The frames of each location of the function in hand.
    line_frames: HashMap<LocationId, Vec<FrameId>>,
}

impl<'a> Stacks<'a> {
    pub fn new(program: &Program, sources: &'a Sources) -> Self {
        let mut namesakes = HashMap::new();
        for function in program.functions.iter().filter(|function| !function.paths.is_empty()) {
            *namesakes.entry(readable_name(function)).or_default() += 1;
        }
        let (frames, ids, line_frames) = Default::default();
        Self { frames, ids, sources, namesakes, line_frames }
    }

    /// Gives `visit` each path of the function that ran, with the frames known so far.
    pub fn visit<E>(
        &mut self,
        function: &Function,
        mut visit: impl FnMut(PathStack, &[Frame]) -> Result<(), E>,
    ) -> Result<(), E> {
        if function.paths.is_empty() {
            return Ok(());
        }
        self.line_frames.clear();
        let whole = self.function_frame(function);
        let root = self.intern(whole.clone());
        for (number, path, tally) in function.decoded_paths() {
            let name = format!("{}#{number}", whole.name);
            let frames = [root, self.intern(Frame { name, ..whole.clone() })];
            let mut lines = BTreeMap::new();
            for block in path.blocks.iter().map(|&block| &function.map().blocks[block as usize]) {
                for (location, instructions) in share_out(block.instructions, &block.locations) {
                    let under = location.map(|id| self.frames_at(&function.module, id));
                    *lines.entry(under.unwrap_or_default()).or_default() += instructions;
                }
            }
            visit(PathStack { frames, tally, lines }, &self.frames)?;
        }
        Ok(())
    }

    pub fn intern(&mut self, frame: Frame) -> FrameId {
        *self.ids.entry(frame).or_insert_with_key(|frame| {
            self.frames.push(frame.clone());
            self.frames.len() - 1
        })
    }

    fn function_frame(&self, function: &Function) -> Frame {
        let mut name = readable_name(function);
        // Viewers add up frames of one name, and path numbers mean nothing across keys.
        if self.namesakes[&name] > 1 {
            name += &format!(" [{}]", function.key());
        }
        let scope = function.map().scope.map(|scope| &function.module[scope]);
        let file = scope.map(|scope| self.sources.locate(&function.module[scope.file]));
        let file = file.as_deref().map(escape_path).unwrap_or_default();
        Frame { name, file, line: scope.map_or(0, |scope| scope.function_line) }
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
        let file = escape_path(&self.sources.locate(source));
        frames.push(self.intern(Frame { name, file, line: at.line }));
        self.line_frames.insert(id, frames.clone());
        frames
    }
}

/// A template's full name can fill a page, and viewers show only how it starts.
pub(super) fn readable_name(function: &Function) -> String {
    let name = &function.name;
    escape(&if name.len() > LONGEST_NAME { short_name(name) } else { name.clone() }).into_owned()
}

/// Divides a block's instructions evenly among its locations, since a map does not say how many
/// each has. The shares add up to the whole, and none is zero.
fn share_out(instructions: u32, locations: &[LocationId]) -> Vec<(Option<LocationId>, u64)> {
    let (instructions, parts) = (u64::from(instructions), locations.len().max(1));
    let (each, left_over) = (instructions / parts as u64, instructions % parts as u64);
    (0..parts)
        .map(|part| (locations.get(part).copied(), each + u64::from((part as u64) < left_over)))
        .filter(|&(_, share)| share != 0)
        .collect()
}
