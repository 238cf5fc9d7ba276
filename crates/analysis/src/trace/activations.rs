//! Rebuilds the calls from a stretch of events.
//!
//! A path's event comes after those of the calls inside it. So the events give the nesting, and the
//! path's call sites say where in it each call was made. The stretch may begin or end mid-call.

use pathprof_paths::{EndKind, StartKind};
use pathprof_profile::map::{At, Call, LocationId};

use super::Recording;

/// What one call of a function did within the stretch.
pub struct Activation {
    /// An index into the program's functions.
    pub function: usize,
    /// Where its caller called it, if that path is in the stretch.
    pub site: Option<LocationId>,
    pub turns: Vec<Turn>,
}

/// One path, and the calls made along it.
pub struct Turn {
    /// Its index among the stretch's paths, and its terminal. `None` if it ends after the stretch.
    pub path: Option<(usize, u32)>,
    pub calls: Vec<Activation>,
}

struct OpenCall {
    activation: Activation,
    /// The calls that the path in progress has made.
    calls: Vec<Activation>,
    /// Set once its last path has ended, ahead of a tail call or a no-return call.
    last_call: Option<Call>,
    has_returned: bool,
}

struct Stack<'a> {
    recording: &'a Recording,
    open: Vec<OpenCall>,
    /// Calls whose caller has not been seen.
    outermost: Vec<Activation>,
}

/// The outermost calls in order. Calls that have no path in the stretch are left out.
pub fn rebuild(recording: &Recording, terminals: impl Iterator<Item = u32>) -> Vec<Activation> {
    let mut stack = Stack { recording, open: Vec::new(), outermost: Vec::new() };
    let mut paths = 0;
    for terminal in terminals {
        if recording.number(terminal).is_some() {
            stack.finish_path(paths, terminal);
            paths += 1;
        } else {
            stack.enter(recording.function_index(terminal));
        }
    }
    stack.close_down_to(0);
    stack.outermost
}

impl Stack<'_> {
    fn enter(&mut self, function: usize) {
        // A tail call to code that is not traced has no events, and is over by now.
        while let Some(top) = self.open.last()
            && top.has_returned
            && !top.last_call.is_some_and(|call| self.may_call(top, &call, function))
        {
            self.close_down_to(self.open.len() - 1);
        }
        self.push(function, Vec::new());
    }

    fn push(&mut self, function: usize, calls: Vec<Activation>) {
        let activation = Activation { function, site: None, turns: Vec::new() };
        self.open.push(OpenCall { activation, calls, last_call: None, has_returned: false });
    }

    fn finish_path(&mut self, index_in_stretch: usize, terminal: u32) {
        let function = self.recording.function_index(terminal);
        let path = self.recording.path(terminal).expect("the event is a path");
        let is_running =
            |running: &OpenCall| running.activation.function == function && !running.has_returned;
        match self.open.iter().rposition(is_running) {
            // Any calls above it were left by a tail call, an exception or `longjmp`.
            Some(index) => self.close_down_to(index + 1),
            None if path.start == StartKind::Resume && path.end == EndKind::Suspend => {
                self.push(function, Vec::new());
            }
            None => {
                self.close_down_to(0);
                let calls = std::mem::take(&mut self.outermost);
                self.push(function, calls);
            }
        }
        let mut running = self.open.pop().expect("found or pushed above");
        let blocks = &self.recording.function(terminal).map().blocks;
        let sites = path.blocks.iter().flat_map(|&block| &blocks[block as usize].calls);
        let (after, mut sites): (Vec<&Call>, Vec<&Call>) =
            sites.partition(|call| call.after_path_end);
        let mut calls = std::mem::take(&mut running.calls);
        let mut unexplained = sites.last().copied().filter(|site| site.callee.is_some());
        // Backwards, because the stretch may have begun after the first calls.
        for callee in calls.iter_mut().rev() {
            let fits = |site: &&Call| self.may_call(&running, site, callee.function);
            if let Some(index) = sites.iter().rposition(fits) {
                callee.site = sites[index].location;
                unexplained = unexplained.filter(|&last| !std::ptr::eq(last, sites[index]));
                sites.truncate(index);
            }
        }
        running.activation.turns.push(Turn { path: Some((index_in_stretch, terminal)), calls });
        // With `at=source` the map cannot know which calls the optimiser made into tail calls.
        let may_be_tail = self.recording.function(terminal).module.at == At::Source
            && path.end == EndKind::Return
            && index_in_stretch > 0;
        running.last_call = after.first().copied().or(unexplained.filter(|_| may_be_tail)).copied();
        running.has_returned =
            matches!(path.end, EndKind::Return | EndKind::Unwind | EndKind::Suspend);
        let is_over = running.has_returned && running.last_call.is_none();
        self.open.push(running);
        if is_over {
            self.close_down_to(self.open.len() - 1);
        }
    }

    fn may_call(&self, caller: &OpenCall, site: &Call, callee: usize) -> bool {
        let functions = &self.recording.program.functions;
        let module = &functions[caller.activation.function].module;
        site.callee.is_none_or(|symbol| module[symbol] == *functions[callee].symbol())
    }

    fn close_down_to(&mut self, depth: usize) {
        while self.open.len() > depth {
            let OpenCall { mut activation, calls, .. } =
                self.open.pop().expect("the stack is deeper");
            if activation.turns.is_empty() {
                // Only its entry is in the stretch, so its callees stand in for it.
                calls.into_iter().for_each(|callee| self.hand_to_caller(callee));
                continue;
            }
            if !calls.is_empty() {
                activation.turns.push(Turn { path: None, calls });
            }
            self.hand_to_caller(activation);
        }
    }

    fn hand_to_caller(&mut self, mut callee: Activation) {
        let Some(caller) = self.open.last_mut() else { return self.outermost.push(callee) };
        match (caller.last_call.take(), caller.activation.turns.last_mut()) {
            (Some(site), Some(turn)) => {
                callee.site = site.location;
                turn.calls.push(callee);
            }
            _ => caller.calls.push(callee),
        }
    }
}
