//! What the stages share: markers, what instructions can do, and units.

pub mod effects;
pub mod marker;
mod tail_call;
mod unit;

pub use marker::Marker;
pub use tail_call::TailCall;
pub use unit::{Node, Unit};
