//! Sums the graded answers for each variant, against the original's.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::interval::Estimate;
use super::model::Answer;
use super::spending::{Spending, Tokens};
use crate::table::Table;

#[derive(Serialize)]
pub(super) struct Graded {
    #[serde(rename = "mode")]
    pub(super) variant: String,
    pub(super) case: String,
    pub(super) covers: Option<String>,
    pub(super) question: String,
    /// Whether the request differed from the original.
    pub(super) changed: bool,
    pub(super) correct: bool,
    #[serde(flatten)]
    pub(super) answer: Answer,
}

#[derive(Serialize)]
struct Summary {
    mode: String,
    questions: usize,
    changed: usize,
    cut_off: usize,
    accuracy: Estimate,
    accuracy_change: Estimate,
    /// For each thing that cases cover, the right answers and the questions.
    correct_by_cover: BTreeMap<String, [usize; 2]>,
    #[serde(flatten)]
    tokens: Tokens,
    input_saved: Option<Estimate>,
    output_saved: Option<Estimate>,
    cost: Option<f64>,
    cost_saved: Option<Estimate>,
}

impl Summary {
    /// Each pair is one question: its original answer, and this variant's.
    fn new(mode: &str, pairs: &[(&Graded, &Graded)], spending: &Spending) -> Self {
        let count =
            |test: fn(&Graded, &Graded) -> bool| pairs.iter().filter(|(old, new)| test(old, new)).count();
        let saved = |amount: &dyn Fn(Tokens) -> Option<f64>| {
            let amounts =
                pairs.iter().map(|(old, new)| amount(old.answer.tokens).zip(amount(new.answer.tokens)));
            Estimate::saving(&amounts.collect::<Option<Vec<_>>>()?)
        };
        let mut correct_by_cover = BTreeMap::<_, [usize; 2]>::new();
        for (cover, correct) in pairs.iter().filter_map(|(_, new)| Some((new.covers.clone()?, new.correct))) {
            let [right, asked] = correct_by_cover.entry(cover).or_default();
            (*right, *asked) = (*right + usize::from(correct), *asked + 1);
        }
        let tokens = pairs.iter().map(|(_, new)| new.answer.tokens).fold(Tokens::default(), Tokens::plus);
        let gained = count(|old, new| new.correct && !old.correct);
        let lost = count(|old, new| old.correct && !new.correct);
        Self {
            mode: mode.to_owned(),
            questions: pairs.len(),
            changed: count(|_, new| new.changed),
            cut_off: count(|_, new| new.answer.cut_off),
            accuracy: Estimate::share(count(|_, new| new.correct), pairs.len()),
            accuracy_change: Estimate::change(gained, lost, pairs.len()),
            correct_by_cover,
            tokens,
            input_saved: saved(&|tokens| Some(tokens.input as f64)),
            output_saved: saved(&|tokens| Some(tokens.output as f64)),
            cost: spending.cost(tokens),
            cost_saved: saved(&|tokens| spending.cost(tokens)),
        }
    }
}

#[derive(Serialize)]
pub(super) struct Report {
    model: String,
    /// What this run really used: a request that several modes share is sent once.
    used: Tokens,
    spent: Option<f64>,
    /// The original comes first.
    modes: Vec<Summary>,
    answers: Vec<Graded>,
}

impl Report {
    pub(super) fn new(model: &str, variants: &[String], answers: Vec<Graded>, spending: &Spending) -> Self {
        let of = |variant| answers.iter().filter(move |graded| graded.variant == variant);
        let summary = |variant| {
            Summary::new(variant, &of(&*variants[0]).zip(of(variant)).collect::<Vec<_>>(), spending)
        };
        let modes = variants.iter().map(String::as_str).map(summary).collect();
        Self {
            model: model.to_owned(),
            used: spending.used,
            spent: spending.cost(spending.used),
            modes,
            answers,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dollars = |cost: Option<f64>| cost.map_or("-".into(), |cost| format!("${cost:.4}"));
        let mut grades = Table::new(["mode", "rewritten", "accuracy", "change", "cut off", "right answers"]);
        let mut costs =
            Table::new(["mode", "input", "input saved", "output", "output saved", "cost", "cost saved"]);
        for (at, summary) in self.modes.iter().enumerate() {
            let compared = |estimate: Option<Estimate>| {
                estimate.filter(|_| at > 0).map_or("-".into(), |e| e.to_string())
            };
            let covers = summary
                .correct_by_cover
                .iter()
                .map(|(cover, [right, asked])| format!("{cover} {right}/{asked}"));
            grades.row([
                summary.mode.clone(),
                summary.changed.to_string(),
                summary.accuracy.to_string(),
                compared(Some(summary.accuracy_change)),
                summary.cut_off.to_string(),
                covers.collect::<Vec<_>>().join(", "),
            ]);
            costs.row([
                summary.mode.clone(),
                summary.tokens.input.to_string(),
                compared(summary.input_saved),
                summary.tokens.output.to_string(),
                compared(summary.output_saved),
                dollars(summary.cost),
                compared(summary.cost_saved),
            ]);
        }
        let (questions, used) = (self.modes[0].questions, self.used.input + self.used.output);
        writeln!(f, "{questions} questions to {}. Intervals are 95%.\n\n{grades}\n{costs}", self.model)?;
        let spent = self.spent.map_or(String::new(), |_| format!(" and cost {}", dollars(self.spent)));
        writeln!(f, "This run used {used} tokens{spent}.")
    }
}
