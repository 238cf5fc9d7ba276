//! What the JSON of every command shares.

use std::io::{self, Write};

use pathprof_profile::program::Program;
use serde::{Serialize, Serializer};

/// Declares an object's fields, in order, and fills them. A promised field states its type, so that
/// a change to the model cannot change the JSON unnoticed. Fields after a `;` are left out if `None`.
macro_rules! object {
    ($($(#[$attribute:meta])* $field:ident $(: $type:ty)? = $value:expr),* $(,)?
     $(; $($optional:ident: $its_type:ty = $option:expr,)*)?) => {{
        #[derive(serde::Serialize)]
        struct Object<$($field,)* $($($optional),*)?> {
            $($(#[$attribute])* $field: $field,)*
            $($(#[serde(skip_serializing_if = "Option::is_none")] $optional: Option<$optional>),*)?
        }
        Object {
            $($field: std::convert::identity$(::<$type>)?($value),)*
            $($($optional: std::convert::identity::<$its_type>($option)),*)?
        }
    }};
}
pub(crate) use object;

pub fn skipped(program: &Program) -> impl Serialize {
    Vec::from_iter(program.skipped.iter().map(|function| {
        object! { symbol: &str = &function.symbol, reason: &str = &function.reason }
    }))
}

pub fn incomplete(program: &Program) -> impl Serialize {
    Vec::from_iter(program.incomplete.iter().map(|missing| {
        object! { reason: &str = missing.reason, message: &str = &missing.message }
    }))
}

/// Writes one line of JSON.
pub fn write(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    // The serialiser makes many tiny writes, which are slow through `dyn`.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// An array whose items are made as they are written, so that it is never held whole.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
