//! Each manager's spellings: its names, its options, and the subcommands that install.

use std::fmt;

use pari_options::Style;

use crate::program::is_versioned;

/// A package manager whose installs need no prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    /// `pip`, `pip3.12`, `python -m pip`.
    Pip,
    /// `npm`.
    Npm,
    /// `pnpm`, also called `pn`.
    Pnpm,
    /// `yarn`, classic or modern.
    Yarn,
    /// `bun`.
    Bun,
    /// `cargo`.
    Cargo,
    /// `poetry`.
    Poetry,
    /// `uv`.
    Uv,
}

impl Manager {
    /// The manager that a program of this name is.
    pub fn of_program(name: &str) -> Option<Self> {
        Some(match name {
            "npm" => Self::Npm,
            "pnpm" | "pn" => Self::Pnpm,
            "bun" => Self::Bun,
            "yarn" | "yarnpkg" => Self::Yarn,
            "cargo" => Self::Cargo,
            "poetry" => Self::Poetry,
            "uv" => Self::Uv,
            _ if is_versioned(name, "pip") => Self::Pip,
            _ => return None,
        })
    }

    /// The manager that `python -m NAME` starts.
    pub fn of_module(name: &str) -> Option<Self> {
        Self::of_program(name).filter(|_| matches!(name, "pip" | "poetry" | "uv"))
    }

    /// How it spells options.
    pub const fn style(self) -> Style {
        match self {
            Self::Pip | Self::Npm => Style::Abbreviated,
            _ => Style::Bundled,
        }
    }

    /// The options that can stand before its subcommand and take a value, and the flags that
    /// would otherwise pass for abbreviations of them. The usual ones come first.
    pub const fn options(self) -> &'static str {
        match self {
            Self::Pip => {
                "--python= --log= --log-file= --local-log= --proxy= --retries= --timeout= \
                 --default-timeout= --exists-action= --trusted-host= --cert= --client-cert= \
                 --cache-dir= --use-feature= --use-deprecated= --keyring-provider= \
                 --resume-retries= -r= -c= -e= -t= -i= -f= -d= -w= -C="
            }
            Self::Npm => {
                "-g -D --json --silent --no-audit --no-fund --ignore-scripts --save-dev \
                 -C= --prefix= -w= --workspace= --registry= --loglevel= --cache= --userconfig= \
                 --global --save --audit --diff= --git= --local --ws --all --force --long --dev \
                 --access= --also= --audit-level= --auth-type= --before= --ca= --cache-max= \
                 --cache-min= --cafile= -c= --call= --cert= --cidr= --cpu= --depth= \
                 --diff-dst-prefix= --diff-src-prefix= --diff-unified= --editor= \
                 --expect-result-count= --fetch-retries= --fetch-retry-factor= \
                 --fetch-retry-maxtimeout= --fetch-retry-mintimeout= --fetch-timeout= \
                 --globalconfig= --heading= --https-proxy= --include= --init-author-email= \
                 --init-author-name= --init-author-url= --init-license= --init-module= \
                 --init-type= --init-version= --install-strategy= --key= --libc= \
                 --local-address= -L= --location= --lockfile-version= --logs-dir= --logs-max= \
                 --maxsockets= -m= --message= --node-gyp= --node-options= --noproxy= --omit= \
                 --only= --os= --otp= --pack-destination= --package= --preid= --provenance \
                 --provenance-file= --proxy= --replace-registry-host= --save-prefix= \
                 --sbom-format= --sbom-type= --scope= --script-shell= --searchexclude= \
                 --searchlimit= --searchopts= --searchstaleness= --shell= --tag= \
                 --tag-version-prefix= --umask= --user-agent= --viewer= --which= --enjoy-by= \
                 --_auth= --allow-directory= --allow-file= --allow-git= --allow-remote= \
                 --allow-scripts= --expires= --init.author.email= --init.author.name= \
                 --init.author.url= --init.license= --init.module= --init.version= --name= \
                 --min-release-age= --min-release-age-exclude= --orgs= --orgs-permission= \
                 --packages= --packages-and-scopes-permission= --password= --scopes= \
                 --token-description="
            }
            Self::Pnpm => {
                "-F= --filter= --filter-prod= -C= --dir= --prefix= --registry= --loglevel= \
                 --reporter= --store-dir= --store= --virtual-store-dir= --modules-dir= \
                 --lockfile-dir= --global-dir= --global-bin-dir= --cache-dir= --state-dir= \
                 --workspace-concurrency= --network-concurrency= --child-concurrency= \
                 --test-pattern= --changed-files-ignore-pattern= --package-import-method= \
                 --node-linker= --hoist-pattern= --public-hoist-pattern= --pnpmfile= \
                 --global-pnpmfile= --resume-from= --package= --userconfig= --script-shell= \
                 --use-node-version= --proxy= --https-proxy= --tag= --cpu= --os= --libc="
            }
            Self::Yarn => {
                "--cwd= --registry= --cache-folder= --preferred-cache-folder= --modules-folder= \
                 --global-folder= --link-folder= --mutex= --network-concurrency= \
                 --network-timeout= --proxy= --https-proxy= --use-yarnrc= --otp= --mode= --prefix="
            }
            Self::Bun => {
                "--cwd= -c= --config= -F= --filter= -e= --eval= -p= --print= --env-file= \
                 -r= --preload= --registry= --cache-dir="
            }
            Self::Cargo => "-C= -Z= --color= --config= --explain=",
            Self::Poetry => "-C= --directory= -P= --project=",
            Self::Uv => {
                "--directory= --project= --cache-dir= --config-file= --color= -p= --python= \
                 --python-preference= --python-fetch= --allow-insecure-host= --trusted-host= \
                 --preview-features= -r= -c= -e= -i= -f= -P= -C="
            }
        }
    }

    /// The options that print its version, whatever else the line says.
    pub const fn version(self) -> &'static str {
        match self {
            Self::Npm => "-v --version --versions -H --usage",
            Self::Pnpm | Self::Yarn | Self::Bun => "-v --version",
            Self::Cargo => "-V --version",
            Self::Pip | Self::Poetry | Self::Uv => "-V --version",
        }
    }

    /// The operands that start an install: for each place its spellings, or `*` for any word.
    pub(crate) const fn installs(self) -> &'static [&'static [&'static str]] {
        match self {
            Self::Pip => &[&["install"]],
            Self::Npm => &[&["install i ci add update up upgrade u udpate upd upda updat upg \
                 upgr upgra upgrad in ins inst insta instal isnt isnta isntal isntall ic \
                 clean-install install-clean isntall-clean"]],
            Self::Pnpm => &[
                &["install i add update up upgrade fetch ci clean-install"],
                &["recursive multi m", "install i add update up upgrade"],
            ],
            Self::Yarn => &[
                &[],
                &["install add upgrade up"],
                &["global", "add upgrade"],
                &["workspace", "*", "install add upgrade up"],
                &["workspaces", "focus"],
            ],
            Self::Bun => &[&["install i add a update ci"]],
            Self::Cargo => &[&["install add update fetch"]],
            Self::Poetry => &[&["install add update sync"]],
            Self::Uv => &[
                &["add sync"],
                &["pip", "install sync"],
                &["tool", "install update upgrade"],
                &["python", "install"],
            ],
        }
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Pip => "pip",
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
            Self::Cargo => "cargo",
            Self::Poetry => "poetry",
            Self::Uv => "uv",
        })
    }
}
