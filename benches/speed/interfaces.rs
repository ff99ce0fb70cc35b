//! The four ways to have a request compressed, each as a function of its path and body.

use std::convert::Infallible;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Full};
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use tokio::runtime::Runtime;
use tower::{Layer, ServiceExt, service_fn};
use tower_terse::{CompressionBody, CompressionLayer, Compressor, Config, Mode};

/// Sends a request, and returns the microseconds that it took.
pub type Interface<'a> = Box<dyn FnMut(&str, Bytes) -> f64 + 'a>;

pub const NAMES: [&str; 4] = ["library", "layer", "gateway", "CLI"];

pub fn micros<T>(work: impl FnOnce() -> T) -> f64 {
    let started = Instant::now();
    black_box(work());
    started.elapsed().as_secs_f64() * 1e6
}

fn post(uri: &str, body: Bytes) -> http::Request<Full<Bytes>> {
    http::Request::post(uri).header("content-type", "application/json").body(Full::new(body)).unwrap()
}

pub async fn through(layer: &CompressionLayer, path: &str, body: Bytes) {
    let upstream = service_fn(|request: http::Request<CompressionBody<Full<Bytes>>>| async {
        black_box(request.into_body().collect().await.is_ok());
        Ok::<_, Infallible>(http::Response::new(Empty::<Bytes>::new()))
    });
    black_box(layer.layer(upstream).oneshot(post(path, body)).await.is_ok());
}

/// A running `terse`, with a home of its own.
struct Terse {
    process: Child,
    output: BufReader<ChildStdout>,
    _home: tempfile::TempDir,
}

impl Terse {
    fn start(mode: Mode, arguments: &[&str]) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut process = Command::new(env!("CARGO_BIN_EXE_terse"))
            .args(arguments)
            .args(["--mode", mode.as_str()])
            .env_clear()
            .env("HOME", home.path())
            .env("TERSE_LOG", "error")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            output: BufReader::with_capacity(1 << 16, process.stdout.take().unwrap()),
            process,
            _home: home,
        }
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        assert!(self.output.read_line(&mut line).unwrap() > 0, "terse has ended");
        line
    }
}

impl Drop for Terse {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// The address of a provider that reads each body and answers `{}`.
pub fn mock(runtime: &Runtime) -> String {
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = async |body: axum::body::Body| body.collect().await.map_or("", |_| "{}");
    runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
    url
}

/// In the order of [`NAMES`].
pub fn start<'a>(mode: Mode, runtime: &'a Runtime, upstream: &str) -> [Interface<'a>; 4] {
    let compressor = Compressor::new(Config::default().with_mode(mode));
    let layer = CompressionLayer::new(Config::default().with_mode(mode));
    let mut gateway = Terse::start(mode, &["serve", "--port", "0", "--upstream", upstream]);
    let url = gateway.line().split_whitespace().last().unwrap().to_owned();
    let client = Client::builder(TokioExecutor::new()).build_http();
    let mut cli = Terse::start(mode, &["compress", "--jsonl"]);
    [
        Box::new(move |path, body| micros(|| compressor.compress(path, body))),
        Box::new(move |path, body| micros(|| runtime.block_on(through(&layer, path, body)))),
        Box::new(move |path, body| {
            let (_running, request) = (&gateway, post(&format!("{url}{path}"), body));
            micros(|| {
                let response = runtime.block_on(async { client.request(request).await }).unwrap();
                assert_eq!(response.status(), 200);
                runtime.block_on(response.collect()).unwrap()
            })
        }),
        Box::new(move |path, body| {
            let question = serde_json::json!({"path": path, "body": str::from_utf8(&body).unwrap()});
            let question = format!("{question}\n");
            micros(|| {
                cli.process.stdin.as_mut().unwrap().write_all(question.as_bytes()).unwrap();
                cli.line()
            })
        }),
    ]
}
