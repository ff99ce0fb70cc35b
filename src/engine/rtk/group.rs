//! Folds runs of lines that differ only in numbers and ids.

use super::likeness::{self, Likeness};
use crate::engine::marker;
use crate::engine::{alarm, lines};

/// Turns `threshold` or more similar lines in a row into the first and a count, where that is shorter.
/// Findings and stack frames each name another place, so they stay.
pub(super) fn group_similar(text: &str, threshold: usize) -> Option<String> {
    let all: Vec<&str> = lines::split(text).collect();
    let outlined: Vec<(&str, Option<String>)> = (all.iter().zip(likeness::of(&all)))
        .map(|(&line, likeness)| {
            let apart = likeness == Likeness::Outlier
                || lines::is_marker(line)
                || alarm::is_finding(line)
                || alarm::is_frame(line);
            (line, (!apart).then(|| likeness::outline(line)).filter(|outline| !outline.is_empty()))
        })
        .collect();
    let mut out = String::new();
    for run in outlined.chunk_by(|a, b| a.1.is_some() && a.1 == b.1) {
        let bytes: usize = run[1..].iter().map(|(line, _)| line.len()).sum();
        let marker = (run.len() >= threshold).then(|| marker::omitted(run.len() - 1, "similar"));
        match marker.filter(|marker| marker.len() < bytes) {
            Some(marker) => out.extend([run[0].0, &marker, "\n"]),
            None => out.extend(run.iter().map(|(line, _)| *line)),
        }
    }
    (out.len() < text.len()).then(|| lines::end_like(out, text))
}
