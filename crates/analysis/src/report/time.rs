//! Samples split into the program's own code, libraries and the kernel.

use std::collections::BTreeMap;

use pathprof_profile::program::Program;

use super::callers::CallerShare;
use super::ranking::Ranking;
use super::{LeftOut, Query, UserCalls};
use crate::outside::{Boundary, OutsideCallee, OutsideTime};
use crate::route::{InlineFrame, Library, Places};

/// Its shares are of all samples, so with those on no path they sum to 1.
pub struct TimeSplit {
    pub own: f64,
    pub libraries: f64,
    pub kernel: f64,
    /// In the selected functions, heaviest first.
    pub calls: Vec<OutsideCall>,
    pub calls_left_out: LeftOut,
}

pub struct OutsideCall {
    pub callee: OutsideCallee,
    /// Its share includes the kernel's.
    pub caller: CallerShare,
    pub kernel: f64,
}

impl TimeSplit {
    pub(super) fn of(
        program: &Program,
        query: &Query,
        ranking: &Ranking,
        boundary: &Boundary,
        user_calls: UserCalls,
    ) -> Option<Self> {
        let (event, sampling) = ranking.sampling.as_ref()?;
        let mut is_selected = vec![false; program.functions.len()];
        ranking.functions.iter().for_each(|it| is_selected[it.function] = true);
        let (mut libraries, mut kernel) = (0.0, 0.0);
        let mut calls: BTreeMap<_, OutsideCall> = BTreeMap::new();
        for (index, function) in program.functions.iter().enumerate() {
            for OutsideTime { site, callee, in_library, in_kernel } in
                boundary.times(function, function.paths.values(), event)
            {
                let (in_library, in_kernel) =
                    (sampling.share(in_library), sampling.share(in_kernel));
                (libraries, kernel) = (libraries + in_library, kernel + in_kernel);
                if !is_selected[index] {
                    continue;
                }
                let mut direct = CallerShare::new(function, site, query.library, 1.0);
                if let Some(scope) = function.map().scope.filter(|_| site.is_none()) {
                    let origin = Places::new(&function.module, query.library).origin(scope);
                    direct.at = Some(InlineFrame { line: origin.function_line, column: 0, origin });
                }
                let is_folded = query.library == Library::Folded
                    && direct.at.as_ref().is_none_or(|at| at.origin.is_library);
                let mut callers = Vec::from_iter(
                    is_folded.then(|| user_calls(index)).into_iter().flatten().map(|it| it.1),
                );
                let rest = 1.0 - callers.iter().map(|it| it.share).sum::<f64>();
                callers.extend((rest > 1e-9).then_some(CallerShare { share: rest, ..direct }));
                for caller in callers {
                    let (part, line) = (
                        caller.share,
                        caller.at.as_ref().map(|at| (at.origin.file_name(), at.line)),
                    );
                    let sum = calls.entry((callee.clone(), caller.name.clone(), line)).or_insert(
                        OutsideCall {
                            callee: callee.clone(),
                            caller: CallerShare { share: 0.0, ..caller },
                            kernel: 0.0,
                        },
                    );
                    sum.caller.share += part * (in_library + in_kernel);
                    sum.kernel += part * in_kernel;
                }
            }
        }
        let mut calls = Vec::from_iter(calls.into_values());
        calls.sort_by(|one, other| other.caller.share.total_cmp(&one.caller.share));
        let rest = calls.split_off(query.top.min(calls.len()));
        let share = rest.iter().fold(0.0, |sum, it| sum + it.caller.share);
        let own = (sampling.share(sampling.on_paths) - libraries - kernel).max(0.0);
        Some(Self {
            own,
            libraries,
            kernel,
            calls,
            calls_left_out: LeftOut { count: rest.len() as u64, share },
        })
    }
}
