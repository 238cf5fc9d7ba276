//! The time that paths spend outside their own code: in what they call, and in the kernel.

use std::collections::{BTreeMap, HashMap, HashSet};

use pathprof_profile::context::CallSite;
use pathprof_profile::counts::Tally;
use pathprof_profile::flow::Flow;
use pathprof_profile::map::Call;
use pathprof_profile::names::demangle;
use pathprof_profile::program::{Function, Program};
use pathprof_profile::short_name::short_name;

/// Some of a path's samples, which were all taken in one call or in none.
pub struct OutsideTime {
    /// `None` for the kernel's work in the path's own code, such as a page fault.
    pub site: Option<CallSite>,
    pub callee: OutsideCallee,
    pub in_library: u64,
    pub in_kernel: u64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum OutsideCallee {
    Named(String),
    Pointer,
    NoCall,
}

/// The site and the call with an index in the order of a function's map.
pub fn nth_call(function: &Function, index: u32) -> Option<(CallSite, &Call)> {
    let blocks = (0..).zip(&function.map().blocks);
    let mut calls = blocks.flat_map(|(block, it)| {
        (0..).zip(&it.calls).map(move |(call, it)| (CallSite { block, call }, it))
    });
    calls.nth(index as usize)
}

/// Tells the calls that leave instrumented code from those that only might have.
pub struct Boundary<'a> {
    instrumented: HashMap<&'a [u8], &'a Function>,
    /// The sites whose callee has a context, by their function's key.
    entered: HashSet<(u64, CallSite)>,
}

impl<'a> Boundary<'a> {
    /// `None` unless the program was built to tell where its samples fall.
    pub fn of(program: &'a Program) -> Option<Self> {
        let is_timed = |it: &Function| it.build.mode.samples() && it.build.mode.has_contexts();
        let caller =
            |parent: usize| program.functions[program.contexts[parent].function].key_number();
        program.functions.iter().any(is_timed).then(|| Self {
            instrumented: program.functions.iter().map(|it| (it.symbol(), it)).collect(),
            entered: program
                .contexts
                .iter()
                .filter_map(|it| Some((caller(it.parent?), it.site?)))
                .collect(),
        })
    }

    pub fn times<'t>(
        &self,
        function: &Function,
        tallies: impl IntoIterator<Item = &'t Tally>,
        event: &str,
    ) -> Vec<OutsideTime> {
        let mut by_call: BTreeMap<Option<u32>, [u64; 2]> = BTreeMap::new();
        for ((_, at), &samples) in
            tallies.into_iter().flat_map(|it| &it.outside).filter(|it| it.0.0 == event)
        {
            let sum = &mut by_call.entry(at.call).or_default()[usize::from(at.in_kernel)];
            *sum = sum.saturating_add(samples);
        }
        let time = |(index, [in_library, in_kernel]): (Option<u32>, [u64; 2])| {
            let call = index.and_then(|index| nth_call(function, index));
            let callee =
                call.and_then(|(site, call)| Some((site, self.callee(function, site, call)?)));
            match callee {
                Some((site, callee)) => {
                    Some(OutsideTime { site: Some(site), callee, in_library, in_kernel })
                }
                None => (in_kernel > 0).then_some(OutsideTime {
                    site: None,
                    callee: OutsideCallee::NoCall,
                    in_library: 0,
                    in_kernel,
                }),
            }
        };
        by_call.into_iter().filter_map(time).collect()
    }

    /// `None` for an instrumented function. What falls between the polls is then only its prologue.
    fn callee(&self, function: &Function, site: CallSite, call: &Call) -> Option<OutsideCallee> {
        let Some(mut symbol) = call.callee.map(|name| &function.module[name]) else {
            return (!self.entered.contains(&(function.key_number(), site)))
                .then_some(OutsideCallee::Pointer);
        };
        // A tail call's time falls on the caller's call, so the most frequent one takes its name.
        const MOST_TAIL_CALLS: usize = 8;
        for _ in 0..MOST_TAIL_CALLS {
            let Some(callee) = self.instrumented.get(symbol) else {
                return Some(OutsideCallee::Named(short_name(&demangle(symbol))));
            };
            let blocks = callee.map().blocks.iter().zip(Flow::of(callee).blocks);
            let tails = blocks.filter_map(|(block, runs)| {
                Some((block.calls.last().filter(|it| it.after_path_end && runs > 0)?, runs))
            });
            let Some(next) = tails.max_by_key(|it| it.1)?.0.callee else {
                return Some(OutsideCallee::Pointer);
            };
            symbol = &callee.module[next];
        }
        None
    }
}
