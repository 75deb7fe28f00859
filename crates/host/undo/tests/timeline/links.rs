//! No write in the project reaches a file outside through a hard link.

use crate::scratch::Scratch;

#[test]
fn a_file_with_a_link_outside_gets_its_own_inode_before_the_next_line() {
    let outside = tempfile::tempdir().unwrap();
    let store = outside.path().join("file");
    let store = store.display();
    // Without watches, every folder is listed at each checkpoint instead.
    for max_watches in [1000, 0] {
        let setup = format!(
            "echo shared > {store}; chmod 751 {store}; touch -d 2020-01-01 {store}
             mkdir -p node_modules/a src; ln {store} node_modules/a/first; ln {store} src/first"
        );
        let mut scratch = Scratch::with(&setup, |options| options.max_watches = max_watches);
        let (_, summary) = scratch.line("true");
        assert_eq!(summary.files, 0);
        let status = |path: &str| format!("stat -c '%a %Y' {path}");
        assert_eq!(scratch.sh(&status("src/first")), scratch.sh(&status(&store.to_string())));

        // The host installs more: into a known folder, into a new one, and into a read-only one.
        scratch.sh(&format!(
            "mkdir node_modules/b node_modules/c; for it in node_modules/*; do ln {store} $it/later; done
             chmod 555 node_modules/c"
        ));
        scratch.line("for it in src/* node_modules/*/*; do echo changed >> $it; done");
        assert_eq!(scratch.sh(&format!("cat {store}; stat -c %h {store}")), "shared\n1\n");
        assert_eq!(scratch.sh("cat node_modules/c/later"), "shared\nchanged\n");
        assert_eq!(scratch.sh("stat -c %a node_modules/c; chmod 755 node_modules/c"), "555\n");
    }
}

#[test]
fn links_within_the_project_and_into_the_store_are_left_alone() {
    let mut scratch = Scratch::new(
        "mkdir -p node_modules/a; echo x > node_modules/one; ln node_modules/one node_modules/a/two
         truncate -s 65M big",
    );
    let inodes = "stat -c %i node_modules/one node_modules/a/two big";
    let before = scratch.sh(inodes);
    for line in ["ln node_modules/one node_modules/three", "echo more >> big", "touch big", "true"]
    {
        scratch.line(line);
    }
    assert_eq!(scratch.sh(inodes), before);
}
