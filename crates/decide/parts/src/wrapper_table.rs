//! The table of commands that run another command.

use pari_options::{Argument, Scanner, Spelling, Style};

use crate::gate_site::Arg;
use crate::invocation::Lookup;

/// How a wrapper's words lead up to its command.
pub(crate) struct Wrapper {
    name: &'static str,
    /// Its options that do nothing to the command, as [`pari_options`] lists them.
    options: &'static str,
    /// Its others.
    effects: &'static [(&'static str, Effect)],
    /// How many words stand between the options and the command.
    pub operands: usize,
    /// Whether `NAME=value` words may come next.
    pub assigns: bool,
    pub form: Form,
    pub repeats: bool,
    /// `None` unless it is a builtin.
    pub lookup: Option<Lookup>,
}

/// What an option does to the command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    None,
    /// There is none: the wrapper lists something, or acts on a running process.
    NoCommand,
    /// It runs in the folder that the value names.
    Folder,
    /// It runs in a folder that the line does not name.
    Elsewhere,
    /// It gets none of the variables so far.
    Clear,
    /// It does not get the variable that the value names.
    Unset,
    /// The value is split into more of the wrapper's own words.
    Split,
    /// The value, or else `{}`, is replaced in its words, and none are added.
    Replace,
    /// It takes this form.
    Form(Form),
}

/// How the remaining words make a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Words,
    /// With more words, from standard input.
    Extended,
    /// Joined into a script for `sh -c`.
    Joined,
    /// As words, unless `-c` and a script come first.
    WordsOrScript,
}

use Effect::{Clear, Elsewhere, Folder, NoCommand, Replace, Split, Unset};

const fn wrapper(name: &'static str, options: &'static str) -> Wrapper {
    Wrapper {
        name,
        options,
        effects: &[],
        operands: 0,
        assigns: false,
        form: Form::Words,
        repeats: false,
        lookup: None,
    }
}

static WRAPPERS: [Wrapper; 21] = [
    Wrapper { lookup: Some(Lookup::Builtins), ..wrapper("builtin", "") },
    Wrapper {
        lookup: Some(Lookup::NoFunctions),
        effects: &[("-v -V", NoCommand)],
        ..wrapper("command", "-p")
    },
    Wrapper {
        lookup: Some(Lookup::Programs),
        effects: &[("-c", Clear)],
        ..wrapper("exec", "-l -a=")
    },
    wrapper("chronic", "-e -v"),
    Wrapper {
        operands: 1,
        effects: &[("-p --pid -m --max -h -V", NoCommand)],
        ..wrapper(
            "chrt",
            "-a --all-tasks -b --batch -d --deadline -f --fifo -i --idle -o --other -r --rr -R \
             --reset-on-fork -v --verbose -T= --sched-runtime= -P= --sched-period= -D= \
             --sched-deadline=",
        )
    },
    Wrapper { effects: &[("-L -C=", NoCommand)], ..wrapper("doas", "-n -s -a= -u=") },
    Wrapper {
        assigns: true,
        effects: &[
            ("-i --ignore-environment", Clear),
            ("-u= --unset=", Unset),
            ("-C= --chdir=", Folder),
            ("-S= --split-string=", Split),
        ],
        ..wrapper(
            "env",
            "-0 --null -a= --argv0= -v --debug --block-signal? --default-signal? --ignore-signal? \
             --list-signal-handling",
        )
    },
    Wrapper {
        operands: 1,
        form: Form::WordsOrScript,
        effects: &[("-h -V", NoCommand)],
        ..wrapper(
            "flock",
            "-s --shared -x -e --exclusive -u --unlock -n --nb --nonblock --nonblocking -w= \
             --wait= --timeout= -o --close -E= --conflict-exit-code= -F --no-fork --fcntl \
             --verbose",
        )
    },
    Wrapper {
        effects: &[("-p= --pid= -P= --pgid= -u= --uid= -h -V", NoCommand)],
        ..wrapper("ionice", "-c= --class= -n= --classdata= -t --ignore")
    },
    // `nice -10` is an old spelling of `nice -n 10`.
    wrapper("nice", "-n= --adjustment= -0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -+"),
    wrapper("nohup", ""),
    Wrapper {
        effects: &[("-p= --pid= -h -V", NoCommand)],
        ..wrapper(
            "prlimit",
            "-c? --core? -d? --data? -e? --nice? -f? --fsize? -i? --sigpending? -l? --memlock? \
             -m? --rss? -n? --nofile? -q? --msgqueue? -r? --rtprio? -s? --stack? -t? --cpu? -u? \
             --nproc? -v? --as? -x? --locks? -y? --rttime? -o= --output= --noheadings --raw \
             --verbose",
        )
    },
    Wrapper {
        effects: &[("-h -V", NoCommand)],
        ..wrapper("setsid", "-c --ctty -f --fork -w --wait")
    },
    wrapper("stdbuf", "-i= --input= -o= --output= -e= --error="),
    Wrapper {
        assigns: true,
        effects: &[
            ("-l --list -e --edit -v --validate -K --remove-timestamp -V", NoCommand),
            ("-D= --chdir=", Folder),
            ("-i --login -R= --chroot=", Elsewhere),
        ],
        ..wrapper(
            "sudo",
            "-A --askpass -B --bell -b --background -C= --close-from= -E --preserve-env? -g= \
             --group= -H --set-home --host= -k --reset-timestamp -N --no-update -n \
             --non-interactive -P --preserve-groups -p= --prompt= -r= --role= -S --stdin -s \
             --shell -T= --command-timeout= -t= --type= -U= --other-user= -u= --user=",
        )
    },
    Wrapper {
        operands: 1,
        effects: &[("-p --pid -h -V", NoCommand)],
        ..wrapper("taskset", "-a --all-tasks -c --cpu-list")
    },
    Wrapper {
        effects: &[("-V", NoCommand)],
        ..wrapper(
            "time",
            "-a --append -f= --format= -o= --output= -p --portability -q --quiet -v --verbose",
        )
    },
    Wrapper {
        operands: 1,
        ..wrapper(
            "timeout",
            "-f --foreground -k= --kill-after= -p --preserve-status -s= --signal= -v --verbose",
        )
    },
    wrapper("unbuffer", "-p"),
    Wrapper {
        form: Form::Joined,
        repeats: true,
        effects: &[("-x --exec", Effect::Form(Form::Words)), ("-h -v", NoCommand)],
        ..wrapper(
            "watch",
            "-b --beep -c --color -C --no-color -d? --differences? -e --errexit -g --chgexit -n= \
             --interval= -p --precise -q= --equexit= -r --no-rerun -t --no-title -w --no-wrap",
        )
    },
    Wrapper {
        form: Form::Extended,
        repeats: true,
        effects: &[("-I= -i? --replace?", Replace)],
        ..wrapper(
            "xargs",
            "-0 --null -a= --arg-file= -d= --delimiter= -E= -e? --eof? -L= -l? --max-lines? -n= \
             --max-args= -o --open-tty -P= --max-procs= -p --interactive --process-slot-var= -r \
             --no-run-if-empty -s= --max-chars= --show-limits -t --verbose -x --exit",
        )
    },
];

/// The binaries that play the program which their first argument names.
pub(crate) const MULTI_CALL: [&str; 4] = ["busybox", "toybox", "coreutils", "uutils"];

/// The actions of `find` that run a command.
pub(crate) const FIND_ACTIONS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];

/// The tests and actions of `find` whose value is free text, and so may look like an action.
pub(crate) const FIND_TEXTS: [&str; 11] = [
    "-name",
    "-iname",
    "-path",
    "-ipath",
    "-wholename",
    "-iwholename",
    "-lname",
    "-ilname",
    "-regex",
    "-iregex",
    "-printf",
];

impl Wrapper {
    pub fn named(name: &str) -> Option<&'static Self> {
        WRAPPERS.iter().find(|wrapper| wrapper.name == name)
    }

    /// Takes the options in the first of `args`, with the value after it if there is one. `None` if
    /// one of them is not in the table.
    pub fn take<'a>(&self, args: &mut &[Arg<'a>]) -> Option<Vec<(Effect, Option<Arg<'a>>)>> {
        let rows = [(self.options, Effect::None), ("--help --version", NoCommand)];
        let table = |spelling: Spelling<'_>| {
            let mut rows = self.effects.iter().chain(&rows);
            rows.find_map(|(list, effect)| Some((spelling.find_in(list)?, *effect)))
        };
        let mut scanner = Scanner::new(args, 0, Style::Abbreviated);
        let mut given = Vec::new();
        while given.is_empty() || scanner.is_in_bundle() {
            let Argument::Option(effect, value) = scanner.next(table)? else { return None };
            let last = &args[scanner.position() - 1];
            given.push((effect?, value.map(|value| last.after(value.offset()))));
        }
        *args = &args[scanner.position()..];
        Some(given)
    }
}
