//! `cargo xtask kernels [FILTER]`: the binary's tests on real older kernels, in qemu.
//!
//! The virtual machine has no network. It boots Debian's kernel, and runs this machine's own
//! programs from a read-only 9p share.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::older::oldest_bubblewrap;
use crate::process::{cargo, command, json, release_binary, root, succeed};
use crate::tools::{self, Tool, tool};

/// Those of Debian 12 and 13. They have Landlock ABI 2 and 6.
const SERIES: [&str; 2] = ["6.1", "6.12"];

const TOOLS: &[Tool] = &[
    tool("command -v qemu-system-x86_64", ["qemu-system-x86"; 3]),
    tool("command -v busybox && ! ldd $(command -v busybox)", ["busybox-static"; 3]),
    tool(
        "command -v cpio && command -v xz && PATH=$PATH:/usr/sbin command -v depmod",
        ["cpio kmod xz-utils"; 3],
    ),
];

/// Emulation is slow, but KVM can hang where this machine is itself a virtual one.
const MACHINE: &str = "-accel tcg -cpu max -smp 2 -m 6G -nic none -nographic -no-reboot";

/// Where the virtual machine keeps pari: on the tests' own file system, so that each can link to it.
const BINARY: &str = "/var/tmp/pari";

pub fn kernels(filter: &[OsString]) -> Result<()> {
    tools::provide(tools::FOR_TESTS)?;
    tools::provide(TOOLS)?;
    let folder = root().join("target/kernels");
    let bubblewrap = oldest_bubblewrap(&folder.join("bubblewrap"))?;
    let script = test_script(&bubblewrap, filter)?;

    let mut failed = Vec::new();
    for series in SERIES {
        eprintln!("xtask: tests on Linux {series}");
        let kernel = folder.join(series);
        build(series, &kernel)?;
        if !passes(&kernel, &script)? {
            failed.push(series);
        }
    }
    ensure!(failed.is_empty(), "tests failed on Linux {}", failed.join(" and "));
    Ok(())
}

/// Builds the tests, and returns the script that runs them inside.
fn test_script(bubblewrap: &Path, filter: &[OsString]) -> Result<String> {
    let build =
        "test --no-run --package pari --test binary --message-format=json-render-diagnostics";
    let messages = json(&mut cargo(build))?;
    let built = messages.iter().find(|message| message["target"]["name"] == "binary");
    let tests = built.and_then(|it| it["executable"].as_str()).context("cargo built no tests")?;

    let mut words: Vec<OsString> =
        vec!["env".into(), "--chdir".into(), root().join("crates/pari").into()];
    for (name, value) in [
        ("PATH", std::env::var_os("PATH").unwrap_or_default()),
        ("PARI_TEST_BINARY", BINARY.into()),
        ("PARI_TEST_BWRAP", bubblewrap.into()),
        ("INSTA_WORKSPACE_ROOT", root().into()),
        ("INSTA_UPDATE", "no".into()),
    ] {
        words.push([name.into(), value].join("=".as_ref()));
    }
    words.push(tests.into());
    words.extend_from_slice(filter);
    let line = words.iter().map(quoted).collect::<Vec<_>>().join(" ");
    Ok(format!("uname -r\ncp {} {BINARY}\n{line} </dev/null\n", quoted(release_binary()?)))
}

fn quoted(word: impl AsRef<OsStr>) -> String {
    format!("'{}'", word.as_ref().to_string_lossy().replace('\'', r"'\''"))
}

fn build(series: &str, kernel: &Path) -> Result<()> {
    let scripts = root().join("xtask/kernels");
    fs::create_dir_all(kernel)?;
    let mut build = command("sh");
    build.arg(scripts.join("build.sh")).arg(series).arg(scripts.join("init.sh"));
    succeed(build.current_dir(kernel)).map(drop)
}

/// Boots a kernel, runs `script` on it, and says whether that succeeded.
fn passes(kernel: &Path, script: &str) -> Result<bool> {
    let job = tempfile::tempdir()?;
    fs::write(job.path().join("script"), script)?;
    let mut qemu = command("qemu-system-x86_64");
    qemu.args(MACHINE.split(' ')).current_dir(kernel);
    qemu.args([
        "-kernel",
        "vmlinuz",
        "-initrd",
        "initramfs",
        "-append",
        "console=ttyS0 quiet panic=-1",
    ]);
    qemu.args([
        "-virtfs",
        "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
    ]);
    qemu.arg("-virtfs")
        .arg(format!("local,path={},mount_tag=job,security_model=none", job.path().display()));
    succeed(&mut qemu)?;
    Ok(fs::read_to_string(job.path().join("status")).is_ok_and(|status| status.trim() == "0"))
}
