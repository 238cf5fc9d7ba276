//! Gives each acyclic path a number, and turns a number back into its path.
//!
//! This is Ball and Larus's numbering ("Efficient Path Profiling", MICRO 1996) run backwards: an
//! edge's value is the number of path prefixes that reach its target by earlier inputs. So the
//! paths that share an ending have consecutive numbers, and each place that counts can choose
//! between an array and a hash table for itself.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum StartKind {
    Entry,
    /// At the target of a back edge.
    Loop,
    /// After a cut.
    Cut,
    /// Control came back with no path in progress: a coroutine woke, `setjmp` returned again, or
    /// a no-return call unwound into this frame.
    Resume,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum EndKind {
    Return,
    BackEdge,
    Cut,
    NoReturn,
    Unwind,
    Suspend,
}

/// One way to arrive at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Start(StartKind),
    /// From an earlier node.
    Node(u32),
}

/// A block in the acyclic graph. A block that the pass duplicated has several nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node {
    pub block: u32,
    pub inputs: Vec<Input>,
}

/// One way for paths to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct End {
    pub node: u32,
    pub kind: EndKind,
    /// The block that a back edge or cut leads to.
    pub next_block: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    pub start: StartKind,
    pub blocks: Vec<u32>,
    pub end: EndKind,
    /// The block that a back edge or cut leads to.
    pub next_block: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidNumbering {
    #[error("its graph is not in topological order")]
    OutOfOrder,
    #[error("its graph has a block that no path reaches")]
    Unreached,
    #[error("its path numbers do not fit in 64 bits")]
    TooManyPaths,
}

/// The order of nodes, inputs and ends decides every number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Numbering {
    nodes: Vec<Node>,
    ends: Vec<End>,
    /// For each node, the value of each input and then the number of prefixes that reach it.
    input_values: Vec<u64>,
    /// Where each node's values begin in `input_values`.
    first_value: Vec<usize>,
    /// The first path number of each end, then the number of possible paths.
    end_values: Vec<u64>,
}

impl Numbering {
    /// Numbers a graph whose nodes are in topological order.
    pub fn new(nodes: Vec<Node>, ends: Vec<End>) -> Result<Self, InvalidNumbering> {
        let mut input_values = Vec::new();
        let mut first_value = Vec::with_capacity(nodes.len());
        let mut prefixes: Vec<u64> = Vec::with_capacity(nodes.len());
        let after = |value: u64, paths: Option<&u64>| {
            let paths = *paths.ok_or(InvalidNumbering::OutOfOrder)?;
            value.checked_add(paths).ok_or(InvalidNumbering::TooManyPaths)
        };
        for node in &nodes {
            first_value.push(input_values.len());
            let mut value = 0;
            for input in &node.inputs {
                input_values.push(value);
                value = match *input {
                    Input::Start(_) => after(value, Some(&1))?,
                    Input::Node(from) => after(value, prefixes.get(from as usize))?,
                };
            }
            if value == 0 {
                return Err(InvalidNumbering::Unreached);
            }
            input_values.push(value);
            prefixes.push(value);
        }
        let mut end_values = vec![0];
        for (index, end) in ends.iter().enumerate() {
            end_values.push(after(end_values[index], prefixes.get(end.node as usize))?);
        }
        Ok(Self { nodes, ends, input_values, first_value, end_values })
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn ends(&self) -> &[End] {
        &self.ends
    }

    /// Path numbers run from 0 up to, but not including, this.
    pub fn possible_paths(&self) -> u64 {
        self.end_values[self.ends.len()]
    }

    /// The path with this number, if there is one.
    pub fn decode(&self, number: u64) -> Option<Path> {
        let (index, mut rest) = locate(&self.end_values, number)?;
        let end = self.ends[index];
        let mut node = end.node as usize;
        let mut blocks = Vec::new();
        loop {
            blocks.push(self.nodes[node].block);
            let (index, remainder) = locate(self.values_into(node), rest)?;
            rest = remainder;
            match self.nodes[node].inputs[index] {
                Input::Node(from) => node = from as usize,
                Input::Start(start) => {
                    blocks.reverse();
                    return Some(Path { start, blocks, end: end.kind, next_block: end.next_block });
                }
            }
        }
    }

    /// The number of a path, if it is one of these.
    pub fn encode(&self, path: &Path) -> Option<u64> {
        let ends = self.ends.iter().zip(&self.end_values);
        let ends =
            ends.filter(|(end, _)| (end.kind, end.next_block) == (path.end, path.next_block));
        // A duplicated block has several nodes, so several endings can fit until the start decides.
        let mut arrivals = Vec::from_iter(ends.map(|(end, &value)| (Input::Node(end.node), value)));
        for &block in path.blocks.iter().rev() {
            let nodes = arrivals.iter().filter_map(|&(input, sum)| match input {
                Input::Node(node) if self.nodes[node as usize].block == block => {
                    Some((node as usize, sum))
                }
                _ => None,
            });
            let inputs = nodes.flat_map(|(node, sum)| {
                self.nodes[node]
                    .inputs
                    .iter()
                    .zip(self.values_into(node))
                    .map(move |(&input, value)| (input, sum + value))
            });
            arrivals = inputs.collect();
        }
        arrivals
            .into_iter()
            .find(|&(input, _)| input == Input::Start(path.start))
            .map(|(_, number)| number)
    }

    /// The value of each of a node's inputs, then the number of prefixes that reach it.
    fn values_into(&self, node: usize) -> &[u64] {
        &self.input_values[self.first_value[node]..][..=self.nodes[node].inputs.len()]
    }
}

/// Which of the ranges between `bounds` holds `number`, and how far into it.
fn locate(bounds: &[u64], number: u64) -> Option<(usize, u64)> {
    let index = bounds.partition_point(|&bound| bound <= number);
    (index < bounds.len()).then(|| (index - 1, number - bounds[index - 1]))
}
