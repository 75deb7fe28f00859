//! Where a fetch or a push goes.

use std::collections::BTreeSet;

use crate::config::Config;
use crate::syntax::{Setting, Settings};
use crate::url::RemoteUrl;

/// The most submodules that are looked at, so that a huge `.gitmodules` cannot stall a decision.
const MAX_SUBMODULES: usize = 1024;

impl Config {
    /// The names of the remotes, in the order in which they first appear.
    pub fn remotes(&self) -> Vec<&str> {
        let mut seen = BTreeSet::new();
        self.settings()
            .filter_map(|setting| match setting.parts() {
                ("remote", name, _) => name.filter(|name| seen.insert(*name)),
                _ => None,
            })
            .collect()
    }

    /// The remote that a fetch or a push uses when none is named.
    pub fn default_remote(&self, push: bool) -> &str {
        let of_branch = |name| self.get(&format!("branch.{}.{name}", self.branch.as_ref()?));
        if push && let Some(remote) = of_branch("pushRemote").or(self.get("remote.pushDefault")) {
            return remote;
        }
        of_branch("remote").unwrap_or_else(|| match self.remotes()[..] {
            [only] => only,
            _ => "origin",
        })
    }

    /// The places that a remote's name, a group's name or a URL leads to, after git's rewriting.
    /// `None` is the default remote, and leads nowhere if there is none.
    pub fn remote_urls(&self, remote: Option<&str>, push: bool) -> Vec<RemoteUrl> {
        let name = remote.unwrap_or_else(|| self.default_remote(push));
        if remote.is_none() && name == "origin" && !self.remotes().contains(&name) {
            return Vec::new();
        }
        let mut names: Vec<&str> = (self.all(&format!("remotes.{name}")))
            .flat_map(|group| group.text().split_whitespace())
            .collect();
        if push || names.is_empty() {
            names = vec![name];
        }
        names.into_iter().flat_map(|name| self.urls_of(name, push)).collect()
    }

    /// Where the submodules lead: those that are set up, and the others that the text of a
    /// `.gitmodules` lists.
    pub fn submodule_urls(&self, listed: &[u8]) -> Vec<RemoteUrl> {
        let is_url = |setting: &&Setting| matches!(setting.parts(), ("submodule", Some(_), "url"));
        let listed: Vec<_> = Settings::new(listed).map_while(Result::ok).collect();
        let set_up: BTreeSet<_> = self.settings().filter(is_url).map(|url| &url.key).collect();
        let others = listed.iter().filter(is_url).filter(|url| !set_up.contains(&url.key));
        let base = self.get(&format!("remote.{}.url", self.default_remote(false))).unwrap_or(".");
        let urls = self.settings().filter(is_url).chain(others).take(MAX_SUBMODULES);
        urls.flat_map(|url| self.urls_of(&relative_to(base, url.text()), false)).collect()
    }

    /// The setting `http.SITE.NAME`, else `http.NAME`.
    pub fn http(&self, site: &str, name: &str) -> Option<&str> {
        let of_site = [format!("http.{site}/.{name}"), format!("http.{site}.{name}")];
        of_site.iter().chain([&format!("http.{name}")]).find_map(|key| self.get(key))
    }

    fn urls_of(&self, name: &str, push: bool) -> Vec<RemoteUrl> {
        let mut urls = self.list(&format!("remote.{name}.url"));
        if urls.is_empty() {
            urls.push(name);
        }
        let urls = if push { self.push_urls(name, &urls) } else { self.rewrite_all(&urls[..1]) };
        // With a helper of its own, a remote's URL means whatever that program makes of it.
        if self.get(&format!("remote.{name}.vcs")).is_some() {
            return vec![RemoteUrl::Other; urls.len()];
        }
        urls.iter().map(|url| RemoteUrl::parse(url)).collect()
    }

    /// Where a push goes: to `pushurl`, else where `pushInsteadOf` leads, else to `fetch_urls`.
    fn push_urls(&self, remote: &str, fetch_urls: &[&str]) -> Vec<String> {
        let explicit = self.list(&format!("remote.{remote}.pushurl"));
        if !explicit.is_empty() {
            return self.rewrite_all(&explicit);
        }
        let derived: Vec<_> =
            fetch_urls.iter().filter_map(|url| self.rewrite(url, "pushinsteadof")).collect();
        if derived.is_empty() { self.rewrite_all(fetch_urls) } else { derived }
    }

    fn rewrite_all(&self, urls: &[&str]) -> Vec<String> {
        urls.iter().map(|url| self.rewrite(url, "insteadof").unwrap_or(url.to_string())).collect()
    }

    /// The values of a key that may repeat. An empty one clears those before it.
    fn list(&self, key: &str) -> Vec<&str> {
        let values = self.all(key).rev().map(Setting::text);
        let mut list: Vec<&str> = values.take_while(|value| !value.is_empty()).collect();
        list.reverse();
        list
    }

    /// `url` with its longest prefix that a `url.<base>.<rule>` names replaced by that base.
    fn rewrite(&self, url: &str, rule: &str) -> Option<String> {
        let candidates = self.settings().filter_map(|setting| match setting.parts() {
            ("url", Some(base), name) if name == rule => {
                Some((base, url.strip_prefix(setting.value.as_deref()?)?))
            }
            _ => None,
        });
        candidates.min_by_key(|(_, rest)| rest.len()).map(|(base, rest)| format!("{base}{rest}"))
    }
}

/// A submodule's URL, which starts at its superproject's if it starts with a dot.
fn relative_to(base: &str, url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    let mut joined = format!("{}/", base.trim_end_matches('/'));
    let mut rest = url;
    loop {
        let parent = joined[..joined.len() - 1].rfind(['/', ':']);
        match (rest.split_once('/'), parent) {
            (Some((".", after)), _) => rest = after,
            (Some(("..", after)), Some(parent)) => {
                joined.truncate(parent + 1);
                rest = after;
            }
            _ => return joined + rest,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::relative_to;

    #[test]
    fn a_submodules_url_starts_at_its_superprojects() {
        for (base, url, whole) in [
            ("https://example.com/a/b.git/", "../c.git", "https://example.com/a/c.git"),
            ("https://example.com/a/b", "./../../c/d", "https://example.com/c/d"),
            ("example.com:b.git", "../c.git", "example.com:c.git"),
            ("example.com:b", "../../c", "example.com:../c"),
            ("/srv/a", "./b", "/srv/a/b"),
            ("", "../b", "/../b"),
            ("/srv/a", "example.com:b", "example.com:b"),
        ] {
            assert_eq!(relative_to(base, url), whole);
        }
    }
}
