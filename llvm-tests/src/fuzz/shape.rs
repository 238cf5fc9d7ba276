//! A random program as a flat list of shapes.
//!
//! Any list is a valid program that ends: a stray `End` is ignored, what is left open is closed,
//! and references wrap around. So a shrinker may remove any shape.

use fastrand::Rng;

#[derive(Clone, Debug)]
pub enum Shape {
    /// Begins the next function. One that is `exported` has its address taken by the driver.
    Function {
        linkage: &'static str,
        attributes: &'static str,
        exported: bool,
    },
    If(Condition),
    Else,
    Loop(Loop),
    /// Calls inside it are invokes that share one landing pad.
    Try {
        catches: bool,
    },
    End,
    Label,
    /// To one of two labels, or onward. This is what makes loops irreducible.
    Goto {
        labels: [usize; 2],
        via: Via,
    },
    When(Condition, Action),
    /// This many `if`s in a row, each doubling the number of paths.
    Diamonds {
        count: u32,
        threshold: u8,
    },
    Switch {
        cases: u32,
    },
    Call {
        function: usize,
        indirect: bool,
    },
    /// A call to a function of the driver.
    CallOut(&'static str),
    SetJump,
    Work(Work),
    Unreachable,
}

#[derive(Clone, Copy, Debug)]
pub enum Via {
    Branch,
    Switch,
    IndirectBr,
    CallBr,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// `outer` loops are left as well.
    Break {
        outer: usize,
    },
    Continue {
        outer: usize,
    },
    /// A latch of its own: one more back edge, and one more exit.
    Latch,
    Return,
    TailCall {
        function: usize,
        form: TailForm,
    },
    Throw,
    LongJump,
    Exit,
}

#[derive(Clone, Copy, Debug)]
pub enum TailForm {
    Must,
    Marked,
    /// An unmarked call, then a jump to a return that others share.
    SharedReturn,
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub test: Test,
    /// Branch weights, unrelated to the truth, which vary the spanning tree.
    pub weights: Option<(u32, u32)>,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    /// True this many times in 256.
    Random(u8),
    IndexBit(u8),
    IndexBelow(u8),
    IndexIs(u8),
    /// The same in every turn of a loop.
    ArgumentBit(u8),
    Data,
}

#[derive(Clone, Copy, Debug)]
pub enum Work {
    Mix,
    Store,
    Sum,
    Volatile,
}

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub counter: Counter,
    pub trips: Trips,
    pub tests_first: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Counter {
    /// Runs until it equals its end, and may wrap around on the way.
    Wrapping {
        bits: u8,
        start: i8,
        step: i8,
    },
    /// Runs until it passes its end, and never overflows.
    Bounded {
        bits: u8,
        step: i8,
    },
    Pointer {
        step: i8,
    },
    /// Steps by an amount that depends on the argument.
    Strided,
    /// Has no induction variable.
    Halving,
}

#[derive(Clone, Copy, Debug)]
pub enum Trips {
    Constant(u32),
    Argument,
    OuterIndex,
    RandomBelow(u32),
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn generate(rng: &mut Rng) -> Vec<Shape> {
    let mut shapes = Vec::new();
    for function in 0..rng.usize(4..=9) {
        let exported = rng.bool();
        if !exported && function > 0 {
            shapes.insert(rng.usize(1..=shapes.len()), Shape::Call { function, indirect: false });
        }
        let attributes =
            ["", "", "", "noinline", "noinline", "noinline", "optsize", "noinline noprofile"];
        shapes.push(Shape::Function {
            linkage: pick(rng, &["", "internal", "internal", "hidden", "linkonce_odr", "weak"]),
            attributes: pick(rng, &attributes),
            exported,
        });
        shapes.extend(random_body(rng));
    }
    shapes
}

/// A function draws on only some kinds of shape. Otherwise nearly every loop would hold a call or
/// a label, and never meet the optimisations that are meant for simple loops.
fn random_body(rng: &mut Rng) -> Vec<Shape> {
    let kinds: Vec<u8> =
        (0..KINDS).filter(|&kind| kind < COMMON_KINDS || rng.u8(..3) == 0).collect();
    // Long rows of `if`s and huge switches take most of the compiler's time.
    let is_large = rng.u8(..8) == 0;
    let mut body = Vec::new();
    let mut depth = 0;
    for _ in 0..rng.u8(6..50) {
        let shape = if rng.u8(..8) < depth {
            Shape::End
        } else {
            random_shape(pick(rng, &kinds), is_large, rng)
        };
        body.push(shape.clone());
        match shape {
            Shape::If(_) => depth += 1,
            Shape::End => depth -= 1,
            // The optimiser deletes an empty loop, and a `try` with no call has no landing pad.
            Shape::Loop(_) if rng.u8(..3) == 0 => body.extend([random_work(rng), Shape::End]),
            Shape::Loop(_) => {
                depth += 1;
                body.push(random_work(rng));
            }
            Shape::Try { .. } => {
                depth += 1;
                body.push(Shape::CallOut("maybe_raise"));
            }
            Shape::Goto { .. } => body.insert(rng.usize(..=body.len()), Shape::Label),
            _ => {}
        }
    }
    body
}

fn random_work(rng: &mut Rng) -> Shape {
    Shape::Work(pick(rng, &[Work::Mix, Work::Store, Work::Sum, Work::Volatile]))
}

const COMMON_KINDS: u8 = 7;
const KINDS: u8 = 23;

fn random_shape(kind: u8, is_large: bool, rng: &mut Rng) -> Shape {
    let function = rng.usize(..64);
    let outer = pick(rng, &[0, 0, 0, 1, 2]);
    let action = match kind {
        0 | 1 => return Shape::Loop(random_loop(rng)),
        2 => return Shape::If(random_condition(rng)),
        3 => return Shape::Else,
        4 | 5 => return random_work(rng),
        6 => pick(rng, &[Action::Break { outer }, Action::Continue { outer }, Action::Latch]),
        7 | 8 => {
            let via = pick(rng, &[Via::Branch, Via::Switch, Via::IndirectBr, Via::CallBr]);
            return Shape::Goto { labels: [rng.usize(..64), rng.usize(..64)], via };
        }
        9 => {
            let count =
                pick(rng, if is_large { &[17, 24, 40, 63, 66, 130] } else { &[2, 3, 3, 5, 8, 12] });
            return Shape::Diamonds { count, threshold: pick(rng, &[3, 30, 128, 250]) };
        }
        10 if is_large => return Shape::Switch { cases: pick(rng, &[9, 40, 40, 40, 400]) },
        10 => return Shape::Switch { cases: pick(rng, &[2, 3, 3, 5, 5, 9]) },
        11..=13 => return Shape::Call { function, indirect: rng.u8(..5) == 0 },
        14 => return Shape::CallOut(pick(rng, &["opaque", "maybe_raise", "maybe_jump_back"])),
        15 => return Shape::Try { catches: rng.u8(..4) != 0 },
        16 if rng.bool() => return Shape::SetJump,
        16 => Action::LongJump,
        17 => Action::Throw,
        18 | 19 => {
            let form = pick(rng, &[TailForm::Must, TailForm::Marked, TailForm::SharedReturn]);
            Action::TailCall { function, form }
        }
        20 => Action::Return,
        21 if rng.u8(..16) == 0 => Action::Exit,
        _ => return Shape::Unreachable,
    };
    let mut condition = random_condition(rng);
    if !matches!(action, Action::Continue { .. } | Action::Latch) && rng.u8(..4) != 0 {
        // Leaving often would keep the rest of the function from running.
        condition.test = Test::Random(rng.u8(1..40));
    }
    Shape::When(condition, action)
}

fn random_condition(rng: &mut Rng) -> Condition {
    let small = rng.u8(..4);
    let random = Test::Random(rng.u8(..));
    let by_index = [Test::IndexBit(small), Test::IndexBelow(small * 3), Test::IndexIs(small)];
    let by_index = pick(rng, &by_index);
    let test = pick(rng, &[random, random, by_index, Test::ArgumentBit(small), Test::Data]);
    Condition { test, weights: pick(rng, &[None, None, Some((1, 2000)), Some((2000, 1))]) }
}

fn random_loop(rng: &mut Rng) -> Loop {
    let step = pick(rng, &[1, 1, 1, 1, -1, -1, 2, 3, 4, -4, 6, 7, -8]);
    let counter = match rng.u8(..9) {
        0..=2 => {
            let (bits, start) = (pick(rng, &[8, 16, 32, 64]), pick(rng, &[0, 0, 1, -3, 126]));
            Counter::Wrapping { bits, start, step }
        }
        3..=5 => Counter::Bounded { bits: pick(rng, &[16, 32, 32, 64]), step },
        6 => Counter::Pointer { step },
        7 => Counter::Strided,
        _ => Counter::Halving,
    };
    let constant = Trips::Constant(pick(rng, &[1, 2, 3, 5, 17, 256]));
    let random = Trips::RandomBelow(pick(rng, &[3, 6, 40, 300]));
    let trips = pick(rng, &[constant, random, random, Trips::Argument, Trips::OuterIndex]);
    Loop { counter, trips, tests_first: rng.bool() }
}
