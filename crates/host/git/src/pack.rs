//! Reading one object from a pack file and its version 2 index.

use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;

use flate2::bufread::ZlibDecoder;

use crate::binary::read_varint;
use crate::objects::ObjectId;

/// The largest object that is read. A repository is not trusted to be well-formed.
pub(super) const MAX_OBJECT: usize = 256 << 20;
/// git's own limit on a chain of deltas.
const MAX_DELTAS: usize = 4096;

const HEADER: [u8; 8] = *b"\xfftOc\0\0\0\x02";
const FANOUT: u64 = 8;
const IDS: u64 = FANOUT + 256 * 4;
const BLOB: u8 = 3;
const OFFSET_DELTA: u8 = 6;
const ID_DELTA: u8 = 7;

pub(super) struct Pack {
    index: File,
    data: File,
    count: u64,
}

impl Pack {
    pub(super) fn new(index: File, data: File) -> Option<Self> {
        if read_at(&index, 0)? != HEADER {
            return None;
        }
        let count = u32::from_be_bytes(read_at(&index, IDS - 4)?).into();
        Some(Self { index, data, count })
    }

    /// Where the object starts in the pack.
    pub(super) fn find(&self, id: ObjectId) -> Option<u64> {
        let word = |at| read_at(&self.index, at).map(|it| u64::from(u32::from_be_bytes(it)));
        let first_byte = u64::from(id[0]);
        let mut low = if first_byte == 0 { 0 } else { word(FANOUT + 4 * (first_byte - 1))? };
        let mut high = word(FANOUT + 4 * first_byte)?;
        while low < high {
            let middle = low.midpoint(high);
            match read_at::<20>(&self.index, IDS + 20 * middle)?.cmp(&id) {
                std::cmp::Ordering::Less => low = middle + 1,
                std::cmp::Ordering::Greater => high = middle,
                std::cmp::Ordering::Equal => {
                    // Ids and checksums come before the offsets, and 64-bit offsets after them.
                    let offsets = IDS + 24 * self.count;
                    let small = word(offsets + 4 * middle)?;
                    let Some(large) = small.checked_sub(1 << 31) else { return Some(small) };
                    let at = offsets + 4 * self.count + 8 * large;
                    return read_at(&self.index, at).map(u64::from_be_bytes);
                }
            }
        }
        None
    }

    pub(super) fn read_blob(&self, id: ObjectId) -> Option<Vec<u8>> {
        let mut start = self.find(id)?;
        // Where each delta's compressed data starts, and its size, from the last to apply.
        let mut deltas = Vec::new();
        while deltas.len() < MAX_DELTAS {
            let mut header = [0; 32];
            self.data.read_at(&mut header, start).ok()?;
            let mut rest = &header[1..];
            let mut size = usize::from(header[0] & 0x0f);
            if header[0] & 0x80 != 0 {
                size |= little_endian_number(&mut rest)?.checked_mul(16)?;
            }
            let base = match (header[0] >> 4) & 7 {
                BLOB => None,
                OFFSET_DELTA => Some(start.checked_sub(read_varint(&mut rest).ok()? as u64)?),
                ID_DELTA => Some(self.find(take(&mut rest)?)?),
                _ => return None,
            };
            let data = start + (header.len() - rest.len()) as u64;
            let Some(base) = base else {
                let mut content = self.inflate(data, size)?;
                for (data, size) in deltas.into_iter().rev() {
                    content = apply_delta(&content, &self.inflate(data, size)?)?;
                }
                return Some(content);
            };
            deltas.push((data, size));
            start = base;
        }
        None
    }

    fn inflate(&self, start: u64, size: usize) -> Option<Vec<u8>> {
        if size > MAX_OBJECT {
            return None;
        }
        (&self.data).seek(SeekFrom::Start(start)).ok()?;
        let mut content = vec![0; size];
        ZlibDecoder::new(BufReader::new(&self.data)).read_exact(&mut content).ok()?;
        Some(content)
    }
}

/// A delta is a list of instructions: copy a range of the base, or insert the bytes that follow.
fn apply_delta(base: &[u8], mut delta: &[u8]) -> Option<Vec<u8>> {
    little_endian_number(&mut delta).filter(|size| *size == base.len())?;
    let size = little_endian_number(&mut delta).filter(|size| *size <= MAX_OBJECT)?;
    let mut content = Vec::with_capacity(size);
    while content.len() < size {
        let [instruction] = take(&mut delta)?;
        if instruction & 0x80 == 0 {
            content.extend_from_slice(delta.split_off(..usize::from(instruction))?);
            continue;
        }
        // Each of the low seven bits says whether one byte of the offset or the length follows.
        let mut bytes = [0; 7];
        for (bit, byte) in bytes.iter_mut().enumerate() {
            if instruction & (1 << bit) != 0 {
                [*byte] = take(&mut delta)?;
            }
        }
        let start = u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]) as usize;
        let length = match u32::from_le_bytes([bytes[4], bytes[5], bytes[6], 0]) {
            0 => 0x10000,
            length => length as usize,
        };
        content.extend_from_slice(base.get(start..start + length)?);
    }
    Some(content)
}

/// Seven bits a byte, the lowest first.
fn little_endian_number(rest: &mut &[u8]) -> Option<usize> {
    let mut number = 0;
    for shift in (0..56).step_by(7) {
        let [byte] = take(rest)?;
        number |= usize::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some(number);
        }
    }
    None
}

fn read_at<const N: usize>(file: &File, at: u64) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, at).ok().map(|()| bytes)
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}
