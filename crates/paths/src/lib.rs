//! Ball-Larus path numbering on plain graphs.
//!
//! Describe a function as a [`Cfg`], call [`Cfg::mark_back_edges`], and make a [`Plan`]. The plan
//! says where to update the path register and where to count, and its [`Numbering`] turns the
//! counted numbers back into blocks.
#![forbid(unsafe_code)]

mod cfg;
mod cuts;
mod dag;
mod numbering;
mod plan;
mod spanning_tree;
mod values;

pub use cfg::{Block, BlockId, Cfg, Edge, Role};
pub use numbering::{End, EndKind, Input, InvalidNumbering, Node, Numbering, Path, StartKind};
pub use plan::{Number, Place, Plan, Site, Update};
