//! The words for time in libraries and the kernel.

use pathprof_analysis::outside::OutsideCallee;
use pathprof_analysis::report::{FlameFrame, HotPath};

use super::breakdown::BreakdownTable;
use super::{View, phrases};
use crate::numbers::{counted, percent};

pub fn callee(callee: &OutsideCallee) -> &str {
    match callee {
        OutsideCallee::Named(name) => name,
        OutsideCallee::Pointer => "(a function pointer)",
        OutsideCallee::NoCall => "(page faults and interrupts)",
    }
}

pub fn frame_name(frame: &FlameFrame) -> &str {
    frame.outside.as_ref().map_or(&frame.name, callee)
}

/// Such as `Its samples fall 80% in printf (a.c:12).`
pub fn of_path(path: &HotPath) -> Option<String> {
    let each = path.outside.iter().map(|(name, call)| {
        let at = call.at.is_some().then(|| format!(" ({})", phrases::site(&call.at)));
        format!("{} in {}{}", percent(call.share), callee(name), at.unwrap_or_default())
    });
    Some(format!("Its samples fall {}.", each.reduce(|list, next| format!("{list}, {next}"))?))
}

impl View<'_> {
    pub(super) fn time_split(&self) -> Option<String> {
        let event = &self.report.sampling.as_ref()?.event;
        let Some(split) = &self.report.time_split else {
            return Some(format!(
                "A path's {event} includes the libraries and the kernel that it calls. To see \
                 which, and for whom, build with --pp-for=time."
            ));
        };
        let [own, libraries, kernel] = [split.own, split.libraries, split.kernel].map(percent);
        Some(format!(
            "Of the {event}, {own} is in own code, {libraries} in libraries and {kernel} in the kernel."
        ))
    }

    pub(super) fn outside_calls(&self) -> Option<BreakdownTable> {
        let (split, sampling) =
            self.report.time_split.as_ref().zip(self.report.sampling.as_ref())?;
        let rows = split.calls.iter().map(|call| {
            let words = [
                callee(&call.callee).to_owned(),
                call.caller.name.clone(),
                phrases::site(&call.caller.at),
            ];
            (vec![percent(call.caller.share), percent(call.kernel)], words.into())
        });
        let rest = split.calls_left_out;
        let more = (rest.count > 0).then(|| {
            format!(
                "Not listed: {}, with {}. ",
                counted(rest.count, "call site"),
                percent(rest.share)
            )
        });
        (!split.calls.is_empty()).then(|| BreakdownTable {
            title: format!("The {} in other code, by call site", sampling.event),
            figure_titles: vec![sampling.event.clone(), "in the kernel".to_owned()],
            word_titles: vec!["callee", "called by", "where"],
            rows: rows.collect(),
            footer: more.unwrap_or_default() + "These are part of the calling paths' shares.",
        })
    }
}
