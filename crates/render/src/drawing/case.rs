//! Finds the `case` label that a `switch` took, since the IR knows only its number.

use pathprof_profile::map::Terminator;

use super::{PathDrawer, ShownLine};
use crate::terminal::truncate;
use pathprof_analysis::route::Decision;

impl PathDrawer<'_> {
    /// The label that a `switch` or computed goto went to: the nearest above the target's first
    /// code, with no other code between them.
    pub(super) fn case_line(&self, decision: &Decision) -> Option<u32> {
        const MOST_LINES: usize = 80;
        let terminator = &self.router.block(decision.block).terminator;
        if !matches!(terminator, Terminator::Switch { .. } | Terminator::Indirect { .. }) {
            return None;
        }
        let (_, frame) = decision.to.seen_from(&decision.at)?;
        let source = self.source(&frame.origin);
        let has_no_code = |&line: &u32| line == frame.line || !self.has_code(&frame.origin, line);
        let mut above = (1..=frame.line).rev().take(MOST_LINES).take_while(has_no_code);
        above.find(|&line| source.bytes(line).is_some_and(is_case_label))
    }

    /// The source text of the label that a decision went to, and how many others share its code.
    pub fn case_text(&self, decision: &Decision) -> Option<String> {
        let line = self.case_line(decision)?;
        let source = self.source(&decision.to.seen_from(&decision.at)?.1.origin);
        let text = ShownLine::of(&source, line, &[]).text;
        let label = text.split(" {").next()?.split("/*").next()?.split("//").next()?;
        let label = label.split(": ").next()?.trim().trim_end_matches([':', '{']);
        let others = match &self.router.block(decision.block).terminator {
            Terminator::Switch { default, cases, .. } if label != "default" => {
                let targets = cases.iter().map(|(_, target)| target).chain([default]);
                targets.filter(|&&target| target == decision.target).count() - 1
            }
            _ => 0,
        };
        let others = (others > 0).then(|| format!(" or {others} more"));
        source
            .state
            .is_reliable()
            .then(|| format!("{}{}", truncate(label, 40), others.unwrap_or_default()))
    }
}

/// `case …`, `default:`, or a macro such as `vmcase(…)` or `CASE(…)` that stands for one.
fn is_case_label(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let length =
        line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    let (word, rest) = (line[..length].to_ascii_lowercase(), line[length..].trim_ascii_start());
    word == b"case"
        || (word == b"default" && rest.starts_with(b":"))
        || ([&b"vmcase"[..], b"vm_case", b"target"].contains(&&*word) && rest.starts_with(b"("))
}
