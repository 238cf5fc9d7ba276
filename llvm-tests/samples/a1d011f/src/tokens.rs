//! Counts the digits of a text.
use std::hint::black_box;

#[inline(never)]
fn digits(text: &[u8]) -> u32 {
    let mut found = 0;
    for byte in text {
        if byte.is_ascii_digit() {
            found += black_box(1);
        }
    }
    found
}

fn main() {
    black_box(digits(black_box(b"route 66, exit 101")));
}
