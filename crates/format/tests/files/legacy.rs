use pathprof_format::legacy;
use pathprof_profile::legacy::LegacyProfile;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::fixtures::refusal;

/// Two runs, with a trace of blocks between them.
fn two_runs(order: fn(u32) -> [u8; 4]) -> Vec<u8> {
    let words = |words: &[u32]| words.iter().flat_map(|&word| order(word)).collect::<Vec<_>>();
    [
        &words(&[1, 6])[..],
        b"./fft \0\0",
        &words(&[5, 2, 1, 2, 0, 2, 7, 30, 3, 1, 0, u32::MAX]),
        &words(&[6, 2, 9, 9]),
        &words(&[5, 2, 1, 1, 7, 12, 3, 1, 0, 1]),
    ]
    .concat()
}

#[test]
fn runs_add_up_in_either_byte_order() {
    let expected = LegacyProfile {
        commands: vec![b"./fft".into()],
        counts: [((1, 0), 2), ((1, 7), 42), ((3, 0), 1 << 32)].into(),
        saturated: [(3, 0)].into(),
        other_packets: 1,
    };
    assert_eq!(legacy::parse(&two_runs(u32::to_le_bytes)).unwrap(), expected);
    assert_eq!(legacy::parse(&two_runs(u32::to_be_bytes)).unwrap(), expected);
    assert!(refusal(&two_runs(u32::to_le_bytes)).contains("LLVM 2.9 to 3.3"));
}

#[test]
fn a_cut_inside_a_packet_is_noticed() {
    let bytes = two_runs(u32::to_le_bytes);
    let whole: Vec<_> =
        (0..bytes.len()).filter(|&length| legacy::parse(&bytes[..length]).is_ok()).collect();
    assert_eq!(whole, [16, 64, 80]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_words_give_no_more_than_they_hold(
        words in prop::collection::vec(prop_oneof![9 => 0..8u32, 1 => any::<u32>()], 0..30),
    ) {
        let bytes: Vec<u8> = [5].iter().chain(&words).flat_map(|word| word.to_le_bytes()).collect();
        if let Ok(profile) = legacy::parse(&bytes) {
            prop_assert!(profile.counts.len() <= words.len() / 2);
        }
    }
}
