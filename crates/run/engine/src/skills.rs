//! Finding the skills that an agent is offered.

use camino::{Utf8Path, Utf8PathBuf};
use pari_clients::SERVED_SKILLS;
use pari_grant::Place;
use pari_project::Context;
use pari_store::Trust;

/// The file that makes a folder a skill.
pub(crate) const SKILL_FILE: &str = "SKILL.md";

/// Each skill's name and real folder. Of two with one name, the project's counts.
pub(crate) fn folders(context: &Context) -> Vec<(String, Utf8PathBuf)> {
    let roots = &context.project.roots;
    let mut bases = vec![&roots.home];
    if context.loaded.trust.trust == Trust::Trusted {
        bases.insert(0, &roots.project);
    }
    let mut skills = Vec::new();
    for parent in bases.iter().flat_map(|base| SERVED_SKILLS.iter().map(|name| base.join(name))) {
        for entry in parent.read_dir_utf8().into_iter().flatten().flatten() {
            if let Some(folder) = real_folder(context, entry.path()) {
                skills.push((entry.file_name().to_owned(), folder));
            }
        }
    }
    // The sort is stable, so the project's skill stays in front.
    skills.sort_by(|one, other| one.0.cmp(&other.0));
    skills.dedup_by(|one, other| one.0 == other.0);
    skills
}

/// A symlink makes its target readable, so that has to be a skill itself, and not the home.
fn real_folder(context: &Context, entry: &Utf8Path) -> Option<Utf8PathBuf> {
    let (real, place) = context.paths.locate(entry.as_ref());
    let is_skill = real.join(SKILL_FILE).symlink_metadata().is_ok_and(|status| status.is_file())
        && matches!(place, Place::Project | Place::Settings | Place::Outside)
        && !context.project.roots.home.starts_with(&real);
    if is_skill { real.try_into().ok() } else { None }
}

/// The `description` in a skill's front matter, on one line.
pub(crate) fn description(text: &str) -> String {
    let mut lines = text.lines();
    let has_front_matter = lines.next().is_some_and(|line| line.trim() == "---");
    let mut lines = lines.take_while(|line| has_front_matter && line.trim() != "---");
    let first = lines.find_map(|line| line.strip_prefix("description:"));
    let first = first.filter(|first| !first.trim_start().starts_with(['>', '|']));
    let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    let words: Vec<_> = first.into_iter().chain(rest).flat_map(str::split_whitespace).collect();
    let text = words.join(" ");
    let unquoted = ['"', '\''].iter().find_map(|&mark| text.strip_prefix(mark)?.strip_suffix(mark));
    unquoted.unwrap_or(&text).to_owned()
}

#[cfg(test)]
mod tests {
    use super::description;

    #[test]
    fn a_description_is_read_as_people_write_it() {
        let cases = [
            ("---\nname: a\ndescription: Cuts a release.\n---\n", "Cuts a release."),
            ("---\r\ndescription:\t\"Cuts: it\"\r\n---", "Cuts: it"),
            ("---\ndescription: >-\n  Two\n  lines\nname: a\n---\n", "Two lines"),
            ("---\nname: a\n---\ndescription: body", ""),
            ("description: no front matter", ""),
        ];
        for (text, wanted) in cases {
            assert_eq!(description(text), wanted);
        }
    }
}
