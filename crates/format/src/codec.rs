//! The one place that names bincode.

use bincode::error::DecodeError;
use serde::{Deserialize, Serialize};

use crate::limits;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    bincode::serde::encode_to_vec(value, bincode::config::standard())
        .expect("the stored types have no map or sequence of unknown length")
}

/// Names a build of a module by its encoded maps.
pub fn hash(bytes: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(bytes)
}

/// The hash of a value made of numbers, slices and tuples. It is the same in every release.
pub fn digest(value: &impl Serialize) -> u64 {
    hash(&encode(value))
}

/// Decodes a value that must fill `bytes` exactly.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T, String> {
    let config = bincode::config::standard().with_limit::<{ limits::DECODED_BYTES }>();
    match bincode::serde::borrow_decode_from_slice(bytes, config) {
        Ok((value, used)) if used == bytes.len() => Ok(value),
        Ok(_) => Err("it has bytes left over".into()),
        Err(DecodeError::UnexpectedEnd { .. }) => Err("it ends early".into()),
        Err(DecodeError::LimitExceeded) => {
            Err(format!("it passes the limit of {} bytes when decoded", limits::DECODED_BYTES))
        }
        Err(DecodeError::OtherString(cause)) => Err(cause),
        Err(_) => Err("it holds a value that is out of range".into()),
    }
}
