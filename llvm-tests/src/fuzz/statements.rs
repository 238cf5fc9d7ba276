//! Prints every shape but loops.

use super::emit::{Body, Open};
use super::shape::{Action, Condition, Shape, TailForm, Test, Via, Work};

/// High enough to keep recursion shallow.
const FUEL_PER_CALL: &str = "10";

impl Body {
    pub fn add(&mut self, shape: &Shape) {
        match *shape {
            Shape::Function { .. } => {}
            Shape::If(condition) => {
                let [then, otherwise, after] =
                    ["then", "else", "after"].map(|stem| self.name(stem));
                self.decide(condition, &then, &otherwise);
                self.begin(&then);
                self.open.push(Open::If { otherwise: Some(otherwise), after });
            }
            Shape::Else => {
                if let Some(Open::If { otherwise, after }) = self.open.last_mut()
                    && let Some(otherwise) = otherwise.take()
                {
                    let after = after.clone();
                    self.jump(&after);
                    self.begin(&otherwise);
                }
            }
            Shape::Loop(shape) => self.open_loop(shape),
            Shape::Try { catches } => {
                let pad = self.name("pad");
                self.open.push(Open::Try { pad, catches, invoking_blocks: Vec::new() });
            }
            Shape::End => self.close(),
            Shape::Label => {
                self.fall_into(&format!("label.{}", self.labels_placed));
                self.labels_placed += 1;
            }
            Shape::Goto { labels, via } if self.labels > 0 => self.goto(labels, via),
            Shape::Goto { .. } => {}
            Shape::When(condition, action) => {
                let [then, after] = ["then", "after"].map(|stem| self.name(stem));
                self.decide(condition, &then, &after);
                self.begin(&then);
                self.act(action, &after);
                self.begin(&after);
            }
            Shape::Diamonds { count, threshold } => {
                let condition = Condition { test: Test::Random(threshold), weights: None };
                for _ in 0..count {
                    [Shape::If(condition), Shape::Work(Work::Volatile), Shape::End]
                        .iter()
                        .for_each(|shape| self.add(shape));
                }
            }
            Shape::Switch { cases } => self.switch(cases),
            Shape::Call { function, indirect } => self.call_within(function, indirect),
            Shape::CallOut(name) => self.call_and_mix(&format!("@{name}")),
            Shape::SetJump => {
                let returned = self.value("call i32 @_setjmp(ptr %buffer) returns_twice");
                self.line("store ptr %buffer, ptr @jump_target");
                self.mix(&returned);
            }
            Shape::Work(work) => self.work(work),
            Shape::Unreachable => {
                let [dead, after] = ["dead", "after"].map(|stem| self.name(stem));
                self.jump(&after);
                self.begin(&dead);
                let random = self.random();
                let again = self.value(&format!("icmp eq i32 {random}, 0"));
                self.branch(&again, &dead, &after);
                self.begin(&after);
            }
        }
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some(Open::If { otherwise: Some(otherwise), .. }) => self.fall_into(&otherwise),
            Some(Open::If { after, .. }) => self.fall_into(&after),
            Some(Open::Loop(open)) => self.close_loop(&open),
            Some(Open::Try { pad, catches, invoking_blocks }) if !invoking_blocks.is_empty() => {
                self.landing_pad(&pad, catches, &invoking_blocks);
            }
            _ => {}
        }
    }

    fn decide(&mut self, condition: Condition, if_true: &str, if_false: &str) {
        let (value, mask, comparison) = match condition.test {
            Test::Random(threshold) => (self.random(), 255, ("ult", threshold)),
            Test::IndexBit(bit) => (self.loop_index(), 1 << bit, ("ne", 0)),
            Test::IndexBelow(limit) => (self.loop_index(), -1, ("ult", limit)),
            Test::IndexIs(index) => (self.loop_index(), -1, ("eq", index)),
            Test::ArgumentBit(bit) => ("%argument".into(), 256 << bit, ("ne", 0)),
            Test::Data => {
                let element = self.element();
                (self.value(&format!("load i32, ptr {element}")), 64, ("eq", 0))
            }
        };
        let masked = self.value(&format!("and i32 {value}, {mask}"));
        let holds = self.value(&format!("icmp {} i32 {masked}, {}", comparison.0, comparison.1));
        let weights = condition.weights.map_or_else(String::new, |(taken, other)| {
            format!(", !prof !{{!\"branch_weights\", i32 {taken}, i32 {other}}}")
        });
        self.line(&format!("br i1 {holds}, label %{if_true}, label %{if_false}{weights}"));
    }

    /// Goes on in a new block if `condition` holds.
    fn require(&mut self, condition: &str, otherwise: &str) {
        let allowed = self.name("allowed");
        self.branch(condition, &allowed, otherwise);
        self.begin(&allowed);
    }

    /// Ends the block. An action that makes no sense where it stands goes on to `after`.
    fn act(&mut self, action: Action, after: &str) {
        let enclosing = |outer: usize| self.loops().take(outer + 1).last().cloned();
        match action {
            Action::Break { outer } => {
                self.jump(&enclosing(outer).map_or(after.into(), |it| it.after))
            }
            Action::Continue { outer } => {
                self.jump(&enclosing(outer).map_or(after.into(), |it| it.latch));
            }
            Action::Latch => match enclosing(0) {
                Some(open) => self.latch(&open),
                None => self.jump(after),
            },
            Action::Return => self.leave(),
            Action::TailCall { .. } if self.calls_setjmp => self.jump(after),
            Action::TailCall { function, form } => {
                let has_fuel = self.spend(FUEL_PER_CALL);
                self.require(&has_fuel, after);
                self.tail_call(function % self.functions, form);
            }
            Action::Throw => {
                self.call("void @raise_error()", false);
                self.line("unreachable");
            }
            Action::LongJump => {
                let target = self.value("load ptr, ptr @jump_target");
                let is_set = self.value(&format!("icmp ne ptr {target}, null"));
                self.require(&is_set, after);
                let has_fuel = self.spend(FUEL_PER_CALL);
                self.require(&has_fuel, after);
                self.line("call void @jump_back()");
                self.line("unreachable");
            }
            Action::Exit => {
                let random = self.random();
                let is_due = self.value(&format!("icmp ult i32 {random}, 2000"));
                self.require(&is_due, after);
                self.line(&format!("call void @finish(i32 {random})"));
                self.line("unreachable");
            }
        }
    }

    fn tail_call(&mut self, function: usize, form: TailForm) {
        let argument = self.load("i32", "%state");
        let call = format!("call i32 @f.{function}(i32 {argument})");
        let marker = match form {
            TailForm::Must => "musttail",
            TailForm::Marked => "tail",
            TailForm::SharedReturn => {
                let result = self.value(&call);
                self.store("i32", &result, "%state");
                return self.jump("return");
            }
        };
        let result = self.value(&format!("{marker} {call}"));
        self.line(&format!("ret i32 {result}"));
    }

    fn goto(&mut self, labels: [usize; 2], via: Via) {
        let [first, second] = labels.map(|label| format!("label.{}", label % self.labels));
        let after = self.name("after");
        let (has_fuel, random) = (self.spend("3"), self.random());
        let choice = self.value(&format!("and i32 {random}, 3"));
        let choice = self.value(&format!("select i1 {has_fuel}, i32 {choice}, i32 0"));
        match via {
            Via::Branch => {
                let is_first = self.value(&format!("icmp eq i32 {choice}, 1"));
                self.branch(&is_first, &first, &after);
            }
            Via::Switch => self.line(&format!(
                "switch i32 {choice}, label %{after} [ i32 1, label %{first} i32 2, label %{second} ]"
            )),
            Via::IndirectBr => {
                let table = self.name(&format!("@targets.{}", self.index));
                let addresses = [&after, &first, &second, &after]
                    .map(|block| format!("ptr blockaddress(@f.{}, %{block})", self.index));
                self.globals += &format!("{table} = internal constant [4 x ptr] [{}]\n", addresses.join(", "));
                let entry = self.value(&format!("getelementptr ptr, ptr {table}, i32 {choice}"));
                let target = self.value(&format!("load ptr, ptr {entry}"));
                self.line(&format!("indirectbr ptr {target}, [label %{first}, label %{after}, label %{second}]"));
            }
            Via::CallBr => {
                let code = "cmpl $$1, $0; je ${1:l}; cmpl $$2, $0; je ${2:l}";
                self.line(&format!(
                    "callbr void asm sideeffect \"{code}\", \"r,!i,!i,~{{flags}}\"(i32 {choice}) \
                     to label %{after} [label %{first}, label %{second}]"
                ));
            }
        }
        self.begin(&after);
    }

    /// Some cases share a block, and some fall through, so that it cannot become a table.
    fn switch(&mut self, cases: u32) {
        let (stem, after) = (self.name("case"), self.name("after"));
        let random = self.random();
        let choice = self.value(&format!("urem i32 {random}, {}", cases + 2));
        let arms: String = (0..=cases)
            .map(|case| format!(" i32 {case}, label %{stem}.{}", case % cases))
            .collect();
        self.line(&format!("switch i32 {choice}, label %{after} [{arms} ]"));
        for case in 0..cases {
            self.begin(&format!("{stem}.{case}"));
            self.work(Work::Volatile);
            let falls_through = case % 3 == 0 && case + 1 < cases;
            self.jump(&if falls_through { format!("{stem}.{}", case + 1) } else { after.clone() });
        }
        self.begin(&after);
    }

    fn call_within(&mut self, function: usize, indirect: bool) {
        let function = function % self.functions;
        let after = self.name("after");
        // Calls to later functions from outside loops cannot repeat much, so they need no guard.
        if function <= self.index || self.loops().next().is_some() {
            let has_fuel = self.spend(FUEL_PER_CALL);
            self.require(&has_fuel, &after);
        }
        let mut callee = format!("@f.{function}");
        if indirect {
            let pointer = self.variable("ptr", &callee);
            callee = self.value(&format!("load volatile ptr, ptr {pointer}"));
        }
        self.call_and_mix(&callee);
        self.fall_into(&after);
    }

    fn call_and_mix(&mut self, callee: &str) {
        let argument = self.load("i32", "%state");
        let result = self.call(&format!("i32 {callee}(i32 {argument})"), true);
        self.mix(&result);
    }

    /// An invoke, if a `Try` is open.
    fn call(&mut self, call: &str, has_result: bool) -> String {
        let (result, normal) = (self.name("%result"), self.name("normal"));
        let assign = if has_result { format!("{result} = ") } else { String::new() };
        let pad = self.open.iter_mut().rev().find_map(|open| match open {
            Open::Try { pad, invoking_blocks, .. } => {
                invoking_blocks.push(self.block.clone());
                Some(pad.clone())
            }
            _ => None,
        });
        match pad {
            Some(pad) => {
                self.line(&format!("{assign}invoke {call} to label %{normal} unwind label %{pad}"));
                self.begin(&normal);
            }
            None => self.line(&format!("{assign}call {call}")),
        }
        result
    }

    fn landing_pad(&mut self, pad: &str, catches: bool, invoking_blocks: &[String]) {
        let after = self.name("after");
        self.jump(&after);
        self.begin(pad);
        let inputs = invoking_blocks.iter().zip(1..).map(|(block, n)| format!("[ {n}, %{block} ]"));
        let which = self.value(&format!("phi i32 {}", inputs.collect::<Vec<_>>().join(", ")));
        let clause = if catches { "catch ptr null" } else { "cleanup" };
        let caught = self.value(&format!("landingpad {{ ptr, i32 }} {clause}"));
        self.mix(&which);
        self.work(Work::Volatile);
        if catches {
            let exception = self.value(&format!("extractvalue {{ ptr, i32 }} {caught}, 0"));
            self.value(&format!("call ptr @__cxa_begin_catch(ptr {exception})"));
            self.line("call void @__cxa_end_catch()");
            self.jump(&after);
        } else {
            self.line(&format!("resume {{ ptr, i32 }} {caught}"));
        }
        self.begin(&after);
    }

    fn work(&mut self, work: Work) {
        let state = self.load("i32", "%state");
        match work {
            Work::Mix => drop(self.random()),
            Work::Volatile => self.line(&format!("store volatile i32 {state}, ptr @sink")),
            Work::Store | Work::Sum => {
                let element = self.element();
                let old = self.value(&format!("load i32, ptr {element}"));
                let sum = self.value(&format!("add i32 {old}, {state}"));
                match work {
                    Work::Store => self.line(&format!("store i32 {sum}, ptr {element}")),
                    _ => self.store("i32", &sum, "%state"),
                }
            }
        }
    }

    /// The address of this turn's element of `@data`.
    fn element(&mut self) -> String {
        let index = self.loop_index();
        let index = self.value(&format!("and i32 {index}, 511"));
        self.value(&format!("getelementptr inbounds i32, ptr @data, i32 {index}"))
    }
}
