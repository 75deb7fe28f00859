//! The numbers in git's binary files.

use std::io::{self, Read};

pub(crate) fn invalid() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

pub(crate) fn read_array<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn read_u32(input: &mut impl Read) -> io::Result<u32> {
    read_array(input).map(u32::from_be_bytes)
}

/// git's variable-length number: seven bits a byte, and one more for each further byte.
pub fn read_varint(input: &mut impl Read) -> io::Result<usize> {
    let mut number = 0_usize;
    loop {
        let [byte] = read_array(input)?;
        number += usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Ok(number);
        }
        number = number.checked_add(1).and_then(|it| it.checked_mul(128)).ok_or_else(invalid)?;
    }
}

/// The first `most` bits of a bitmap in the EWAH format. Each marker word gives a run of equal
/// words, and then the count of literal words that follow it.
pub(crate) fn read_bitmap(input: &mut impl Read, most: usize) -> io::Result<Vec<bool>> {
    let _bit_count = read_u32(input)?;
    let mut bits = Vec::new();
    let mut literals_left = 0;
    for _ in 0..read_u32(input)? {
        let word = u64::from_be_bytes(read_array(input)?);
        let room = most.saturating_sub(bits.len());
        if literals_left > 0 {
            bits.extend((0..64).map(|bit| word >> bit & 1 == 1).take(room));
            literals_left -= 1;
        } else {
            let run_bits = usize::try_from((word >> 1 & 0xffff_ffff) * 64).unwrap_or(room);
            bits.resize(bits.len() + run_bits.min(room), word & 1 == 1);
            literals_left = word >> 33;
        }
    }
    let _last_marker = read_u32(input)?;
    bits.resize(most, false);
    Ok(bits)
}
