//! One tonic server: gRPC streams past the layer, and a JSON route beside it is compressed.

use axum::{Router, routing::post};
use http_body_util::BodyExt;
use hyper_util::{client::legacy::Client, rt::TokioExecutor};
use tonic::service::Routes;
use tonic::transport::{Channel, Server, server::TcpIncoming};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};
use tower_terse::{CompressionLayer, Config};

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (_reporter, health) = tonic_health::server::health_reporter();
    let json = Router::new().route("/v1/chat/completions", post(async |body: String| body));
    let incoming = TcpIncoming::bind("127.0.0.1:0".parse()?)?;
    let origin = format!("http://{}", incoming.local_addr()?);
    tokio::spawn(
        Server::builder()
            .accept_http1(true)
            .layer(CompressionLayer::new(Config::default()))
            .add_routes(Routes::from(json).add_service(health))
            .serve_with_incoming(incoming),
    );

    let mut grpc = HealthClient::new(Channel::from_shared(origin.clone())?.connect().await?);
    println!("gRPC: {:?}", grpc.check(HealthCheckRequest::default()).await?.into_inner().status());

    let chat =
        http::Request::post(origin + "/v1/chat/completions").body(include_str!("request.json").to_owned())?;
    let echo = Client::builder(TokioExecutor::new()).build_http().request(chat).await?.collect().await?;
    println!("JSON: {}", str::from_utf8(&echo.to_bytes())?);
    Ok(())
}
