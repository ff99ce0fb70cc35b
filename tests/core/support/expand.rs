//! Follows references and tables as a reader would, from nothing but the rewritten request.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::read::{Answered, strings};

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let lines = r"(?:lines (?<from>\d+)-(?<to>\d+)|(?<form>next |all |)(?<count>\d+) lines?(?: \((?<next>\d+)-\d+\))?)";
    let source =
        r"(?<this>this call|this output, above|that call)|(?<yours>your )?[^,]+, (?<back>\d+) calls? back";
    Regex::new(&format!(r"^\[{lines} same as (?:(?<at>\d+)-\d+ )?in (?:{source})(?:, (?<signs>[a-z ]+))?\]$"))
        .unwrap()
});
static NUMBER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^ *(?:L|Line )?([0-9]{1,7})(\t|→|[:.-]| \|)").unwrap());
const ECHO: &str = "[rest of line as above]";

pub fn is_reference(line: &str) -> bool {
    line.starts_with('[') && MARKER.is_match(line) || line.ends_with(ECHO)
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

fn source_lines(call: &Answered, input: bool) -> Vec<String> {
    let mut written = Vec::new();
    strings(&call.arguments, "", &mut written);
    if input {
        return written
            .into_iter()
            .filter(|(key, _)| !key.starts_with("old"))
            .flat_map(|(_, text)| text.split('\n').map(String::from))
            .collect();
    }
    call.results.iter().flatten().flat_map(|part| lines_of(part)).collect()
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
        if let Some(opening) = line.strip_suffix(ECHO) {
            let mut earlier = lines[..row]
                .iter()
                .filter(|earlier| {
                    earlier.trim_start().starts_with(opening.trim_start()) && !is_reference(earlier)
                })
                .peekable();
            assert!(earlier.peek().is_some() && earlier.all(|earlier| *earlier == wanted[done]), "{line}");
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
        named = match word("this") {
            Some("that call") => named,
            Some(this) => (at, this == "this call"),
            None => (at - number("back").unwrap(), word("yours").is_some()),
        };
        let mut source = source_lines(&sent[named.0], named.1);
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
    static HIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[0-9]+[:-]").unwrap());
    let sparse = text.lines().next().is_some_and(|first| first.ends_with("every tenth is shown]"));
    let (mut file, mut number) = ("", 0);
    let lines = text.split('\n').skip(usize::from(sparse)).filter_map(|line| {
        if line.starts_with("src/") && line.ends_with(".rs:") {
            file = line;
            return None;
        }
        let numbered = NUMBER.captures(line).filter(|found| matches!(&found[2], "\t" | "→"));
        number = numbered.as_ref().map_or(number + 1, |found| found[1].parse().unwrap());
        Some(match numbered {
            Some(found) => format!("{number}\t{}", &line[found[0].len()..]),
            None if sparse && line.starts_with('\t') => format!("{number}{line}"),
            None if HIT.is_match(line) => format!("{file}{line}"),
            None => line.to_owned(),
        })
    });
    lines.collect()
}
