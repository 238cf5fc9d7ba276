//! The stored files open and merge, with the counts that their programs imply.

use llvm_tests::Decoded;

use crate::transcript::Session;

fn stdout(session: &Session, line: &str) -> Vec<u8> {
    let output = session.run(line);
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn decode(session: &Session, files: &str) -> Decoded {
    serde_json::from_slice(&stdout(session, &format!("decode --format json {files}"))).unwrap()
}

/// The counts of `classify`'s paths, for the numbers below 20. Of those, 5 are multiples of four, 5
/// are otherwise even and 10 are odd. In each group, three fifths miss both cases of the switch.
fn classified(times: u64) -> Vec<u64> {
    [6, 3, 3, 2, 2, 1, 1, 1, 1].map(|count| count * times).into()
}

#[test]
fn every_mode_gives_the_counts_of_the_same_program() {
    let session = Session::new();
    for (file, times) in [
        ("source.out", 5),
        ("optimized.out", 5),
        ("no-lines.out", 5),
        ("rebuilt.out", 3),
        ("score.wpp", 5),
        ("sampled.out", 5_000_000),
        ("sampled-merged.out", 5_000_000),
        ("merged.out --since fours.out", 5),
    ] {
        assert_eq!(
            decode(&session, file).function("classify").counts(),
            classified(times),
            "{file}"
        );
    }
}

#[test]
fn hashed_functions_other_languages_and_threads_keep_their_counts() {
    let session = Session::new();
    assert_eq!(decode(&session, "hashed.out").function("bits").counts(), [3, 2, 1]);
    // Of 30 boxes 6 are square. Of the other 24, 8 match by width, and 16 go on to the height.
    let shapes = decode(&session, "inlined.out");
    assert_eq!(shapes.function("shapes::Box<int>::has_side(int) const").counts(), [16, 8, 6]);
    // The text has 18 bytes, and the optimiser keeps one turn of the loop for each.
    assert_eq!(decode(&session, "rust.out").function("tokens::digits").total(), 18);
    // Each of the 3 rounds takes the inner back edge 3 times and the outer one once, or returns.
    assert_eq!(decode(&session, "pair.wpp").function("light").total(), 12);
}

#[test]
fn every_file_merges_with_itself_and_with_all_the_others() {
    let session = Session::new();
    let entries = fs_err::read_dir(session.0.dir()).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let is_stored = |name: &String| [".out", ".wpp", ".paths"].iter().any(|it| name.ends_with(it));
    let files: Vec<String> = names.filter(is_stored).collect();
    assert_eq!(files.len(), 14);
    let total = |file: &str| -> u64 {
        let decoded = decode(&session, &format!("{file} --all-builds"));
        decoded.functions.iter().map(|function| function.total()).sum()
    };
    let mut sum = 0;
    for file in &files {
        let once = total(file);
        stdout(&session, &format!("merge {file} {file} -o twice"));
        assert!(once > 0 && total("twice") == 2 * once, "{file}");
        sum += once;
    }
    stdout(&session, &format!("merge {} -o all", files.join(" ")));
    assert_eq!(total("all"), sum);
}
