//! Logins for this machine that are split over several settings, as `DB_HOST=localhost` and
//! `DB_PASSWORD=x` are. Their password is no secret, just as it is none in a URL.

use crate::login::{is_loopback, login_length};
use crate::scan::{by_shape, is_word, run};
use crate::value::Name;

/// What a name calls a password, and the place that it is for.
const PASSWORDS: &[&str] = &["password", "passwd", "pass", "pwd"];
const HOSTS: &[&str] = &["hostname", "host", "server", "source", "address", "addr", "url", "uri"];

/// Whether `value` is a password, and the hosts among `settings` that belong to it are all this
/// machine. They belong to it if they are in its table, and their names differ only in that word.
pub(crate) fn is_local_password<'a>(
    name: Name<'_>,
    value: &[u8],
    settings: impl Iterator<Item = (Name<'a>, &'a [u8])>,
) -> bool {
    let Some(service) = service_of(name.text, PASSWORDS) else { return false };
    // The variables `HOST` and `APP_URL` say where the program itself listens, while `APP_PASSWORD` is
    // what mail providers call theirs.
    let is_own_address = (service.is_empty() || service == b"app") && name.is_variable;
    if (is_own_address && name.table == 0) || has_marked_token(value) {
        return false;
    }
    let mut has_host = false;
    for (other, host) in settings {
        if other.table == name.table && service_of(other.text, HOSTS).as_ref() == Some(&service) {
            if !is_this_machine(host) {
                return false;
            }
            has_host = true;
        }
    }
    has_host
}

/// Whether `text` holds a token that its vendor's mark gives away, or a private key.
fn has_marked_token(text: &[u8]) -> bool {
    let mut position = 0;
    while position < text.len() {
        let rest = &text[position..];
        let word = &rest[..run(rest, is_word)];
        if by_shape(word, rest).is_some() {
            return true;
        }
        position += word.len() + 1;
    }
    false
}

/// The letters and digits of `name` without its role, if it has one of these `roles`. That is `pg`
/// for `PGHOST`, and `mysql` for `MYSQL_ROOT_PASSWORD`.
fn service_of(name: &[u8], roles: &[&str]) -> Option<Vec<u8>> {
    let name = name.to_ascii_lowercase();
    let place_of = |role: &&str| {
        let start = memchr::memmem::rfind(&name, role.as_bytes())?;
        let end = start + role.len();
        (!name.get(end).is_some_and(u8::is_ascii_alphabetic)).then_some((start, end))
    };
    // The last one counts, as in `datasource.url`.
    let (start, end) = roles.iter().filter_map(place_of).max()?;
    let before = name[..start].strip_suffix(b"_root_").unwrap_or(&name[..start]);
    Some(before.iter().chain(&name[end..]).copied().filter(u8::is_ascii_alphanumeric).collect())
}

/// Whether a host, or the host in a URL, is a loopback address.
fn is_this_machine(value: &[u8]) -> bool {
    let mut host = value;
    if let Some(scheme_end) = memchr::memmem::find(value, b"://") {
        let rest = &value[scheme_end + 3..];
        let rest = &rest[login_length(rest).map_or(0, |length| length + 1)..];
        host = &rest[..run(rest, |byte| !b"/?;".contains(&byte))];
    }
    // SQL Server has a comma before the port.
    let host: Vec<u8> = host.iter().map(|&byte| if byte == b',' { b':' } else { byte }).collect();
    // A server that listens on every address is not only this machine's.
    is_loopback(&host) && !host.starts_with(b"0.0.0.0") && host != b"::"
}
