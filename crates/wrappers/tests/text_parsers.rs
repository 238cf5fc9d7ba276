//! Gives the parsers of options and of command lines their own words, mixed with awkward bytes.
//! None may panic. `PROPTEST_CASES=N` runs longer, and `PATHPROF_FUZZ_SEED` varies the cases.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use pathprof_options::Options;
use pathprof_wrappers::clang::driver::Jobs;
use pathprof_wrappers::clang::response_file::CommandLine;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// `words` is a regular expression. It is given three times as often as an awkward byte.
fn soup(start: &str, words: &str) -> impl Strategy<Value = Vec<u8>> + use<> {
    let awkward = r#"((?-u:[\x00\xff\x1b\r\n\t \\"']|\xff\xfe)|\u{feff}|日|\u{301}|[0-9]{1,20})"#;
    let pattern = format!("({start})(({words})|({words})|({words})|{awkward}){{0,24}}");
    proptest::string::bytes_regex(&pattern).unwrap()
}

fn file_of(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(std::env::var("PATHPROF_FUZZ_SEED").map_or(1, |seed| seed.parse().unwrap())),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn options_and_filter_files(text in soup(
        "|include=fun:|exclude=src:|at=source;",
        r"at=|mode=|include=|exclude=|source|;|src:|fun:|\*\*|[*?\[\]{},!/#f-]",
    )) {
        let mut options = Options::default();
        let _ = options.apply(OsStr::from_bytes(&text));
        let mut again = Options::default();
        again.apply(&options.to_list()).unwrap();
        prop_assert_eq!(again.to_list(), options.to_list());
        let _ = options.set("filter-file", file_of(&text).path());
        options.filter.selects(&text, Path::new(OsStr::from_bytes(&text)));
    }

    #[test]
    fn response_files_and_command_lines(
        text in soup("", r"(-c|-o|-x|c|-|--|-E|-Xclang|-MF|a\.c)\n|-flto=|thin|-Wl,|-r|-g|-O"),
    ) {
        let file = file_of(&text);
        let argument = [b"@", file.path().as_os_str().as_bytes()].concat();
        let mut line = CommandLine::read(vec![OsString::from_vec(argument)]);
        line.edit(|word| Some([OsStr::new("-D"), &word].into_iter().collect()));
        let again = CommandLine::read(line.arguments().unwrap());
        prop_assert!(again.words().eq(line.words()));
    }

    #[test]
    fn the_drivers_jobs(text in soup("", r#" "|"|\n|Target: |-cc1|-x|-S|--eh-frame-hdr"#)) {
        let jobs = Jobs::parse(&text);
        prop_assert!(jobs.compile().into_iter().chain(jobs.link()).all(|job| !job.0.is_empty()));
    }
}
