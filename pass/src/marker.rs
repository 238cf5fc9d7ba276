//! Calls that stand for counting until the optimiser has finished.
//!
//! They touch only memory that the program cannot see, so they hinder little, and their arguments
//! are ordinary values that constant folding can simplify.

use pathprof_profile::map::CounterTable;

use crate::llvm::{Builder, Module, Type, Value};

const PREFIX: &str = "pathprof.";

/// `memory(inaccessiblemem: readwrite)`, as LLVM encodes it.
const ONLY_INACCESSIBLE_MEMORY: u64 = 0b11 << 2;

#[derive(Clone, Copy, Debug)]
pub enum Marker {
    /// Adds to a word of the slab.
    Count { word: Value, amount: Value },
    /// Adds one to a key's count.
    Hash { table: CounterTable, key: Value },
    /// The module's function with this index has been entered. Not in `mode=count`.
    Entry { function: Value },
    /// One of its paths has ended. Not in `mode=count`.
    Path { function: Value, number: Value },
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
        };
        let name = format!("{PREFIX}{name}");
        let module = builder.module;
        let callee = module.function(&name).unwrap_or_else(|| declare(module, &name, &arguments));
        builder.call(callee, &arguments);
    }

    pub fn of(instruction: Value) -> Option<Self> {
        let name = instruction.callee_name()?.strip_prefix(PREFIX.as_bytes())?;
        let argument = |index| instruction.operand(index);
        Some(match name {
            b"count" => Self::Count { word: argument(0), amount: argument(1) },
            b"entry" => Self::Entry { function: argument(0) },
            b"path" => Self::Path { function: argument(0), number: argument(1) },
            _ => {
                let table = str::from_utf8(name).ok()?.strip_prefix("hash.")?;
                let (first_word, bits) = table.split_once('.')?;
                let (first_word, bits) = (first_word.parse().ok()?, bits.parse().ok()?);
                Self::Hash { table: CounterTable { first_word, bits }, key: argument(0) }
            }
        })
    }
}

fn declare(module: Module, name: &str, arguments: &[Value]) -> Value {
    let function = module.declare(name, &vec![Type::Word; arguments.len()]);
    for attribute in ["nounwind", "willreturn", "nosync", "nofree", "nocallback"] {
        function.add_attribute(attribute, 0);
    }
    function.add_attribute("memory", ONLY_INACCESSIBLE_MEMORY);
    // The inliner should decide as it would without the markers.
    function.add_tag(c"call-inline-cost", c"0");
    function
}

/// A word's varying part, and the constant that is added last. That costs nothing, since it becomes
/// part of the address.
pub fn split_offset(word: Value) -> (Value, u64) {
    let offset = word.is_addition().then(|| word.operand(1).as_integer()).flatten();
    offset.map_or((word, 0), |offset| (word.operand(0), offset as u64))
}

pub fn is_marker(instruction: Value) -> bool {
    Marker::of(instruction).is_some()
}

pub fn any_in(function: Value) -> bool {
    function.instructions().any(is_marker)
}

pub fn remove_declarations(module: Module) {
    for function in module.functions() {
        let is_ours = function.name().starts_with(PREFIX.as_bytes()) && !function.is_defined();
        if is_ours && function.users().next().is_none() {
            function.erase_function();
        }
    }
}
