//! One line on an axum router. The handler gets the shorter body, and the stats.

use axum::{Extension, Router, routing::post};
use http_body_util::BodyExt;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use tower_terse::{CompressionLayer, Config, Stats};

async fn chat(Extension(stats): Extension<Stats>, body: String) -> String {
    format!("{} tokens became {}: {body}", stats.original_tokens, stats.compressed_tokens)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let app = Router::new()
        .route("/v1/chat/completions", post(chat))
        .layer(CompressionLayer::new(Config::default()));

    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1/chat/completions", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());

    let request = http::Request::post(url).body(include_str!("request.json").to_owned())?;
    let response = Client::builder(TokioExecutor::new()).build_http().request(request).await?;
    println!("{}", str::from_utf8(&response.collect().await?.to_bytes())?);
    Ok(())
}
