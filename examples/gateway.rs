//! The gateway inside your own program, with an engine of your own.
//!
//! `cargo run --example gateway --features gateway -- http://127.0.0.1:11434`

use tower_terse::engine::{Edit, Engine, Input, Registry};
use tower_terse::gateway::{Gateway, Options};

/// Pipelines in the settings can name it as `no-banner`.
struct NoBanner;

impl Engine for NoBanner {
    fn id(&self) -> &str {
        "no-banner"
    }

    fn rewrite(&self, input: &Input<'_>) -> Option<Edit> {
        let (first, rest) = input.text().split_once('\n')?;
        first.starts_with("Welcome to").then(|| Edit::lossy(format!("[1 banner line omitted]\n{rest}")))
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut options = Options::default();
    options.address.set_port(0);
    options.upstream = std::env::args().nth(1).map(|url| url.parse()).transpose()?;
    options.registry = Registry::new().with(NoBanner);
    let gateway = Gateway::bind(options).await?;
    println!("listening on http://{}; Ctrl-C stops it", gateway.local_addr());
    gateway.serve(async { _ = tokio::signal::ctrl_c().await }).await;
    Ok(())
}
