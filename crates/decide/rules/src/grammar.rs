//! From the words of a line to its rule.

use std::ops::Range;
use std::str::FromStr;

use pari_grant::{EnvName, Grant, Grants, HostPattern, Misspelt, PathPattern, Port};

use crate::error::Fault;
use crate::token::{Among, Token, Tokens};
use crate::{Pattern, Rule, advice, futile};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verb {
    Allow,
    Ask,
    Deny,
}

pub(crate) const VERBS: [(&str, Verb); 3] =
    [("allow", Verb::Allow), ("ask", Verb::Ask), ("deny", Verb::Deny)];

/// A word that names a kind of access.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Bash,
    Net,
    Read,
    Write,
    Env,
    Secret,
    Login,
    Publish,
    Socket,
    PackageNetwork,
    Network,
    GitWrite,
    Github,
    SshKey,
}

pub(crate) const KINDS: [(&str, Kind); 14] = [
    ("bash", Kind::Bash),
    ("net", Kind::Net),
    ("read", Kind::Read),
    ("write", Kind::Write),
    ("env", Kind::Env),
    ("secret", Kind::Secret),
    ("login", Kind::Login),
    ("publish", Kind::Publish),
    ("socket", Kind::Socket),
    ("package-network", Kind::PackageNetwork),
    ("network", Kind::Network),
    ("git-write", Kind::GitWrite),
    ("github", Kind::Github),
    ("ssh-key", Kind::SshKey),
];

fn look_up<T: Copy>(table: &[(&str, T)], word: &str) -> Option<T> {
    table.iter().find(|(name, _)| word.eq_ignore_ascii_case(name)).map(|&(_, value)| value)
}

pub(crate) fn takes_value(word: &str) -> bool {
    look_up(&KINDS, word).and_then(advice::example).is_some()
}

/// The rule on this line, unless it is blank or a comment.
pub(crate) fn line(source: &str) -> Result<Option<Rule>, Fault> {
    let tokens = &mut Tokens::new(source);
    let Some(first) = tokens.next(Among::Words)? else { return Ok(None) };
    let rule = match look_up(&VERBS, first.source) {
        Some(verb) => after_verb(verb, &first, tokens)?,
        None if first.is("read-only") => Rule::ReadOnly,
        None => return Err(advice::no_verb(&first, source)),
    };
    match tokens.next(Among::Words)? {
        None => Ok(Some(rule)),
        Some(extra) => Err(advice::extra(&rule, &extra)),
    }
}

fn after_verb(verb: Verb, first: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<Rule, Fault> {
    let Some(word) = tokens.next(Among::Words)? else {
        let cause = format!("`{}` needs something to act on", first.source);
        return Err(Fault::new(first.span(), cause, advice::A_RULE));
    };
    let Some(kind) = look_up(&KINDS, word.source) else {
        return Err(advice::no_tool(first, &word, tokens.line));
    };
    let argument = Argument { of: &word, kind, among: Among::Words };
    Ok(match (verb, kind) {
        (_, Kind::Bash) => command(verb, word.span(), tokens)?,
        (Verb::Allow, Kind::Net) => Rule::AllowNet(argument.reachable_host(tokens)?),
        (Verb::Allow, Kind::Read) => Rule::AllowRead(argument.path(tokens)?),
        (Verb::Allow, Kind::Write) => Rule::AllowWrite(argument.path(tokens)?),
        (Verb::Allow, Kind::Env) => Rule::AllowEnv(argument.value(tokens)?),
        (Verb::Allow, Kind::Secret) => {
            Rule::AllowSecret(argument.secret_name(tokens)?, argument.one_host(tokens)?)
        }
        (Verb::Allow, Kind::Publish) => Rule::AllowPublish(argument.port(tokens)?),
        (Verb::Allow, Kind::PackageNetwork) => install_hosts(&word, tokens)?,
        (Verb::Deny, Kind::Net) => Rule::DenyNet(argument.value(tokens)?),
        (Verb::Deny, Kind::Read) => Rule::DenyRead(argument.path(tokens)?),
        (Verb::Deny, Kind::Write) => Rule::DenyWrite(argument.path(tokens)?),
        (Verb::Deny, Kind::Env) => Rule::DenyEnv(argument.value(tokens)?),
        (Verb::Deny, Kind::PackageNetwork) => Rule::DenyPackageNetwork,
        _ => return Err(advice::unenforceable(verb, kind, first.start..word.span().end, tokens)),
    })
}

fn command(verb: Verb, tool: Range<usize>, tokens: &mut Tokens<'_>) -> Result<Rule, Fault> {
    let (pattern, arrow) = pattern(tool, tokens)?;
    match (verb, arrow) {
        (Verb::Allow, None) => Ok(Rule::AllowCommand { pattern, grants: None }),
        (Verb::Allow, Some(arrow)) => {
            Ok(Rule::AllowCommand { pattern, grants: Some(grants(arrow, tokens)?) })
        }
        (Verb::Ask, None) => Ok(Rule::AskCommand(pattern)),
        (Verb::Deny, None) => Ok(Rule::DenyCommand(pattern)),
        (_, Some(arrow)) => Err(advice::misplaced_arrow(arrow)),
    }
}

pub(crate) fn lone_pattern(source: &str) -> Result<Pattern, Fault> {
    match pattern(0..source.len(), &mut Tokens::new(source))? {
        (pattern, None) => Ok(pattern),
        (_, Some(arrow)) => Err(advice::misplaced_arrow(arrow)),
    }
}

/// A command's words, and the arrow that ends them.
fn pattern(
    before: Range<usize>,
    tokens: &mut Tokens<'_>,
) -> Result<(Pattern, Option<Range<usize>>), Fault> {
    let mut pattern = Pattern::with_capacity(tokens.rest.len());
    let arrow = loop {
        match tokens.next(Among::Words)? {
            None => break None,
            Some(word) if word.source == "->" => break Some(word.span()),
            Some(word) => {
                if pattern.is_empty() {
                    futile::check_program(&word, tokens.rest)?;
                }
                futile::check_word(&word)?;
                pattern.push(&word);
            }
        }
    };
    if pattern.is_empty() {
        let advice = "add its words, as in `bash git push`; `bash *` is every command";
        return Err(Fault::new(before, "the rule names no command", advice));
    }
    Ok((pattern, arrow))
}

fn install_hosts(keyword: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<Rule, Fault> {
    let mut hosts = Vec::new();
    while let Some(word) = tokens.next(Among::Grants)? {
        hosts.push(spelt(&word)?);
    }
    if hosts.is_empty() {
        let advice = "installs have the network already; name hosts to limit them to those";
        return Err(Fault::new(keyword.span(), "`allow package-network` names no host", advice));
    }
    Ok(Rule::AllowPackageNetwork(hosts))
}

pub(crate) fn grant_list(source: &str) -> Result<Grants, Fault> {
    grants(0..source.len(), &mut Tokens::new(source))
}

fn grants(before: Range<usize>, tokens: &mut Tokens<'_>) -> Result<Grants, Fault> {
    let mut grants = None::<Grants>;
    while let Some(word) = tokens.next(Among::Grants)? {
        let grant = if word.is("nothing") { None } else { Some(grant(&word, tokens)?) };
        grants.get_or_insert_default().extend(grant);
    }
    let advice = "add one, such as `network` or `read .env`, or write `nothing`";
    grants.ok_or_else(|| Fault::new(before, "no grant is named", advice))
}

fn grant(word: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<Grant, Fault> {
    let kind = look_up(&KINDS, word.source).ok_or_else(|| advice::no_grant(word))?;
    let argument = Argument { of: word, kind, among: Among::Grants };
    Ok(match kind {
        Kind::Bash => return Err(advice::no_grant(word)),
        Kind::Network => Grant::Network,
        Kind::PackageNetwork => Grant::PackageNetwork,
        Kind::GitWrite => Grant::GitWrite,
        Kind::Github => Grant::Github,
        Kind::SshKey => Grant::SshKey,
        Kind::Net => Grant::Net(argument.reachable_host(tokens)?),
        Kind::Read => Grant::Read(argument.path(tokens)?),
        Kind::Write => Grant::Write(argument.path(tokens)?),
        Kind::Env => Grant::Env(argument.value(tokens)?),
        Kind::Secret => Grant::Secret(argument.secret_name(tokens)?, argument.one_host(tokens)?),
        Kind::Login => Grant::Login(argument.one_host(tokens)?),
        Kind::Publish => Grant::Publish(argument.port(tokens)?),
        Kind::Socket => Grant::Socket(argument.socket(tokens)?),
    })
}

/// The word that follows a keyword.
struct Argument<'a> {
    of: &'a Token<'a>,
    kind: Kind,
    among: Among,
}

impl Argument<'_> {
    fn word<'t>(&self, tokens: &mut Tokens<'t>) -> Result<Token<'t>, Fault> {
        let at_comma = self.among == Among::Grants && tokens.rest.trim_start().starts_with(',');
        let word = tokens.next(self.among)?.filter(|word| !at_comma && word.source != "->");
        word.ok_or_else(|| advice::no_value(self.of, self.kind))
    }

    fn value<T: FromStr<Err = Misspelt>>(&self, tokens: &mut Tokens<'_>) -> Result<T, Fault> {
        spelt(&self.word(tokens)?)
    }

    fn path(&self, tokens: &mut Tokens<'_>) -> Result<PathPattern, Fault> {
        path(&self.word(tokens)?)
    }

    fn port(&self, tokens: &mut Tokens<'_>) -> Result<Port, Fault> {
        let word = self.word(tokens)?;
        let cause = || format!("`{}` is not a port", word.source);
        let advice = "write a number from 1 to 65535";
        word.text().parse().map_err(|_| Fault::new(word.span(), cause(), advice))
    }

    fn reachable_host(&self, tokens: &mut Tokens<'_>) -> Result<HostPattern, Fault> {
        reachable_host(&self.word(tokens)?)
    }

    /// A secret's name, which a host has to follow.
    fn secret_name(&self, tokens: &mut Tokens<'_>) -> Result<EnvName, Fault> {
        let word = self.word(tokens)?;
        let name = spelt(&word)?;
        if matches!(tokens.rest.trim_start().as_bytes(), [] | [b'#' | b',', ..]) {
            let advice = format!("name the one host that gets it: `secret {name} api.example.com`");
            return Err(Fault::new(word.span(), "the secret has no host", advice));
        }
        Ok(name)
    }

    /// A host that gets a secret or a login.
    fn one_host(&self, tokens: &mut Tokens<'_>) -> Result<HostPattern, Fault> {
        let word = self.word(tokens)?;
        let host = reachable_host(&word)?;
        if host.host().starts_with('*') {
            let cause = "a secret goes to one host, so no `*` lends one";
            return Err(Fault::new(word.span(), cause, "spell out the host"));
        }
        Ok(host)
    }

    fn socket(&self, tokens: &mut Tokens<'_>) -> Result<PathPattern, Fault> {
        let word = self.word(tokens)?;
        let path = path(&word)?;
        if path.is_glob() {
            let cause = "a socket reaches outside the sandbox, so no `*` opens one";
            return Err(Fault::new(word.span(), cause, "spell out its path"));
        }
        Ok(path)
    }
}

fn reachable_host(word: &Token<'_>) -> Result<HostPattern, Fault> {
    let host: HostPattern = spelt(word)?;
    if host.is_localhost() && host.port().is_none() {
        let cause = "the host's loopback is opened one port at a time";
        return Err(Fault::new(word.span(), cause, "name the port: `net localhost:5432`"));
    }
    Ok(host)
}

fn path(word: &Token<'_>) -> Result<PathPattern, Fault> {
    futile::check_path(word)?;
    spelt(word)
}

fn spelt<T: FromStr<Err = Misspelt>>(word: &Token<'_>) -> Result<T, Fault> {
    word.text().parse().map_err(|misspelt| advice::misspelt(word, &misspelt))
}
