//! The verbs and options. Scripts depend on them: add, and never change.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Builds AMD ROCm components in one locked environment, proves which GPU code they hold,
/// and writes their packages.
#[derive(Parser)]
#[command(name = "rocsmith", version)]
pub struct Cli {
    #[command(subcommand)]
    pub verb: Verb,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Args)]
#[command(next_help_heading = "Options for every verb")]
pub struct Options {
    /// The folder of stack.toml [default: found from here upward, also in packaging/]
    #[arg(long, global = true, value_name = "DIR")]
    pub stack: Option<PathBuf>,
    /// GPU targets or families [default: GPU_TARGETS, AMDGPU_TARGETS, the stack's `gpus`]
    #[arg(long, global = true, value_name = "LIST")]
    pub gpu: Vec<String>,
    /// Where results go [default: target/dist in a cargo workspace, else dist]
    #[arg(long, global = true, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// The cache [default: ROCSMITH_CACHE_DIR, else the user's cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Where to build
    #[arg(long, global = true, value_enum, default_value = "locked")]
    pub env: Env,
    /// Fail rather than write stack.lock
    #[arg(long, global = true)]
    pub locked: bool,
    /// Never install a missing host program
    #[arg(long, global = true)]
    pub no_install: bool,
    /// Jobs for the whole run [default: one per core]
    #[arg(short, long, global = true, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// Memory for all compilers together [default: what is free, within the cgroup's limit]
    #[arg(long, global = true, value_name = "SIZE", value_parser = crate::size::parse)]
    pub memory: Option<u64>,
    /// Write a trace of steps and compiler passes for Perfetto [default: --timings=timings.json]
    #[arg(long, global = true, value_name = "FILE", num_args = 0..=1, require_equals = true, default_missing_value = "timings.json")]
    pub timings: Option<PathBuf>,
    /// Print one JSON document on stdout
    #[arg(long, global = true)]
    pub json: bool,
    /// Print every command, in a form that can be pasted
    #[arg(short, long, global = true)]
    pub verbose: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Env {
    /// A Debian root made from stack.lock
    Locked,
    /// This machine, with the ROCm that it has
    Host,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Build components, and write their packages
    #[command(after_help = "Example: rocsmith dist rocrand --gpu gfx1100 --format deb")]
    Dist {
        #[command(flatten)]
        selection: Selection,
        /// deb, rpm, ebuild or tar; dsc or srpm for source packages [default: deb,rpm,ebuild]
        #[arg(long, value_name = "LIST", value_delimiter = ',')]
        format: Vec<String>,
        /// The system that the packages are for. This release knows only linux
        #[arg(long, default_value = "linux", value_parser = ["linux"])]
        platform: String,
        #[command(flatten)]
        args: DistArgs,
    },
    /// Turn the packages in OUT into signed repositories for apt, dnf and Portage
    #[command(after_help = "Example: rocsmith repo /srv/rocm --key packagers@example.org")]
    Repo(RepoArgs),
    /// Run lintian, rpmlint and pkgcheck on the packages in OUT
    #[command(after_help = "Example: rocsmith lint --strict --gentoo-tree ~/gentoo")]
    Lint(LintArgs),
    /// Build components, and leave each one's files in OUT/stage/NAME
    #[command(after_help = "Example: rocsmith build rocrand --gpu gfx110X")]
    Build(Selection),
    /// Show what a build would do, and why
    #[command(after_help = "Example: rocsmith plan --gpu gfx942")]
    Plan(Selection),
    /// Say what has changed since a component was last built
    #[command(after_help = "Example: rocsmith explain rocrand")]
    Explain { component: String },
    /// List the GPU code in a file, folder or package
    #[command(after_help = "Example: rocsmith inspect dist/deb")]
    Inspect { path: PathBuf },
    /// Check that each GPU can load all the code that it needs in a file, folder or package
    #[command(after_help = "Example: rocsmith verify librocrand.so --gpu gfx90a,gfx1100")]
    Verify { path: PathBuf },
    /// Spell out a GPU list
    #[command(after_help = "Example: rocsmith targets 'gfx110X;gfx90a-xnack-'")]
    Targets {
        /// [default: the list that a build would use]
        list: Vec<String>,
    },
    /// Enter the build environment, or run one command in it
    #[command(after_help = "Example: rocsmith shell --with rpm -- rpm -qip dist/rpm/*.rpm")]
    Shell(ShellArgs),
    /// Check what this machine has, and say how to mend what it lacks
    #[command(after_help = "Example: rocsmith doctor --env host")]
    Doctor,
    /// Run a compiler through the cache, outside any stack. The name `rocsmith-cc` does the same
    #[command(after_help = "Example: rocsmith cc clang++ --offload-arch=gfx90a -c k.hip")]
    Cc {
        #[arg(
            required = true,
            trailing_var_arg = true,
            allow_hyphen_values = true,
            value_name = "COMPILER ARGUMENT"
        )]
        command: Vec<OsString>,
    },
    /// Look after the cache
    #[command(subcommand)]
    Cache(CacheVerb),
}

#[derive(Args)]
pub struct Selection {
    /// Their dependencies come with them [default: the stack's `default-components`, else all]
    #[arg(value_name = "COMPONENT")]
    pub components: Vec<String>,
}

#[derive(Args)]
pub struct DistArgs {
    /// Write each distro's source package in place of its binary ones
    #[arg(long)]
    pub source: bool,
    /// Refresh this packaging folder from the recipe, and keep its hand edits. Implies --source
    #[arg(long, value_name = "DIR", conflicts_with = "check_reproducible")]
    pub update: Option<PathBuf>,
    /// With --update, change nothing, and fail if the folder is out of date
    #[arg(long, requires = "update")]
    pub check: bool,
    /// Give each GPU's data files a package of their own, or each family's
    #[arg(long, value_name = "BY", num_args = 0..=1, require_equals = true, default_missing_value = "gpu")]
    pub split_gpu: Option<SplitBy>,
    /// Where binary packages install: /usr, or /opt/rocm-VERSION
    #[arg(long, value_name = "DIR", default_value = "/usr")]
    pub prefix: String,
    /// Build twice from nothing, in different folders, and fail unless the packages are the same
    #[arg(long)]
    pub check_reproducible: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum SplitBy {
    #[value(alias = "target")]
    Gpu,
    Family,
}

#[derive(Args)]
pub struct RepoArgs {
    /// The repositories' folder. What it holds from earlier runs stays [default: OUT/repo]
    #[arg(value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// The GnuPG key to sign with [default: your only secret key]
    #[arg(long, value_name = "ID")]
    pub key: Option<String>,
    /// Sign nothing
    #[arg(long, conflicts_with = "key")]
    pub unsigned: bool,
    /// Where users will find the folder, for the apt and dnf settings written into it
    #[arg(long, value_name = "URL")]
    pub url: Option<String>,
    /// Overwrite a package that is there with the same version and other contents
    #[arg(long)]
    pub replace: bool,
}

#[derive(Args)]
pub struct LintArgs {
    /// Run only these
    #[arg(value_name = "LINTER", value_parser = ["lintian", "rpmlint", "pkgcheck"])]
    pub linters: Vec<String>,
    /// Fail also for a warning that has no reason, and for a linter that could not run
    #[arg(long)]
    pub strict: bool,
    /// Gentoo's repository, which pkgcheck needs [default: /var/db/repos/gentoo]
    #[arg(long, value_name = "DIR", env = "ROCSMITH_GENTOO_TREE")]
    pub gentoo_tree: Option<PathBuf>,
}

#[derive(Args)]
pub struct ShellArgs {
    /// Add this component's Debian packages, this package of the lock, or this packaging tool
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub with: Vec<String>,
    /// Enter a throwaway copy with this .deb, or this folder of them, installed
    #[arg(long, value_name = "PATH")]
    pub install: Vec<PathBuf>,
    /// Enter a throwaway copy that can be changed, as by apt or dnf
    #[arg(long)]
    pub writable: bool,
    /// [default: bash]
    #[arg(last = true)]
    pub command: Vec<OsString>,
}

#[derive(Subcommand)]
pub enum CacheVerb {
    /// Show its size, and how many compiles it has saved
    #[command(after_help = "Example: rocsmith cache stats --json")]
    Stats,
    /// Drop what has been unused for longest
    #[command(after_help = "Example: rocsmith cache gc --max-size 20G")]
    Gc {
        /// How much to keep
        #[arg(long, value_name = "SIZE", value_parser = crate::size::parse)]
        max_size: u64,
    },
    /// Check entries against their hashes, and drop damaged ones
    #[command(after_help = "Example: rocsmith cache verify")]
    Verify,
    /// Forget built results
    #[command(after_help = "Example: rocsmith cache clear --all")]
    Clear {
        /// Forget environments and downloads too
        #[arg(long)]
        all: bool,
    },
}
