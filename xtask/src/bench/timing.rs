//! From measured times to a row of the table.

use anyhow::Result;

pub fn show(name: &str, goal: Option<f64>, measured: Result<(f64, f64)>) {
    match measured {
        Ok((time, base)) => {
            let ratio = time / base;
            let missed = if goal.is_some_and(|goal| ratio > goal) { "  missed" } else { "" };
            let goal = goal.map(|goal| goal.to_string()).unwrap_or_default();
            println!("{name:<52} {time:>9.2} {base:>9.2} {ratio:>6.2} {goal:>5}{missed}");
        }
        // One case's trouble, a peer's perhaps, need not cost the other figures.
        Err(error) => println!("{name:<52} {error:#}"),
    }
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
