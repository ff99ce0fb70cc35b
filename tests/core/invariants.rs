//! The eight invariants, for every mode and format.

use proptest::prelude::*;
use serde_json::{Value, json};
use tower_terse::engine::aging::MARK;
use tower_terse::engine::{Edit, Engine, Environment, Input, Registry};
use tower_terse::{Compressor, Config, Format, Mode, PlanResolver, Request, Step};

use crate::support::expand::{check_references, is_reference, numbered_lines, untable};
use crate::support::generate::{FAILURE, ODD_LINE, read, seeded, session, test_run};
use crate::support::read::{Answered, as_cached, calls, history, strings, tokens};
use crate::support::write::{Exchange, Turn, request};
use crate::support::{FORMATS, compressor, in_mode, send};

fn each_mode_and_format(mut check: impl FnMut(Mode, Format)) {
    Mode::ALL.into_iter().for_each(|mode| FORMATS.into_iter().for_each(|format| check(mode, format)));
}

fn ages(mode: Mode) -> bool {
    matches!(mode, Mode::Stacked | Mode::Balanced | Mode::Aggressive | Mode::Ultra)
}

/// Each call that is still there, as it came and as it is sent.
fn pairs<'a>(before: &'a [Answered], after: &'a [Answered]) -> Vec<(&'a Answered, &'a Answered)> {
    let mut rest = before.iter().rev();
    let same = |a: &Answered, b: &Answered| (&a.id, &a.tool, &a.arguments) == (&b.id, &b.tool, &b.arguments);
    after
        .iter()
        .rev()
        .map(|sent| (rest.find(|call| same(call, sent)).expect("a call was changed"), sent))
        .collect()
}

/// A body for which no reference may be made.
fn unreferred(mut body: Value) -> Value {
    body["truncation"] = "auto".into();
    body
}

proptest! {
    #![proptest_config(seeded(2))]

    #[test]
    fn a_turn_starts_with_the_last_unless_it_declares_a_step(turns in session(24..30)) {
        each_mode_and_format(|mode, format| {
            let compressor = in_mode(mode);
            let (mut last, mut steps) = (Vec::new(), 0);
            for end in 0..=turns.len() {
                let (body, stats) = send(&compressor, format, &request(format, &turns[..end]));
                let items: Vec<Value> = history(&body).iter().map(as_cached).collect();
                assert_eq!(items.starts_with(&last), stats.aging_steps == steps, "{mode} {format:?} at turn {end}");
                (last, steps) = (items, stats.aging_steps);
            }
            assert!(steps <= if ages(mode) { turns.len() / 3 } else { 0 }, "{mode} took {steps} steps");
        });
    }

    #[test]
    fn a_memo_changes_no_byte(turns in session(12..16), other in session(3..5)) {
        // The two share their opening, and so their place in the memo.
        let branch = [&turns[..6], &other].concat();
        each_mode_and_format(|mode, format| {
            let (warm, cold) = (in_mode(mode), in_mode(mode).memo_bytes(0));
            for part in [&turns[..4], &turns[..8], &branch, &turns[..9], &turns[..5], &turns[..11], &turns, &turns] {
                let [warm, cold] = [&warm, &cold].map(|compressor| compressor.compress_request(&Request::new(format), request(format, part).to_string()));
                assert_eq!((warm.body, warm.stats.engine_breakdown), (cold.body, cold.stats.engine_breakdown), "{mode} {format:?}");
            }
        });
    }

    #[test]
    fn only_strings_are_replaced(turns in session(2..4)) {
        let skeleton = regex::Regex::new(r#""(content|text|output)": "(\\.|[^"\\])*""#).unwrap();
        each_mode_and_format(|mode, format| {
            let body = format!("{:#}", request(format, &turns)).replacen('{', r#"{ "x" : [1.50, 98765432109876543211, "\u00e9\/\ud83d"],"#, 1);
            let body = bytes::Bytes::from(body);
            let compressed = in_mode(mode).compress_request(&Request::new(format), body.clone());
            let [before, after] = [&body, &compressed.body].map(|bytes| skeleton.replace_all(std::str::from_utf8(bytes).unwrap(), "$1").into_owned());
            assert_eq!(before, after, "{mode} {format:?}");
            assert_eq!(compressed.stats.reason.is_some(), compressed.body.as_ptr() == body.as_ptr());
        });
    }

    #[test]
    fn tools_calls_signatures_and_the_system_prompt_are_untouched(turns in session(24..30)) {
        each_mode_and_format(|mode, format| {
            let before = request(format, &turns);
            let (after, _) = send(&in_mode(mode), format, &before);
            for (key, value) in before.as_object().unwrap().iter().filter(|(_, value)| value.as_array() != Some(history(&before))) {
                assert_eq!(&after[key], value);
            }
            assert_eq!(history(&after)[0], history(&before)[0]);
            let (asked, sent) = (calls(&before), calls(&after));
            assert!(pairs(&asked, &sent).iter().all(|(_, sent)| sent.results.is_some()));
            assert!(sent.len() == asked.len() || matches!(mode, Mode::Balanced | Mode::Aggressive | Mode::Ultra));
            let (mut original, mut texts) = (Vec::new(), Vec::new());
            strings(&before, "", &mut original);
            strings(&after, "", &mut texts);
            assert!(texts.iter().all(|text| ["content", "text", "output"].contains(&text.0) && !text.1.trim().is_empty() || original.contains(text)));
        });
    }

    #[test]
    fn failures_stay_and_no_verdict_is_invented(turns in session(6..10), count in 0..400_usize) {
        let turns = [turns, vec![test_run(count, true).into()]].concat();
        each_mode_and_format(|mode, format| {
            let before = unreferred(request(format, &turns));
            let (asked, sent) = (calls(&before), calls(&send(&in_mode(mode), format, &before).0));
            for (original, sent) in pairs(&asked, &sent).into_iter().map(|(original, sent)| (original.result(), sent.result())) {
                let needed = if sent.contains(MARK) { &["Exit code 101"][..] } else { &["Exit code 101", FAILURE, ODD_LINE, "FAILED"] };
                assert!(needed.iter().all(|line| sent.contains(line) == original.contains(line)), "{mode}: {sent}");
                assert!(["passed", "success"].iter().all(|verdict| !sent.contains(verdict)));
                let lost = original.lines().count() > sent.lines().count() && !original.starts_with('[');
                assert!(!lost || sent.contains(" omitted") || sent.contains("truncated"), "{mode}: {sent}");
            }
        });
    }

    #[test]
    fn references_lead_to_their_lines_also_after_aging(turns in session(20..26)) {
        for format in FORMATS {
            for engines in [&["session-dedup"][..], &["session-dedup", "aggressive"], &["session-dedup", "ultra"]] {
                let before = request(format, &turns);
                let config = Config::builder().pipeline(engines.iter().copied().map(Step::new)).build().unwrap();
                let (asked, sent) = (calls(&before), calls(&send(&compressor(config), format, &before).0));
                let whole = pairs(&asked, &sent).into_iter().rev().enumerate().filter(|(_, (_, sent))| sent.result().lines().any(is_reference));
                let references: usize = whole.map(|(at, (original, _))| check_references(&sent, at, 0, &original.result())).sum();
                prop_assert!(references > 0 || engines.len() > 1);
            }
        }
    }

    #[test]
    fn file_text_diffs_hits_and_records_are_exact(turns in session(8..12)) {
        each_mode_and_format(|mode, format| {
            let before = unreferred(request(format, &turns));
            let (asked, sent) = (calls(&before), calls(&send(&in_mode(mode), format, &before).0));
            for (call, sent) in pairs(&asked, &sent).into_iter().filter(|(_, sent)| !sent.result().contains("[COMPRESSED") && !sent.result().contains("omitted]\"")) {
                let command = call.arguments["command"].as_str().unwrap_or("");
                if call.tool == "list_orders" {
                    assert_eq!(untable(&sent.result().parse().unwrap()), call.result().parse::<Value>().unwrap());
                } else if !command.contains("cargo") && !command.contains("docker") {
                    assert_eq!(numbered_lines(&sent.result()), numbered_lines(&call.result()), "{mode}");
                }
            }
        });
    }

    #[test]
    fn a_repeated_call_gets_every_line(turns in session(1..4), count in 100..300_usize, file in 0..3_usize) {
        let other = Exchange::shell("true", "");
        for exchange in [test_run(count, true), read(file, 0, 0)] {
            let tail = [read(file, 0, 1), other.clone(), exchange.clone(), exchange.clone()].map(Turn::from);
            each_mode_and_format(|mode, format| {
                let sent = calls(&send(&in_mode(mode), format, &request(format, &[&turns[..], &tail].concat())).0);
                let [.., first, second] = &sent[..] else { unreachable!() };
                let lines = exchange.result.lines().count();
                assert_eq!(first.result().lines().count() < lines, mode != Mode::Off, "{mode}");
                assert!(second.result().lines().count() >= lines, "{mode}: {}", second.result());
            });
        }
    }

    #[test]
    fn no_result_grows(turns in session(5..9)) {
        each_mode_and_format(|mode, format| {
            let before = request(format, &turns);
            let (after, stats) = send(&in_mode(mode), format, &before);
            assert_eq!(tokens(&after) < tokens(&before), stats.reason.is_none());
            let (asked, sent) = (calls(&before), calls(&after));
            for (original, sent) in pairs(&asked, &sent).into_iter().filter(|(_, sent)| !sent.result().contains("aging:pruned")) {
                assert!(tokens(&sent.result().into()) <= tokens(&original.result().into()), "{mode}: {}", sent.result());
            }
        });
    }
}

#[test]
fn a_bad_engine_costs_only_its_own_edit() {
    struct Bad;
    impl Engine for Bad {
        fn id(&self) -> &str {
            "bad"
        }
        fn rewrite(&self, input: &Input<'_>) -> Option<Edit> {
            match input.text() {
                "panic" => panic!("a bug in the engine"),
                "grow" => Some(Edit::lossless("grow and grow and grow")),
                "leave nothing" => Some(Edit::lossless(" ")),
                text => text.starts_with("shrink").then(|| Edit::lossless("shrunk")),
            }
        }
    }
    let config = Config::builder().pipeline([Step::new("bad")]).build().unwrap();
    let compressor = Compressor::with_resolver(
        PlanResolver::with_environment(config, Registry::new().with(Bad), Environment::default()).into(),
    );
    let turns = ["panic", "grow", "leave nothing", "shrink all of these many words"]
        .map(|text| Exchange::new("tool", json!({}), text).into());
    let (body, stats) = send(&compressor, Format::Chat, &request(Format::Chat, &turns));
    assert_eq!(
        calls(&body).iter().map(Answered::result).collect::<Vec<_>>(),
        ["panic", "grow", "leave nothing", "shrunk"]
    );
    assert_eq!((stats.fallback_applied, stats.validation_warnings), (true, vec!["bad: panicked".to_owned()]));
}
