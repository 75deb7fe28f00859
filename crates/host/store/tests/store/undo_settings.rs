use std::time::Duration;

use pari_store::UndoSettings;

use crate::Machine;

fn load(file: &str, text: &str) -> Result<UndoSettings, String> {
    let machine = Machine::new();
    machine.write(file, text);
    let loaded = machine.store().load(None);
    loaded.map(|loaded| loaded.undo).map_err(|error| machine.steady(&error.to_string()))
}

#[test]
fn the_home_sets_the_bounds_and_the_rest_keeps_its_default() {
    let default = load("home/config.toml", "").unwrap();
    assert_eq!((default.enabled, default.age.as_secs(), default.bytes), (true, 604_800, 2 << 30));
    for (text, wanted) in [
        ("[undo]\ndays = 1", UndoSettings { age: Duration::from_secs(86_400), ..default }),
        ("[undo]\nsize = '500MB'", UndoSettings { bytes: 500_000_000, ..default }),
        ("\u{feff}[undo]\r\n\tsize = '1.5 gib'\r\n", UndoSettings { bytes: 3 << 29, ..default }),
        ("undo.enabled = false", UndoSettings { enabled: false, ..default }),
    ] {
        assert_eq!(load("home/config.toml", text), Ok(wanted), "{text}");
    }
}

#[test]
fn a_bad_value_is_refused_with_its_line_and_an_example() {
    for (value, advice) in [
        ("days = 0", "`days = 7`"),
        ("days = '7'", "`days = 7`"),
        ("size = 2", "2 GiB"),
        ("size = '-1 GiB'", "2 GiB"),
        ("size = '1 kB'", "2 GiB"),
        ("max = 1", "`enabled`, `days`, `size`"),
    ] {
        let error = load("home/config.toml", &format!("[undo]\n{value}")).unwrap_err();
        assert!(error.contains("config.toml:2") && error.contains(advice), "{error}");
    }
}

#[test]
fn a_project_cannot_switch_its_own_undo_off() {
    let error = load("app/.pari/config.toml", "[undo]\nenabled = false").unwrap_err();
    assert!(error.contains("only in ~/.pari/config.toml"), "{error}");
}
