//! A script on a terminal, as a person sees it and types at it.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use super::{PATIENCE, World, eventually};

pub struct Screen {
    keyboard: File,
    display: Arc<Mutex<vt100::Parser>>,
    child: Child,
}

impl Screen {
    pub(super) fn start(world: &World, script: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let keyboard = File::from(openpt(flags).unwrap());
        unlockpt(&keyboard).unwrap();
        let terminal = File::from(ioctl_tiocgptpeer(&keyboard, flags).unwrap());
        resize(&keyboard, 40, 120);

        let plain = world.command(&["bash", "--norc", "-c", script]);
        let mut command = std::process::Command::new("setsid");
        command
            .arg("--ctty")
            .args(plain.get_args())
            .current_dir(&world.project)
            .env_clear()
            .envs(&world.variables);
        let copy = || terminal.try_clone().unwrap();
        let child = command.stdin(copy()).stdout(copy()).stderr(copy()).spawn().unwrap();

        let display = Arc::new(Mutex::new(vt100::Parser::new(
            40.try_into().unwrap(),
            120.try_into().unwrap(),
            0,
        )));
        let (mut output, shown) = (keyboard.try_clone().unwrap(), display.clone());
        std::thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shown.lock().unwrap().process(&bytes[..count]);
            }
        });
        Self { keyboard, display, child }
    }

    pub fn text(&self) -> String {
        self.display.lock().unwrap().screen().contents()
    }

    /// Waits until the screen shows `text`.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        let start = Instant::now();
        while !self.text().contains(text) {
            assert!(start.elapsed() < PATIENCE / 4, "{text:?} never showed on:\n{}", self.text());
            std::thread::sleep(Duration::from_millis(5));
        }
        self
    }

    /// Waits for a prompt that has not been answered, and presses a key.
    #[track_caller]
    pub fn answer(&mut self, key: &str) -> &mut Self {
        self.shows("> no").types(key)
    }

    pub fn types(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    pub fn resize(&mut self, rows: u16, columns: u16) -> &mut Self {
        resize(&self.keyboard, rows, columns);
        self
    }

    /// Waits until the script ends, with this status.
    #[track_caller]
    pub fn exits(&mut self, code: i32) -> &mut Self {
        use std::os::unix::process::ExitStatusExt;
        eventually("the script ends", || self.child.try_wait().unwrap().is_some());
        let status = self.child.wait().unwrap();
        assert_eq!(
            status.code().or(status.signal().map(|signal| 128 + signal)),
            Some(code),
            "{}",
            self.text()
        );
        self
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn resize(terminal: &File, rows: u16, columns: u16) {
    tcsetwinsize(terminal, Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 })
        .unwrap();
}
