//! Seeded sessions of a coding agent.

use proptest::prelude::*;
use serde_json::json;

use super::write::{Exchange, Turn};

pub const FAILURE: &str = "assertion `left == right` failed: refund is off by one cent";
pub const ODD_LINE: &str = "note to self: the fixture clock was moved back";

pub fn source(file: usize, version: usize) -> Vec<String> {
    let line = |n: usize| match n % 8 {
        0 => format!("pub fn step_{file}_{n}(order: &Order) -> Cents {{"),
        1 => format!("\t// \"Really\", please keep  these  spaces: é{n}  "),
        2 if n % 5 == version % 5 => format!("    let fee_{n} = order.total() * {version} / {};", n + file),
        6 => "}".to_owned(),
        7 => String::new(),
        _ => format!("    let rate_{n} = lookup_rate(order.zone_{file}, {});", n * 37 % 101),
    };
    (0..96).map(line).collect()
}

pub fn read(file: usize, version: usize, skip: usize) -> Exchange {
    let lines =
        source(file, version).into_iter().zip(1..).skip(skip).map(|(line, n)| format!("{n:>6}→{line}\n"));
    let mut arguments = json!({"file_path": format!("/app/src/file_{file}.rs")});
    if skip > 0 {
        arguments["offset"] = (skip + 1).into();
    }
    Exchange::new("Read", arguments, lines.collect::<String>())
}

pub fn test_run(count: usize, fails: bool) -> Exchange {
    let mut lines: Vec<String> =
        (0..count / 4).map(|n| format!("\x1b[1m\x1b[32m   Compiling\x1b[0m crate-{n} v0.{n}.0")).collect();
    lines.push(format!("running {count} tests"));
    lines.extend((0..count).map(|n| format!("test orders::case_{n} ... \x1b[32mok\x1b[0m")));
    lines.insert(lines.len() / 2, ODD_LINE.into());
    if fails {
        lines.insert(0, "Exit code 101".into());
        lines.extend(
            ["test refunds::rounds ... FAILED", FAILURE, "test result: FAILED. 1 failed"].map(String::from),
        );
    }
    Exchange::shell("cd /app && cargo test 2>&1", lines.join("\n"))
}

fn exchange() -> impl Strategy<Value = Exchange> {
    (0..9, 0..3_usize, 0..3_usize, 0..60_usize).prop_map(|(kind, file, version, size)| {
        let (path, lines) = (format!("src/file_{file}.rs"), source(file, version));
        match kind {
            0 | 1 => read(file, version, size * (kind as usize)),
            2 => Exchange::shell(&format!("sed -n '{},96p' {path}", size + 1), lines[size..].join(if version == 2 { "\r\n" } else { "\n" })),
            3 => Exchange::new("Write", json!({"file_path": path, "content": lines.join("\n")}), "File written"),
            4 => test_run(size, version > 0),
            5 => {
                let hits = lines.iter().zip(1..).skip(size).take(20).map(|(line, n)| format!("{path}:{n}:{line}\n"));
                Exchange::shell("grep -rn '' src", hits.collect::<String>())
            }
            6 => {
                let signed = lines.iter().enumerate().skip(size).map(|(n, line)| format!("{}{line}\n", [' ', '+', '-'][n / 12 % 3]));
                Exchange::shell("git diff", format!("diff --git a/{path} b/{path}\n@@ -1,9 +1,9 @@\n{}", signed.collect::<String>()))
            }
            7 => {
                let rows: Vec<_> = (0..size).map(|n| json!({"identifier": n, "customer": format!("shop {n}"), "address": {"country": null, "postcode": n * 7}})).collect();
                Exchange::new("list_orders", json!({ "page": version }), format!("{:#}", json!(rows)))
            }
            _ => Exchange::shell("docker logs api", (0..size).map(|n| format!("api-server-1  | 2026-03-04T09:10:{n:02}Z queue depth {}\n", n * n)).collect::<String>() + ODD_LINE),
        }
    })
}

pub fn session(turns: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Turn>> {
    let answer =
        "I think that the rounding is basically fixed now, and the tests are really passing.\n".repeat(6);
    let talk = Turn::Talk(
        answer,
        "Could you please also, in order to be safe, look at the fees? Do not change them.".into(),
    );
    let turn =
        prop_oneof![8 => prop::collection::vec(exchange(), 1..3).prop_map(Turn::Calls), 1 => Just(talk)];
    prop::collection::vec(turn, turns)
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: prop::test_runner::RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 60,
        ..ProptestConfig::default()
    }
}
