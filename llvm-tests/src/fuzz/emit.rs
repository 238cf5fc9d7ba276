//! Prints programs, each a list of shapes, as one module of LLVM IR. Variables are allocas, as from a front end.

use super::shape::{Action, Loop, Shape};

const PRELUDE: &str = r#"target triple = "x86_64-pc-linux-gnu"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
@fuel = external global i32
@jump_target = external global ptr
declare i32 @opaque(i32) nounwind
declare i32 @maybe_raise(i32)
declare i32 @maybe_jump_back(i32) nounwind
declare void @raise_error() noreturn
declare void @jump_back() noreturn nounwind
declare void @finish(i32) noreturn nounwind
declare i32 @_setjmp(ptr) returns_twice nounwind
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch() nounwind
"#;

/// The driver calls each entry through this if it exists. A calling context is not restored when
/// code that is not instrumented catches an exception, so with contexts it is caught here.
const GUARD: &str =
    "define i32 @guard(ptr %entry, i32 %argument) personality ptr @__gxx_personality_v0 {
  %result = invoke i32 %entry(i32 %argument) to label %returned unwind label %threw
returned:
  ret i32 %result
threw:
  %caught = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %caught, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  ret i32 0
}
";

/// How the names of the globals that one program defines begin.
const OWN_GLOBALS: [&str; 5] = ["@f.", "@data", "@sink", "@targets.", "@entries"];

/// What clang puts in a module for `-fPIC`.
const PIC_FLAG: &str = "!llvm.module.flags = !{!0}\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n";
/// And for `-fPIE`, which is its default.
const PIE_FLAGS: &str = "!llvm.module.flags = !{!0, !1}\n!0 = !{i32 8, !\"PIC Level\", i32 2}\n\
    !1 = !{i32 7, !\"PIE Level\", i32 2}\n";

pub fn module(programs: &[Vec<Shape>], pic: bool, guarded: bool) -> String {
    let mut text = String::from(PRELUDE) + if guarded { GUARD } else { "" };
    let mut tables = String::new();
    for (index, shapes) in programs.iter().enumerate() {
        // Each program has globals of its own, so that the optimiser sees it as it would alone.
        let rename = |text: String, name: &str| {
            text.replace(name, &name.replace('@', &format!("@p{index}.")))
        };
        text += &OWN_GLOBALS.into_iter().fold(program(shapes, guarded), rename);
        tables += &format!("ptr @p{index}.entries, ");
    }
    text += &format!("\n@programs = constant [{} x ptr] [{tables}ptr null]\n", programs.len() + 1);
    text + if pic { PIC_FLAG } else { PIE_FLAGS }
}

fn program(shapes: &[Shape], guarded: bool) -> String {
    let functions: Vec<_> =
        shapes.chunk_by(|_, next| !matches!(next, Shape::Function { .. })).collect();
    let mut text = String::from(
        "\n@data = internal global [512 x i32] zeroinitializer\n@sink = internal global i32 0\n",
    );
    let mut entries = Vec::new();
    for (index, &shapes) in functions.iter().enumerate() {
        let (linkage, attributes, exported) = match shapes[0] {
            Shape::Function { linkage, attributes, exported } => (linkage, attributes, exported),
            _ => ("", "", true),
        };
        // These are the cases in which the guarantees put a callback elsewhere than its stack does.
        let catches = shapes.iter().any(|it| matches!(it, Shape::Try { .. } | Shape::SetJump));
        let is_tail_called = functions.concat().iter().any(|it| {
            matches!(it, Shape::When(_, Action::TailCall { function, .. }) if function % functions.len() == index)
        });
        let attributes = match guarded && (catches || is_tail_called) {
            true => attributes.trim_end_matches(" noprofile"),
            false => attributes,
        };
        if exported || index == 0 {
            entries.push(format!("ptr @f.{index}"));
        }
        let body = Body::of(index, functions.len(), shapes);
        text += &format!(
            "\n{}define {linkage} i32 @f.{index}(i32 %argument) {attributes} \
             personality ptr @__gxx_personality_v0 {{\nentry:\n{}{}}}\n",
            body.globals, body.allocas, body.text
        );
    }
    entries.push("ptr null".into());
    text + &format!("\n@entries = constant [{} x ptr] [{}]\n", entries.len(), entries.join(", "))
}

/// A construct that awaits its `End`.
pub enum Open {
    If { otherwise: Option<String>, after: String },
    Loop(OpenLoop),
    Try { pad: String, catches: bool, invoking_blocks: Vec<String> },
}

#[derive(Clone)]
pub struct OpenLoop {
    pub shape: Loop,
    /// The variables that hold the counter and its end.
    pub counter: String,
    pub end: String,
    /// How many turns it may take without spending fuel.
    pub free_turns: u32,
    pub header: String,
    pub done: String,
    pub latch: String,
    pub after: String,
}

/// One function as it is written. There is always a current block that lacks its terminator.
pub struct Body {
    pub index: usize,
    pub functions: usize,
    pub labels: usize,
    pub labels_placed: usize,
    /// Variables are then volatile, as C requires.
    pub calls_setjmp: bool,
    pub open: Vec<Open>,
    pub globals: String,
    pub block: String,
    allocas: String,
    text: String,
    names: usize,
}

impl Body {
    fn of(index: usize, functions: usize, shapes: &[Shape]) -> Self {
        let mut body = Self {
            index,
            functions,
            labels: shapes.iter().filter(|it| matches!(it, Shape::Label)).count(),
            labels_placed: 0,
            calls_setjmp: shapes.iter().any(|it| matches!(it, Shape::SetJump)),
            open: Vec::new(),
            globals: String::new(),
            block: "entry".into(),
            allocas: "  %state = alloca i32\n  %buffer = alloca [200 x i8], align 16\n".into(),
            text: String::new(),
            names: 0,
        };
        body.store("i32", "%argument", "%state");
        body.line("%remainder = urem i32 %argument, 7");
        body.line("%stride = add i32 %remainder, 1");
        for shape in shapes {
            body.line(&format!("; {shape:?}"));
            body.add(shape);
        }
        while !body.open.is_empty() {
            body.add(&Shape::End);
        }
        body.fall_into("return");
        body.leave();
        body
    }

    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}.{}", self.names)
    }

    pub fn line(&mut self, instruction: &str) {
        self.text += &format!("  {instruction}\n");
    }

    pub fn value(&mut self, instruction: &str) -> String {
        let name = self.name("%v");
        self.line(&format!("{name} = {instruction}"));
        name
    }

    /// The current block must have its terminator by now.
    pub fn begin(&mut self, block: &str) {
        self.text += &format!("{block}:\n");
        self.block = block.into();
    }

    pub fn jump(&mut self, target: &str) {
        self.line(&format!("br label %{target}"));
    }

    pub fn fall_into(&mut self, block: &str) {
        self.jump(block);
        self.begin(block);
    }

    pub fn branch(&mut self, condition: &str, if_true: &str, if_false: &str) {
        self.line(&format!("br i1 {condition}, label %{if_true}, label %{if_false}"));
    }

    /// It is set in the entry block, because a `goto` can skip any other place.
    pub fn variable(&mut self, ty: &str, initial: &str) -> String {
        let name = self.name("%variable");
        self.allocas += &format!("  {name} = alloca {ty}\n  store {ty} {initial}, ptr {name}\n");
        name
    }

    pub fn load(&mut self, ty: &str, variable: &str) -> String {
        self.value(&format!("load {}{ty}, ptr {variable}", self.volatile()))
    }

    pub fn store(&mut self, ty: &str, value: &str, variable: &str) {
        self.line(&format!("store {}{ty} {value}, ptr {variable}", self.volatile()));
    }

    fn volatile(&self) -> &'static str {
        if self.calls_setjmp { "volatile " } else { "" }
    }

    /// Steps the function's state, which is also its result, and gives 16 bits of it.
    pub fn random(&mut self) -> String {
        let state = self.mix("1013904223");
        self.value(&format!("lshr i32 {state}, 16"))
    }

    pub fn mix(&mut self, value: &str) -> String {
        let state = self.load("i32", "%state");
        let state = self.value(&format!("mul i32 {state}, 1664525"));
        let state = self.value(&format!("add i32 {state}, {value}"));
        self.store("i32", &state, "%state");
        state
    }

    /// Spends fuel, and gives whether there was any.
    pub fn spend(&mut self, amount: &str) -> String {
        let fuel = self.value("load i32, ptr @fuel");
        let left = self.value(&format!("sub i32 {fuel}, {amount}"));
        self.line(&format!("store i32 {left}, ptr @fuel"));
        self.value(&format!("icmp sgt i32 {fuel}, 0"))
    }

    /// Returns from the function.
    pub fn leave(&mut self) {
        if self.calls_setjmp {
            self.line("store ptr null, ptr @jump_target");
        }
        let state = self.load("i32", "%state");
        self.line(&format!("ret i32 {state}"));
    }
}
