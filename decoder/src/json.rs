//! Writes JSON results.

use std::io::Write;

use serde::{Serialize, Serializer};

/// Writes one line of JSON.
pub fn write(out: &mut dyn Write, value: &impl Serialize) -> anyhow::Result<()> {
    // The serialiser makes many tiny writes, which are slow through `dyn`.
    let mut out = std::io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// An array whose items are made as they are written, so that it is never held whole.
pub struct Lazy<F>(pub F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}
