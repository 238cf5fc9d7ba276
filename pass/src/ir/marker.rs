//! Calls that stand for counting until the optimiser has finished.
//!
//! They touch only memory that the program cannot see, so they hinder little, and their arguments
//! are ordinary values that constant folding can simplify.

use pathprof_profile::map::CounterTable;

use crate::llvm::{Builder, Function, Instruction, Module, Type, Value};

const PREFIX: &str = "pathprof.";

#[derive(Clone, Copy, Debug)]
pub enum Marker {
    /// Adds to a word of the slab.
    Count { word: Value, amount: Value },
    /// Adds one to a key's count. The key is the path number plus one.
    Hash { table: CounterTable, key: Value },
    /// The module's function with this index has been entered. Only for sampling and tracing.
    Entry { function: Value },
    /// One of its paths has ended. Only for sampling and tracing.
    Path { function: Value, number: Value },
    /// The next call is this one of the function's, in the map's order. Only for contexts.
    Call { index: u32 },
    /// A poll beside a call, for [`pathprof_abi::sample::AT_CALL`].
    AtCall { call: Value },
}

impl Marker {
    pub fn insert(self, builder: &Builder) {
        let (name, arguments) = match self {
            Self::Count { word, amount } => ("count".into(), vec![word, amount]),
            // The optimiser may merge calls of one function, so what must stay constant is named.
            Self::Hash { table, key } => {
                (format!("hash.{}.{}", table.first_word, table.bits), vec![key])
            }
            Self::Entry { function } => ("entry".into(), vec![function]),
            Self::Path { function, number } => ("path".into(), vec![function, number]),
            Self::AtCall { call } => ("at_call".into(), vec![call]),
            Self::Call { index } => ("call".into(), vec![builder.word(index.into())]),
        };
        let (module, name) = (builder.module, format!("{PREFIX}{name}"));
        let callee = module.function(&name).unwrap_or_else(|| declare(module, &name, &arguments));
        builder.call(callee.value(), &arguments);
    }

    pub fn of(instruction: Instruction) -> Option<Self> {
        let callee = instruction.as_call()?.named_callee()?;
        let argument = |index| instruction.operand(index);
        Some(match callee.name().strip_prefix(PREFIX.as_bytes())? {
            b"count" => Self::Count { word: argument(0), amount: argument(1) },
            b"call" => Self::Call { index: argument(0).as_integer()? as u32 },
            b"at_call" => Self::AtCall { call: argument(0) },
            b"entry" => Self::Entry { function: argument(0) },
            b"path" => Self::Path { function: argument(0), number: argument(1) },
            name => {
                let table = str::from_utf8(name).ok()?.strip_prefix("hash.")?;
                let (first_word, bits) = table.split_once('.')?;
                let (first_word, bits) = (first_word.parse().ok()?, bits.parse().ok()?);
                Self::Hash { table: CounterTable { first_word, bits }, key: argument(0) }
            }
        })
    }

    /// The word that it adds to, if it adds exactly one.
    pub fn incremented_word(self) -> Option<Value> {
        let Self::Count { word, amount } = self else { return None };
        (amount.as_integer() == Some(1)).then_some(word)
    }

    pub fn uses_slab(self) -> bool {
        matches!(self, Self::Count { .. } | Self::Hash { .. })
    }
}

fn declare(module: Module, name: &str, arguments: &[Value]) -> Function {
    let function = module.declare(name, &vec![Type::WORD; arguments.len()]);
    function.add_attributes(&["nounwind", "willreturn", "nosync", "nofree", "nocallback"]);
    function.set_only_accesses_inaccessible_memory();
    // The inliner should decide as it would without the markers.
    function.add_tag(c"call-inline-cost", c"0");
    function
}

/// A word's varying part, and the constant that is added last. That costs nothing, since it becomes
/// part of the address.
pub fn split_offset(word: Value) -> (Value, u64) {
    let sum = word.as_instruction().filter(|sum| sum.is_addition());
    let parts = sum.and_then(|sum| Some((sum.operand(0), sum.operand(1).as_integer()? as u64)));
    parts.unwrap_or((word, 0))
}

pub fn is_marker(instruction: Instruction) -> bool {
    Marker::of(instruction).is_some()
}

pub fn any_in(function: Function) -> bool {
    function.instructions().any(is_marker)
}

/// Each marker among some instructions, with its call. The IR may then be changed.
pub fn collect(code: impl Iterator<Item = Instruction>) -> Vec<(Instruction, Marker)> {
    code.filter_map(|at| Some((at, Marker::of(at)?))).collect()
}

pub fn remove_declarations(module: Module) {
    for function in module.functions().collect::<Vec<_>>() {
        let is_ours = function.name().starts_with(PREFIX.as_bytes()) && !function.is_defined();
        if is_ours && function.users().next().is_none() {
            function.erase();
        }
    }
}
