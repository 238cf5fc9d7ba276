//! Lists paths as numbers, blocks and source lines.

pub mod json;
pub mod legacy;
pub mod text;
