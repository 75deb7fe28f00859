//! Lays a table over a command's words: finds its subcommands, options and operands.

use pari_options::{Argument, Scanner, Spelling, Style, Takes, Value, is_listed};

use crate::builder::ProfileBuilder;
use crate::fact::{Fact, Facts};
use crate::profile::Unusual;

/// No program nests its subcommands deeper.
const DEEPEST: usize = 8;

/// The first row that `pick` accepts, looking into the tables that this one is like.
fn find<T>(table: Facts, pick: &impl Fn(&Fact) -> Option<T>) -> Option<T> {
    table.iter().find_map(|fact| match fact {
        Fact::Like(other) => find(other, pick),
        _ => pick(fact),
    })
}

/// The tables of a program and of the subcommands found so far.
struct Chain {
    tables: [Facts; DEEPEST],
    depth: usize,
}

impl Chain {
    fn find<T>(&self, pick: impl Fn(&Fact) -> Option<T>) -> Option<T> {
        self.tables[..=self.depth].iter().rev().find_map(|table| find(table, &pick))
    }

    fn option(&self, spelling: Spelling<'_>) -> Option<(Takes, Facts)> {
        self.find(|fact| match fact {
            Fact::Opt(names, facts) => Some((spelling.find_in(names)?, *facts)),
            _ => None,
        })
    }

    fn has_subcommands(&self) -> bool {
        let is_sub = |fact: &Fact| matches!(fact, Fact::Sub(..)).then_some(());
        self.depth + 1 < DEEPEST && find(self.tables[self.depth], &is_sub).is_some()
    }

    fn starts_command(&self) -> bool {
        let is_start = |fact: &Fact| matches!(fact, Fact::StartsCommand).then_some(());
        find(self.tables[self.depth], &is_start).is_some()
    }

    fn descend(&mut self, name: &str) -> Option<()> {
        let table = find(self.tables[self.depth], &|fact| match fact {
            Fact::Sub(names, facts) if *names == "*" || is_listed(name, names) => Some(*facts),
            _ => None,
        })?;
        self.depth += 1;
        self.tables[self.depth] = table;
        Some(())
    }
}

impl<'a> ProfileBuilder<'a> {
    /// Reads `argv[start..]` by `table`.
    pub(crate) fn command(&mut self, table: Facts, start: usize) {
        let mut chain = Chain { tables: [table; DEEPEST], depth: 0 };
        let style = chain.find(|fact| match fact {
            Fact::Spells(style) => Some(*style),
            _ => None,
        });
        let mut scanner = Scanner::new(self.argv, start, style.unwrap_or(Style::Bundled));
        // Two passes, because a subcommand's option may stand before it: `gh -XPUT api`.
        let last_subcommand = self.subcommands(&mut chain, scanner.clone());
        let limit = chain.find(|fact| match fact {
            Fact::OptionsEndAfter(count) => Some(*count),
            _ => None,
        });

        while let Some(argument) = scanner.next(|spelling| chain.option(spelling)) {
            match argument {
                Argument::Option(Some([Fact::Second(facts)]), _) => {
                    self.apply(facts, scanner.word().map(Into::into));
                }
                Argument::Option(Some(facts), value) => self.option(facts, value, &scanner),
                Argument::Option(None, value) => self.unlisted.extend(value),
                Argument::Operand(index, word) => {
                    if Some(index) > last_subcommand {
                        self.profile.operands.push(index);
                        self.operands.push(word.into());
                    }
                    if Some(index) >= last_subcommand && Some(self.operands.len()) == limit {
                        scanner.end_options();
                    }
                }
            }
        }
        for (depth, table) in chain.tables[..=chain.depth].iter().enumerate() {
            self.is_last_table = depth == chain.depth;
            self.apply(table, None);
        }
    }

    /// Reads options by `table` up to the first operand, and returns that one's index.
    pub(crate) fn leading_options(&mut self, table: Facts) -> Option<usize> {
        let chain = Chain { tables: [table; DEEPEST], depth: 0 };
        let mut scanner = Scanner::new(self.argv, 1, Style::Bundled);
        loop {
            match scanner.next(|spelling| chain.option(spelling))? {
                Argument::Option(facts, value) => {
                    self.option(facts.unwrap_or_default(), value, &scanner)
                }
                Argument::Operand(index, _) => return Some(index),
            }
        }
    }

    /// Takes in the option that `scanner` read last.
    fn option(&mut self, facts: Facts, value: Option<Value<'a>>, scanner: &Scanner<'a>) {
        self.option_index = scanner.position() - 1;
        if let Some(start) = self.value_starts.get_mut(self.option_index) {
            *start = value.map(Value::offset);
        }
        self.apply(facts, value);
    }

    /// Follows the subcommands, and returns the last one's index.
    fn subcommands(&mut self, chain: &mut Chain, mut scanner: Scanner<'a>) -> Option<usize> {
        let mut last = None;
        let is_greedy =
            chain.find(|fact| matches!(fact, Fact::GreedyOptions).then_some(())).is_some();
        let mut is_doubtful = false;
        let mut follows_unlisted_option = false;
        while chain.has_subcommands() {
            match scanner.next(|spelling| chain.option(spelling)) {
                Some(Argument::Option(None, _)) if is_greedy => {
                    is_doubtful = true;
                    let option = self.argv[scanner.position() - 1].shape();
                    if option.len() == 2 || option.starts_with("--") && !option.contains('=') {
                        scanner.word();
                    }
                }
                Some(Argument::Option(facts, value)) => {
                    follows_unlisted_option = facts.is_none() && value.is_none();
                }
                Some(Argument::Operand(index, word)) => {
                    // rustup's `+toolchain` stands before cargo's subcommand.
                    if index == 1 && word.shape().starts_with('+') {
                        continue;
                    }
                    self.profile.undecided |= word.literal().is_none();
                    if word.literal().and_then(|name| chain.descend(name)).is_none() {
                        break;
                    }
                    let range = &mut self.profile.subcommand;
                    *range = if range.start == range.end { index } else { range.start }..index + 1;
                    self.profile.operands.push(index);
                    last = Some(index);
                    if is_doubtful {
                        self.unusual(Unusual::HidesSubcommand);
                    }
                    if chain.starts_command() {
                        self.add_command_starts(index, follows_unlisted_option);
                    }
                    follows_unlisted_option = false;
                }
                None => break,
            }
        }
        last
    }

    /// Notes that a runner's command starts at `index`. If that word may be the value of an option
    /// that no table lists, the command may also start at a later word.
    fn add_command_starts(&mut self, index: usize, mut may_be_value: bool) {
        const MOST_GUESSES: usize = 8;
        self.profile.command_starts.push(index);
        let is_option = |at: usize| self.argv[at].shape().starts_with('-');
        for at in (index + 1..self.argv.len()).filter(|&at| !is_option(at)).take(MOST_GUESSES) {
            if !may_be_value {
                break;
            }
            self.profile.command_starts.push(at);
            may_be_value = is_option(at - 1);
        }
    }
}
