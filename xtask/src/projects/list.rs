//! The projects, how each is built and tested, and a count that each must show.

pub enum Source {
    Debian,
    Crate(&'static str),
    /// A crate's version, and the other members of its workspace, which are published apart.
    Workspace(&'static str, &'static [(&'static str, &'static str)]),
}

pub struct Project {
    pub name: &'static str,
    pub source: Source,
    /// Builds it and runs its tests, with `MAKEFLAGS` set to use every core.
    pub script: &'static str,
    /// One that its tests must reach.
    pub function: &'static str,
    /// Runs into a fresh profile, and prints how often it called `function`.
    pub known_calls: Option<&'static str>,
}

pub const PROJECTS: [Project; 8] = [
    Project {
        name: "libyaml",
        source: Source::Debian,
        script: "autoreconf --install --force; pathprof build -- ./configure; make; make check",
        function: "yaml_parser_update_buffer",
        known_calls: None,
    },
    Project {
        name: "cjson",
        source: Source::Debian,
        script: "CC='pathprof cc' cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release
                 cmake --build build; ctest --test-dir build --no-tests=error",
        function: "parse_value",
        known_calls: None,
    },
    Project {
        name: "tinyxml2",
        source: Source::Debian,
        script: "pathprof build -- meson setup build --buildtype=release; meson test -C build",
        function: "tinyxml2::XMLDocument::Identify",
        known_calls: None,
    },
    Project {
        name: "strsim",
        source: Source::Crate("0.11.1"),
        script: "pathprof cargo test; pathprof cargo test --release --tests",
        function: "strsim::osa_distance",
        known_calls: None,
    },
    Project {
        name: "pugixml",
        source: Source::Debian,
        script: "pathprof build -- cmake -B build -G Ninja -DCMAKE_CXX_STANDARD=20 -DPUGIXML_BUILD_TESTS=ON
                 ninja -C build; ctest --test-dir build --no-tests=error",
        function: "pugi::xml_document::load_string",
        known_calls: Some(
            r#"echo '#include "src/pugixml.hpp"
                 int main() { for (int i = 0; i < 41; i++) pugi::xml_document().load_string("<a/>"); }' > known.cc
               pathprof c++ -std=c++20 known.cc build/libpugixml.a -o known; ./known; echo 41"#,
        ),
    },
    Project {
        name: "pcre3",
        source: Source::Debian,
        script: "pathprof build -- ./configure --disable-static CFLAGS=-O1 CXXFLAGS=-O1; make; make check",
        function: "pcrecpp::RE::QuoteMeta*",
        known_calls: Some(
            r#"echo '#include "pcrecpp.h"
                 int main() { for (int i = 0; i < 37; i++) pcrecpp::RE::QuoteMeta("a.b"); }' > known.cc
               ./libtool --quiet --mode=link --tag=CXX pathprof c++ -I. known.cc libpcrecpp.la -o known
               ./known; echo 37"#,
        ),
    },
    Project {
        name: "ripgrep",
        source: Source::Workspace(
            "14.1.1",
            &[
                ("globset", "0.4.15"),
                ("grep", "0.3.2"),
                ("grep-cli", "0.1.11"),
                ("grep-matcher", "0.1.7"),
                ("grep-pcre2", "0.1.8"),
                ("grep-printer", "0.2.2"),
                ("grep-regex", "0.1.13"),
                ("grep-searcher", "0.1.14"),
                ("ignore", "0.4.23"),
            ],
        ),
        script: "pathprof cargo test --features ripgrep/pcre2 --tests -p ripgrep -p grep-pcre2",
        function: "grep_pcre2::matcher::RegexMatcherBuilder::new",
        known_calls: Some(
            "for _ in 1 2 3; do target/pathprof/*/debug/rg -qP 'm(?=e)' Cargo.toml; done; echo 3",
        ),
    },
    Project {
        name: "python3.11",
        source: Source::Debian,
        script: "pathprof build -- ./configure OPT=-O0; make
                 ./python -m test test_math test_json test_struct test_itertools test_thread test_fork1",
        function: "math_factorial",
        known_calls: Some("./python -S -c 'import math; print(len([math.factorial(5) for _ in range(1234)]))'"),
    },
];
