//! A second opinion on where a line's commands are.

use std::collections::BTreeSet;
use std::io::Write;
use std::process::{Command, Stdio};
use std::thread;

use anyhow::{Context, Result, anyhow};
use pari_bash::{Node, Redirect, Target};
use serde_json::Value;

use crate::{list, verdict};

pub fn report(lines: &[String]) -> Result<bool> {
    let share = lines.len().div_ceil(thread::available_parallelism()?.get());
    let opinions = thread::scope(|scope| {
        let ask =
            |lines: &[String]| lines.iter().map(|line| opinion(line)).collect::<Result<Vec<_>>>();
        let workers: Vec<_> =
            lines.chunks(share).map(|lines| scope.spawn(move || ask(lines))).collect();
        let join = |worker: thread::ScopedJoinHandle<'_, _>| {
            worker.join().map_err(|_| anyhow!("a thread failed"))?
        };
        workers.into_iter().map(join).collect::<Result<Vec<_>>>()
    })?;

    let (mut compared, mut commands, mut missed) = (0, 0, Vec::new());
    for (line, theirs) in lines.iter().zip(opinions.into_iter().flatten()) {
        let (Some(theirs), Ok(nodes)) = (theirs, pari_bash::parse(line, None)) else { continue };
        let ours = BTreeSet::from_iter(starts(&nodes));
        (compared, commands) = (compared + 1, commands + theirs.len());
        missed.extend(theirs.difference(&ours).map(|at| (line.clone(), format!("at byte {at}"))));
    }
    let claim = format!(
        "{} missed of the {commands} commands that shfmt finds in {compared} lines",
        missed.len()
    );
    let holds = verdict(missed.is_empty() && commands > 0, &claim);
    list(&missed);
    Ok(holds)
}

/// Where shfmt finds a command's first word. `None` if it cannot read the line.
fn opinion(line: &str) -> Result<Option<BTreeSet<usize>>> {
    let mut shfmt = Command::new("shfmt");
    shfmt.args(["-ln", "bash", "--to-json"]);
    shfmt.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = shfmt.spawn().context("cannot start shfmt")?;
    child.stdin.take().context("shfmt has no input")?.write_all(line.as_bytes())?;
    let output = child.wait_with_output()?;
    if !output.status.success() {
        return Ok(None);
    }
    let mut found = BTreeSet::new();
    collect(&serde_json::from_slice(&output.stdout)?, &mut found);
    Ok(Some(found))
}

fn collect(node: &Value, found: &mut BTreeSet<usize>) {
    let first_word = match node["Type"].as_str() {
        Some("CallExpr") => &node["Args"][0],
        Some("DeclClause" | "LetClause") => node,
        _ => &Value::Null,
    };
    found.extend(first_word["Pos"]["Offset"].as_u64().and_then(|at| usize::try_from(at).ok()));
    match node {
        Value::Array(items) => items.iter().for_each(|item| collect(item, found)),
        Value::Object(fields) => fields.values().for_each(|field| collect(field, found)),
        _ => {}
    }
}

/// Where pari finds a command's first word.
fn starts(nodes: &[Node]) -> Vec<usize> {
    let in_heredoc = |redirect: &Redirect| match &redirect.target {
        Target::Heredoc(body) => body.get().map_or(vec![], |body| starts(&body.substitutions)),
        _ => vec![],
    };
    let each = nodes.iter().flat_map(|node| match node {
        Node::Simple(simple) => {
            let own = simple.words.first().map(|word| word.span.start).into_iter();
            let inner = own.chain(starts(&simple.substitutions));
            inner.chain(simple.redirects.iter().flat_map(in_heredoc)).collect()
        }
        Node::Redirect(redirect) => in_heredoc(redirect),
        Node::Group(_, body) => starts(body),
        Node::Chain(links) => links.iter().flat_map(|(_, link)| starts(link)).collect(),
        Node::Reread(text, body) => starts(body).iter().map(|&at| text.origin(at).0).collect(),
    });
    each.collect()
}
