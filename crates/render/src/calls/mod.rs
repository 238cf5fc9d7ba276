//! `pathprof calls`: each function's callers and callees.

pub mod json;
pub mod text;

use pathprof_analysis::calls::{CallEdge, CallGraph, Callee, Ranked, locations_of};
use pathprof_analysis::route::is_standard_library;
use pathprof_profile::context::CallSite;
use pathprof_profile::map::Location;
use pathprof_profile::names::demangle;
use pathprof_profile::program::Function;
use pathprof_profile::short_name::short_name;
use pathprof_profile::text::from_bytes;

pub struct Listing<'a> {
    pub graph: &'a CallGraph<'a>,
    /// Every function that was asked for.
    pub ranked: Vec<Ranked<'a>>,
    /// How many of them to show.
    pub top: usize,
    /// The event that they are ranked by, if not by cost.
    pub event: Option<&'a str>,
}

impl<'a> Listing<'a> {
    fn function(&self, index: usize) -> &'a Function {
        &self.graph.tree.program.functions[index]
    }

    fn callee_symbol(&self, edge: &CallEdge<'a>) -> Option<&'a [u8]> {
        match edge.callee {
            Callee::Function(index) => Some(self.function(index).symbol()),
            Callee::Uninstrumented(symbol) => Some(symbol),
            Callee::Unknown => None,
        }
    }
}

fn short(symbol: &[u8]) -> String {
    short_name(&demangle(symbol))
}

/// Such as `parse.c:12`.
fn place(function: &Function, at: &Location) -> String {
    let module = &*function.module;
    let name = module[module[at.scope].file].name.rsplit(|&byte| byte == b'/').next();
    format!("{}:{}", from_bytes(name.unwrap_or_default()), at.line)
}

/// Such as `parse.c:12`, or `parse.c:12 › push vec.h:40` for a call in inlined code. The standard
/// library's frames count as part of the line that called them.
pub(crate) fn site(function: &Function, site: Option<CallSite>) -> String {
    let module = &*function.module;
    let mut stack = locations_of(function, site);
    let is_users = |at: &&Location| !is_standard_library(&module[module[at.scope].file]);
    stack.truncate(stack.iter().rposition(is_users).unwrap_or(0) + 1);
    let named = |at: &Location| {
        format!("{} {}", short(&module[module[at.scope].symbol]), place(function, at))
    };
    match stack[..] {
        [] => String::new(),
        [only] => place(function, only),
        [outer, inner] => format!("{} › {}", place(function, outer), named(inner)),
        [outer, .., inner] => format!("{} › … › {}", place(function, outer), named(inner)),
    }
}
