//! Lists paths as numbers, blocks and source lines.

mod contexts;
pub mod json;
pub mod legacy;
pub mod text;

pub use contexts::Contexts;
