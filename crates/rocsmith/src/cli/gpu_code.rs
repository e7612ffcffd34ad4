//! The verbs that read anybody's files, and need no stack.

use std::path::PathBuf;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum GpuCodeVerb {
    /// List the GPU code in a file, folder or package
    #[command(after_help = "Example: rocsmith inspect dist/deb")]
    Inspect { path: PathBuf },
    /// Check that each GPU can load all the code that it needs in a file, folder or package
    #[command(after_help = "Example: rocsmith verify librocrand.so --gpu gfx90a,gfx1100")]
    Verify {
        path: PathBuf,
        /// Files that are meant for some GPUs only, such as 'libmfma.so*=gfx90a,gfx942'
        #[arg(long, value_name = "PATTERN=LIST")]
        gpu_file: Vec<String>,
    },
}
