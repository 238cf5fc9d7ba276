//! `pathprof cargo` on the workspace in projects/rust.

use std::process::Command;

use llvm_tests::decoded::End;
use llvm_tests::{Decoded, Run, Sandbox};

struct Workspace(Sandbox);

impl Workspace {
    fn new() -> Self {
        Self(Sandbox::with_projects())
    }

    /// Starts from an empty profile.
    fn cargo(&self, arguments: &str) -> Command {
        let _ = std::fs::remove_file(self.0.path("rust/llvmprof.out"));
        let mut pathprof = self.0.pathprof();
        pathprof.current_dir(self.0.path("rust")).env_remove("PATHPROF_LLVM");
        pathprof.arg("cargo").args(arguments.split(' '));
        pathprof
    }

    fn decode(&self) -> Decoded {
        self.0.decode(&["rust/llvmprof.out"])
    }
}

fn counts_of_each(decoded: &Decoded, name: &str) -> Vec<Vec<u64>> {
    let mut counts: Vec<_> =
        decoded.functions_named(name).iter().map(|function| function.counts()).collect();
    counts.sort();
    counts
}

fn assert_exact(decoded: &Decoded, at: &str) {
    assert_eq!(decoded.function("rules::classify").at, at);
    assert_eq!(decoded.function("rules::classify").counts(), [66, 34]);
    assert_eq!(decoded.function("app::on_a_thread").counts(), [300_000, 100_000]);
    assert_eq!(counts_of_each(decoded, "app::generic"), [[70, 30], [80, 20]]);
    let ends = |end| {
        let paths = decoded.function("app::may_panic").paths.iter();
        paths.filter(|path| path.end == end).map(|path| path.count).sum::<u64>()
    };
    assert_eq!((ends(End::Return), ends(End::Unwind)), (5, 2));
    assert_eq!(decoded.function("<app::Guard as core::ops::drop::Drop>::drop").total(), 7);
    assert_eq!(decoded.function("app::block_on").calls(), 1);
    assert!(decoded.functions.iter().all(|function| !function.name.starts_with("outside::")));
}

#[test]
fn counts_are_exact_in_each_profile_and_at_each_point() {
    let workspace = Workspace::new();
    for (profile, is_dev) in [("dev", true), ("release", false)] {
        for at in ["optimized", "source"] {
            let arguments = format!("--pp-at={at} run --profile {profile} -- --pp-x");
            let printed = workspace.cargo(&arguments).succeeds().stdout;
            assert_eq!(printed, format!("[true, false, {is_dev}] [\"--pp-x\"]\n"));
            let decoded = workspace.decode();
            assert_exact(&decoded, at);
            if is_dev || at == "source" {
                assert_eq!(decoded.function("app::small").counts(), [90, 10]);
                // The body of an async function starts once for each poll.
                let bodies = decoded.functions_named("app::yields::{{closure}}");
                assert_eq!(bodies.iter().map(|body| body.calls()).collect::<Vec<_>>(), [4]);
                let mut files =
                    decoded.functions.iter().filter_map(|function| function.file.as_ref());
                assert_eq!(files.find(|file| file.contains("/library/")), None);
            }
        }
    }
    let built: Vec<_> =
        fs_err::read_dir(workspace.0.path("rust/target")).unwrap().flatten().collect();
    assert!(built.iter().all(|entry| entry.file_name() == "pathprof" || entry.path().is_file()));
}

#[test]
fn changing_an_option_rebuilds_what_it_affects() {
    let workspace = Workspace::new();
    workspace.cargo("build").succeeds();
    let said = workspace.cargo("build").succeeds().stderr;
    assert!(!said.contains("Compiling"), "{said}");

    let said = workspace.cargo("--pp-exclude=fun:rules::* run").succeeds().stderr;
    assert!(said.contains("Compiling app") && !said.contains("Compiling rules"), "{said}");
    assert!(workspace.decode().functions_named("rules::classify").is_empty());

    workspace.cargo("--pp-dependencies run").succeeds();
    for function in ["outside::plain", "outside::generic"] {
        assert_eq!(workspace.decode().function(function).total(), 100);
    }
    workspace.cargo("run").succeeds();
    assert_exact(&workspace.decode(), "optimized");
}

#[test]
fn tests_documentation_tests_and_benchmarks_count() {
    let workspace = Workspace::new();
    workspace.cargo("test --package rules").succeeds();
    // The unit tests are compiled with a copy of their own.
    assert_eq!(counts_of_each(&workspace.decode(), "rules::classify"), [[2], [5]]);
    workspace.cargo("bench --package rules").succeeds();
    assert_eq!(workspace.decode().function("rules::classify").counts(), [1000]);
}

#[test]
fn the_users_flags_and_wrapper_are_kept() {
    let workspace = Workspace::new();
    workspace.0.write("rust/.cargo/config.toml", "build.rustc-wrapper = 'tools/log'");
    workspace.0.write("rust/tools/log", "#!/bin/sh\necho \"$@\" >> \"$0.txt\"\nexec \"$@\"\n");
    workspace.0.shell("chmod +x rust/tools/log").succeeds();
    let mut cargo = workspace.cargo("run --release --config profile.release.lto=true");
    let printed = cargo.env("RUSTFLAGS", "--cfg from_environment").succeeds().stdout;
    assert_eq!(printed, "[false, true, false] []\n");
    assert!(workspace.0.read("rust/tools/log.txt").contains("--crate-name app"));
    assert_exact(&workspace.decode(), "optimized");
}

#[test]
fn what_cannot_work_is_refused() {
    let workspace = Workspace::new();
    let said = workspace.cargo("build --target aarch64-unknown-linux-gnu").exits_with(1).stderr;
    assert!(said.contains("x86-64 Linux with glibc"), "{said}");
    let rustc = workspace.0.write("rustc", "#!/bin/sh\necho LLVM version: 40.1.0");
    workspace.0.shell("chmod +x rustc").succeeds();
    let said = workspace.cargo("build").env("RUSTC", rustc).exits_with(1).stderr;
    assert!(said.contains("whose bitcode LLVM 22 cannot read"), "{said}");
}

/// Runs `script` in a package whose `hot` is called 30 times. `calls` prints how often a function was.
#[track_caller]
fn in_package(script: &str) {
    let prelude = r#"mkdir src .cargo
        package() { mkdir -p $1/src; printf '[package]\nname = "%s"\nedition = "2021"\n' $2 > $1/Cargo.toml; }
        package . app
        echo '#[inline(never)] fn hot(x: u32) -> u32 { if x % 3 == 0 { std::hint::black_box(x) } else { 2 } }
              fn main() { for i in 0..30 { std::hint::black_box(hot(i)); }
                          println!("{:?}", std::env::args().skip(1).collect::<Vec<_>>()); }' > src/main.rs
        calls() { { pathprof decode --function "$1" || true; } | awk '$1 == "path" { n += $4 } END { print n + 0 }'; }"#;
    let script = format!("{prelude}\nexec 9>&2; BASH_XTRACEFD=9; set -x\n{script}");
    Sandbox::new().shell(&script).env_remove("PATHPROF_LLVM").succeeds();
}

#[test]
fn cargos_own_reading_of_its_settings_and_arguments_decides() {
    in_package(
        r#"printf '#!/bin/sh\necho "$@" >> wrapped\nexec "$@"\n' > log; chmod +x log
        echo 'include = ["more.toml"]' > .cargo/config.toml
        printf '[build]\nbuild-dir = "units"\ntarget = "host-tuple"\nrustc-wrapper = "./log"' > .cargo/more.toml
        export RUSTFLAGS=--codegen=opt-level=0
        words='--release --bin app in.txt --target-dir out --help'
        cargo run $words > plain; rm wrapped
        pathprof cargo run $words | cmp - plain
        test $(calls app::hot) = 30; grep linker-plugin-lto wrapped"#,
    );
}

#[test]
fn a_crate_is_profiled_only_while_it_is_a_member_even_with_remapped_paths() {
    in_package(
        r#"package util util
        echo 'pub fn plain() {} pub fn generic<T>(_: T) {}' > util/src/lib.rs
        echo 'fn main() { util::plain(); util::generic(1) }' > src/main.rs
        printf '[dependencies]\nutil.path = "../util"\n[workspace]\n' >> Cargo.toml
        mkdir app; mv Cargo.toml src app; cd app; export RUSTFLAGS=--remap-path-prefix=${PWD%/*}=/build
        pathprof cargo run; test "$(calls 'util::*') $(calls app::main)" = "0 1"
        echo 'members = ["../util"]' >> Cargo.toml; echo 'workspace = "../app"' >> ../util/Cargo.toml
        rm llvmprof.out; pathprof cargo run; test $(calls 'util::*') = 2"#,
    );
}

#[test]
fn a_build_script_may_build_for_another_target() {
    in_package(
        r#"package guest guest; printf '[lib]\ncrate-type = ["cdylib"]\n[workspace]\n' >> guest/Cargo.toml
        # With no core library, the guest needs no installed target.
        echo '#![feature(no_core)] #![no_core]' > guest/src/lib.rs
        echo 'fn main() { assert!(std::process::Command::new("sh").arg("-c").arg(
              "cd guest; RUSTC_BOOTSTRAP=1 $CARGO build --target wasm32-unknown-unknown --target-dir $OUT_DIR")
              .status().unwrap().success()) }' > build.rs
        pathprof cargo run; test $(calls app::hot) = 30"#,
    );
}

#[test]
fn documentation_tests_replace_those_of_an_older_build() {
    in_package(
        r#"test='/// ```\n/// app::f();\n/// ```\n'
        for name in old new; do
          printf "$test///\n${test/f()/g()}pub fn f() { $name() } pub fn g() { $name() } fn $name() {}" > src/lib.rs
          pathprof cargo test --doc
        done
        test "$(calls app::old) $(calls app::new)" = "0 2""#,
    );
}

#[test]
fn bitcode_that_no_plugin_will_see_is_named() {
    in_package(
        r#"RUSTFLAGS='-Clink-arg=-Wl,--lto-O0' pathprof cargo build --release 2> said
        grep 'app-.* is not instrumented' said
        rm src/main.rs; printf '[lib]\ncrate-type = ["staticlib"]\n' >> Cargo.toml
        echo '#[no_mangle] extern "C" fn hot() -> i32 { (0..0).collect::<Vec<i32>>().len() as i32 }' > src/lib.rs
        pathprof cargo --pp-at=source build -q 2> said
        echo 'int hot(void); int main(void) { return hot(); }' > main.c
        eval "$(sed 's/.*like this: //; s/…//' said) main.c target/pathprof/*/debug/libapp.a"
        ./a.out; test "$(calls hot) $(calls 'core::*')" = "1 0"; pathprof decode | grep at=source"#,
    );
}

#[test]
fn a_coverage_build_maps_unused_functions() {
    in_package(
        r#"echo 'extern "C" { fn not_linked(); }
              pub fn used() {} pub fn public() { unsafe { not_linked() } } fn private() {}
              #[inline] pub fn inline() {} #[inline(always)] pub fn always() {}
              pub mod apart { pub struct S; impl S { pub fn method(&self) {} } }' > src/lib.rs
        echo 'fn main() { app::used() } fn idle() {}' > src/main.rs
        for profile in dev release; do
          rm -f llvmprof.out; pathprof cargo --pp-for=coverage run --profile $profile
          pathprof decode --all | awk '/ key / { print $1 }' | sort | xargs |
            diff - <(echo app::{always,apart::S::method,idle,inline,main,private,public,used})
        done"#,
    );
}

#[test]
fn a_child_with_no_environment_counts_into_the_same_profile() {
    in_package(
        r#"mkdir tests empty
        echo '#[test] fn child() { std::process::Command::new(env!("CARGO_BIN_EXE_app"))
              .env_clear().current_dir("empty").status().unwrap(); }' > tests/child.rs
        pathprof cargo test --test child; test "$(calls app::hot) $(ls empty)" = "30 "
        pathprof cargo nextest run --test child; test "$(calls app::hot) $(ls empty)" = "60 "
        cd empty; ../target/pathprof/*/debug/app; test $(calls app::hot) = 30"#,
    );
}

#[test]
fn after_each_edit_the_report_is_that_of_a_clean_build() {
    in_package(
        r#"report() { pathprof report | sed '/ Notes /,$d; /^$/d'; }
        for step in 'n.sort_by_key(|a| a % 7)' 'n.retain(|a| a % 3 == 0)' 'n.push(1)'; do
          echo "fn main() { let mut n: Vec<u64> = (0..99).map(|i| i * 37 % 50).collect();
                            $step; std::hint::black_box(n); }" > src/main.rs
          pathprof cargo run --release; report > edited; mv llvmprof.out kept
          pathprof cargo run --release --target-dir clean; rm -r clean
          report | diff - edited; mv kept llvmprof.out
        done"#,
    );
}

#[test]
fn a_profile_optimises_a_build_with_full_lto_and_says_when_it_is_stale() {
    let sandbox = Sandbox::new();
    let manifest =
        "[package]\nname = 'fast'\nedition = '2021'\n[workspace]\n[profile.release]\nlto = true";
    let source = "#[inline(never)]
        fn step(n: u64) { if n % 4 == 0 { println!(\"{n}\") } /* edit */ }
        fn main() { (0..std::hint::black_box(9)).for_each(step) }";
    sandbox.write("Cargo.toml", manifest);
    sandbox.write("src/main.rs", source);
    let run = |option: &str| {
        let mut pathprof = sandbox.pathprof();
        pathprof.env_remove("PATHPROF_LLVM").args(["cargo", option, "run", "--release"]);
        let output = pathprof.succeeds();
        assert_eq!(output.stdout, "0\n4\n8\n");
        output.stderr
    };
    run("--pp-for=pgo");
    assert_eq!(sandbox.decode(&[]).function("fast::step").calls(), 9);
    sandbox.shell("mv llvmprof.out trained.out").succeeds();
    let fresh = run("--pp-use=trained.out");
    assert!(!fresh.contains(" matches ") && !sandbox.path("llvmprof.out").exists(), "{fresh}");

    sandbox.write("src/main.rs", source.replace("/* edit */", "if n == 77 { eprintln!() }"));
    let stale = run("--pp-use=trained.out");
    assert!(stale.contains("trained.out matches") && stale.contains("1 changed"), "{stale}");
}
