//! From the words of a line to its rule.

use std::ops::Range;
use std::str::FromStr;

use pari_grant::{EnvName, Grant, Grants, HostPattern, Misspelt, PathPattern, Port};

use crate::error::LineError;
use crate::keyword::{KINDS, Kind, VERBS, Verb, look_up};
use crate::pattern::Pattern;
use crate::rule::Rule;
use crate::token::{Token, Tokens, WordContext};
use crate::{advice, never_matches};

/// The rule on this line, unless it is blank or a comment.
pub(crate) fn line(source: &str) -> Result<Option<Rule>, LineError> {
    let tokens = &mut Tokens::new(source);
    let Some(first) = tokens.next(WordContext::Words)? else { return Ok(None) };
    let rule = match look_up(&VERBS, first.source) {
        Some(verb) => after_verb(verb, &first, tokens)?,
        None if first.is("read-only") => Rule::ReadOnly,
        None => return Err(advice::no_verb(&first, source)),
    };
    match tokens.next(WordContext::Words)? {
        None => Ok(Some(rule)),
        Some(extra) => Err(advice::extra(&rule, &extra)),
    }
}

fn after_verb(verb: Verb, first: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<Rule, LineError> {
    let Some(word) = tokens.next(WordContext::Words)? else {
        let cause = format!("`{}` needs something to act on", first.source);
        return Err(LineError::new(first.span(), cause, advice::A_RULE));
    };
    let Some(kind) = look_up(&KINDS, word.source) else {
        return Err(advice::no_tool(first, &word, tokens.line));
    };
    let argument = Argument { of: &word, kind, context: WordContext::Words };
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

fn command(verb: Verb, tool: Range<usize>, tokens: &mut Tokens<'_>) -> Result<Rule, LineError> {
    let (pattern, arrow) = pattern(tool, tokens)?;
    match (verb, arrow) {
        (Verb::Allow, None) => Ok(Rule::AllowCommand { pattern, grants: None }),
        (Verb::Allow, Some(arrow)) => {
            Ok(Rule::AllowCommand { pattern, grants: Some(grants(arrow, tokens)?.into()) })
        }
        (Verb::Ask, None) => Ok(Rule::AskCommand(pattern)),
        (Verb::Deny, None) => Ok(Rule::DenyCommand(pattern)),
        (_, Some(arrow)) => Err(advice::misplaced_arrow(arrow)),
    }
}

pub(crate) fn lone_pattern(source: &str) -> Result<Pattern, LineError> {
    match pattern(0..source.len(), &mut Tokens::new(source))? {
        (pattern, None) => Ok(pattern),
        (_, Some(arrow)) => Err(advice::misplaced_arrow(arrow)),
    }
}

/// A command's words, and the arrow that ends them.
fn pattern(
    before: Range<usize>,
    tokens: &mut Tokens<'_>,
) -> Result<(Pattern, Option<Range<usize>>), LineError> {
    let mut pattern = Pattern::with_capacity(tokens.rest.len());
    let arrow = loop {
        match tokens.next(WordContext::Words)? {
            None => break None,
            Some(word) if word.source == "->" => break Some(word.span()),
            Some(word) => {
                if pattern.is_empty() {
                    never_matches::check_program(&word, tokens.rest)?;
                }
                never_matches::check_word(&word)?;
                pattern.push(&word);
            }
        }
    };
    if pattern.is_empty() {
        let advice = "add its words, as in `bash git push`; `bash *` is every command";
        return Err(LineError::new(before, "the rule names no command", advice));
    }
    Ok((pattern, arrow))
}

fn install_hosts(keyword: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<Rule, LineError> {
    let mut hosts = Vec::new();
    while let Some(word) = tokens.next(WordContext::Grants)? {
        hosts.push(parse_value(&word)?);
    }
    if hosts.is_empty() {
        let advice = "installs have the network already; name hosts to limit them to those";
        return Err(LineError::new(
            keyword.span(),
            "`allow package-network` names no host",
            advice,
        ));
    }
    Ok(Rule::AllowPackageNetwork(hosts))
}

pub(crate) fn grant_list(source: &str) -> Result<Grants, LineError> {
    grants(0..source.len(), &mut Tokens::new(source))
}

fn grants(before: Range<usize>, tokens: &mut Tokens<'_>) -> Result<Grants, LineError> {
    let mut grants = None::<Grants>;
    while let Some(word) = tokens.next(WordContext::Grants)? {
        let grant = if word.is("nothing") { None } else { Some(grant(&word, tokens)?) };
        grants.get_or_insert_default().extend(grant);
    }
    let advice = "add one, such as `network` or `read .env`, or write `nothing`";
    grants.ok_or_else(|| LineError::new(before, "no grant is named", advice))
}

fn grant(word: &Token<'_>, tokens: &mut Tokens<'_>) -> Result<Grant, LineError> {
    let kind = look_up(&KINDS, word.source).ok_or_else(|| advice::no_grant(word))?;
    let argument = Argument { of: word, kind, context: WordContext::Grants };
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
    context: WordContext,
}

impl Argument<'_> {
    fn word<'t>(&self, tokens: &mut Tokens<'t>) -> Result<Token<'t>, LineError> {
        let at_comma =
            self.context == WordContext::Grants && tokens.rest.trim_start().starts_with(',');
        let word = tokens.next(self.context)?.filter(|word| !at_comma && word.source != "->");
        word.ok_or_else(|| advice::no_value(self.of, self.kind))
    }

    fn value<T: FromStr<Err = Misspelt>>(&self, tokens: &mut Tokens<'_>) -> Result<T, LineError> {
        parse_value(&self.word(tokens)?)
    }

    fn path(&self, tokens: &mut Tokens<'_>) -> Result<PathPattern, LineError> {
        path(&self.word(tokens)?)
    }

    fn port(&self, tokens: &mut Tokens<'_>) -> Result<Port, LineError> {
        let word = self.word(tokens)?;
        let cause = || format!("`{}` is not a port", word.source);
        let advice = "write a number from 1 to 65535";
        word.text().parse().map_err(|_| LineError::new(word.span(), cause(), advice))
    }

    fn reachable_host(&self, tokens: &mut Tokens<'_>) -> Result<HostPattern, LineError> {
        reachable_host(&self.word(tokens)?)
    }

    /// A secret's name, which a host has to follow.
    fn secret_name(&self, tokens: &mut Tokens<'_>) -> Result<EnvName, LineError> {
        let word = self.word(tokens)?;
        let name = parse_value(&word)?;
        if matches!(tokens.rest.trim_start().as_bytes(), [] | [b'#' | b',', ..]) {
            let advice = format!("name the one host that gets it: `secret {name} api.example.com`");
            return Err(LineError::new(word.span(), "the secret has no host", advice));
        }
        Ok(name)
    }

    /// A host that gets a secret or a login.
    fn one_host(&self, tokens: &mut Tokens<'_>) -> Result<HostPattern, LineError> {
        let word = self.word(tokens)?;
        let host = reachable_host(&word)?;
        if host.host().starts_with('*') {
            let cause = "a secret goes to one host, so no `*` lends one";
            return Err(LineError::new(word.span(), cause, "spell out the host"));
        }
        Ok(host)
    }

    fn socket(&self, tokens: &mut Tokens<'_>) -> Result<PathPattern, LineError> {
        let word = self.word(tokens)?;
        let path = path(&word)?;
        if path.is_glob() {
            let cause = "a socket reaches outside the sandbox, so no `*` opens one";
            return Err(LineError::new(word.span(), cause, "spell out its path"));
        }
        Ok(path)
    }
}

fn reachable_host(word: &Token<'_>) -> Result<HostPattern, LineError> {
    let host: HostPattern = parse_value(word)?;
    if host.is_localhost() && host.port().is_none() {
        let cause = "the host's loopback is opened one port at a time";
        return Err(LineError::new(word.span(), cause, "name the port: `net localhost:5432`"));
    }
    Ok(host)
}

fn path(word: &Token<'_>) -> Result<PathPattern, LineError> {
    never_matches::check_path(word)?;
    parse_value(word)
}

fn parse_value<T: FromStr<Err = Misspelt>>(word: &Token<'_>) -> Result<T, LineError> {
    word.text().parse().map_err(|misspelt| advice::misspelt(word, &misspelt))
}
