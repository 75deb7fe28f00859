//! A file in which a merge has left its markers.

/// Which versions a line belongs to: ours, and theirs.
type Belongs = [bool; 2];

const BOTH: Belongs = [true, true];

const MARKERS: [(&[u8], Belongs); 4] = [
    (b"<<<<<<<", [true, false]),
    (b"|||||||", [false, false]),
    (b"=======", [false, true]),
    (b">>>>>>>", BOTH),
];

/// The file as each side has it.
pub(crate) fn sides(content: &[u8]) -> [Vec<u8>; 2] {
    let mut sides = [Vec::new(), Vec::new()];
    let mut belongs = BOTH;
    for line in content.split_inclusive(|&byte| byte == b'\n') {
        match MARKERS.iter().find(|(marker, _)| line.starts_with(marker)) {
            Some((_, next)) => belongs = *next,
            None => {
                for (side, _) in sides.iter_mut().zip(belongs).filter(|(_, has_it)| *has_it) {
                    side.extend(line);
                }
            }
        }
    }
    sides
}
