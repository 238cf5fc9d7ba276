//! Works out each frame's calling context from its caller's.

use std::collections::HashMap;

/// The contexts of a run. Each is a list of symbols, outermost first, that ends in its own.
#[derive(Default)]
pub struct Contexts {
    stacks: Vec<Vec<String>>,
    /// Indices into `stacks`.
    by_stack: HashMap<Vec<String>, usize>,
    of_frame: HashMap<usize, usize>,
}

impl Contexts {
    /// Recursion folds: a call to a function that is in the caller's context goes back to there.
    pub fn enter(&mut self, frame: usize, symbol: &str, caller: Option<usize>) {
        let outer = caller.map_or(&[][..], |caller| &self.stacks[self.of_frame[&caller]]);
        let kept = outer.iter().take_while(|name| *name != symbol).cloned();
        let stack: Vec<_> = kept.chain([symbol.to_owned()]).collect();
        let index = *self.by_stack.entry(stack).or_insert_with_key(|stack| {
            self.stacks.push(stack.clone());
            self.stacks.len() - 1
        });
        self.of_frame.insert(frame, index);
    }

    /// The symbols of a frame's callers, outermost first.
    pub fn callers(&self, frame: usize) -> &[String] {
        self.stacks[self.of_frame[&frame]].split_last().expect("a context is not empty").1
    }
}

#[test]
fn recursion_goes_back_to_the_first_call() {
    let mut contexts = Contexts::default();
    for (frame, symbol) in ["main", "even", "odd", "even", "leaf"].into_iter().enumerate() {
        contexts.enter(frame, symbol, frame.checked_sub(1));
    }
    assert_eq!(contexts.callers(2), ["main", "even"]);
    assert_eq!(contexts.callers(3), ["main"]);
    assert_eq!(contexts.callers(4), ["main", "even"]);
}
