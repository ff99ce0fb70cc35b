//! Bodies that are too large, too many, or never finished.

use std::time::Duration;

use axum::routing::post as on_post;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tower_http::timeout::RequestBodyTimeoutLayer;

use super::*;

fn app(layer: &CompressionLayer) -> Router {
    Router::new().route(CHAT, on_post(|body: Bytes| async { body })).layer(layer.clone())
}

/// Announces `declared` bytes, sends `sent` of them and waits.
async fn stall(address: SocketAddr, declared: usize, sent: usize) -> TcpStream {
    let mut socket = TcpStream::connect(address).await.unwrap();
    let head = format!(
        "POST {CHAT} HTTP/1.1\r\nhost: test\r\nconnection: close\r\ncontent-length: {declared}\r\n\r\n"
    );
    socket.write_all((head + &" ".repeat(sent)).as_bytes()).await.unwrap();
    socket
}

async fn answer(mut socket: TcpStream) -> String {
    let mut answer = String::new();
    socket.read_to_string(&mut answer).await.unwrap();
    answer
}

async fn until_in_flight(layer: &CompressionLayer, bytes: usize) {
    let reached = async {
        while layer.bytes_in_flight() != bytes {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), reached).await.unwrap();
}

#[tokio::test]
async fn a_declared_length_over_the_limit_is_refused_before_the_body_comes() {
    let address = serve(app(&CompressionLayer::default())).await;
    let answer = answer(stall(address, (64 << 20) + 1, 0).await).await;
    assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("limit of 67108864 bytes"), "{answer}");
}

#[tokio::test]
async fn a_body_of_unknown_length_is_refused_at_the_limit() {
    let layer = CompressionLayer::default().max_body_bytes(COLOURED.len());
    assert_eq!(echoed(&layer, post(CHAT, &[], COLOURED)).await.body(), PLAIN);
    let (frames, body) = fed();
    frames.send(Frame::data(COLOURED.into())).unwrap();
    frames.send(Frame::data(" ".into())).unwrap();
    assert_eq!(echoed(&layer, post(CHAT, &[], "").map(|_| body)).await.status(), 413);
    assert_eq!(layer.bytes_in_flight(), 0);
}

#[tokio::test]
async fn other_work_goes_on_while_a_large_body_is_read() {
    let layer = CompressionLayer::default();
    let (frames, body) = fed();
    let padded = COLOURED.to_owned() + &" ".repeat(2 << 20);
    padded.as_bytes().chunks(64 << 10).for_each(|chunk| {
        frames.send(Frame::data(Bytes::copy_from_slice(chunk))).unwrap();
    });
    drop(frames);
    let request = post(CHAT, &[("content-length", &padded.len().to_string())], "").map(|_| body);
    let (response, read_meanwhile) = tokio::join!(echoed(&layer, request), async { layer.bytes_in_flight() });
    assert!((1..1 << 20).contains(&read_meanwhile), "{read_meanwhile}");
    assert_eq!(response.body().trim_ascii_end(), PLAIN.as_bytes());
}

#[tokio::test]
async fn a_bomb_is_refused_without_being_inflated() {
    let layer = CompressionLayer::default().max_body_bytes(4 << 20);
    let megabyte = vec![b' '; 1 << 20];
    let zstd = zstd::encode_all(&megabyte[..], 1).unwrap();
    // 40 GiB and 200 MiB.
    for (encoding, bomb) in [("zstd", zstd.repeat(40 << 10)), ("gzip", gzip(&megabyte).repeat(200))] {
        assert!(bomb.len() < 4 << 20);
        let response = echoed(&layer, post(CHAT, &[("content-encoding", encoding)], bomb)).await;
        assert_eq!(response.status(), 413);
    }
    assert_eq!(layer.bytes_in_flight(), 0);
}

#[tokio::test]
async fn load_is_shed_until_a_stalled_client_leaves() {
    let layer = CompressionLayer::default().max_bytes_in_flight(1000);
    let (one, other) = (serve(app(&layer)).await, serve(app(&layer)).await);
    let send = |padding: usize| {
        client().request(post(
            &format!("http://{other}{CHAT}"),
            &[],
            COLOURED.to_owned() + &" ".repeat(padding),
        ))
    };
    let stalled = stall(one, 50_000, 800).await;
    until_in_flight(&layer, 800).await;
    assert_eq!(send(0).await.unwrap().status(), 200);
    let shed = send(500).await.unwrap();
    assert_eq!((shed.status().as_u16(), &shed.headers()["retry-after"]), (503, &1.into()));
    assert!(text(shed).await.contains("limit of 1000 bytes"));

    drop(stalled);
    until_in_flight(&layer, 0).await;
    assert_eq!(send(5000).await.unwrap().status(), 200);
}

#[tokio::test]
async fn a_body_timeout_ends_a_stall() {
    let layer = CompressionLayer::default();
    let address = serve(app(&layer).layer(RequestBodyTimeoutLayer::new(Duration::from_millis(50)))).await;
    let answer = answer(stall(address, 5000, 100).await).await;
    assert!(answer.starts_with("HTTP/1.1 400") && answer.contains("could not be read"), "{answer}");
    assert_eq!(layer.bytes_in_flight(), 0);
}
