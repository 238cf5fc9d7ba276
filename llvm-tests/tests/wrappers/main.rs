//! `pathprof cc`, `c++` and `flags` against clang itself.

mod builds;

use llvm_tests::{Run, Sandbox, artefacts};

/// Runs `script` in the small C project, with `cc` and `cxx` standing for the wrappers.
#[track_caller]
fn in_project(script: &str) -> Sandbox {
    let sandbox = Sandbox::with_projects();
    let prelude = "mv c/* .; export CCACHE_DIR=$PWD/ccache
        cc() { pathprof cc -Werror \"$@\"; }; cxx() { pathprof c++ -Werror \"$@\"; }
        at() { rm -f llvmprof.out; ./app; pathprof decode --format json --function classify |
               grep -o '\"at\": *\"[a-z]*' | grep -o '[a-z]*$' || echo nowhere; }";
    sandbox.shell(&format!("{prelude}\nexec 9>&2; BASH_XTRACEFD=9; set -x\n{script}")).succeeds();
    sandbox
}

/// `script` must build `app`, with `classify` instrumented exactly once.
#[track_caller]
fn builds_exact_app(script: &str) {
    let decoded = in_project(&format!("{script}\n./app")).decode(&[]);
    let classify = decoded.function("classify");
    assert_eq!(classify.counts(), [66, 34], "{script}");
    assert!(classify.line.is_some(), "no line tables: {script}");
}

#[test]
fn what_makes_no_code_gives_clangs_own_output() {
    in_project(
        r#"echo '.globl f; f: ret' | tee a.s > b.S
        for args in --version -v -dumpmachine '-E main.cc' '-dM -E lib/classify.c' '-MM main.cc' \
            '-fsyntax-only main.cc' '-c a.s -o -' '-c b.S -o -' '-c missing.c' 'main.cc -o' ''; do
          cmp <(cc $args 2>&1 || echo $?) <(clang-$PATHPROF_LLVM -Werror $args 2>&1 || echo $?)
        done"#,
    );
}

#[test]
fn dependency_files_are_clangs() {
    in_project(
        "cxx -c main.cc -MD -MP -MF ours.d; clang++ -c main.cc -MD -MP -MF theirs.d
         cmp ours.d theirs.d",
    );
}

#[test]
fn standard_input_and_odd_arguments() {
    builds_exact_app("cxx -c main.cc; cc -O2 -o app main.o -Ilib -x c - < lib/classify.c");
    builds_exact_app("cxx -c main.cc; cc -o app -- main.o lib/classify.c");
    builds_exact_app("cc -S lib/classify.c; cxx classify.s main.cc -o app");
    builds_exact_app("cc -c -emit-llvm -O2 lib/classify.c; cxx -O2 classify.bc main.cc -o app");
    builds_exact_app(
        r"cp lib/classify.c $'lib/\xff a,b.c'; cc -save-temps lib/*,b.c main.cc -o app",
    );
}

#[test]
fn response_files() {
    in_project(
        r#"mv lib 'my lib'; ln -s 'my lib' lib
        echo '-c "my lib/classify.c" @inner' > outer; echo '-O2 --pp-at=source' > inner
        cc @outer; cxx @<(echo classify.o main.cc -o app)
        test "$(at)" = source
        echo '-c' > inner; cc @outer; echo classify.o main.cc -o app > link; cxx @link
        test "$(at)" = optimized"#,
    );
}

#[test]
fn precompiled_headers() {
    builds_exact_app(
        "cc -O2 lib/classify.h -o lib/classify.h.gch; cxx -O2 -x c++-header lib/classify.h -o all.pch
         cc -O2 -Winvalid-pch -include lib/classify.h -c lib/classify.c
         cxx -O2 -include-pch all.pch main.cc classify.o -o app",
    );
}

#[test]
fn shared_and_relocatable_links() {
    builds_exact_app(
        "cc -O2 -fPIC -shared -Wl,--no-undefined lib/classify.c -o libclassify.so
         clang++ main.cc -L. -lclassify -Wl,-rpath,$PWD -o app",
    );
    builds_exact_app(
        "cc -r lib/classify.c -o a.o; cxx -r main.cc -o b.o; cxx -static a.o b.o -o app
         test -z \"$(comm -12 <(nm -gj --defined-only a.o | sort) <(nm -gj --defined-only $RUNTIME | sort))\"",
    );
}

#[test]
fn every_kind_of_lto_instruments_once() {
    for (compile, link) in [
        ("-O2 -flto", "-O2 -flto"),
        ("-O2 -flto", "-O0 -flto"),
        ("-O2 -flto=thin", "-flto=thin -fuse-ld=gold"),
        ("-O2 -flto=thin", "-O0 -flto=thin"),
        ("-O2 -flto=thin", "-fuse-ld=lld"),
        ("-flto=thin", "-flto=thin"),
        ("-O2 -flto -ffat-lto-objects", ""),
        ("-O2 -flto=thin --pp-at=source", "-flto=thin --pp-at=source"),
    ] {
        builds_exact_app(&format!("cc {compile} -c lib/classify.c main.cc; cxx {link} *.o -o app"));
    }
    builds_exact_app(
        "cc -O2 -flto=thin -fPIC -shared lib/classify.c -o c.so; cxx main.cc ./c.so -o app",
    );
    builds_exact_app("cc -O2 -flto -r lib/classify.c -o c.o; cxx main.cc c.o -o app");
}

#[test]
fn lto_paths_run_through_code_inlined_across_files() {
    let sandbox = in_project(
        "sed -i 's/__attribute__((noinline))//' lib/classify.c
         cc -O2 -flto=thin -c lib/classify.c main.cc; cxx -flto=thin *.o -o app; ./app",
    );
    let decoded = sandbox.decode(&[]);
    let mut locations = decoded.function("main").blocks.iter().flat_map(|block| &block.locations);
    assert!(locations.any(|at| at.file.ends_with("classify.c") && !at.inlined_at.is_empty()));
}

#[test]
fn an_lto_link_has_the_options_of_its_compiles() {
    for lto in ["-flto", "-flto=thin"] {
        let options = "--pp-exclude=fun:main --pp-mode=sample --pp-save-ir=saved";
        let script = format!(
            "cc -O2 {lto} {options} -c lib/classify.c main.cc; cxx {lto} *.o -o app; ./app; ls saved/*.ll"
        );
        let decoded = in_project(&script).decode(&[]);
        assert_eq!(decoded.function("classify").mode, "sample");
        assert!(decoded.functions_named("main").is_empty());
    }
}

#[test]
fn the_thinlto_cache_tells_options_apart() {
    in_project(
        r#"cc -O2 -flto=thin -c lib/classify.c main.cc
        link="-flto=thin -Wl,--thinlto-cache-dir=cache main.o classify.o -o app"
        clang++ -fuse-ld=lld $link; cxx $link; test "$(at)" = optimized
        cxx --pp-exclude=fun:classify $link; test "$(at)" = nowhere"#,
    );
}

#[test]
fn ccache_hits_only_with_the_same_options_and_plugin() {
    for compiler in ["ccache pathprof cc", "env PATH=$PWD/links:$PATH pathprof cc"] {
        in_project(&format!(
            r#"mkdir links; ln -s $(command -v ccache) links/clang-$PATHPROF_LLVM
            touch -d yesterday lib/*; clang++ -c main.cc; export CCACHE_SLOPPINESS=time_macros,include_file_ctime
            build() {{ {compiler} -O2 -MD -c lib/classify.c "$@"; cxx main.o classify.o -o app; }}
            hits() {{ ccache --print-stats | awk '/_cache_hit/ {{ n += $2 }} END {{ print n }}'; }}
            build; build; test "$(at) $(hits)" = "optimized 1"
            PATHPROF_OPTIONS=at=source build; test "$(at) $(hits)" = "source 1"
            echo exclude=fun:other > rules; build --pp-filter-file=rules
            echo exclude=fun:classify > rules; build --pp-filter-file=rules
            test "$(at) $(hits)" = "nowhere 1"
            plugin=${{PLUGIN#$PATHPROF_LIB_DIR/}}; install -D $PLUGIN other/$plugin; cp $RUNTIME other
            export PATHPROF_LIB_DIR=$PWD/other; build; before=$(hits)
            echo >> other/$plugin; build; test $(hits) = $before"#
        ));
    }
    in_project(
        "CCACHE_DEPEND=1 not ccache pathprof cc -MD -c main.cc 2> said; grep CCACHE_NODEPEND said",
    );
}

#[test]
fn mistakes_are_explained() {
    let sandbox = Sandbox::with_projects();
    let cc = |flag: &str| {
        let mut pathprof = sandbox.pathprof();
        pathprof.args(["cc", "-c", "c/main.cc", flag]);
        pathprof
    };
    assert!(cc("--pp-colour=red").exits_with(2).stderr.contains("at, mode, include"));
    let said = cc("-O2").env("PATHPROF_OPTIONS", "at=late").exits_with(2).stderr;
    assert!(said.contains("PATHPROF_OPTIONS") && said.contains("optimized or source"), "{said}");
    for foreign in ["-m32", "--target=aarch64-linux-gnu"] {
        assert!(cc(foreign).exits_with(1).stderr.contains("x86-64 Linux with glibc"));
    }
    assert!(cc("-O2").env("PATHPROF_LLVM", "14").exits_with(1).stderr.contains("22 and 19"));
    assert!(cc("-O2").env("PATHPROF_CLANG", "g++").exits_with(1).stderr.contains("not clang"));
    assert!(
        cc("-O2").env("PATH", "/nowhere").exits_with(1).stderr.contains("apt-get install clang-")
    );
    assert!(!sandbox.path("main.o").exists());
}

#[test]
fn the_plugin_follows_the_clang_that_is_found() {
    let sandbox = Sandbox::with_projects();
    fs_err::create_dir(sandbox.path("bin")).unwrap();
    std::os::unix::fs::symlink(artefacts::llvm_tool("clang"), sandbox.path("bin/clang")).unwrap();
    let pathprof = |arguments: &[&str]| {
        let mut pathprof = sandbox.pathprof();
        pathprof
            .env_remove("PATHPROF_LLVM")
            .env("PATH", sandbox.path("bin"))
            .args(arguments)
            .succeeds()
    };
    assert_eq!(pathprof(&["flags", "--plugin"]).stdout.trim_end(), artefacts::plugin().as_os_str());
    pathprof(&["cc", "-c", "c/lib/classify.c"]);
    sandbox.shell("pathprof c++ classify.o c/main.cc -o app; ./app").succeeds();
    assert_eq!(sandbox.decode(&[]).function("classify").counts(), [66, 34]);
}
