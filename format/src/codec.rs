//! The one place that names bincode.

use serde::Serialize;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("the stored types have no map or sequence of unknown length")
}

/// Names a build of a module by its encoded maps.
pub fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}
