//! One reader for each kind of settings. Each adds what it finds to its ecosystem's [`Settings`].

mod bun;
mod cargo;
mod npm;
mod pip;
mod poetry;
mod uv;
mod yarn;

use crate::settings::{Ecosystem, Settings};
use crate::user::User;

type Reader = fn(&User<'_>, &mut Settings);

const READERS: [(Ecosystem, &[Reader]); 3] = [
    (Ecosystem::Python, &[poetry::read, uv::read, pip::read]),
    (Ecosystem::JavaScript, &[bun::read, yarn::read, npm::read]),
    (Ecosystem::Rust, &[cargo::read]),
];

pub(crate) fn read_all(user: &User<'_>) -> [(Ecosystem, Settings); 3] {
    READERS.map(|(ecosystem, readers)| {
        let mut settings = Settings::default();
        for read in readers {
            read(user, &mut settings);
        }
        (ecosystem, settings)
    })
}
