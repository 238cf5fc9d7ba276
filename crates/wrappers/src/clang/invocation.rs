//! What a clang command line asks for, as far as instrumenting it depends on that.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use pathprof_toolchain::Platform;

use crate::words::after;

/// Options whose value is the next argument, which is therefore no input file.
#[rustfmt::skip]
const TAKES_A_VALUE: &[&str] = &[
    "-A", "-B", "-D", "-F", "-G", "-I", "-L", "-MF", "-MJ", "-MQ", "-MT", "-T", "-U", "-b", "-e",
    "-l", "-o", "-u", "-x", "-z", "-Xanalyzer", "-Xassembler", "-Xclang", "-Xclangas",
    "-Xcuda-fatbinary", "-Xcuda-ptxas", "-Xlinker", "-Xpreprocessor", "-arch", "-ccc-gcc-name",
    "-ccc-install-dir", "-cxx-isystem", "-dependency-dot", "-dependency-file", "-dumpdir",
    "-fdebug-compilation-dir", "-fmodules-user-build-path", "-ftrapv-handler", "-gen-cdb-fragment-path",
    "-idirafter", "-iframework", "-imacros", "-imultilib", "-include", "-include-pch", "-iprefix",
    "-iquote", "-isysroot", "-isystem", "-isystem-after", "-ivfsoverlay", "-iwithprefix",
    "-iwithprefixbefore", "-iwithsysroot", "-meabi", "-mllvm", "-module-dependency-dir",
    "-mthread-model", "-resource-dir", "-rpath", "-serialize-diagnostics", "-stdlib++-isystem",
    "-target", "-vfsoverlay", "-working-directory", "--analyzer-output", "--config",
    "--define-macro", "--for-linker", "--force-link", "--imacros", "--include",
    "--include-directory", "--language", "--library-directory", "--output", "--param", "--prefix",
    "--print-file-name", "--print-prog-name", "--rtlib", "--serialize-diagnostics", "--std",
    "--stdlib", "--sysroot", "--undefine-macro",
];

/// The last phase that clang takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Preprocess,
    /// It parses, and makes no code.
    Check,
    Compile,
    #[default]
    Link,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Product {
    #[default]
    Executable,
    SharedLibrary,
    /// `-r`: an object that will be linked again.
    Relocatable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lto {
    Thin,
    Full,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Input {
    Source,
    /// To be precompiled.
    Header,
    Assembly,
    /// An object, a library or anything else that only the linker reads.
    Linkable,
}

#[derive(Debug, Default)]
pub struct Invocation {
    pub phase: Phase,
    pub product: Product,
    pub output: Option<OsString>,
    pub lto: Option<Lto>,
    /// Its objects hold machine code beside the bitcode, so the link may not be an LTO link.
    pub fat_objects: bool,
    /// What follows the last `-O`.
    pub optimisation: Option<String>,
    pub links_with_lld: bool,
    pub thinlto_cache: Option<String>,
    /// The flag or triple that asks for a platform that cannot be profiled.
    pub foreign_target: Option<String>,
    pub is_verbose: bool,
    /// A build system is asking what the compiler can do.
    pub is_probe: bool,
    /// The last option lacks its value, and would take the first word that is added.
    pub is_cut_short: bool,
    /// Where a `--` says that only inputs follow.
    pub end_of_options: Option<usize>,
    inputs: Vec<Input>,
    language: Option<String>,
    foreign_abi: Option<String>,
}

impl Invocation {
    pub fn parse(words: &[OsString]) -> Self {
        let mut invocation = Self::default();
        let mut rest = words.iter().enumerate();
        while let Some((index, word)) = rest.next() {
            let text = word.to_string_lossy();
            if invocation.end_of_options.is_some() || text == "-" || !text.starts_with('-') {
                invocation.add_input(Path::new(word));
            } else if text == "--" {
                invocation.end_of_options = Some(index);
            } else if takes_a_value(&text) {
                match rest.next() {
                    Some((_, value)) => invocation.add_pair(&text, value),
                    None => invocation.is_cut_short = true,
                }
            } else {
                invocation.add_flag(word);
            }
        }
        invocation.foreign_target = invocation.foreign_target.or(invocation.foreign_abi.take());
        invocation
    }

    pub fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// Whether it reads C or C++, or IR.
    pub fn reads_source(&self) -> bool {
        self.inputs.iter().any(|input| matches!(input, Input::Source | Input::Header))
    }

    pub fn generates_code(&self) -> bool {
        self.phase >= Phase::Compile && self.inputs.contains(&Input::Source)
    }

    pub fn links(&self) -> bool {
        self.phase == Phase::Link && self.inputs.iter().any(|&input| input != Input::Header)
    }

    fn add_input(&mut self, file: &Path) {
        self.is_probe |= is_probe_file(file);
        let extension = file.extension().and_then(OsStr::to_str).unwrap_or_default();
        self.inputs.push(match self.language.as_deref() {
            Some(language) if language.contains("-header") => Input::Header,
            Some(language) if language.starts_with("assembler") => Input::Assembly,
            Some(_) => Input::Source,
            None if file == Path::new("-") => Input::Source,
            None => kind_of(extension),
        });
    }

    fn add_pair(&mut self, option: &str, value: &OsStr) {
        let text = value.to_string_lossy();
        match option {
            "-o" | "--output" | "--output=" => {
                self.is_probe |= is_probe_file(Path::new(value));
                self.output = Some(value.into());
            }
            "-x" | "--language" | "--language=" => {
                self.language = (text != "none").then(|| text.into());
            }
            "-target" | "--target=" => {
                self.foreign_target = Platform::of(&text).is_none().then(|| text.into());
            }
            "-O" => self.optimisation = Some(text.into()),
            "-fuse-ld=" | "--ld-path=" => {
                let name = text.rsplit('/').next().unwrap_or_default();
                self.links_with_lld = name.contains("lld");
            }
            "-l" => self.inputs.push(Input::Linkable),
            "-Wl," => text.split(',').for_each(|word| self.add_linker_word(word)),
            "-Xlinker" | "--for-linker" => self.add_linker_word(&text),
            _ => {}
        }
    }

    fn add_flag(&mut self, word: &OsStr) {
        let mut stop_at = |phase: Phase| self.phase = self.phase.min(phase);
        match &*word.to_string_lossy() {
            "-E" | "-M" | "-MM" | "--preprocess" | "--dependencies" | "--user-dependencies" => {
                stop_at(Phase::Preprocess);
            }
            "-fsyntax-only" | "--analyze" | "--precompile" | "-emit-ast" | "-extract-api"
            | "-verify-pch" | "-module-file-info" => stop_at(Phase::Check),
            "-c" | "-S" | "--compile" | "--assemble" => stop_at(Phase::Compile),
            "-shared" | "--shared" => self.product = Product::SharedLibrary,
            "-r" | "--emit-static-lib" => self.product = Product::Relocatable,
            "-flto=thin" => self.lto = Some(Lto::Thin),
            "-flto" | "-flto=full" | "-flto=auto" | "-flto=jobserver" => self.lto = Some(Lto::Full),
            "-fno-lto" => self.lto = None,
            "-ffat-lto-objects" => self.fat_objects = true,
            "-fno-fat-lto-objects" => self.fat_objects = false,
            "-v" | "--verbose" => self.is_verbose = true,
            "-m64" => self.foreign_abi = None,
            flag @ ("-m16" | "-m32" | "-mx32") => self.foreign_abi = Some(flag.into()),
            flag if flag.starts_with("-obj") || flag.starts_with("-Obj") => {}
            _ => {
                let long = ["--output=", "--language=", "--target=", "--ld-path=", "-fuse-ld="];
                for option in long.into_iter().chain(["-Wl,", "-O", "-l", "-o", "-x"]) {
                    if let Some(value) = after(word, option) {
                        self.add_pair(option, value);
                    }
                }
            }
        }
    }

    fn add_linker_word(&mut self, word: &str) {
        self.inputs.push(Input::Linkable);
        match word {
            "-shared" | "--shared" | "-Bshareable" => self.product = Product::SharedLibrary,
            "-r" | "-i" | "--relocatable" => self.product = Product::Relocatable,
            _ => {}
        }
        let cache = ["--thinlto-cache-dir=", "-plugin-opt=cache-dir=", "--plugin-opt=cache-dir="];
        if let Some(folder) = cache.iter().find_map(|option| word.strip_prefix(option)) {
            self.thinlto_cache = Some(folder.into());
        }
    }
}

fn takes_a_value(option: &str) -> bool {
    let families = ["-Xarch_", "-Xopenmp-target", "-Xoffload-"];
    TAKES_A_VALUE.contains(&option) || families.iter().any(|family| option.starts_with(family))
}

fn kind_of(extension: &str) -> Input {
    match extension {
        "c" | "i" | "C" | "cc" | "CC" | "cp" | "cpp" | "CPP" | "cxx" | "CXX" | "c++" | "C++"
        | "ii" | "cppm" | "ccm" | "cxxm" | "c++m" | "iim" | "pcm" | "pch" | "ast" | "m" | "mi"
        | "mm" | "M" | "mii" | "cu" | "hip" | "ll" | "bc" => Input::Source,
        "h" | "H" | "hh" | "hpp" | "hxx" => Input::Header,
        "s" | "S" | "asm" => Input::Assembly,
        _ => Input::Linkable,
    }
}

/// Knows Autoconf's, CMake's and Meson's test programs by their names and folders.
fn is_probe_file(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = name.split('.').next().unwrap_or_default();
    let stem = stem.trim_end_matches(|last: char| last.is_ascii_digit());
    let is_scratch = |folder: &OsStr| {
        let folder = folder.to_string_lossy();
        ["CMakeScratch", "CMakeTmp", "CompilerIdC", "CompilerIdCXX", "meson-private"]
            .contains(&&*folder)
            || folder.starts_with("cmTC_")
    };
    stem == "conftest" || std::path::absolute(file).is_ok_and(|path| path.iter().any(is_scratch))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        Invocation::parse(&line.split(' ').map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn knows_what_is_compiled_and_what_is_linked() {
        for (line, generates_code, links) in [
            ("a.c -o a", true, true),
            ("-c a.c -MD -MF a.d -MT a.o", true, false),
            ("a.o -o b.c", false, true),
            ("-MM a.c", false, false),
            ("-c -E a.c", false, false),
            ("-fsyntax-only a.cc", false, false),
            ("-c start.S -include config.h", false, false),
            ("-x c -", true, true),
            ("-xassembler-with-cpp a.c -x none b.o", false, true),
            ("all.h -o all.h.gch -I include", false, false),
            ("-x c++-header all.cc -Xclang -emit-pch -o all.pch", false, false),
            ("-v -isystem dir", false, false),
            ("-lmain", false, true),
            ("-Xlinker -E a.c", true, true),
            ("-c -- -odd.c", true, false),
        ] {
            let found = parse(line);
            assert_eq!((found.generates_code(), found.links()), (generates_code, links), "{line}");
        }
    }

    #[test]
    fn the_last_flag_wins() {
        let found = parse("-flto -O2 -m32 -flto=thin -O0 -m64 -Wl,-z,now,-shared a.o");
        assert_eq!((found.lto, found.optimisation.as_deref()), (Some(Lto::Thin), Some("0")));
        assert_eq!((found.product, found.foreign_target), (Product::SharedLibrary, None));
        assert_eq!(parse("-flto -fno-lto a.c").lto, None);
    }

    #[test]
    fn tells_probes_from_programs() {
        for line in [
            "-o conftest conftest.c",
            "-c sub/conftest2.cpp",
            "-o CMakeFiles/cmTC_1a2b3.dir/src.c.o -c /project/cmake/check.c",
            "/b/meson-private/tmpx/testfile.c -o /b/meson-private/tmpx/output.exe",
        ] {
            assert!(parse(line).is_probe, "{line}");
        }
        assert!(!parse("-c conftest_runner.c -o CMakeFiles/app.dir/a.o").is_probe);
    }
}
