//! The architectures that pari runs on, and what it takes to build for each and to emulate it.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::process::{command, root, text};
use crate::tools::{self, Tool, tool};

pub struct Architecture {
    /// Its name for Rust, gcc and qemu.
    pub name: &'static str,
    /// Its name for apt.
    pub debian: &'static str,
    /// qemu's options.
    pub machine: &'static str,
    /// That machine's serial port.
    pub console: &'static str,
    qemu: Tool,
    cross_compiler: Tool,
}

static ALL: [Architecture; 2] = [
    Architecture {
        name: "x86_64",
        debian: "amd64",
        machine: "-cpu max",
        console: "ttyS0",
        qemu: tool("command -v qemu-system-x86_64", ["qemu-system-x86"; 3]),
        cross_compiler: tool(
            "echo '#include <stdio.h>' | x86_64-linux-gnu-gcc -E -",
            ["gcc-x86-64-linux-gnu libc6-dev-amd64-cross"; 3],
        ),
    },
    Architecture {
        name: "aarch64",
        debian: "arm64",
        // `max` has pointer authentication, which is slow to emulate.
        machine: "-machine virt -cpu cortex-a72",
        console: "ttyAMA0",
        qemu: tool("command -v qemu-system-aarch64", ["qemu-system-arm"; 3]),
        cross_compiler: tool(
            "echo '#include <stdio.h>' | aarch64-linux-gnu-gcc -E -",
            ["gcc-aarch64-linux-gnu libc6-dev-arm64-cross"; 3],
        ),
    },
];

impl Architecture {
    pub fn named(name: &str) -> Result<&'static Self> {
        let found = ALL.iter().find(|architecture| architecture.name == name);
        found.with_context(|| format!("the architectures are x86_64 and aarch64, not `{name}`"))
    }

    /// Installs qemu and the C compiler. Rust's own target is for the user to add.
    pub fn provide_tools(&self) -> Result<()> {
        if let Some(target) = self.foreign_target() {
            let mut rustc = command("rustc");
            rustc.args(["--print", "target-libdir", "--target", &target]).current_dir(root());
            ensure!(
                Path::new(&text(&mut rustc)?).is_dir(),
                "this Rust cannot build for {}; to add that, run: rustup target add {target}",
                self.name
            );
            tools::provide(std::slice::from_ref(&self.cross_compiler))?;
        }
        tools::provide(std::slice::from_ref(&self.qemu))
    }

    /// What to add to a cargo command, with a space in front. It is empty for this machine's own
    /// architecture, so that the usual builds serve.
    pub fn cargo_options(&self) -> String {
        let Some(target) = self.foreign_target() else { return String::new() };
        format!(" --target {target} --config target.{target}.linker='{}-linux-gnu-gcc'", self.name)
    }

    fn foreign_target(&self) -> Option<String> {
        (self.name != std::env::consts::ARCH).then(|| format!("{}-unknown-linux-gnu", self.name))
    }
}
