//! How hard the tests of load and faults push, and their seeded choices.

pub struct Size {
    pub commands: usize,
    pub at_once: usize,
    pub kills: usize,
}

impl Size {
    /// `cargo xtask stress` sets the variable.
    pub fn asked() -> Self {
        match std::env::var_os("PARI_TEST_STRESS") {
            Some(_) => Self { commands: 10_000, at_once: 64, kills: 1000 },
            None => Self { commands: 160, at_once: 16, kills: 48 },
        }
    }
}

/// The same throws for the same seed.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: u32) -> u32 {
        use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
        self.0 = BuildHasherDefault::<DefaultHasher>::default().hash_one(self.0);
        (self.0 % u64::from(bound)) as u32
    }
}
