//! The one place that names bincode.

use bincode::error::DecodeError;
use serde::{Deserialize, Serialize};

use crate::{Error, limits};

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

/// Decodes a value that must fill `bytes` exactly. `what` names it in an error.
pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8], what: &str) -> Result<T, Error> {
    let config = bincode::config::standard().with_limit::<{ limits::DECODED_BYTES }>();
    let cause = match bincode::serde::borrow_decode_from_slice(bytes, config) {
        Ok((value, used)) if used == bytes.len() => return Ok(value),
        Ok(_) => "it has bytes left over",
        Err(DecodeError::UnexpectedEnd { .. }) => "it ends early",
        Err(DecodeError::LimitExceeded) => {
            &format!("it passes the limit of {} bytes when decoded", limits::DECODED_BYTES)
        }
        Err(_) => "it holds a value that is out of range",
    };
    Err(Error::damaged(format!("{what} cannot be decoded: {cause}")))
}
