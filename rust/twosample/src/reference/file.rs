//! The one format of saved references and monitors.
//!
//! A file is [`MAGIC`], the version as 4 bytes, the length of the contents as 8, their CRC-32 as 4, and
//! the [`Contents`] in postcard's encoding. The numbers are little-endian.

use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{StoredReference, StoredRows};
use crate::error::{FileError, ensure};
use crate::{Error, Result};

const MAGIC: &[u8; 12] = b"twosample\r\n\x1a";
const VERSION: u32 = 1;
const HEADER: usize = MAGIC.len() + 16;

/// Version 1. Postcard writes no names, so the order and the types of all these fields are fixed.
#[derive(Serialize, Deserialize)]
pub(crate) enum Contents {
    Reference(StoredReference),
    Monitor(StoredReference, Box<StoredMonitor>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredMonitor {
    pub run_length: u64,
    pub seed: u64,
    /// The rows of the stream so far, and the last few of them since the last alarm.
    pub rows_seen: u64,
    pub recent: StoredRows,
    /// Which method the numbers below belong to. Under another, they are found anew from the rest.
    pub method: u32,
    pub thresholds: Vec<f32>,
    pub state: Vec<f32>,
}

impl Contents {
    pub fn is_not(&self, wanted: &'static str) -> Error {
        let found = match self {
            Self::Reference(_) => "a reference",
            Self::Monitor(..) => "a monitor",
        };
        Error::InvalidFile(FileError::OtherContents { found, wanted })
    }
}

pub(crate) fn encode(contents: &Contents) -> Vec<u8> {
    let body = postcard::to_vec(contents).expect("every length is known");
    let (length, checksum) = (body.len() as u64, crc32fast::hash(&body));
    [&MAGIC[..], &VERSION.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), &body]
        .concat()
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Contents> {
    let (length, checksum) = header(bytes)?;
    let body = &bytes[HEADER..];
    ensure!(body.len() as u64 >= length, FileError::CutShort);
    ensure!(body.len() as u64 == length && crc32fast::hash(body) == checksum, FileError::Damaged);
    postcard::from_bytes_exact(body).map_err(|_| Error::InvalidFile(FileError::Damaged))
}

/// The length and the checksum of the contents.
fn header(bytes: &[u8]) -> Result<(u64, u32)> {
    ensure!(bytes.iter().zip(MAGIC).all(|(own, magic)| own == magic), FileError::NotOurs);
    ensure!(bytes.len() >= HEADER, FileError::CutShort);
    let number = |start: usize, length: usize| {
        let digits = &bytes[MAGIC.len() + start..][..length];
        digits.iter().rev().fold(0, |number, &digit| number << 8 | u64::from(digit))
    };
    let version = number(0, 4) as u32;
    ensure!(version <= VERSION, FileError::Newer { version, known: VERSION });
    ensure!(version > 0, FileError::Damaged);
    Ok((number(4, 8), number(12, 4) as u32))
}

/// A file of something else is refused before the rest of it is read.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |source| Error::Io { path: path.into(), source };
    let (mut file, mut bytes) = (std::fs::File::open(path).map_err(failed)?, Vec::new());
    Read::by_ref(&mut file).take(HEADER as u64).read_to_end(&mut bytes).map_err(failed)?;
    let (length, _) = header(&bytes)?;
    file.take(length.saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
    Ok(bytes)
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let atomically = || {
        let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    atomically().map_err(|source| Error::Io { path: path.into(), source })
}
