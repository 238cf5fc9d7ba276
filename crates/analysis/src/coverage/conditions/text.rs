//! Reads conditions and assignments from one line of C, C++ or Rust, without parsing it.

use std::collections::BTreeMap;

use pathprof_profile::map::Terminator;

use super::values::{Constant, Values};

const OPERATORS: [&str; 22] = [
    "<<=", ">>=", "->", "::", "==", "!=", "<=", ">=", "&&", "||", "++", "--", "+=", "-=", "*=",
    "/=", "%=", "&=", "|=", "^=", "<<", ">>",
];
/// The words that start a condition.
const HEADS: [&str; 7] = ["if", "while", "for", "switch", "match", "else", "return"];
/// Other words that name no variable.
const WORDS: [&str; 22] = [
    "as", "bool", "char", "const", "double", "false", "float", "in", "int", "let", "long", "mut",
    "nullptr", "short", "size_t", "true", "u32", "u64", "u8", "unsigned", "usize", "void",
];

/// A name and the members after it, such as `p.next` for `p->next`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Variable(Vec<String>);

#[derive(Debug, PartialEq)]
pub(super) struct Assignment {
    pub to: Variable,
    /// Empty if the value is a constant.
    pub from: Vec<Variable>,
    /// Whether it also reads the old value, as `+=` does.
    pub is_update: bool,
}

pub(super) struct Comparison {
    pub variable: Variable,
    pub values: Values,
}

/// A line's tokens, and the one that the compiler's column is in.
pub(super) struct Cursor<'a> {
    tokens: Vec<&'a str>,
    at: usize,
}

impl Variable {
    /// Whether `other` is this variable, or a member of it.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }
}

impl<'a> Cursor<'a> {
    /// `None` unless there is code at the byte `column`.
    pub fn new(line: &'a [u8], column: usize) -> Option<Self> {
        let line = line.utf8_chunks().next()?.valid();
        let (mut tokens, mut at, mut rest) = (Vec::new(), None, line.trim_start());
        while !rest.is_empty() && !rest.starts_with("//") {
            let (start, (token, after)) =
                (line.len() - rest.len(), rest.split_at(token_length(rest)));
            if !token.starts_with("/*") {
                at = at.or((start + token.len() > column).then_some(tokens.len()));
                tokens.push(token);
            }
            rest = after.trim_start();
        }
        Some(Self { tokens, at: at? })
    }

    /// The tokens around the cursor, up to an unmatched bracket or a token that `ends` them.
    fn around(&self, ends: impl Fn(&str) -> bool) -> &[&'a str] {
        let length = |tokens: &mut dyn Iterator<Item = &&str>, [open, close]: [&str; 2]| {
            let mut depth = 0;
            let within = tokens.take_while(|&&token| {
                depth += i32::from(token == open) - i32::from(token == close);
                depth > 0 || (depth == 0 && !ends(token))
            });
            within.count()
        };
        let (before, after) = self.tokens.split_at(self.at);
        &self.tokens[self.at - length(&mut before.iter().rev(), [")", "("])
            ..self.at + length(&mut after.iter(), ["(", ")"])]
    }

    /// One operand of `&&` and `||`. It is empty if the cursor is on none.
    fn term(&self) -> &[&'a str] {
        let ends = |token: &str| {
            HEADS.contains(&token) || ["&&", "||", "?", ":", ";", "{", "}", ","].contains(&token)
        };
        if ends(self.tokens[self.at]) { &[] } else { self.around(ends) }
    }

    /// The variables that the condition at the cursor may depend on.
    pub fn reads(&self) -> Vec<Variable> {
        let term = Some(self.term()).filter(|term| !term.is_empty()).unwrap_or(&self.tokens);
        variables(&term[..term.iter().position(|&token| token == "sizeof").unwrap_or(term.len())])
    }

    /// The assignment that the cursor is in.
    pub fn assignment(&self) -> Option<Assignment> {
        if HEADS.contains(&self.tokens[self.at]) {
            return None;
        }
        let statement = self.around(|token| [";", "{", "}", ",", "else"].contains(&token));
        let assigns = |token: &&str| {
            ["++", "--"].contains(token)
                || (token.ends_with('=') && !["==", "!=", "<=", ">="].contains(token))
        };
        // What is in brackets before the operator is a condition, or another assignment.
        let mut depth = 0;
        let mut outer = statement.iter().enumerate().filter(|&(_, &token)| {
            depth += i32::from(token == "(") - i32::from(token == ")");
            depth == 0
        });
        let mut left = Vec::new();
        let (operator, _) = outer.find(|(_, token)| {
            left.push(**token);
            assigns(token)
        })?;
        let right = &statement[operator + 1..];
        let is_step = ["++", "--"].contains(&statement[operator]);
        // What comes before a declared name is its type, except in Rust. An element is its array's.
        let end = left.iter().position(|&token| token == "[" || token == ":").unwrap_or(left.len());
        let to = variables(&left[..end])
            .pop()
            .or_else(|| variables(right).into_iter().next().filter(|_| is_step))?;
        let is_update = statement[operator] != "=" || left.contains(&"[");
        Some(Assignment {
            to,
            from: if is_step { Vec::new() } else { variables(right) },
            is_update,
        })
    }

    /// By target, what clang's branch at the cursor says of a variable that it compares with constants.
    pub fn outcomes(&self, branch: &Terminator) -> Option<BTreeMap<u32, Comparison>> {
        let (values, variable) = match branch {
            Terminator::Switch { default, cases, .. } => {
                let subject = if self.tokens[self.at] == "switch" {
                    self.tokens.get(self.at + 2..)?
                } else {
                    self.term()
                };
                let subject = subject.split(|&token| token == ")").next()?;
                let constants = |wanted: &dyn Fn(u32) -> bool| {
                    Vec::from_iter(
                        cases
                            .iter()
                            .filter(|case| wanted(case.1))
                            .map(|case| Constant::Number(case.0.into())),
                    )
                };
                let mut values =
                    BTreeMap::from([(*default, Values::none_of(constants(&|to| to != *default)))]);
                for &(_, target) in cases {
                    values
                        .entry(target)
                        .or_insert_with(|| Values::one_of(constants(&|to| to == target)));
                }
                (values, only_variable(subject)?)
            }
            Terminator::Branch { if_true, if_false, .. } => {
                // Where the branch is not at the `!`, clang has swapped its targets instead.
                let term =
                    &self.term()[self.term().iter().take_while(|&&token| token == "!").count()..];
                let operator = term
                    .iter()
                    .position(|token| ["==", "!=", "<", "<=", ">", ">="].contains(token));
                let (subject, mut sides) = match operator {
                    Some(at) if self.tokens[self.at] == term[at] => {
                        (&term[..at], Values::split_by(term[at], constant(&term[at + 1..])?)?)
                    }
                    Some(_) => return None,
                    None => (term, Values::split_by("!=", Constant::Number(0))?),
                };
                sides.rotate_left(usize::from(self.tokens[self.at] == "!"));
                ([*if_true, *if_false].into_iter().zip(sides).collect(), only_variable(subject)?)
            }
            _ => return None,
        };
        Some(
            values
                .into_iter()
                .map(|(to, values)| (to, Comparison { variable: variable.clone(), values }))
                .collect(),
        )
    }
}

fn is_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn token_length(text: &str) -> usize {
    let quoted = |quote: char| {
        let mut is_escaped = false;
        let mut closes = |it: char| {
            let was_escaped = is_escaped;
            is_escaped = it == '\\' && !was_escaped;
            it == quote && !was_escaped
        };
        text.char_indices().skip(1).find(|&(_, it)| closes(it)).map(|(at, _)| at + 1)
    };
    match text.chars().next().unwrap_or_default() {
        '"' => quoted('"').unwrap_or(text.len()),
        // A lifetime has no closing quote.
        '\'' => quoted('\'').filter(|&length| length <= 6).unwrap_or(1),
        _ if text.starts_with("/*") => text.find("*/").map_or(text.len(), |end| end + 2),
        first if is_name(first) => text.find(|it| !is_name(it)).unwrap_or(text.len()),
        first => OPERATORS
            .iter()
            .find(|it| text.starts_with(**it))
            .map_or(first.len_utf8(), |it| it.len()),
    }
}

/// A name that starts with a capital is taken for a constant, a macro or a type. A method is taken
/// to read all of its object, and a function to be a variable of its own.
fn variables(tokens: &[&str]) -> Vec<Variable> {
    let mut variables = Vec::<Variable>::new();
    let mut is_open = false;
    for (index, &token) in tokens.iter().enumerate() {
        let is_member = index > 0 && [".", "->"].contains(&tokens[index - 1]);
        let is_word = token.starts_with(|it: char| it.is_lowercase() || it == '_')
            && !HEADS.contains(&token)
            && !WORDS.contains(&token);
        match variables.last_mut() {
            _ if [".", "->"].contains(&token) => continue,
            Some(object) if is_member && is_open && tokens.get(index + 1) != Some(&"(") => {
                object.0.push(token.to_owned())
            }
            _ if is_word && !is_member && tokens.get(index + 1) != Some(&"::") => {
                variables.push(Variable(vec![token.to_owned()]));
                is_open = true;
            }
            _ => is_open = false,
        }
    }
    variables
}

/// The variable that the tokens spell, if they spell nothing else.
fn only_variable(tokens: &[&str]) -> Option<Variable> {
    variables(tokens).pop().filter(|variable| 2 * variable.0.len() - 1 == tokens.len())
}

fn constant(tokens: &[&str]) -> Option<Constant> {
    let number = |text: &str| match (text.trim_end_matches(['u', 'U', 'l', 'L']), text.as_bytes()) {
        (_, &[b'\'', character, b'\'']) => Some(character.into()),
        (_, b"NULL" | b"nullptr" | b"false" | br"'\0'") => Some(0),
        (text, [b'0', b'x' | b'X', ..]) => u64::from_str_radix(&text[2..], 16).ok().map(i128::from),
        (text, [b'0', ..]) => u64::from_str_radix(text, 8).ok().map(i128::from),
        (text, _) => text.parse::<u64>().ok().map(i128::from),
    };
    match *tokens {
        ["-", digits] => Some(Constant::Number(-number(digits)?)),
        [token] if variables(tokens).is_empty() => {
            Some(number(token).map_or(Constant::Name(token.into()), Constant::Number))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `^` stands before the compiler's column.
    fn at<T>(line: &str, read: impl Fn(&Cursor) -> T) -> T {
        read(&Cursor::new(line.replacen('^', "", 1).as_bytes(), line.find('^').unwrap()).unwrap())
    }

    fn spelled(variables: &[Variable]) -> String {
        Vec::from_iter(variables.iter().map(|it| it.0.join("."))).join(" ")
    }

    #[test]
    fn a_condition_reads_the_variables_of_its_own_operand() {
        for (line, reads) in [
            ("} else if (a && (p->flags & MASK) ^!= 0) b++; // c", "p.flags"),
            ("if (v[i] ^== ';' /* x */ || done)", "v i"),
            ("for (int i = 0; i ^< n; i++)", "i n"),
            ("for (i = 0; i ^< sizeof v / sizeof *v; i++)", "i"),
            ("    if ^self.text.is_empty() {", "self.text"),
            ("while (a ^&& b)", "a b"),
        ] {
            assert_eq!(at(line, |it| spelled(&it.reads())), reads, "{line}");
        }
    }

    #[test]
    fn an_assignment_has_a_target_and_sources() {
        let read = |it: &Cursor| {
            let Assignment { to, from, is_update } = it.assignment()?;
            Some(format!(
                "{} {} {}",
                spelled(&[to]),
                if is_update { "+=" } else { "=" },
                spelled(&from)
            ))
        };
        for (line, expected) in [
            ("if (a) s->found ^= TRUE; else b = 2;", Some("s.found = ")),
            ("mode_t m = 0, ^big = size > f(x, y);", Some("big = size f x y")),
            ("let mut n: usize = ^v.len();", Some("n = v")),
            ("for (; i < n; ^++i)", Some("i += ")),
            ("while ((c ^= next()) != EOF)", Some("c = next")),
            ("if (a ^== b) c = 1;", None),
            ("^for (i = 0; i < 3; i++) sum += i;", None),
            ("for (i = 0; v[i]; i++) sum ^+= i;", Some("sum += i")),
        ] {
            assert_eq!(at(line, read).as_deref(), expected, "{line}");
        }
    }
}
