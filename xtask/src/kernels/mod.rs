//! `cargo xtask kernels [--arch ARCH] [--linux SERIES] [FILTER]`: the binary's tests on real older
//! kernels, in qemu.
//!
//! The virtual machine has no network. Its kernel and its programs are Debian's, from this
//! machine's own apt sources.

mod architecture;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use self::architecture::Architecture;
use crate::process::{built, cargo, command, json, root, succeed};
use crate::tools::{self, Tool, tool};

/// Those of Debian 12 and 13. They have Landlock ABI 2 and 6.
const SERIES: [&str; 2] = ["6.1", "6.12"];

const TOOLS: &[Tool] = &[
    tool("command -v cpio && command -v xz", ["cpio xz-utils"; 3]),
    tool("PATH=$PATH:/usr/sbin; command -v depmod && command -v mke2fs", ["kmod e2fsprogs"; 3]),
    tool("/usr/bin/python3 -c 'import compileall'", ["python3"; 3]),
];

/// Emulation is slow, but KVM can hang where this machine is itself a virtual one.
const MACHINE: &str = "-accel tcg -smp 2 -m 4G -nic none -nographic -no-reboot \
                       -drive file=disk,format=raw,if=virtio,snapshot=on";

/// The last four turn off hardening that no test relies on, and that is slow to emulate.
const KERNEL_OPTIONS: &str = "quiet panic=-1 mitigations=off nokaslr norandmaps init_on_alloc=0";

/// Where the virtual machine keeps pari: on the tests' own file system, so that each can link to it.
const BINARY: &str = "/var/tmp/pari";

pub fn kernels(mut args: &[OsString]) -> Result<()> {
    let mut architecture = std::env::consts::ARCH;
    let mut all_series = SERIES.to_vec();
    while let [option, value, rest @ ..] = args {
        match (option.to_str(), value.to_str()) {
            (Some("--arch"), Some(name)) => architecture = name,
            (Some("--linux"), Some(series)) => all_series = vec![series],
            _ => break,
        }
        args = rest;
    }
    let architecture = Architecture::named(architecture)?;
    architecture.provide_tools()?;
    tools::provide(TOOLS)?;
    let script = test_script(architecture, args)?;

    eprintln!("xtask: unpacking Debian for {}", architecture.name);
    let folder = root().join("target/kernels").join(architecture.name);
    fs::create_dir_all(&folder)?;
    succeed(step("apt.sh", &folder).arg(architecture.debian))?;
    succeed(step("disk.sh", &folder).args(tools::debian_packages(tools::FOR_TESTS)))?;

    let mut failed = Vec::new();
    for series in all_series {
        eprintln!("xtask: tests on Linux {series}");
        let init = root().join("xtask/kernels/init.sh");
        succeed(step("kernel.sh", &folder).args([series, architecture.debian]).arg(init))?;
        if !passes(architecture, &folder, series, &script)? {
            failed.push(series);
        }
    }
    ensure!(failed.is_empty(), "tests failed on Linux {}", failed.join(" and "));
    Ok(())
}

/// Builds pari and its tests, and returns the script that runs them inside.
fn test_script(architecture: &Architecture, filter: &[OsString]) -> Result<String> {
    let package = format!("--locked --package pari{}", architecture.cargo_options());
    let pari = built(&format!("--release --bin pari {package}"))?;
    let build = "test --no-run --test binary --message-format=json-render-diagnostics";
    let messages = json(&mut cargo(&format!("{build} {package}")))?;
    let built = messages.iter().find(|message| message["target"]["name"] == "binary");
    let tests = built.and_then(|it| it["executable"].as_str()).context("cargo built no tests")?;

    // The tests know the workspace by its path on this machine.
    Ok(format!(
        "export PATH=/usr/bin:/usr/sbin PARI_TEST_BINARY={BINARY}
         export INSTA_WORKSPACE_ROOT={root} INSTA_UPDATE=no
         uname -srm; bwrap --version
         cp /run/host{pari} {BINARY}
         mkdir -p {root}; mount --bind /run/host{root} {root}; cd {root}/crates/pari
         /run/host{tests} {filter} </dev/null",
        root = quoted(root()),
        pari = quoted(pari.get_program()),
        tests = quoted(tests),
        filter = filter.iter().map(quoted).collect::<Vec<_>>().join(" "),
    ))
}

fn quoted(word: impl AsRef<OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

/// One of the scripts that put the virtual machine together in `folder`.
fn step(script: &str, folder: &Path) -> Command {
    let mut step = command("sh");
    step.arg(root().join("xtask/kernels").join(script)).current_dir(folder);
    step
}

/// Boots a kernel, runs `script` on it, and says whether that succeeded.
fn passes(architecture: &Architecture, folder: &Path, series: &str, script: &str) -> Result<bool> {
    let job = tempfile::tempdir()?;
    fs::write(job.path().join("script"), script)?;
    let mut qemu = command(format!("qemu-system-{}", architecture.name));
    qemu.args(MACHINE.split(' ')).args(architecture.machine.split(' ')).current_dir(folder);
    qemu.arg("-kernel").arg(format!("{series}/vmlinuz"));
    qemu.arg("-initrd").arg(format!("{series}/initramfs"));
    qemu.arg("-append").arg(format!("console={} {KERNEL_OPTIONS}", architecture.console));
    qemu.arg("-virtfs")
        .arg("local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap");
    qemu.arg("-virtfs")
        .arg(format!("local,path={},mount_tag=job,security_model=none", job.path().display()));
    succeed(&mut qemu)?;
    Ok(fs::read_to_string(job.path().join("status")).is_ok_and(|status| status.trim() == "0"))
}
