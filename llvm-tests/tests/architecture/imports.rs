//! Finds which of a crate's modules names which, in a `use` or in any other path.
//!
//! It reads tokens, so it sees into macros' arguments. Modules named `tests` are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Names from the crate's root, which is itself the empty list.
pub type Module = Vec<String>;

/// A path as it is written, and the name that it gets if it is in a `use`.
struct Mention {
    path: Vec<String>,
    name: Option<String>,
}

#[derive(Default)]
pub struct Crate(BTreeMap<Module, Vec<Mention>>);

impl Crate {
    pub fn read(source_folder: &Path) -> Self {
        let mut found = Self::default();
        let mut stack = vec![source_folder.to_owned()];
        while let Some(path) = stack.pop() {
            if path.is_dir() {
                stack.extend(fs_err::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let file = path.strip_prefix(source_folder).unwrap().to_str().unwrap();
                found.add(file, &fs_err::read_to_string(&path).unwrap());
            }
        }
        found
    }

    pub fn add(&mut self, file: &str, source: &str) {
        let names = file.trim_end_matches(".rs").split('/');
        let module: Module =
            names.filter(|name| !["lib", "main", "mod"].contains(name)).map(Into::into).collect();
        if !module.iter().any(|name| name == "tests") {
            self.scan(&module, source.parse().unwrap());
        }
    }

    /// Each module with each one that it names.
    pub fn imports(&self) -> BTreeSet<(Module, Module)> {
        let mentions = self.0.iter().flat_map(|(from, all)| all.iter().map(move |it| (from, it)));
        mentions.map(|(from, it)| (from.clone(), self.resolve(from, &it.path))).collect()
    }

    fn scan(&mut self, module: &Module, stream: TokenStream) {
        self.0.entry(module.clone()).or_default();
        let tokens: Vec<_> = stream.into_iter().collect();
        let mut rest = &tokens[..];
        while let [first, after @ ..] = rest {
            rest = match (first, after) {
                (TokenTree::Ident(word), [name, TokenTree::Group(body), after @ ..])
                    if word == "mod" =>
                {
                    if name.to_string() != "tests" {
                        self.scan(&[&module[..], &[name.to_string()]].concat(), body.stream());
                    }
                    after
                }
                (TokenTree::Ident(word), _) => {
                    let (is_use, mentions) = (word == "use", self.0.get_mut(module).unwrap());
                    read_path(if is_use { after } else { rest }, Vec::new(), is_use, mentions)
                }
                (TokenTree::Group(group), _) => {
                    self.scan(module, group.stream());
                    after
                }
                _ => after,
            };
        }
    }

    /// The module that defines what the path names. For another crate's items that is `from`.
    fn resolve(&self, from: &Module, path: &[String]) -> Module {
        let mut module = from.clone();
        for (index, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ => {
                    let mut uses = self.0.get(&module).into_iter().flatten();
                    let passed_on =
                        uses.find(|it| it.name.as_ref() == Some(name) && module != *from);
                    let Some(Mention { path: start, .. }) = passed_on else { break };
                    return self.resolve(&module, &[start, &path[index + 1..]].concat());
                }
            }
        }
        module
    }
}

/// Reads `a::b`, `a::b as c` or `a::{b, c::d}`, and returns the tokens after it.
fn read_path<'a>(
    mut tokens: &'a [TokenTree],
    mut path: Vec<String>,
    is_use: bool,
    mentions: &mut Vec<Mention>,
) -> &'a [TokenTree] {
    let is =
        |token: &TokenTree, mark| matches!(token, TokenTree::Punct(it) if it.as_char() == mark);
    while let [TokenTree::Ident(name), after @ ..] = tokens {
        path.push(name.to_string());
        tokens = after;
        match tokens {
            [first, second, after @ ..] if is(first, ':') && is(second, ':') => tokens = after,
            _ => break,
        }
    }
    let name = match tokens {
        [TokenTree::Group(list), after @ ..] if is_use && list.delimiter() == Delimiter::Brace => {
            let list: Vec<_> = list.stream().into_iter().collect();
            for item in list.split(|token| is(token, ',')).filter(|item| !item.is_empty()) {
                read_path(item, path.clone(), is_use, mentions);
            }
            return after;
        }
        [TokenTree::Ident(word), name, ..] if word == "as" => Some(name.to_string()),
        _ => path.iter().rfind(|name| *name != "self").cloned(),
    };
    if is_use || path.len() > 1 {
        mentions.push(Mention { path, name: name.filter(|_| is_use) });
    }
    tokens
}
