//! The table of commands that run another command.

use crate::command::Lookup;
use crate::options::Options;

/// How a wrapper's words lead up to its command.
pub(crate) struct Wrapper {
    name: &'static str,
    pub options: Options,
    /// The options that matter to the command, each by its first spelling.
    pub effects: &'static [(&'static str, Effect)],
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
    /// There is none: the wrapper lists something, or acts on a running process.
    Idle,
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

use Effect::{Clear, Elsewhere, Folder, Idle, Replace, Split, Unset};

const fn wrapper(name: &'static str, options: &'static str) -> Wrapper {
    Wrapper {
        name,
        options: Options(options),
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
        effects: &[("v", Idle)],
        ..wrapper("command", "p v,V")
    },
    Wrapper { lookup: Some(Lookup::Programs), effects: &[("c", Clear)], ..wrapper("exec", "c l a=") },
    wrapper("chronic", "e v"),
    Wrapper {
        operands: 1,
        effects: &[("p", Idle)],
        ..wrapper(
            "chrt",
            "a,all-tasks b,batch d,deadline f,fifo i,idle o,other r,rr R,reset-on-fork v,verbose
             T,sched-runtime= P,sched-period= D,sched-deadline= p,pid,m,max,h,V",
        )
    },
    Wrapper { effects: &[("L", Idle), ("C", Idle)], ..wrapper("doas", "n s a= u= C= L") },
    Wrapper {
        assigns: true,
        effects: &[("i", Clear), ("u", Unset), ("C", Folder), ("S", Split)],
        ..wrapper(
            "env",
            "i,ignore-environment 0,null u,unset= C,chdir= S,split-string= a,argv0= v,debug
             block-signal? default-signal? ignore-signal? list-signal-handling",
        )
    },
    Wrapper {
        operands: 1,
        form: Form::WordsOrScript,
        effects: &[("h", Idle)],
        ..wrapper(
            "flock",
            "s,shared x,e,exclusive u,unlock n,nb,nonblock,nonblocking w,wait,timeout= o,close
             E,conflict-exit-code= F,no-fork fcntl verbose h,V",
        )
    },
    Wrapper {
        effects: &[("p", Idle), ("h", Idle)],
        ..wrapper("ionice", "c,class= n,classdata= t,ignore p,pid,P,pgid,u,uid= h,V")
    },
    // `nice -10` is an old spelling of `nice -n 10`.
    wrapper("nice", "n,adjustment= 0,1,2,3,4,5,6,7,8,9,+"),
    wrapper("nohup", ""),
    Wrapper {
        effects: &[("p", Idle), ("h", Idle)],
        ..wrapper(
            "prlimit",
            "c,core? d,data? e,nice? f,fsize? i,sigpending? l,memlock? m,rss? n,nofile? q,msgqueue?
             r,rtprio? s,stack? t,cpu? u,nproc? v,as? x,locks? y,rttime? o,output= noheadings raw
             verbose p,pid= h,V",
        )
    },
    Wrapper { effects: &[("h", Idle)], ..wrapper("setsid", "c,ctty f,fork w,wait h,V") },
    wrapper("stdbuf", "i,input= o,output= e,error="),
    Wrapper {
        assigns: true,
        effects: &[("l", Idle), ("D", Folder), ("i", Elsewhere), ("R", Elsewhere)],
        ..wrapper(
            "sudo",
            "A,askpass B,bell b,background C,close-from= D,chdir= E preserve-env? g,group= H,set-home
             host= i,login k,reset-timestamp N,no-update n,non-interactive P,preserve-groups p,prompt=
             R,chroot= r,role= S,stdin s,shell T,command-timeout= t,type= U,other-user= u,user=
             l,list,e,edit,v,validate,K,remove-timestamp,V",
        )
    },
    Wrapper {
        operands: 1,
        effects: &[("p", Idle)],
        ..wrapper("taskset", "a,all-tasks c,cpu-list p,pid,h,V")
    },
    Wrapper {
        effects: &[("V", Idle)],
        ..wrapper("time", "a,append f,format= o,output= p,portability q,quiet v,verbose V")
    },
    Wrapper {
        operands: 1,
        ..wrapper("timeout", "f,foreground k,kill-after= p,preserve-status s,signal= v,verbose")
    },
    wrapper("unbuffer", "p"),
    Wrapper {
        form: Form::Joined,
        repeats: true,
        effects: &[("x", Effect::Form(Form::Words)), ("h", Idle)],
        ..wrapper(
            "watch",
            "b,beep c,color C,no-color d,differences? e,errexit g,chgexit n,interval= p,precise
             q,equexit= r,no-rerun t,no-title w,no-wrap x,exec h,v",
        )
    },
    Wrapper {
        form: Form::Extended,
        repeats: true,
        effects: &[("I", Replace), ("i", Replace)],
        ..wrapper(
            "xargs",
            "0,null a,arg-file= d,delimiter= E= e,eof? I= i,replace? L= l,max-lines? n,max-args=
             o,open-tty P,max-procs= p,interactive process-slot-var= r,no-run-if-empty s,max-chars=
             show-limits t,verbose x,exit",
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

    pub fn effect(&self, option: &str) -> Option<Effect> {
        let listed =
            self.effects.iter().find(|(name, _)| *name == option).map(|(_, effect)| *effect);
        listed.or(matches!(option, "help" | "version").then_some(Idle))
    }
}
