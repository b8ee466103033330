//! The vault's bytes. Numbers are big-endian.
//!
//! | bytes | hold |
//! |--:|---|
//! | 14 | `tabyard vault\n` |
//! | 2 | the version, 1 |
//! | 12 | Argon2id's memory in KiB, its passes and its lanes |
//! | 16 | its salt |
//! | 24 | the nonce |
//! | any | the contents under XChaCha20-Poly1305, with all of the above as associated data |
//! | 32 | the SHA-256 of all of the above, which tells damage from a wrong passphrase |

use argon2::{Algorithm, Argon2, Params, Version};
use chacha20poly1305::XChaCha20Poly1305;
use chacha20poly1305::aead::{Aead, KeyInit, Payload};
use sha2::{Digest, Sha256};
use tabyard_core::Secret;
use zeroize::Zeroizing;

const MAGIC: &[u8] = b"tabyard vault\n";
pub(super) const VERSION: u16 = 1;
/// RFC 9106's choice for machines with little memory.
const COSTS: [u32; 3] = [64 << 10, 3, 4];
/// A file must not make its reader spend more.
const MOST_COSTS: [u32; 3] = [1 << 20, 16, 16];

#[derive(Debug, PartialEq)]
pub(super) enum ReadError {
    NoVault,
    Newer(u16),
    Damaged,
    WrongPassphrase,
}

/// All that goes into a key but the passphrase.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct KeyParameters {
    costs: [u32; 3],
    salt: [u8; 16],
}

pub(super) struct VaultKey {
    pub(super) parameters: KeyParameters,
    cipher: XChaCha20Poly1305,
}

pub(super) struct Envelope<'a> {
    pub(super) parameters: KeyParameters,
    nonce: [u8; 24],
    payload: Payload<'a, 'a>,
}

impl KeyParameters {
    pub(super) fn fresh() -> std::io::Result<Self> {
        Ok(Self { costs: COSTS, salt: random()? })
    }

    pub(super) fn derive(self, passphrase: &Secret) -> Result<VaultKey, ReadError> {
        let ([memory, passes, lanes], mut key) = (self.costs, Zeroizing::new([0; 32]));
        let derived = Params::new(memory, passes, lanes, None).and_then(|params| {
            let argon = Argon2::new(Algorithm::Argon2id, Version::V0x13, params);
            argon.hash_password_into(passphrase.expose().trim().as_bytes(), &self.salt, &mut *key)
        });
        derived.map_err(|_| ReadError::Damaged)?;
        Ok(VaultKey { parameters: self, cipher: XChaCha20Poly1305::new((&*key).into()) })
    }
}

impl VaultKey {
    pub(super) fn seal(&self, contents: &[u8]) -> std::io::Result<Vec<u8>> {
        let (KeyParameters { costs, salt }, nonce) = (self.parameters, random::<24>()?);
        let mut bytes =
            [MAGIC, &VERSION.to_be_bytes(), costs.map(u32::to_be_bytes).as_flattened(), &salt, &nonce].concat();
        let sealed = self.cipher.encrypt(&nonce.into(), Payload { msg: contents, aad: &bytes });
        bytes.extend(sealed.map_err(|_| std::io::ErrorKind::FileTooLarge)?);
        bytes.extend(Sha256::digest(&bytes));
        Ok(bytes)
    }
}

impl<'a> Envelope<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Result<Self, ReadError> {
        let mut rest = bytes.strip_prefix(MAGIC).ok_or(ReadError::NoVault)?;
        if let version @ 2.. = u16::from_be_bytes(take(&mut rest)?) {
            return Err(ReadError::Newer(version));
        }
        let costs = [take(&mut rest)?, take(&mut rest)?, take(&mut rest)?].map(u32::from_be_bytes);
        let (salt, nonce) = (take(&mut rest)?, take(&mut rest)?);
        let header = &bytes[..bytes.len() - rest.len()];
        let (sealed, checksum) = rest.split_last_chunk::<32>().ok_or(ReadError::Damaged)?;
        let is_affordable = costs.iter().zip(MOST_COSTS).all(|(cost, most)| *cost <= most);
        if Sha256::digest(&bytes[..header.len() + sealed.len()]) != *checksum || !is_affordable {
            return Err(ReadError::Damaged);
        }
        Ok(Self { parameters: KeyParameters { costs, salt }, nonce, payload: Payload { msg: sealed, aad: header } })
    }

    pub(super) fn open(self, key: &VaultKey) -> Result<Zeroizing<Vec<u8>>, ReadError> {
        key.cipher.decrypt(&self.nonce.into(), self.payload).map(Zeroizing::new).map_err(|_| ReadError::WrongPassphrase)
    }
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ReadError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(ReadError::Damaged)?;
    *bytes = rest;
    Ok(*first)
}

fn random<const N: usize>() -> std::io::Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(bytes)
}
