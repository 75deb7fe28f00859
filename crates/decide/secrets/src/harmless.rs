//! Which values are plainly harmless: numbers, paths, addresses and a few short words.
//!
//! In a settings file everything else counts as a secret, so these tests describe what people
//! write by hand, and random text fails them.

use crate::names::{is_one_of, marks_secret};
use crate::subject::listed;

/// The punctuation of host names, lists, addresses and globs.
const PUNCTUATION: &[u8] = b" \t-_./:,@*+~^[]<>()\"'";

/// The punctuation that starts a new name within a value.
const NAME_SEPARATORS: &[u8] = b"./:,@<";

/// More words than this in one name could be a passphrase.
const MAX_WORDS: usize = 3;
/// The same for a label, such as a database's name.
const MAX_LABEL_WORDS: usize = 8;
const MAX_WORD_LENGTH: usize = 14;
const MAX_CAMEL_CASE_LENGTH: usize = 32;
const MAX_DIGITS: usize = 10;
/// The longest mix of letters and digits that passes for a word, such as `utf8mb4`.
const MAX_ABBREVIATION: usize = 7;

/// The top-level folders below which any name is taken for part of a path.
const ROOT_FOLDERS: &[&str] = &[
    "app", "data", "etc", "home", "media", "mnt", "nix", "opt", "root", "run", "srv", "tmp",
    "users", "usr", "var",
];

/// Under a name that tells nothing, text with more letters than this could be a password...
const MAX_UNEXPLAINED_LETTERS: usize = 5;

/// ...unless its longer words are among the choices that many programs offer.
const COMMON_WORDS: &str = "always auto basic both console critical custom daily database debug \
    default development disable disabled dynamic enable enabled error external false file \
    filesystem full hourly http https info integration internal json latest light local localhost \
    manual master medium memory minimal mock mongodb monthly mysql never none normal null \
    optional plain postgres postgresql prefer preview private prod production public random redis \
    release remote require required sandbox silent simple smtp sqlite sqlite3 stable staging standard \
    static stderr stdout strict system test testing text trace true verbose warn warning weekly";

/// What the names of hosts and of files end with.
const DOTTED_ENDINGS: &str = "ai app cloud co com conf csv db de dev eu example html ini internal \
    io js json local localhost log md net org pem php py rb sh sock sql sqlite sqlite3 test toml \
    ts txt uk xml yaml yml";

/// Whether `value` is plainly no secret, given that its name is harmless.
pub(crate) fn is_harmless(value: &[u8]) -> bool {
    let value = without_references(value);
    is_path(&value) || is_module_path(&value) || is_timestamp(&value) || is_words(&value, MAX_WORDS)
}

/// Whether `value` is made of plain words, given that its name says that it is a label.
pub(crate) fn is_label(value: &[u8]) -> bool {
    is_words(&without_references(value), MAX_LABEL_WORDS)
}

/// Whether `value` is a host's name, given that its name says so. A host stays in a URL too.
pub(crate) fn is_host(value: &[u8]) -> bool {
    let is_plain = |byte: &u8| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'.' | b':');
    items(value).all(|host| host.iter().all(is_plain) && has_dotted_ending(host))
}

/// Whether `value` is words with any punctuation, given that its name says that it is text.
pub(crate) fn is_text(value: &[u8]) -> bool {
    let value = without_references(value);
    let mut others = runs(&value).filter(|run| !is_word(run));
    let sets_secret = value.contains(&b'=') && runs(&value).any(marks_secret);
    !sets_secret && others.by_ref().take(2).all(is_abbreviation) && others.next().is_none()
}

/// Whether a harmless `value` is also unlike a password: it is short, is made of common words, or is
/// a path or an address.
pub(crate) fn is_no_password(value: &[u8]) -> bool {
    let value = without_references(value);
    let is_common = |run: &[u8]| listed(COMMON_WORDS).any(|it| run.eq_ignore_ascii_case(it));
    let mut letters = 0;
    for item in items(&value) {
        let has_port = item.len() > without_port(item).len();
        if !(item.contains(&b'/') || has_port || has_dotted_ending(item)) {
            // A run that starts with a digit is a number, perhaps with its unit.
            let words = runs(item).filter(|run| !run[0].is_ascii_digit() && !is_common(run));
            letters += words.map(<[u8]>::len).sum::<usize>();
        }
    }
    letters <= MAX_UNEXPLAINED_LETTERS
}

/// The items of a list.
fn items(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    value.split(|byte| b", \t\"'[]<>".contains(byte)).filter(|item| !item.is_empty())
}

fn without_port(address: &[u8]) -> &[u8] {
    let digits = address.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    address[..address.len() - digits].strip_suffix(b":").filter(|_| digits > 1).unwrap_or(address)
}

fn has_dotted_ending(name: &[u8]) -> bool {
    let mut pieces = without_port(name).rsplit(|&byte| byte == b'.');
    let ending = pieces.next().unwrap_or_default();
    pieces.next().is_some() && listed(DOTTED_ENDINGS).any(|known| ending == known)
}

/// Whether `value` names a file, which is harmless under any name.
pub(crate) fn is_path(value: &[u8]) -> bool {
    if !value.iter().all(|&byte| is_letter_or_digit(byte) || b" -_./~@+".contains(&byte)) {
        return false;
    }
    let mut names = value.split(|&byte| byte == b'/');
    match (names.next(), names.next(), names.next()) {
        (Some(b"." | b".." | b"~"), Some(_), _) => true,
        (Some(b""), Some(top), Some(_)) => is_one_of(top, ROOT_FOLDERS),
        _ => false,
    }
}

/// Whether `value` is like `2024-01-31T10:00:00Z`.
fn is_timestamp(value: &[u8]) -> bool {
    matches!(value, [_, _, _, _, b'-', _, _, b'-', _, _, b'T', ..])
        && value.iter().all(|byte| byte.is_ascii_digit() || b"-:.+TZ".contains(byte))
}

/// Whether `value` is a dotted name such as `storages.backends.s3boto3.S3Boto3Storage`.
fn is_module_path(value: &[u8]) -> bool {
    let names: Vec<_> = value.split(|&byte| byte == b'.').collect();
    names.len() > 2
        && names[..2].iter().all(|name| name.len() > 2 && name.iter().all(u8::is_ascii_lowercase))
        && value.iter().all(|&byte| byte.is_ascii_alphanumeric() || b"._".contains(&byte))
        && runs(value).all(|run| run.len() <= MAX_WORD_LENGTH)
}

fn is_words(value: &[u8], max_words: usize) -> bool {
    if !value.iter().all(|&byte| is_letter_or_digit(byte) || PUNCTUATION.contains(&byte)) {
        return false;
    }
    let mut abbreviations = 0;
    for name in value.split(|byte| NAME_SEPARATORS.contains(byte)) {
        let mut words = 0;
        for run in runs(name) {
            if is_abbreviation(run) && !is_word(run) {
                abbreviations += 1;
            } else if !is_word(run) {
                return false;
            }
            words += usize::from(!run.iter().all(u8::is_ascii_digit));
        }
        // People give made-up secrets such names as `my-secret-1`.
        if words > max_words || (words > 1 && marks_secret(name)) {
            return false;
        }
    }
    abbreviations <= 1
}

/// Whether `text` holds a run of at least `length` letters and digits that nobody would type.
pub(crate) fn has_random_run(text: &[u8], length: usize) -> bool {
    runs(text).any(|run| {
        let is_long_word = run.len() <= 20 && run[1..].iter().all(u8::is_ascii_lowercase);
        run.len() >= length && run.is_ascii() && !is_word(run) && !is_long_word
    })
}

/// The runs of letters and digits in `text`.
fn runs(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_letter_or_digit(byte)).filter(|run| !run.is_empty())
}

/// Any byte outside ASCII counts as a letter.
fn is_letter_or_digit(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

/// Whether a run is a number, a number with its unit, or a word with at most four digits after it.
fn is_word(run: &[u8]) -> bool {
    let leading_digits = run.iter().take_while(|byte| byte.is_ascii_digit()).count();
    if leading_digits > 0 {
        let unit = &run[leading_digits..];
        return leading_digits <= MAX_DIGITS
            && unit.len() <= 3
            && unit.iter().all(u8::is_ascii_alphabetic);
    }
    let trailing_digits = run.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let letters = &run[..run.len() - trailing_digits];
    if trailing_digits > 4 || letters.iter().any(u8::is_ascii_digit) {
        return false;
    }
    let is_one_case = !letters.iter().any(u8::is_ascii_lowercase)
        || !letters[1..].iter().any(u8::is_ascii_uppercase);
    if is_one_case {
        // The later bytes of a character in UTF-8 are not counted.
        let length = run.iter().filter(|&&byte| byte & 0xc0 != 0x80).count();
        return length <= MAX_WORD_LENGTH && is_pronounceable(letters);
    }
    let mut humps = letters.chunk_by(|_, next| !next.is_ascii_uppercase());
    run.len() <= MAX_CAMEL_CASE_LENGTH
        && humps.all(|hump| hump.len() >= 3 && hump.iter().any(is_vowel) && is_pronounceable(hump))
}

fn is_abbreviation(run: &[u8]) -> bool {
    run.len() <= MAX_ABBREVIATION
        && !(run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_digit))
}

fn is_pronounceable(letters: &[u8]) -> bool {
    letters.split(is_vowel).all(|consonants| consonants.len() <= 5)
}

fn is_vowel(byte: &u8) -> bool {
    !byte.is_ascii() || b"aeiouy".contains(&byte.to_ascii_lowercase())
}

/// `value` without its references to other variables: `$NAME`, `${NAME}` and `${env:NAME}`.
pub(crate) fn without_references(value: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(value.len());
    let mut rest = value;
    while let [first, after @ ..] = rest {
        match reference_length(rest) {
            Some(length) => rest = &rest[length..],
            None => {
                kept.push(*first);
                rest = after;
            }
        }
    }
    kept
}

/// The length of the reference that `text` starts with.
fn reference_length(text: &[u8]) -> Option<usize> {
    let (name, length) = match text {
        [b'$', b'{', rest @ ..] => {
            let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.:".contains(byte);
            let name = &rest[..rest.iter().take_while(is_name).count()];
            // `${NAME:-text}` holds a default value.
            if rest.get(name.len()) != Some(&b'}') || name.windows(2).any(|pair| pair == b":-") {
                return None;
            }
            (name, name.len() + 3)
        }
        [b'$', rest @ ..] => {
            let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
            let name = &rest[..rest.iter().take_while(is_name).count()];
            if name.iter().any(u8::is_ascii_lowercase) {
                return None;
            }
            (name, name.len() + 1)
        }
        _ => return None,
    };
    (name.first()?.is_ascii_alphabetic() && runs(name).all(is_word)).then_some(length)
}
