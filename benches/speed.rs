//! Time through the library and the layer, as a ratio to parsing and reprinting the same JSON.
//!
//! `cargo bench --bench speed`

mod inputs;

use std::convert::Infallible;
use std::hint::black_box;
use std::time::Instant;

use bytes::Bytes;
use http_body_util::{BodyExt, Empty, Full};
use inputs::{PATH, body, session};
use serde_json::{Value, json};
use tower::{Layer, ServiceExt, service_fn};
use tower_terse::{CompressionBody, CompressionLayer, Compressor, Config, Mode};

fn micros(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1e6
}

fn median(rounds: usize, measure: impl FnMut(usize) -> f64) -> f64 {
    let mut times: Vec<f64> = (0..rounds).map(measure).collect();
    times.sort_by(f64::total_cmp);
    times[rounds / 2]
}

async fn through(layer: &CompressionLayer, path: &'static str, body: Bytes) {
    let upstream = service_fn(|request: http::Request<CompressionBody<Full<Bytes>>>| async {
        black_box(request.into_body().collect().await.is_ok());
        Ok::<_, Infallible>(http::Response::new(Empty::<Bytes>::new()))
    });
    let request = http::Request::post(http::Uri::from_static(path))
        .header("content-type", "application/json")
        .body(Full::new(body));
    black_box(layer.layer(upstream).oneshot(request.unwrap()).await.is_ok());
}

fn main() {
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let question = "I was wondering if you could explain how the rounding of refunds works here. ";
    let chat: Vec<Value> = ["user", "assistant", "user", "assistant", "user"]
        .map(|role| json!({"role": role, "content": question.repeat(2)}))
        .into();
    println!(
        "| request | mode | roundtrip µs | library cold | library warm | layer cold | layer warm | warm µs |"
    );
    println!("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    for (name, messages, rounds) in
        [("1 KB chat", chat, 301), ("47,000 tokens", session(32), 51), ("30 MB", session(6700), 3)]
    {
        let (before, now) = (body(&messages[..messages.len() - 2]), body(&messages));
        let roundtrip = median(rounds, |_| {
            micros(|| _ = black_box(serde_json::from_slice::<Value>(&now).unwrap().to_string()))
        });
        for mode in &Mode::ALL[1..] {
            let compressor = Compressor::new(Config::default().with_mode(*mode));
            let time = |layered: bool, warm: bool| {
                median(rounds, |_| {
                    let compressor = compressor.clone().memo_bytes(1 << 30);
                    let layer = CompressionLayer::with_compressor(compressor.clone());
                    black_box(warm.then(|| compressor.compress(PATH, before.clone())));
                    micros(|| {
                        if layered {
                            runtime.block_on(through(&layer, PATH, now.clone()))
                        } else {
                            _ = black_box(compressor.compress(PATH, now.clone()))
                        }
                    })
                })
            };
            let times = [(false, false), (false, true), (true, false), (true, true)]
                .map(|(layered, warm)| time(layered, warm));
            let [a, b, c, d] = times.map(|time| time / roundtrip);
            let tokens = compressor.compress(PATH, now.clone()).stats.original_tokens;
            println!(
                "| {name} ({} bytes, {tokens} tokens) | {mode} | {roundtrip:.0} | {a:.2}x | {b:.2}x | {c:.2}x | {d:.2}x | {:.0} |",
                now.len(),
                times[1]
            );
        }
    }
    let layer = CompressionLayer::new(Config::default());
    let each = median(101, |_| {
        micros(|| (0..1000).for_each(|_| runtime.block_on(through(&layer, "/v1/orders/17", Bytes::new()))))
    });
    println!("\nA request that is not ours, with building it and calling the inner service: {each:.0} ns");
}
