//! Rewrites markers into fewer or cheaper ones that give the same counts.
//!
//! In each file's example, `count(w)` adds one to word `w` of the slab, and `count(w, n)` adds `n`.

mod choice;
mod count_at_header;
mod fold_selects;
mod induction;
mod later_paths;
mod merge_counts;
mod register_counters;
mod short_cycles;
mod simple_loop;
mod sink_counts;
mod tail_calls;

pub use count_at_header::count_at_headers;
pub use fold_selects::fold_selects;
pub use merge_counts::merge_counts;
pub use short_cycles::isolate_short_cycles;
pub use sink_counts::{Stage, sink_counts};
pub use tail_calls::hoist_markers_above_tail_calls;
