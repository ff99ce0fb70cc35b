//! Follows references and tables as a reader would, from nothing but the rewritten request.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::read::{Answered, strings};

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let lines = r"(?:lines (?<from>\d+)-(?<to>\d+)|(?<form>next |all |)(?<count>\d+) lines?(?: \(here (?<next>\d+)-\d+\))?)";
    let source = r"(?<this>this call's (?:input|new text)|this output, above|that call)|(?<yours>(?:new text of )?your )?[^,]+, (?<back>\d+) calls? back";
    Regex::new(&format!(r"^\[{lines} same as (?:(?<at>\d+)-\d+ )?in (?:{source})(?:, (?<signs>[a-z ]+))?\]$"))
        .unwrap()
});
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ *(?:L|Line )?([0-9]{1,7})(\t|→|[:.-]| \|)").unwrap());
const ECHO: &str = "[rest as above]";

pub fn is_reference(line: &str) -> bool {
    line.starts_with('[') && MARKER.is_match(line) || line.contains(ECHO)
}

/// The ways to read a line as number, diff sign and text.
fn readings(line: &str) -> Vec<(Option<usize>, &str, &str)> {
    let mut all = vec![(None, "", line)];
    all.extend(line.starts_with(['+', '-', ' ']).then(|| (None, &line[..1], &line[1..])));
    if let Some(found) = NUMBER.captures(line) {
        let (number, rest) = (found[1].parse().ok(), &line[found[0].len()..]);
        all.push((number, "", rest));
        all.extend(
            rest.strip_prefix(' ')
                .filter(|_| !matches!(&found[2], "\t" | "→"))
                .map(|rest| (number, "", rest)),
        );
    }
    all
}

/// Whether `source`, read as the marker says, gives the line that was replaced.
fn gives(source: &str, wanted: &str, number: Option<usize>, signs: Option<&str>) -> bool {
    let sign = signs.map(|signs| {
        [("all added", "+"), ("all removed", "-"), ("all context", " ")]
            .into_iter()
            .find(|(name, _)| *name == signs)
            .map_or("", |(_, sign)| sign)
    });
    readings(wanted).into_iter().any(|ours| {
        readings(source).into_iter().any(|theirs| {
            ours.2 == theirs.2
                && ours.1 == sign.unwrap_or(theirs.1)
                && (ours.0 == number || number.is_none() && ours.0 == theirs.0)
        })
    })
}

/// The lines of a result, also where the client nested them in JSON.
fn lines_of(text: &str) -> Vec<String> {
    let nested = ["{\"output\"", "{\"chunk_id\""]
        .iter()
        .any(|start| text.starts_with(start))
        .then(|| serde_json::from_str::<Value>(text).ok())
        .flatten();
    let text = nested.as_ref().and_then(|json| json["output"].as_str()).unwrap_or(text);
    // Gemini CLI starts the output on the line of its label.
    text.replacen("Output: ", "Output: \n", 1).split('\n').map(String::from).collect()
}

fn source_lines(call: &Answered, input: bool, only_new: bool) -> Vec<String> {
    let mut written = Vec::new();
    strings(&call.arguments, "", &mut written);
    if input {
        return written
            .into_iter()
            .filter(|(key, _)| !(only_new && key.starts_with("old")))
            .flat_map(|(_, text)| text.split('\n').map(String::from))
            .collect();
    }
    call.results.iter().flatten().flat_map(|part| lines_of(part)).collect()
}

/// `line` with each echo completed from the one line above that starts so, also within JSON strings.
fn without_echoes(above: &[String], line: &str) -> String {
    let mut pieces: Vec<String> = above.iter().flat_map(|line| line.split("\\n")).map(String::from).collect();
    let first = pieces.len();
    for piece in line.split("\\n") {
        let whole = piece.strip_suffix(ECHO).map_or(piece.to_owned(), |opening| {
            // A line of a diff that stands in a log is read without its sign.
            let rests: BTreeSet<&str> = (pieces.iter().filter(|earlier| !earlier.ends_with(ECHO)))
                .flat_map(|earlier| readings(earlier))
                .flat_map(|theirs| readings(opening).into_iter().map(move |ours| (theirs.2, ours.2)))
                .filter_map(|(theirs, ours)| theirs.trim_start().strip_prefix(ours.trim_start()))
                .collect();
            assert_eq!(rests.len(), 1, "{piece}: {rests:?}");
            format!("{opening}{}", rests.first().unwrap())
        });
        pieces.push(whole);
    }
    pieces[first..].join("\\n")
}

/// Checks that one part of call `at` gives `wanted` again, and returns how many references it has.
pub fn check_references(sent: &[Answered], at: usize, part: usize, wanted: &str) -> usize {
    let (lines, wanted) = (lines_of(&sent[at].results.as_ref().unwrap()[part]), lines_of(wanted));
    let (mut done, mut references, mut named) = (0, 0, (at, false));
    for (row, line) in lines.iter().enumerate() {
        if *line == wanted[done] {
            done += 1;
            continue;
        }
        references += 1;
        if line.contains(ECHO) {
            assert_eq!(without_echoes(&lines[..row], line), wanted[done]);
            done += 1;
            continue;
        }
        let marker = MARKER
            .captures(line)
            .unwrap_or_else(|| panic!("{line:?} is neither {:?} nor a reference", wanted[done]));
        let (word, number) = (
            |name| marker.name(name).map(|found| found.as_str()),
            |name| marker.name(name).map(|found| found.as_str().parse::<usize>().unwrap()),
        );
        let says_new = line.contains("new text") || word("this") == Some("that call");
        named = match word("this") {
            Some("that call") => named,
            Some(this) => (at, this.starts_with("this call's")),
            None => (at - number("back").unwrap(), word("yours").is_some()),
        };
        let mut source = source_lines(&sent[named.0], named.1, says_new);
        if named == (at, false) {
            source.truncate(
                source.len()
                    - sent[at].results.as_ref().unwrap()[part..]
                        .iter()
                        .map(|part| lines_of(part).len())
                        .sum::<usize>()
                    + row
                    - 1,
            );
        }
        let count = number("count").unwrap_or_else(|| number("to").unwrap() + 1 - number("from").unwrap());
        let first = number("from").or(number("next"));
        let fits = |start: &usize| {
            (0..count).all(|n| {
                source.get(start + n).is_some_and(|theirs| {
                    gives(theirs, &wanted[done + n], first.map(|first| first + n), word("signs"))
                })
            })
        };
        let starts = (0..source.len()).filter(|&start| match word("form") {
            Some("next ") => {
                start > 0
                    && !is_reference(&source[start])
                    && gives(&source[start - 1], &lines[row - 1], first.map(|first| first - 1), word("signs"))
            }
            Some("all ") => fits(&start),
            _ => readings(&source[start]).iter().any(|reading| reading.0 == number("at").or(first)),
        });
        let starts: Vec<usize> = starts.collect();
        assert!(
            !starts.is_empty() && starts.iter().all(fits),
            "call {at}: {line} leads to {starts:?}, not to {:?}",
            &wanted[done..done + count.min(3)]
        );
        done += count;
    }
    assert_eq!(done, wanted.len(), "call {at} ends early");
    references
}

/// Turns each table back into its array of objects.
pub fn untable(value: &Value) -> Value {
    fn object(keys: &Value, row: &Value) -> Value {
        let Some(cells) = row.as_array() else { return untable(row) };
        assert_eq!(keys.as_array().unwrap().len(), cells.len());
        let member =
            |(key, cell): (&Value, &Value)| match key.as_object().and_then(|nested| nested.iter().next()) {
                Some((key, keys)) => (key.clone(), object(keys, cell)),
                None => (key.as_str().unwrap().to_owned(), untable(cell)),
            };
        keys.as_array().unwrap().iter().zip(cells).map(member).collect()
    }
    match (value, value.get("arrayOfObjectsWithKeys")) {
        (_, Some(keys)) => {
            value["valuesOfEach"].as_array().unwrap().iter().map(|row| object(keys, row)).collect()
        }
        (Value::Object(members), _) => {
            members.iter().map(|(key, member)| (key.clone(), untable(member))).collect()
        }
        (Value::Array(elements), _) => elements.iter().map(untable).collect(),
        _ => value.clone(),
    }
}

/// Each line's number and text, with headings of hits and sparse numbers written out.
pub fn numbered_lines(text: &str) -> Vec<String> {
    static SPARSE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\[lines (\d+)-(\d+); most numbers omitted\]$").unwrap());
    let (mut file, mut sparse) = ("", 0..0);
    let lines = text.split('\n').filter_map(|line| {
        if line.starts_with("src/") && line.ends_with(".rs:") {
            file = line;
            return None;
        }
        if let Some(heading) = SPARSE.captures(line) {
            sparse = heading[1].parse().unwrap()..heading[2].parse::<usize>().unwrap() + 1;
            return None;
        }
        Some(match (NUMBER.captures(line), sparse.next()) {
            (Some(found), _) => {
                let separator = if file.is_empty() { "\t" } else { ":" };
                format!("{file}{}{separator}{}", &found[1], &line[found[0].len()..])
            }
            (None, Some(number)) => format!("{number}\t{line}"),
            (None, None) => line.to_owned(),
        })
    });
    lines.collect()
}
