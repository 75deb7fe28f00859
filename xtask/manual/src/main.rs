//! `xtask-manual FOLDER DATE` writes a manual page for each of pari's commands. It is a package of
//! its own, so that the generator is in neither pari nor every other task.

use std::path::Path;

use anyhow::{Result, bail};
use clap::Command;
use clap::builder::Resettable;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

/// Where a packaged pari has the long form of its manual.
const SEE_ALSO: &str = "See also:\n  bwrap(1), and the pages in /usr/share/doc/pari/docs";

fn main() -> Result<()> {
    let [_, folder, date] = &std::env::args().collect::<Vec<_>>()[..] else {
        bail!("usage: xtask-manual FOLDER DATE");
    };
    for (name, text) in pages(date)? {
        std::fs::write(Path::new(folder).join(name), text)?;
    }
    Ok(())
}

/// Each page's file name and text.
fn pages(date: &str) -> Result<Vec<(String, String)>> {
    let mut top = pari::command().disable_help_subcommand(true);
    top.build();
    let (mut waiting, mut pages) = (vec![&top], Vec::new());
    while let Some(command) = waiting.pop() {
        waiting.extend(command.get_subcommands());
        pages.push(page(command, date)?);
    }
    Ok(pages)
}

fn page(command: &Command, date: &str) -> Result<(String, String)> {
    let bare = command.clone().after_help(Resettable::Reset).after_long_help(Resettable::Reset);
    // The generator's own synopsis would leave out the options' values.
    let usage = command.clone().render_usage().to_string();
    let bare = bare.override_usage(usage.trim_start_matches("Usage: ").to_owned());
    let title = command.get_display_name().unwrap_or(command.get_name()).to_uppercase();
    let source = concat!("pari ", env!("CARGO_PKG_VERSION"));
    let man = Man::new(bare).title(title).date(date).source(source).manual("pari manual");
    let mut text = Vec::new();
    man.render(&mut text)?;

    // The generator would run these sections together, and fill their lines.
    let closing = command.get_after_long_help().or(command.get_after_help());
    let closing = closing.map(ToString::to_string).unwrap_or_default();
    let mut roff = Roff::new();
    for (heading, body) in
        closing.split("\n\n").chain([SEE_ALSO]).filter_map(|it| it.split_once(":\n"))
    {
        roff.control("SH", [&*heading.to_uppercase()]).control("nf", []);
        for line in body.lines() {
            roff.text([roman(line.trim_start())]);
        }
        roff.control("fi", []);
    }
    roff.to_writer(&mut text)?;
    Ok((man.get_filename(), String::from_utf8(text)?))
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_command_has_a_page_with_its_options_and_examples() {
        let pages: std::collections::BTreeMap<_, _> =
            super::pages("2027-01-01").unwrap().into_iter().collect();
        assert!(pages["pari.1"].contains(".SH ENVIRONMENT\n.nf\nPARI_HOME"));
        assert!(pages["pari-run.1"].contains(".SH EXAMPLES\n.nf\npari run"));
        assert!(pages["pari-rules-add.1"].contains(r"\-\-user"));
        assert!(pages.keys().all(|name| !name.contains("help")), "{:?}", pages.keys());
    }
}
