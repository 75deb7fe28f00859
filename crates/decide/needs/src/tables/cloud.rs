//! Cloud and cluster clients, which own the credentials that they need.

use pari_options::Style;

use super::common::{CODE, MAY_OPEN};
use crate::builder::Mark::*;
use crate::fact::Fact::{self, *};
use crate::fact::*;

pub(super) fn table(name: &str) -> Option<Facts> {
    Some(match name {
        "aws" => AWS,
        "gcloud" => GCLOUD,
        "gsutil" | "bq" => {
            &[ABOUT, Opt("-o= -h= -u= -i=", TEXT), Sub("help version", &[]), Sub("*", GOOGLE)]
        }
        "az" => AZ,
        "kubectl" => KUBECTL,
        "helm" => HELM,
        "terraform" | "tofu" => TERRAFORM,
        _ => return None,
    })
}

const CALLS: Fact = Like(&[Network, UsesProxy, Each(0, MAY_OPEN)]);

const AMAZON: Facts = &[
    CALLS,
    Unless(Given, &[Owns("~/.aws")]),
    Variables("AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_SECURITY_TOKEN"),
    Each(0, &[Where(|word| word.shape() == "help", INERT)]),
];

const AWS: Facts = &[
    ABOUT,
    Opt("--no-sign-request", GIVEN),
    Opt("--profile= --region= --output= --query= --endpoint-url= --color= --ca-bundle=", TEXT),
    Opt("--cli-read-timeout= --cli-connect-timeout= --cli-binary-format=", TEXT),
    Sub("help", &[]),
    Sub(
        "configure",
        &[
            Sub("list get list-profiles export-credentials", &[Owns("~/.aws")]),
            Sub("*", &[OwnsWritable("~/.aws")]),
            Else(&[OwnsWritable("~/.aws")]),
        ],
    ),
    Sub(
        "sso",
        &[Sub("login logout", &[Network, UsesProxy, OwnsWritable("~/.aws")]), Sub("*", AMAZON)],
    ),
    Sub("*", &[Sub("help", &[]), Sub("*", AMAZON)]),
];

/// Groups nest to any depth, so the subcommand runs up to the first verb.
static GROUPS: [Fact; 2] = [
    Sub(
        "list describe show get create delete update set unset add remove deploy start stop \
         restart submit read tail cp mv rm ls cat rsync ssh scp login logout import export \
         enable disable access execute upload download up query invoke get-credentials get-value",
        &[],
    ),
    Sub("*", &GROUPS),
];

/// It logs and refreshes its tokens in its own folder on every call.
const GOOGLE: Facts = &[
    CALLS,
    OwnsWritable("~/.config/gcloud"),
    Variables("GOOGLE_APPLICATION_CREDENTIALS CLOUDSDK_AUTH_ACCESS_TOKEN"),
];

const GCLOUD: Facts = &[
    Opt("-h --help -v --version", INERT),
    Opt(
        "--project= --account= --configuration= --format= --filter= --verbosity= --region= --zone=",
        TEXT,
    ),
    Sub("help version topic cheat-sheet", &[]),
    Sub("*", &[Like(GOOGLE), Like(&GROUPS)]),
];

const AZ: Facts = &[
    Opt("-h --help --version", INERT),
    Opt("-o= --output= --query= --subscription= -g= --resource-group= -n= --name=", TEXT),
    Sub("version", &[]),
    Sub(
        "*",
        &[
            CALLS,
            OwnsWritable("~/.azure"),
            Variables("AZURE_CLIENT_SECRET AZURE_STORAGE_KEY AZURE_DEVOPS_EXT_PAT"),
            Like(&GROUPS),
        ],
    ),
];

const CLUSTER: Facts = &[Unless(Looks, &[CALLS, Unless(Given, &[Owns("~/.kube")])])];

/// A kubeconfig can name a program that fetches the credentials.
const KUBECONFIG: Fact = Opt("--kubeconfig=", &[Set(Given), Reads, Like(PROGRAM)]);

const KUBECTL: Facts = &[
    GreedyOptions,
    Opt("--insecure-skip-tls-verify", TEXT),
    HELP,
    KUBECONFIG,
    Opt("--client", LOOKS),
    Opt("--filename= -k= --kustomize= --client-key= --client-certificate=", READS),
    Opt(
        "-n= --namespace= --context= --cluster= --user= -s= --server= --token= --as= -v= --v=",
        TEXT,
    ),
    Opt("-o= --output= -l= --selector= -c= --container= --request-timeout= --cache-dir=", TEXT),
    Sub("help completion options kustomize plugin", &[FILES]),
    Sub(
        "config",
        &[
            Sub(
                "view current-context get-contexts get-clusters get-users",
                &[Unless(Given, &[Owns("~/.kube")])],
            ),
            Sub("*", &[Unless(Given, &[OwnsWritable("~/.kube")])]),
        ],
    ),
    Sub("rollout auth certificate set", &[Sub("*", CLUSTER)]),
    // What follows the pod is a command and paths inside it.
    Sub("exec run debug", &[Network, UsesProxy, Unless(Given, &[Owns("~/.kube")])]),
    Sub("*", CLUSTER),
];

const CHARTS: Facts = &[CALLS, MayRead("~/.config/helm")];

const HELM: Facts = &[
    GreedyOptions,
    Opt("--debug", TEXT),
    HELP,
    KUBECONFIG,
    Opt("-f= --values=", READS),
    Opt("--post-renderer=", PROGRAM),
    Opt("-n= --namespace= --kube-context= --set= --set-string= -o= --output=", TEXT),
    Sub("help version completion env create lint template package verify show inspect", &[FILES]),
    Sub(
        "repo dependency dep plugin search",
        &[Sub("list ls remove rm index repo", &[]), Sub("*", CHARTS)],
    ),
    Sub("pull fetch push registry", CHARTS),
    Sub("*", &[Like(CLUSTER), MayRead("~/.config/helm")]),
];

/// Providers are programs that the project chooses, and which cloud they call is not in the words.
const TERRAFORM: Facts = &[
    Spells(Style::Whole),
    Opt("-help -h -version", INERT),
    CODE,
    Sub("init get plan apply destroy import refresh", &[Network, UsesProxy]),
    Sub("state workspace providers", &[ANY]),
    ANY,
];
