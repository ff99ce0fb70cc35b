//! The layer around a hyper client: requests are compressed on their way out.

use axum::{Router, routing::post};
use http_body_util::BodyExt;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use tower::{BoxError, ServiceBuilder, ServiceExt};
use tower_terse::{CompressionLayer, Config, Stats};

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let client = ServiceBuilder::new()
        .layer(CompressionLayer::new(Config::default()))
        .service(Client::builder(TokioExecutor::new()).build_http());

    let body = include_str!("request.json").to_owned();
    println!("sending {} bytes", body.len());
    let response = client.oneshot(http::Request::post(mock_provider().await?).body(body)?).await?;
    if let Some(stats) = response.extensions().get::<Stats>() {
        println!("{}% fewer tokens, by {:?}", stats.savings_percent, stats.techniques_used);
    }
    println!("{}", str::from_utf8(&response.collect().await?.to_bytes())?);
    Ok(())
}

async fn mock_provider() -> std::io::Result<String> {
    let count = async |body: String| format!("the provider got {} bytes", body.len());
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}/v1/chat/completions", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, Router::new().fallback(post(count))).into_future());
    Ok(url)
}
