//! Sums the outcomes, and shows them as a table or as JSON.

use std::collections::BTreeMap;
use std::fmt;

use indicatif::HumanCount;
use serde::Serialize;

use super::commands::{Commands, Cost};
use super::measure::Outcome;
use crate::table::Table;

const COMMANDS_SHOWN: usize = 10;

pub(super) const ASSUMPTIONS: &str = "The bill is for input tokens under a prompt cache: a read costs 0.1, a write \
    1.25, and nothing expires. Where a log lacks the system prompt or the tools, a real bill falls by a \
    smaller share. A replay cannot show how a model would have acted on the shorter text.";

/// What was found in some files.
#[derive(Default)]
pub(super) struct Findings {
    /// Each conversation's source, and its outcome in each mode.
    pub(super) conversations: Vec<(&'static str, Vec<Outcome>)>,
    pub(super) commands: Commands,
    pub(super) broken_lines: usize,
    pub(super) files_skipped: usize,
}

impl Findings {
    pub(super) fn join(mut self, other: Self) -> Self {
        self.conversations.extend(other.conversations);
        other.commands.0.into_iter().for_each(|(name, cost)| self.commands.add(name, cost));
        self.broken_lines += other.broken_lines;
        self.files_skipped += other.files_skipped;
        self
    }
}

/// One mode over all conversations. Shares are in percent.
#[derive(Serialize)]
pub(super) struct Summary {
    pub(super) bill_saved: f64,
    pub(super) bill_saved_median: f64,
    pub(super) bill_saved_worst: f64,
    sent_saved: f64,
    pub(super) last_saved: f64,
    pub(super) quotes_kept: f64,
    words_kept: f64,
    pub(super) breaks: usize,
    turns: usize,
    pub(super) quotes: usize,
    /// The bill saved in each conversation, from the least to the most.
    #[serde(skip)]
    pub(super) each: Vec<f64>,
}

/// To two decimals. Of nothing, all is there.
fn percent(part: usize, whole: usize) -> f64 {
    if whole == 0 { 100.0 } else { rounded(100.0 * part as f64 / whole as f64) }
}

fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

impl Summary {
    fn of(outcomes: &[Outcome]) -> Self {
        type Field = fn(&Outcome) -> usize;
        let sum = |field: Field| outcomes.iter().map(field).sum::<usize>();
        let kept = |part, whole| percent(sum(part), sum(whole));
        let saved = |after, before| rounded(100.0 - kept(after, before));
        let mut each: Vec<_> =
            outcomes.iter().map(|o| rounded(100.0 - percent(o.after.bill, o.before.bill))).collect();
        each.sort_by(f64::total_cmp);
        Self {
            bill_saved: saved(|o| o.after.bill, |o| o.before.bill),
            bill_saved_median: rounded(f64::midpoint(each[(each.len() - 1) / 2], each[each.len() / 2])),
            bill_saved_worst: each[0],
            sent_saved: saved(|o| o.after.sent, |o| o.before.sent),
            last_saved: saved(|o| o.after.last, |o| o.before.last),
            quotes_kept: kept(|o| o.quotes_kept, |o| o.quotes),
            words_kept: kept(|o| o.words_kept, |o| o.words),
            breaks: sum(|o| o.after.breaks),
            turns: sum(|o| o.turns),
            quotes: sum(|o| o.quotes),
            each,
        }
    }
}

pub(super) struct Report {
    /// What was replayed and what was skipped, in words.
    pub(super) scope: String,
    pub(super) modes: Vec<(&'static str, Summary)>,
    /// The dearest commands without a filter, each with its percentage of the original bill.
    pub(super) commands: Vec<(String, Cost, f64)>,
}

impl Report {
    /// `findings` must hold a conversation.
    pub(super) fn new(modes: Vec<&'static str>, findings: Findings) -> Self {
        let in_mode =
            |mode: usize| findings.conversations.iter().map(|(_, all)| all[mode]).collect::<Vec<_>>();
        let total = |field: fn(&Outcome) -> usize| in_mode(0).iter().map(field).sum::<usize>();
        let mut sources = BTreeMap::<_, usize>::new();
        findings.conversations.iter().for_each(|(source, _)| *sources.entry(*source).or_default() += 1);
        let sources: Vec<_> =
            sources.iter().map(|(source, count)| format!("{count} from {source}")).collect();
        let mut scope = format!(
            "Replayed {} ({}): {}, {}.",
            counted(findings.conversations.len(), "conversation"),
            sources.join(", "),
            counted(total(|o| o.turns), "request"),
            counted(total(|o| o.before.sent), "input token"),
        );
        if findings.broken_lines > 0 {
            scope += &format!(" Skipped {}.", counted(findings.broken_lines, "broken line"));
        }
        if findings.files_skipped > 0 {
            scope += &format!(" Found nothing to replay in {}.", counted(findings.files_skipped, "file"));
        }
        let modes =
            modes.into_iter().enumerate().map(|(at, mode)| (mode, Summary::of(&in_mode(at)))).collect();
        let bill = total(|o| o.before.bill);
        let mut commands: Vec<_> = findings
            .commands
            .0
            .into_iter()
            .map(|(name, cost)| (name, cost, percent(cost.bill, bill)))
            .collect();
        commands.sort_by_key(|(_, cost, _)| std::cmp::Reverse(cost.bill));
        commands.truncate(COMMANDS_SHOWN);
        Self { scope, modes, commands }
    }

    pub(super) fn json(&self) -> serde_json::Value {
        self.modes.iter().map(|(mode, summary)| (*mode, serde_json::json!(summary))).collect()
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count as u64), if count == 1 { "" } else { "s" })
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut modes = Table::new(["mode", "bill saved", "context saved", "cache breaks", "quotes kept"]);
        for (mode, summary) in &self.modes {
            modes.row([
                mode.to_string(),
                format!("{:.1}%", summary.bill_saved),
                format!("{:.1}%", summary.last_saved),
                summary.breaks.to_string(),
                format!("{:.2}%", summary.quotes_kept),
            ]);
        }
        writeln!(f, "{}\n\n{modes}", self.scope)?;
        if !self.commands.is_empty() {
            let mut commands = Table::new(["commands with no filter", "runs", "tokens", "of the bill"]);
            for (name, cost, share) in &self.commands {
                let tokens = HumanCount(cost.tokens as u64).to_string();
                commands.row([name.clone(), cost.runs.to_string(), tokens, format!("{share:.2}%")]);
            }
            writeln!(f, "{commands}")?;
        }
        writeln!(f, "{}", ASSUMPTIONS.replace(". ", ".\n"))
    }
}
