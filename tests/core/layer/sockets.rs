//! axum, a hyper client and tonic, over loopback.

use axum::Extension;
use axum::routing::post as on_post;
use http::HeaderMap;
use tonic::service::Routes;
use tonic::transport::{Channel, Server, server::TcpIncoming};
use tonic_health::pb::{
    HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient,
};
use tower::ServiceBuilder;
use tower_http::decompression::RequestDecompressionLayer;
use tower_http::limit::RequestBodyLimitLayer;
use tower_http::trace::TraceLayer;

use super::*;

async fn checked_echo(Extension(stats): Extension<Stats>, headers: HeaderMap, body: Bytes) -> Bytes {
    assert!(stats.compressed_tokens < stats.original_tokens);
    assert_eq!(headers["content-length"], body.len().to_string());
    assert!(!headers.contains_key(COMPRESSION));
    body
}

#[tokio::test]
async fn an_axum_router_compresses_also_when_nested() {
    let api = Router::new().route(CHAT, on_post(checked_echo)).layer(CompressionLayer::default());
    let address = serve(api.clone().nest("/team/a", api)).await;
    for prefix in ["", "/team/a"] {
        let request = post(&format!("http://{address}{prefix}{CHAT}"), &[(COMPRESSION, "default")], COLOURED);
        let response = client().request(request).await.unwrap();
        assert_eq!(response.headers()[COMPRESSION], "safe; source=request-header");
        assert_eq!(text(response).await, PLAIN);
    }
}

#[tokio::test]
async fn a_hyper_client_sends_less_and_gets_each_chunk_as_it_comes() {
    let (chunks, stream) = fed();
    let stream = std::sync::Arc::new(std::sync::Mutex::new(Some(stream)));
    let provider = move |body: Bytes| async move {
        assert_eq!(body, PLAIN);
        axum::body::Body::new(stream.lock().unwrap().take().unwrap())
    };
    let address = serve(Router::new().route(CHAT, on_post(provider))).await;
    let client = CompressionLayer::default().layer(client());
    let response = client.oneshot(post(&format!("http://{address}{CHAT}"), &[], COLOURED)).await.unwrap();
    assert!(stats(&response).savings_percent > 0.0);
    let mut body = response.into_body();
    for chunk in ["data: one\n\n", "data: two\n\n"] {
        chunks.send(Frame::data(chunk.into())).unwrap();
        assert_eq!(body.frame().await.unwrap().unwrap().into_data().unwrap(), chunk);
    }
}

#[tokio::test]
async fn one_tonic_server_answers_grpc_and_compresses_json() {
    let (_reporter, health) = tonic_health::server::health_reporter();
    let routes = Routes::from(Router::new().route(CHAT, on_post(checked_echo))).add_service(health);
    let (listener, address) = listen().await;
    let mut server = Server::builder().accept_http1(true).layer(CompressionLayer::default());
    tokio::spawn(server.add_routes(routes).serve_with_incoming(TcpIncoming::from(listener)));

    let channel = Channel::from_shared(format!("http://{address}")).unwrap().connect().await.unwrap();
    let mut health = HealthClient::new(channel);
    let answer = health.check(HealthCheckRequest::default()).await.unwrap();
    // tonic merges the trailers into the metadata.
    assert_eq!(answer.metadata().get("grpc-status").unwrap(), "0");
    assert_eq!(answer.get_ref().status(), ServingStatus::Serving);
    let missing = health.check(HealthCheckRequest { service: "none".into() }).await.unwrap_err();
    assert_eq!(missing.code(), tonic::Code::NotFound);

    let response = client().request(post(&format!("http://{address}{CHAT}"), &[], COLOURED)).await.unwrap();
    assert_eq!(text(response).await, PLAIN);
}

#[tokio::test]
async fn it_composes_with_tracing_limits_and_decompression() {
    let layers = ServiceBuilder::new()
        .layer(TraceLayer::new_for_http())
        .layer(RequestDecompressionLayer::new())
        .layer(RequestBodyLimitLayer::new(1000))
        .layer(CompressionLayer::default());
    let address = serve(Router::new().route(CHAT, on_post(checked_echo)).layer(layers)).await;
    let send = |body: &[u8]| {
        client().request(post(
            &format!("http://{address}{CHAT}"),
            &[("content-encoding", "gzip")],
            gzip(body),
        ))
    };
    assert_eq!(text(send(COLOURED.as_bytes()).await.unwrap()).await, PLAIN);
    assert_eq!(send(&[b' '; 5000]).await.unwrap().status(), 413);
}
