//! Prints counted loops. Each ends even if a `goto` enters it in the middle.

use super::emit::{Body, Open, OpenLoop};
use super::shape::{Counter, Loop, Trips};

/// Loops that spend no fuel multiply the running time, so together they may only turn this often.
const FREE_TURNS: u32 = 600;
const MOST_SMALL_TRIPS: u32 = 8;

impl Counter {
    fn ty(self) -> String {
        match self {
            Self::Wrapping { bits, .. } | Self::Bounded { bits, .. } => format!("i{bits}"),
            Self::Pointer { .. } => "ptr".into(),
            Self::Strided | Self::Halving => "i32".into(),
        }
    }

    /// A counter and an end that are one turn apart.
    fn last_turn(self) -> [String; 2] {
        match self {
            Self::Wrapping { step, .. } | Self::Bounded { step, .. } => {
                ["0".into(), step.to_string()]
            }
            Self::Pointer { step } => {
                ["@data".into(), format!("getelementptr (i8, ptr @data, i64 {step})")]
            }
            Self::Strided | Self::Halving => ["0".into(), "0".into()],
        }
    }
}

impl Body {
    /// From the innermost outwards.
    pub fn loops(&self) -> impl Iterator<Item = &OpenLoop> {
        self.open.iter().rev().filter_map(|open| match open {
            Open::Loop(open) => Some(open),
            _ => None,
        })
    }

    /// The innermost loop's counter as an `i32`, or outside loops the argument.
    pub fn loop_index(&mut self) -> String {
        let Some(open) = self.loops().next().cloned() else { return "%argument".into() };
        let ty = open.shape.counter.ty();
        let counter = self.load(&ty, &open.counter);
        if ty != "ptr" {
            return self.resize(&counter, &ty, "i32");
        }
        let address = self.value(&format!("ptrtoint ptr {counter} to i64"));
        let offset = self.value(&format!("sub i64 {address}, ptrtoint (ptr @data to i64)"));
        self.resize(&offset, "i64", "i32")
    }

    pub fn open_loop(&mut self, shape: Loop) {
        let ty = shape.counter.ty();
        let [counter, end] = shape.counter.last_turn().map(|initial| self.variable(&ty, &initial));
        let (trips, free_turns) = self.trips(shape);
        let [first, last] = self.bounds(shape.counter, &trips);
        self.store(&ty, &first, &counter);
        self.store(&ty, &last, &end);
        let [header, turn, latch, done, after] =
            ["header", "turn", "latch", "done", "after"].map(|stem| self.name(stem));
        let open = OpenLoop { shape, counter, end, free_turns, header, done, latch, after };
        self.fall_into(&open.header);
        if shape.tests_first {
            self.test(&open, &turn);
            self.begin(&turn);
        }
        self.open.push(Open::Loop(open));
    }

    pub fn close_loop(&mut self, open: &OpenLoop) {
        self.fall_into(&open.latch);
        self.latch(open);
        self.begin(&open.done);
        let ty = open.shape.counter.ty();
        let [counter, end] = open.shape.counter.last_turn();
        self.store(&ty, &counter, &open.counter);
        self.store(&ty, &end, &open.end);
        self.fall_into(&open.after);
    }

    /// Steps the counter and ends the block.
    pub fn latch(&mut self, open: &OpenLoop) {
        let ty = open.shape.counter.ty();
        let old = self.load(&ty, &open.counter);
        let new = self.value(&match open.shape.counter {
            Counter::Wrapping { step, .. } => format!("add {ty} {old}, {step}"),
            Counter::Bounded { step, .. } => format!("add nsw {ty} {old}, {step}"),
            Counter::Pointer { step } => format!("getelementptr i8, ptr {old}, i64 {step}"),
            Counter::Strided => format!("add nuw i32 {old}, %stride"),
            Counter::Halving => format!("lshr i32 {old}, 1"),
        });
        self.store(&ty, &new, &open.counter);
        if open.shape.tests_first {
            self.jump(&open.header);
        } else {
            self.test(open, &open.header);
        }
    }

    fn test(&mut self, open: &OpenLoop, again: &str) {
        let ty = open.shape.counter.ty();
        let predicate = match open.shape.counter {
            Counter::Bounded { step: 0.., .. } => "slt",
            Counter::Bounded { .. } => "sgt",
            Counter::Strided => "ult",
            _ => "ne",
        };
        let (counter, end) = (self.load(&ty, &open.counter), self.load(&ty, &open.end));
        let more = self.value(&format!("icmp {predicate} {ty} {counter}, {end}"));
        self.branch(&more, again, &open.done);
    }

    /// An `i32` that is 0 only for a loop that tests first, and the most turns that are free.
    fn trips(&mut self, shape: Loop) -> (String, u32) {
        let outer_turns: u32 = self.loops().map(|open| open.free_turns).product();
        let (trips, most) = match shape.trips {
            Trips::Constant(trips) => (trips.to_string(), trips),
            Trips::Argument | Trips::OuterIndex => {
                let is_argument = matches!(shape.trips, Trips::Argument);
                let source = if is_argument { "%argument".into() } else { self.loop_index() };
                (self.value(&format!("urem i32 {source}, {MOST_SMALL_TRIPS}")), MOST_SMALL_TRIPS)
            }
            Trips::RandomBelow(limit) => {
                let random = self.random();
                (self.value(&format!("urem i32 {random}, {limit}")), FREE_TURNS + 1)
            }
        };
        let trips = match shape.trips {
            Trips::Constant(_) => trips,
            _ if shape.tests_first => trips,
            _ => self.value(&format!("add i32 {trips}, 1")),
        };
        if outer_turns * most <= FREE_TURNS {
            return (trips, most);
        }
        let has_fuel = self.spend(&trips);
        (self.value(&format!("select i1 {has_fuel}, i32 {trips}, i32 1")), 1)
    }

    /// The counter's first value and its end.
    fn bounds(&mut self, counter: Counter, trips: &str) -> [String; 2] {
        let ty = counter.ty();
        let mut distance = |ty: &str, step: i8| {
            let trips = self.resize(trips, "i32", ty);
            self.value(&format!("mul {ty} {trips}, {step}"))
        };
        match counter {
            Counter::Wrapping { start, step, .. } => {
                let distance = distance(&ty, step);
                [start.to_string(), self.value(&format!("add {ty} {distance}, {start}"))]
            }
            Counter::Bounded { step: step @ 0.., .. } => {
                let distance = distance(&ty, step);
                ["0".into(), self.value(&format!("sub {ty} {distance}, {}", step / 2))]
            }
            Counter::Bounded { step, .. } => [distance(&ty, -step), "0".into()],
            Counter::Pointer { step } => {
                let distance = distance("i64", step);
                [
                    "@data".into(),
                    self.value(&format!("getelementptr i8, ptr @data, i64 {distance}")),
                ]
            }
            Counter::Strided => ["0".into(), self.value(&format!("mul i32 {trips}, %stride"))],
            Counter::Halving => [trips.into(), "0".into()],
        }
    }

    fn resize(&mut self, value: &str, from: &str, to: &str) -> String {
        let bits = |ty: &str| ty[1..].parse::<u8>().expect("an integer type");
        match bits(from).cmp(&bits(to)) {
            std::cmp::Ordering::Less => self.value(&format!("zext {from} {value} to {to}")),
            std::cmp::Ordering::Equal => value.into(),
            std::cmp::Ordering::Greater => self.value(&format!("trunc {from} {value} to {to}")),
        }
    }
}
