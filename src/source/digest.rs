//! Fingerprints of text. Users store them, so the hash never changes.

use sha2::{Digest, Sha256};

pub fn digest(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}

/// The first `bytes` of the digest, in hexadecimal.
pub fn hex_digest(text: &str, bytes: usize) -> String {
    digest(text)[..bytes].iter().map(|byte| format!("{byte:02x}")).collect()
}
