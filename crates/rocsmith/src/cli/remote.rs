//! The options of the shared cache.

#[derive(clap::Args, Clone)]
pub struct RemoteOptions {
    /// Share what is built through s3://BUCKET/PREFIX or an HTTP folder; or `off`
    /// [default: ROCSMITH_REMOTE_CACHE]
    #[arg(long, global = true, value_name = "URL")]
    pub remote_cache: Option<String>,
    /// Upload nothing to it [default: ROCSMITH_REMOTE_CACHE_READ_ONLY]
    #[arg(long, global = true)]
    pub remote_cache_read_only: bool,
}

impl RemoteOptions {
    /// For another run of rocsmith that should use the same remote. They hold no secret: it has to
    /// inherit the variables.
    pub fn arguments(&self) -> Vec<String> {
        let url = self.remote_cache.iter().map(|url| format!("--remote-cache={url}"));
        url.chain(self.remote_cache_read_only.then(|| "--remote-cache-read-only".into())).collect()
    }
}
