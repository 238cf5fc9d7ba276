//! Gives the parsers of settings every text of up to four words. None may panic.

use pathprof_sampling::settings::{Event, parse_fuzz};

const WORDS: &[u8] =
    b",ms,us,ns,s,%,.,-,+, ,\0,\xff,time,cycles,0,9,4294967296,18446744073709551615";

#[test]
fn settings_stay_in_range() {
    let mut texts = vec![Vec::new()];
    for _ in 0..4 {
        let words = || WORDS.split(|&byte| byte == b',');
        texts =
            texts.iter().flat_map(|text| words().map(|word| [&text[..], word].concat())).collect();
    }
    for text in &texts {
        assert!(parse_fuzz(text).map_or(true, |percent| percent <= 50));
        for event in [Event::parse(b"time"), Event::parse(b"cycles"), Event::parse(text)] {
            assert_ne!(event.and_then(|event| event.parse_period(text)), Ok(0));
        }
    }
}
