//! Finds a mapping by name, which is how the hidden copies of the runtime in one process meet.

use crate::sys;

/// The address of the first mapping of the `memfd` with this name.
pub fn find(name: &[u8]) -> Option<*mut u8> {
    let file = sys::open(c"/proc/self/maps", libc::O_RDONLY).ok()?;
    // Small enough for a signal handler's stack. A line that is longer is not the one.
    let (mut chunk, mut line) = ([0; 256], [0; 160]);
    let (mut offset, mut length, mut found) = (0, 0, None);
    while found.is_none()
        && let Ok(read @ 1..) = file.read_at(&mut chunk, offset)
    {
        offset += read;
        for &byte in chunk.iter().take(read) {
            if byte == b'\n' {
                found = found.or(line.get(..length).and_then(|line| address_in(line, name)));
                length = 0;
            } else {
                line.get_mut(length).into_iter().for_each(|place| *place = byte);
                length += 1;
            }
        }
    }
    file.close();
    found
}

fn address_in(line: &[u8], name: &[u8]) -> Option<*mut u8> {
    line.strip_suffix(b" (deleted)")?.strip_suffix(name)?.strip_suffix(b" /memfd:")?;
    let digits = line.iter().map_while(|&byte| char::from(byte).to_digit(16));
    Some(digits.fold(0, |address, digit| address << 4 | digit as usize) as *mut u8)
}
