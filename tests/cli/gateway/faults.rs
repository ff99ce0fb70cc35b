//! Clients, upstreams, disks and databases that misbehave.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use sqlx::Connection;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::rig::*;

/// Sends `body`, which is said to have `length` bytes, and reads nothing.
async fn send(gateway: &Gateway, body: &str, length: usize) -> TcpStream {
    let mut stream = TcpStream::connect(&gateway.url["http://".len()..]).await.unwrap();
    let head = format!("POST {CHAT} HTTP/1.1\r\nhost: localhost\r\ncontent-length: {length}\r\n\r\n");
    stream.write_all((head + body).as_bytes()).await.unwrap();
    stream
}

/// Sends `sent` bytes of a body that is said to have one more.
async fn half_a_request(gateway: &Gateway, sent: usize) -> TcpStream {
    send(gateway, &" ".repeat(sent), sent + 1).await
}

/// An upstream that the test plays on the bare socket, and its URL.
async fn bare_upstream() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    (listener, url)
}

/// More than the sockets on the way can hold.
const FLOOD_MIB: usize = 64;

fn flood(writer: &Writer) {
    let mebibyte = format!(": {}\n\n", "x".repeat((1 << 10) - 4)).repeat(1 << 10);
    (0..FLOOD_MIB).for_each(|_| writer.write(&mebibyte));
}

async fn reaches(gateway: &Gateway, metric: &str, value: usize) {
    eventually(&format!("{metric} = {value}"), async || gateway.metric(metric).await == value as f64).await;
}

#[tokio::test]
async fn a_client_that_stalls_is_cut_off() {
    let mock = Mock::ok().await;
    let gateway = Gateway::start(&["--upstream", &mock.url, "--client-timeout", "1"]);
    let mut silent = TcpStream::connect(&gateway.url["http://".len()..]).await.unwrap();
    let mut reply = String::new();
    half_a_request(&gateway, 100).await.read_to_string(&mut reply).await.unwrap();
    assert!(reply.starts_with("HTTP/1.1 400"), "{reply}");
    assert_eq!(silent.read(&mut [0]).await.unwrap(), 0);
    assert_eq!((gateway.metric("terse_bytes_in_flight").await, mock.seen().len()), (0.0, 0));
}

#[tokio::test]
async fn a_client_that_stops_reading_is_cut_off_and_its_upstream_let_go() {
    let (mock, mut writers) = Mock::streaming().await;
    let gateway = Gateway::start(&["--upstream", &mock.url, "--send-timeout", "1"]);
    let _client = send(&gateway, "{}", 2).await;
    let writer = writers.recv().await.unwrap();
    flood(&writer);
    eventually("the upstream is let go", async || writer.chunks.is_closed()).await;
    reaches(&gateway, "terse_open_responses", 0).await;
    assert_eq!(gateway.get("/api/analytics/requests").await["requests"][0]["complete"], false);
}

#[tokio::test]
async fn a_client_that_reads_with_pauses_or_waits_for_the_model_gets_everything() {
    let (mock, mut writers) = Mock::streaming().await;
    let gateway = Gateway::start(&["--upstream", &mock.url, "--send-timeout", "3", "--client-timeout", "1"]);
    let mut response = gateway.post(CHAT, &chat("m", "hi")).send().await.unwrap();
    let writer = writers.recv().await.unwrap();
    tokio::time::sleep(Duration::from_secs(4)).await;
    flood(&writer);
    drop(writer);
    // Each pause is within the limit, and together they are past it.
    let (mut read, mut pauses) = (0, 0);
    while let Some(chunk) = response.chunk().await.unwrap() {
        read += chunk.len();
        if pauses < 4 && read > pauses * (8 << 20) {
            pauses += 1;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }
    assert_eq!(read, FLOOD_MIB << 20);
}

#[tokio::test]
async fn a_client_that_leaves_before_the_answer_frees_its_bytes_and_its_upstream() {
    let (upstream, url) = bare_upstream().await;
    let gateway = Gateway::start(&["--upstream", &url]);
    let client = send(&gateway, "{}", 2).await;
    let (mut connection, _) = upstream.accept().await.unwrap();
    reaches(&gateway, "terse_bytes_in_flight", 2).await;
    drop(client);
    reaches(&gateway, "terse_bytes_in_flight", 0).await;
    let closed = tokio::time::timeout(Duration::from_secs(60), connection.read_to_end(&mut Vec::new())).await;
    assert!(closed.is_ok(), "the upstream's connection stays open");
    let recorded = async || gateway.get("/api/analytics/requests").await["requests"][0]["status"] == 499;
    eventually("the request is recorded", recorded).await;
}

#[tokio::test]
async fn load_is_shed_until_a_client_leaves_mid_body() {
    let mock = Mock::ok().await;
    let gateway = Gateway::start(&["--upstream", &mock.url, "--max-in-flight", "1"]);
    let client = half_a_request(&gateway, 1 << 20).await;
    reaches(&gateway, "terse_bytes_in_flight", 1 << 20).await;
    assert_eq!(answer(gateway.post(CHAT, &chat("m", "hi"))).await.0, 503);
    drop(client);
    reaches(&gateway, "terse_bytes_in_flight", 0).await;
    gateway.plan("m").await;
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn a_stream_that_breaks_at_one_end_breaks_at_the_other() {
    let (mock, mut writers) = Mock::streaming().await;
    let gateway = Gateway::before(&mock);
    let mut response = gateway.post(CHAT, &chat("m", "hi")).send().await.unwrap();
    let writer = writers.recv().await.unwrap();
    writer.write("data: {\"usage\":{\"prompt_tokens\":5}}\n\n");
    response.chunk().await.unwrap();
    writer.chunks.send(Err(std::io::ErrorKind::ConnectionReset.into())).unwrap();
    assert!(response.chunk().await.is_err());
    let record = &gateway.get("/api/analytics/requests").await["requests"][0];
    assert_eq!((&record["complete"], &record["usage"]["inputTokens"]), (&json!(false), &json!(5)));

    drop(gateway.post(CHAT, &chat("m", "hi")).send().await.unwrap());
    let writer = writers.recv().await.unwrap();
    eventually("the upstream is let go", async || writer.chunks.is_closed()).await;
    reaches(&gateway, "terse_open_responses", 0).await;
}

#[tokio::test]
async fn an_upstream_that_never_answers_gets_a_504() {
    let (_mute, url) = bare_upstream().await;
    let gateway = Gateway::start(&["--upstream", &url, "--upstream-timeout", "1"]);
    let (status, error) = answer(gateway.post(&format!("{CHAT}?key=private"), &chat("m", "hi"))).await;
    assert!(status == 504 && !error.to_string().contains("private"), "{status} {error}");
    assert_eq!(gateway.metric("terse_bytes_in_flight").await, 0.0);
}

#[tokio::test]
async fn an_upstream_that_resets_gives_a_502_or_a_broken_stream_and_the_next_request_works() {
    let (upstream, url) = bare_upstream().await;
    let gateway = Gateway::start(&["--upstream", &url]);
    let exchange = async |reply: &str| {
        let response = tokio::spawn(gateway.post(CHAT, &json!({})).send());
        let (mut connection, mut request) = (upstream.accept().await.unwrap().0, Vec::new());
        while !request.ends_with(b"{}") {
            request.push(connection.read_u8().await.unwrap());
        }
        connection.write_all(reply.as_bytes()).await.unwrap();
        // Dropping it now sends a reset.
        connection.set_zero_linger().unwrap();
        (response, connection)
    };
    let (response, connection) = exchange("").await;
    drop(connection);
    assert_eq!(response.await.unwrap().unwrap().status(), 502);

    // This body would end with its connection, so a clean close would pass it off as whole.
    let (response, connection) = exchange("HTTP/1.1 200 OK\r\n\r\ndata: 1\n\n").await;
    let mut response = response.await.unwrap().unwrap();
    assert_eq!(response.chunk().await.unwrap().unwrap(), "data: 1\n\n");
    drop(connection);
    assert!(response.chunk().await.is_err());

    let (response, _connection) = exchange("HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok").await;
    assert_eq!(response.await.unwrap().unwrap().text().await.unwrap(), "ok");
    reaches(&gateway, "terse_open_responses", 0).await;
}

#[tokio::test]
async fn an_upstream_that_falls_silent_mid_stream_is_cut_off() {
    let (mock, mut writers) = Mock::streaming().await;
    let gateway = Gateway::start(&["--upstream", &mock.url, "--upstream-timeout", "2"]);
    let mut response = gateway.post(CHAT, &chat("m", "hi")).send().await.unwrap();
    let writer = writers.recv().await.unwrap();
    writer.write("data: 1\n\n");
    assert_eq!(response.chunk().await.unwrap().unwrap(), "data: 1\n\n");
    assert!(!response.chunk().await.unwrap_err().is_timeout(), "the client gave up first");
    eventually("the upstream is let go", async || writer.chunks.is_closed()).await;
    reaches(&gateway, "terse_open_responses", 0).await;
}

#[tokio::test]
async fn a_thousand_open_streams_each_get_their_own_answer() {
    rlimit::increase_nofile_limit(8192).unwrap();
    let (mock, mut writers) = Mock::streaming().await;
    let gateway = Gateway::before(&mock);
    let mut clients = JoinSet::new();
    for name in (0..1000).map(|number| format!("client {number}")) {
        let request = gateway.post(CHAT, &chat("m", &name));
        clients.spawn(async move { assert_eq!(answer(request).await, (200, name.into())) });
    }
    reaches(&gateway, "terse_open_responses", 1000).await;
    while let Ok(writer) = writers.try_recv() {
        writer.write(writer.request.json()["messages"][0]["content"].as_str().unwrap());
    }
    clients.join_all().await;
    reaches(&gateway, "terse_open_responses", 0).await;
    assert_eq!(gateway.get("/api/analytics/compression").await["totals"]["requests"], 1000);
}

#[tokio::test]
async fn each_request_gets_one_version_of_the_settings_while_they_swap() {
    let mock = Mock::with(|seen| axum::response::IntoResponse::into_response(seen.body.clone())).await;
    let gateway = Arc::new(Gateway::before(&mock));
    let mut clients = JoinSet::new();
    for client in 0..8 {
        let gateway = gateway.clone();
        clients.spawn(async move {
            let (request, mut swaps, mut was_off) = (chat("m", &format!("client {client}")), 0, false);
            let mut shorter = request.clone();
            shorter["messages"][2]["content"] = "error: no such file".into();
            while swaps < 10 {
                let response = gateway.post(CHAT, &request).send().await.unwrap();
                let is_off = response.headers()["x-omniroute-compression"].as_bytes().starts_with(b"off");
                assert_eq!(
                    response.text().await.unwrap(),
                    if is_off { &request } else { &shorter }.to_string()
                );
                swaps += u32::from(std::mem::replace(&mut was_off, is_off) != is_off);
            }
        });
    }
    for mode in ["off", "lite"].into_iter().cycle() {
        gateway.ok("PUT", SETTINGS, json!({"defaultMode": mode})).await;
        clients.try_join_next().transpose().unwrap();
        if clients.is_empty() {
            break;
        }
    }
}

#[tokio::test]
async fn requests_go_on_while_the_database_is_locked_and_are_counted_later() {
    let mock = Mock::ok().await;
    let gateway = Gateway::before(&mock);
    let file = sqlx::sqlite::SqliteConnectOptions::new().filename(gateway.data.path().join("terse.db"));
    let mut other = sqlx::SqliteConnection::connect_with(&file).await.unwrap();
    sqlx::query("BEGIN IMMEDIATE").execute(&mut other).await.unwrap();
    gateway.plan("m").await;
    assert_eq!(gateway.api("PUT", SETTINGS, json!({"defaultMode": "rtk"})).await.0, 503);
    assert_eq!(gateway.plan("m").await, "safe; source=default");
    assert_eq!(answer(gateway.request("GET", "/healthz")).await.1["status"], "degraded");
    other.close().await.unwrap();
    assert_eq!(gateway.get("/api/analytics/compression").await["totals"]["requests"], 2);
    assert_eq!(gateway.metric("terse_database_up").await, 1.0);
}

/// A limit on the size of files fails writes as a full disk does, for the database and the log alike.
#[cfg(unix)]
#[tokio::test]
async fn requests_go_on_when_the_disk_is_full() {
    let (mock, data) = (Mock::ok().await, Arc::new(tempfile::tempdir().unwrap()));
    let mut limited = command("/bin/sh", data.path());
    limited.args(["-c", "trap '' XFSZ; ulimit -f 400; exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_terse")]);
    let gateway = Gateway::spawn(limited, data, &["--upstream", &mock.url]);
    let mut stored = 0;
    while gateway.api("PUT", SETTINGS, json!({"autoTriggerTokens": 1_000_001 + stored})).await.0 == 200 {
        stored += 1;
        assert!(stored < 1000, "the disk never filled");
    }
    for _ in 0..1000 {
        assert_eq!(gateway.plan("m").await, "safe; source=default");
    }
    assert_eq!(gateway.metric("terse_database_up").await, 0.0);
    assert_eq!(gateway.restart(&[]).get(SETTINGS).await["autoTriggerTokens"], 1_000_000 + stored);
}
