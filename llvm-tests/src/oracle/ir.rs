//! Splits a module, as LLVM prints it, into functions, blocks and instructions.

/// A module is its lines in order, with each function's body taken apart.
pub enum Item<'a> {
    Line(&'a str),
    Function(Function<'a>),
}

pub struct Function<'a> {
    /// The `define` line.
    pub header: &'a str,
    pub blocks: Vec<Block<'a>>,
}

pub struct Block<'a> {
    /// As a branch spells it after the `%`. An entry block may have none.
    pub label: Option<&'a str>,
    pub instructions: Vec<Instruction>,
}

/// The text of one instruction, which may span lines.
pub struct Instruction(pub String);

pub fn parse(text: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        items.push(if line.starts_with("define ") {
            let blocks = parse_body(lines.by_ref().take_while(|line| *line != "}"));
            Item::Function(Function { header: line, blocks })
        } else {
            Item::Line(line)
        });
    }
    items
}

fn parse_body<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Block<'a>> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in lines {
        let code = line.trim_start();
        if code.is_empty() || code.starts_with(';') || code.starts_with("#dbg_") {
            continue;
        }
        let indent = line.len() - code.len();
        if indent == 0 || blocks.is_empty() {
            let label = (indent == 0).then(|| name_at(line));
            blocks.push(Block { label, instructions: Vec::new() });
        }
        let instructions = &mut blocks.last_mut().expect("one was pushed").instructions;
        match instructions.last_mut() {
            Some(Instruction(text)) if indent > 2 || code.starts_with(']') => {
                *text += "\n";
                *text += line;
            }
            _ if indent > 0 => instructions.push(Instruction(line.into())),
            _ => {}
        }
    }
    blocks
}

/// The name that `text` starts with, in its quotes if it has them.
fn name_at(text: &str) -> &str {
    let length = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|end| end + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"-$._".contains(c)),
    };
    &text[..length.unwrap_or(text.len())]
}

/// What follows each `marker` that is outside quotes.
fn after_each<'a>(text: &'a str, marker: &'a str) -> impl Iterator<Item = &'a str> {
    let (mut scanned, mut quotes) = (0, 0);
    text.match_indices(marker).filter_map(move |(at, _)| {
        quotes += text[scanned..at].matches('"').count();
        scanned = at;
        (quotes % 2 == 0).then(|| &text[at + marker.len()..])
    })
}

/// The globals that a line names, in order.
pub fn globals(line: &str) -> impl Iterator<Item = &str> {
    after_each(line, "@").map(name_at)
}

/// The attribute groups that a line names: `3` for `#3`.
pub fn attribute_groups(line: &str) -> impl Iterator<Item = &str> {
    after_each(line, " #").map(name_at)
}

/// A name without its quotes and `\XX` escapes.
pub fn unescape(name: &str) -> String {
    let mut pieces = name.trim_matches('"').split('\\');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(hex, 16).ok()) {
            Some(byte) => bytes.extend([byte].iter().chain(&piece.as_bytes()[2..])),
            None => bytes.extend(piece.bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Function<'_> {
    /// The `define` line with one more attribute.
    pub fn header_with(&self, attribute: &str) -> String {
        let group = after_each(self.header, " #").next().map(|rest| rest.len() + " #".len());
        let later = [" section ", " comdat", " align ", " personality ", " !", " {"];
        let clause = || {
            let after_parameters = &self.header[self.header.rfind(')')?..];
            later
                .iter()
                .filter_map(|word| Some(after_parameters.len() - after_parameters.find(word)?))
                .max()
        };
        let at = self.header.len() - group.or_else(clause).expect("the line ends in a brace");
        format!("{} {attribute}{}", &self.header[..at], &self.header[at..])
    }
}

impl Instruction {
    /// The text, less a `tail` or `musttail` mark.
    pub fn without_tail(&self) -> String {
        let operation = self.operation();
        let call = ["tail ", "musttail "].iter().find_map(|mark| operation.strip_prefix(mark));
        format!("{}{}", &self.0[..self.0.len() - operation.len()], call.unwrap_or(operation))
    }

    /// Without the `%result =`.
    fn operation(&self) -> &str {
        let text = self.0.trim_start();
        match text.strip_prefix('%') {
            Some(named) => named[name_at(named).len()..].trim_start_matches([' ', '=']),
            None => text,
        }
    }

    pub fn opcode(&self) -> &str {
        match name_at(self.operation()) {
            "tail" | "musttail" | "notail" => "call",
            opcode => opcode,
        }
    }

    pub fn is_musttail(&self) -> bool {
        self.operation().starts_with("musttail ")
    }

    /// The function that a direct call or invoke names.
    pub fn callee(&self) -> Option<&str> {
        let mut called = after_each(&self.0, "@").map(|rest| rest.split_at(name_at(rest).len()));
        called.find(|(_, rest)| rest.starts_with('(')).map(|(name, _)| name)
    }

    /// Whether it is a call that might not come back.
    pub fn is_real_call(&self) -> bool {
        let always_returns = |name: &str| {
            name.starts_with("llvm.") && !name.ends_with("trap") && !name.ends_with("longjmp")
        };
        self.opcode() == "call" && !self.callee().is_some_and(always_returns)
    }

    /// The labels of a terminator's successors. LLVM prints them in their order.
    pub fn targets(&self) -> impl Iterator<Item = &str> {
        after_each(&self.0, "label %").map(name_at)
    }
}

impl Block<'_> {
    pub fn terminator(&self) -> &Instruction {
        self.instructions.last().expect("a block has a terminator")
    }

    /// The index of the first instruction that a call may precede.
    pub fn first_ordinary(&self) -> usize {
        let is_pinned = |it: &&Instruction| matches!(it.opcode(), "phi" | "landingpad");
        self.instructions.iter().take_while(is_pinned).count()
    }

    pub fn last_call(&self) -> Option<usize> {
        self.instructions.iter().rposition(Instruction::is_real_call)
    }
}
