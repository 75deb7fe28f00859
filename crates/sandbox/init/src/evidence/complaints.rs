//! Reading error messages: which failure a line reports, and which paths or ports it may be about.
//!
//! Nearly all programs print the C library's text for an `errno`, or its symbol, next to the path.

use std::net::{IpAddr, SocketAddr};

use memchr::{memchr, memmem, memrchr};

/// A kind of failure that a sandbox can cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Failure {
    ReadOnly,
    Denied,
    Busy,
    Missing,
    /// git will not store a device, which is what a file's mask is.
    Unstorable,
    DiskFull,
    Lookup,
    Unreachable,
    Refused,
}

/// The phrases for each, in lower case.
const PHRASES: &[(Failure, &[&str])] = &[
    (Failure::ReadOnly, &["read-only file system", "erofs"]),
    (Failure::Denied, &["permission denied", "eacces"]),
    (Failure::Busy, &["device or resource busy", "ebusy"]),
    (
        Failure::Missing,
        &["no such file", "enoent", "not found", "not exist", "cannot find", "could not find"],
    ),
    (Failure::Unstorable, &["can only add regular files", "unsupported file type"]),
    (Failure::DiskFull, &["no space left on device", "disk quota exceeded"]),
    (
        Failure::Lookup,
        &["name resolution", "not resolve", "eai_again", "unknownhost", "dial udp", "dns error"],
    ),
    (Failure::Unreachable, &["network is unreachable", "enetunreach"]),
    (Failure::Refused, &["connection refused", "econnrefused", "failed to connect"]),
];

/// How many lines are looked at for each phrase, and how much of each on either side of it.
const MOST_LINES: usize = 64;
const LONGEST_SIDE: usize = 1024;

/// How many earlier lines may hold the path, as in Rust's "Caused by:" chains.
const CONTEXT_LINES: usize = 3;

/// A line that reports a failure.
#[derive(Debug)]
pub(super) struct Complaint {
    pub(super) failure: Failure,
    /// The line up to the phrase, and from its end.
    before: String,
    after: String,
    earlier_lines: String,
}

/// The complaints in a command's error text.
pub(super) fn find(text: &[u8]) -> Vec<Complaint> {
    let lower = text.to_ascii_lowercase();
    let mut complaints = Vec::new();
    for &(failure, phrases) in PHRASES {
        for phrase in phrases {
            for start in memmem::find_iter(&lower, phrase).take(MOST_LINES) {
                let before = &text[start.saturating_sub(LONGEST_SIDE)..start];
                let (earlier, before) = before.split_at(memrchr(b'\n', before).unwrap_or(0));
                let after = &text[start + phrase.len()..];
                let after = &after[..memchr(b'\n', after).unwrap_or(after.len()).min(LONGEST_SIDE)];
                let earlier = without_colours(earlier);
                let earlier: Vec<_> = earlier.lines().rev().take(CONTEXT_LINES).collect();
                complaints.push(Complaint {
                    failure,
                    before: without_colours(before),
                    after: without_colours(after),
                    earlier_lines: earlier.join("\n"),
                });
            }
        }
    }
    complaints
}

impl Complaint {
    /// The texts that may be the path that it is about, the likeliest first.
    pub(super) fn paths(&self) -> Vec<&str> {
        // Of two paths, as in "cannot move 'a' to 'b'", the second is the one that is written.
        let mut paths = quoted(&self.before);
        paths.extend(quoted(&self.after));
        if self.failure != Failure::Busy {
            paths.reverse();
        }
        let field = self.before.trim_end_matches([' ', ':', '(', '-']).rsplit(": ").next();
        paths.extend(field.and_then(path_at_end));
        paths.extend(self.after.split_whitespace().find(|word| word.starts_with('/')));
        if paths.is_empty() {
            paths.extend(quoted(&self.earlier_lines).into_iter().filter(|it| it.contains('/')));
        }
        paths
    }

    /// The first address with a port that it names.
    pub(super) fn address(&self) -> Option<SocketAddr> {
        let line = format!("{} {}", self.before, self.after);
        let mut words = line.split([' ', '"', '\'', '(', ')', ',', '=']);
        words.find_map(|word| {
            let word = word.trim_end_matches(':').trim_start_matches("/dev/tcp/");
            let (ip, port) = word.rsplit_once([':', '/'])?;
            let ip: IpAddr = ip.trim_matches(['[', ']']).parse().ok()?;
            Some(SocketAddr::new(ip, port.parse().ok()?))
        })
    }

    /// The ports that it names.
    pub(super) fn ports(&self) -> Vec<u16> {
        [ports_in(&self.before), ports_in(&self.after)].concat()
    }
}

/// The numbers in `text` that follow a loopback address or the word "port".
pub(super) fn ports_in(text: &str) -> Vec<u16> {
    let mut ports = Vec::new();
    for marker in ["localhost", "127.0.0.1", "0.0.0.0", "::1", "port", " -p"] {
        for (start, _) in text.match_indices(marker) {
            let rest = text[start + marker.len()..].trim_start_matches([':', '/', ' ', '=', ']']);
            let digits = rest.split(|it: char| !it.is_ascii_digit()).next();
            ports.extend(digits.and_then(|digits| digits.parse::<u16>().ok()));
        }
    }
    ports
}

/// The texts between quotes. An apostrophe inside a word, as in "can't", opens nothing.
fn quoted(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(start) = rest.find(['\'', '"', '`', '‘']) {
        let is_in_word = rest[..start].ends_with(char::is_alphanumeric);
        let mut characters = rest[start..].chars();
        let closers: &[char] = match characters.next() {
            Some('"') => &['"'],
            Some('`') => &['`', '\''],
            Some('‘') => &['’'],
            _ => &['\''],
        };
        rest = characters.as_str();
        if !is_in_word && let Some((inner, after)) = rest.split_once(closers) {
            // coreutils spell a name with control characters in several pieces, as 'a'$'\n''b'.
            if after.starts_with("$'") {
                break;
            }
            found.push(inner);
            rest = after;
        }
    }
    found.retain(|inner| !inner.is_empty());
    found
}

/// The path in a field such as "docs/page", "cannot create /a/my file" or "failed to remove a.txt".
fn path_at_end(field: &str) -> Option<&str> {
    let field = field.trim();
    if field.ends_with(['\'', '"', '`', '’', ']']) {
        return None;
    }
    if field.starts_with('/') || (!field.is_empty() && !field.contains(' ')) {
        return Some(field);
    }
    match field.find(" /") {
        Some(start) => Some(&field[start + 1..]),
        None => field.rsplit(' ').next().filter(|word| word.contains(['/', '.'])),
    }
}

/// Removes the escape sequences that set colours, and carriage returns.
fn without_colours(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace('\r', "");
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.find(|it: char| it.is_ascii_alphabetic()).map_or(0, |index| index + 1);
        plain.push_str(&piece[end..]);
    }
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_path_is_found_in_each_languages_message() {
        for (message, path) in [
            ("bash: line 1: /a/my data/x: Read-only file system", "/a/my data/x"),
            ("sh: 1: cannot create /a/my data/x: Read-only file system", "/a/my data/x"),
            ("/usr/bin/touch: cannot touch 'x': Read-only file system", "x"),
            ("mkdir: cannot create directory ‘/a/x’: Read-only file system", "/a/x"),
            ("sed: couldn't open temporary file d/sedAb: Read-only file system", "d/sedAb"),
            ("error: could not lock config file .git/config: Read-only file system", ".git/config"),
            ("mv: cannot move 'a' to '/b': Read-only file system", "/b"),
            ("mv: cannot move 'a' to 'b': Device or resource busy", "a"),
            ("\x1b[35mOSError\x1b[0m: [Errno 30] Read-only file system: '/a/x'\r", "/a/x"),
            ("Error: EROFS: read-only file system, open '/a/x'", "/a/x"),
            ("open /a/x: read-only file system", "/a/x"),
            ("java.io.FileNotFoundException: /a/x (Read-only file system)", "/a/x"),
            ("Read-only file system @ rb_sysopen - /a/x (Errno::EROFS)", "/a/x"),
            (
                "error: failed to create `/a/x`\n\nCaused by:\n  Read-only file system (os error 30)",
                "/a/x",
            ),
            ("Error: Cannot find module '/a/x'", "/a/x"),
        ] {
            assert_eq!(find(message.as_bytes())[0].paths().first(), Some(&path), "{message}");
        }
    }

    #[test]
    fn ports_and_addresses_are_found() {
        for message in [
            "curl: (7) Failed to connect to localhost port 5432 after 0 ms",
            "Error: connect ECONNREFUSED 127.0.0.1:5432",
            "server at \"localhost\" (::1), port 5432 failed: Connection refused",
            "bash: /dev/tcp/localhost/5432: Connection refused",
        ] {
            assert_eq!(find(message.as_bytes())[0].ports(), [5432], "{message}");
        }
        let go = find(b"dial tcp 192.0.2.1:443: connect: network is unreachable");
        assert_eq!(go[0].address(), "192.0.2.1:443".parse().ok());
    }
}
