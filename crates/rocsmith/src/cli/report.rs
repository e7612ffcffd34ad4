#[derive(clap::Subcommand)]
pub enum ReportVerb {}
