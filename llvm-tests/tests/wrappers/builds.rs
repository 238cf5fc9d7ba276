//! `pathprof build`, the safety net under the wrappers, and editing a program between runs.

use llvm_tests::{Run, Sandbox};

/// Runs `script` in the small C project. `calls` runs `app` afresh and prints how `classify` fared.
#[track_caller]
fn in_project(script: &str) -> Sandbox {
    let sandbox = Sandbox::with_projects();
    let prelude = r#"mv c/* .
        calls() { rm -f llvmprof.out; "${1:-./app}"; { pathprof decode --function classify || true; } |
                  awk '$1 == "path" { n += $4 } /possible paths/ { at = substr($4, 4) }
                       END { print n + 0, at }'; }"#;
    sandbox.shell(&format!("{prelude}\nexec 9>&2; BASH_XTRACEFD=9; set -x\n{script}")).succeeds();
    sandbox
}

#[test]
fn a_configured_tree_keeps_its_options_until_others_are_given() {
    in_project(
        r#"printf '.globl nothing\nnothing: ret\n.section .note.GNU-stack,"",%%progbits\n' > nothing.S
        printf 'enable_language(ASM)\ntarget_sources(app PRIVATE nothing.S)\n' >> CMakeLists.txt
        pathprof build --pp-at=source -- cmake -B build -G Ninja
        env -u PATHPROF_LIB_DIR -u PATHPROF_LLVM ninja -C build
        test "$(calls build/app)" = "100 source"
        pathprof build --pp-at=optimized -- ninja -C build 2> said; grep 'compiled nothing' said
        ninja -C build clean; pathprof build --pp-at=optimized ninja -C build 2> said; test ! -s said
        test "$(calls build/app)" = "100 optimized""#,
    );
}

#[test]
fn the_compilers_are_one_word_whatever_the_paths_and_options_hold() {
    in_project(
        r#"export XDG_CACHE_HOME="$PWD/my cache" TMPDIR=$PWD
        pathprof build "--pp-exclude=fun:it's \$(touch oops) \"*" -- make
        test "$(calls)" = "100 optimized"; test ! -e oops
        pathprof build -- sh -c 'exit 7' || test $? = 7
        pathprof build --pp-at=source 2> said || test $? = 2; grep 'say what to run' said"#,
    );
}

#[test]
fn a_link_names_the_objects_that_were_compiled_without_pathprof() {
    in_project(
        r#"clang -c lib/classify.c; ar rc fat.a classify.o; ar rcT thin.a classify.o
        for input in classify.o fat.a thin.a; do
          pathprof c++ main.cc $input -o app 2> said; grep -F "leave out $input" said
        done
        PATHPROF_QUIET=1 pathprof c++ main.cc classify.o -o app 2> said; test ! -s said
        pathprof cc --pp-exclude='fun:*' -c lib/classify.c
        pathprof c++ main.cc classify.o -o app 2> said; test ! -s said"#,
    );
}

#[test]
fn a_link_that_does_not_run_the_plugin_names_the_sources_that_waited_for_it() {
    in_project(
        r#"clang++ -c main.cc
        for lto in -flto -flto=thin; do
          pathprof cc -O2 $lto -c lib/classify.c; rm -f c.a; llvm-ar rc c.a classify.o
          for linker in lld bfd; do
            clang++ $lto -fuse-ld=$linker -Wl,--gc-sections main.o c.a -o app &> said
            grep 'pathprof.*lib/classify.c.*-flto' said
          done
          pathprof c++ $lto main.cc c.a -o app 2> said; test ! -s said
          test "$(calls)" = "100 optimized"
        done
        pathprof c++ -flto=thin -Wl,--thinlto-index-only main.o classify.o
        pathprof cc -O2 -c -x ir classify.o -fthinlto-index=classify.o.thinlto.bc -o native.o 2> said
        grep 'pathprof.*lib/classify.c' said"#,
    );
}

#[test]
fn clangs_own_reading_of_a_command_decides() {
    in_project(
        r#"echo -fuse-ld=lld > lld.cfg; echo -shared -fPIC > shared.cfg; echo -O1 > flags
        pathprof cc -O2 -flto=thin -c lib/classify.c main.cc
        for flags in --config=./lld.cfg '-fuse-ld=lld -Wl,--lto-O0' '-flto=thin -Wl,-plugin-opt=O0' \
            '-O0 -flto' '-flto=thin -Wl,-plugin-opt,cache-dir=cache'; do
          pathprof c++ $flags main.o classify.o -o app; test "$(calls)" = "100 optimized"
        done
        ls cache/pathprof-*/llvmcache-*
        pathprof cc --config=./shared.cfg lib/classify.c -o c.so
        pathprof cc -Werror lib/classify.h --system-header-prefix sys -o classify.pch
        echo --pp-at=source >> flags; pathprof cc @flags -I '' -c lib/classify.c
        pathprof c++ main.cc classify.o -o app; test "$(calls)" = "100 source""#,
    );
}

#[test]
fn what_the_counting_code_cannot_suit_is_explained() {
    in_project(
        r#"pathprof cc -c lib/classify.c; ar rc c.a classify.o
        not pathprof cc -shared -Wl,-u,classify c.a -o c.so 2> said; grep '^pathprof.*c.a(classify.o).*-fPIC' said
        not pathprof cc -masm=intel -fno-integrated-as -c lib/classify.c 2> said; grep 'Drop -masm=intel' said"#,
    );
}

#[test]
fn counting_code_adds_no_warning() {
    in_project(
        r#"echo 'void blur(float *restrict to, const float *restrict from, int n) {
                _Pragma("omp simd") for (int i = 0; i < n; i++) {
                  float sum = 0;
                  for (int tap = 0; tap < 3; tap++) sum += from[i + tap];
                  to[i] = sum; } }' > blur.c
        flags='-O2 -fopenmp-simd -Wall -Werror -Werror=pass-failed -Wframe-larger-than=0 -c blur.c'
        clang $flags
        for option in at=source at=optimized mode=sample mode=trace; do
          pathprof cc --pp-$option $flags 2> said; test ! -s said
        done"#,
    );
}

#[test]
fn a_coverage_build_maps_unused_functions_and_links_without_what_they_call() {
    let source = r#"echo '#include <immintrin.h>
        #include <vector>
        int not_linked();
        static int unused_static() { return not_linked(); }
        inline int unused_inline() { return std::vector<int>(3).size() + not_linked(); }
        struct Unused { int member() { return not_linked(); } };
        template <class T> T never_instantiated(T x) { return x; }
        int main() {}' > unused.cc"#;
    for flags in ["-O0", "-O2 -flto=thin"] {
        let script = format!("{source}; pathprof c++ --pp-for=coverage {flags} unused.cc; ./a.out");
        let decoded = in_project(&script).decode(&["--all"]);
        let mut names: Vec<_> = decoded.functions.iter().map(|function| &function.name).collect();
        names.sort();
        assert_eq!(names, ["Unused::member()", "main", "unused_inline()", "unused_static()"]);
    }
}

#[test]
fn after_each_edit_the_report_is_that_of_a_clean_build() {
    in_project(
        r#"report() { pathprof report | sed '/ Notes /,$d; /^$/d'; }
        for n in 1 2 3; do
        echo "int step$n(int x) { if (x % (1 + $n)) return x; return 0; }
              int classify(int x) { return step$n(x); }" > lib/classify.c
        touch -cd yesterday lib/classify.o; pathprof build --pp-at=source -- make
        ./app || true; report > edited; grep step$n edited; mv llvmprof.out kept
        pathprof build --pp-at=source -- make -B
        ./app || true; report | diff - edited; mv kept llvmprof.out
      done"#,
    );
}
