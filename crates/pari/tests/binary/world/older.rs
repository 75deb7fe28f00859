//! Makes a world look like an older system to pari, which itself has no switch for that.

use std::os::unix::fs::{MetadataExt, chown};

use super::World;

/// Answers the question for Landlock's version. All that pari then asks of the kernel is what
/// that version has.
const SHIM: &str = r#"
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>

typedef long call(long, long, long, long, long, long, long);
static call *real;

__attribute__((constructor)) static void find(void) { real = (call *)dlsym(RTLD_NEXT, "syscall"); }

long syscall(long number, long a, long b, long c, long d, long e, long f) {
    if (number != SYS_landlock_create_ruleset || (ABI && (int)c != 1)) {
        if (!real) find();
        return real(number, a, b, c, d, e, f);
    }
    errno = ENOSYS;
    return ABI ? ABI : -1;
}
"#;

impl World {
    /// `cargo xtask older` runs the whole suite with these variables.
    pub(super) fn age_as_asked(&mut self) {
        if let Ok(bubblewrap) = std::env::var("PARI_TEST_BWRAP") {
            let copy = self.root.join("bin/bwrap");
            std::fs::copy(bubblewrap, &copy).unwrap();
            // Some tests write their own over it, as the world's user.
            let home = self.home.metadata().unwrap();
            chown(copy, Some(home.uid()), Some(home.gid())).unwrap();
        }
        if let Ok(abi) = std::env::var("PARI_TEST_LANDLOCK") {
            self.hold_landlock_to(abi.parse().unwrap());
        }
    }

    /// Two promises rest on Landlock alone, as the manual says.
    pub fn has_landlock(&self) -> bool {
        !self.exists("../bin/landlock-0.so")
    }

    /// A kernel that is older still stays as it is, since it would refuse what `abi` has.
    pub fn hold_landlock_to(&mut self, abi: u32) {
        let abi = abi.min(pari_sys::landlock_abi());
        let library = self.root.join(format!("bin/landlock-{abi}.so"));
        self.write("../bin/shim.c", SHIM);
        // The first process gets no variables from pari, so a `bwrap` in front hands it the shim.
        self.sh(&format!(
            r##"cd ../bin; gcc -Wall -Wextra -Werror -shared -fPIC -DABI={abi} shim.c -o {library}
               [ -e real-bwrap ] || cp "$(command -v bwrap)" real-bwrap; rm -f bwrap
               echo "#!/bin/sh
               exec $PWD/real-bwrap --setenv LD_PRELOAD {library} \"\$@\"" > bwrap; chmod +x bwrap"##
        ))
        .ok();
        self.set("LD_PRELOAD", library);
    }
}
