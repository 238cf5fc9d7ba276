//! C programs of any size.

use anyhow::Result;
use fs_err as fs;
use pathprof_workloads::Program;

use super::cache::Key;

/// Keeps the files in the cache, where a report finds them, and compiles them with `flags`.
pub fn program(files: &[String], flags: &[&str]) -> Result<Program> {
    let names = || (0..files.len()).map(|index| format!("file{index}.c"));
    let folder = Key::default().words(files).folder("generated", |dir| {
        Ok(names().zip(files).try_for_each(|(name, text)| fs::write(dir.join(name), text))?)
    })?;
    let sources = names().map(|name| folder.join(name)).collect();
    let flags = flags.iter().map(Into::into).collect();
    Ok(Program { is_cxx: false, flags, sources, run_args: Vec::new() })
}

/// A function of `count` independent `if`s on the bits of its argument: two blocks each.
pub fn decisions(name: &str, count: usize) -> String {
    let body: String =
        (0..count).map(|step| format!("  if (x & {}u)\n    sum++;\n", 1 << (step % 24))).collect();
    format!("unsigned {name}(unsigned x) {{\n  unsigned sum = 0;\n{body}  return sum;\n}}\n")
}

/// `files` files of `each` functions, and one more whose `call_all` calls each of them four times.
pub fn many_files(files: usize, each: usize) -> Vec<String> {
    let file = |file: usize| {
        let names: Vec<_> = (0..each).map(|index| format!("f{file}_{index}")).collect();
        let definitions: String = names.iter().map(|name| decisions(name, 3)).collect();
        format!(
            "{definitions}static unsigned (*all[])(unsigned) = {{{}}};\n\
             void file{file}(void) {{\n  for (int i = 0; i < 4 * {each}; i++)\n    all[i / 4](i % 7);\n}}\n",
            names.join(",\n")
        )
    };
    let calls: String =
        (0..files).map(|file| format!("  void file{file}(void);\n  file{file}();\n")).collect();
    (0..files).map(file).chain([format!("void call_all(void) {{\n{calls}}}\n")]).collect()
}
