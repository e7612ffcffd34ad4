#[derive(clap::Subcommand)]
pub enum AffectedVerb {}
