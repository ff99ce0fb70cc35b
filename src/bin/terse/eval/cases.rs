//! Question files, and how an answer is graded.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::input;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    system: Option<String>,
    case: Vec<Case>,
}

/// A conversation, and questions about it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub(super) name: String,
    /// What the case tests. Accuracy is also given for each such group.
    pub(super) covers: Option<String>,
    /// A Chat Completions request to start from.
    request: Option<PathBuf>,
    #[serde(default)]
    step: Vec<Step>,
    pub(super) questions: Vec<Question>,
    #[serde(skip)]
    messages: Vec<Value>,
    #[serde(skip)]
    tools: Option<Value>,
}

/// A tool call and its result.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    tool: String,
    arguments: Map<String, Value>,
    output: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Question {
    pub(super) ask: String,
    /// An answer is right if it holds any of these.
    expect: Vec<String>,
}

impl Question {
    /// Letter case does not matter, and `12` is not found in `120` or `12.5`.
    pub(super) fn accepts(&self, answer: &str) -> bool {
        self.expect.iter().any(|expected| holds(&answer.to_lowercase(), &expected.trim().to_lowercase()))
    }
}

fn holds(answer: &str, expected: &str) -> bool {
    let runs_on = |edge: Option<char>, beyond: &mut dyn Iterator<Item = char>| match (edge, beyond.next()) {
        (Some('0'..='9'), Some('.')) => beyond.next().is_some_and(|c| c.is_ascii_digit()),
        (Some(edge), Some(next)) => [edge, next].iter().all(|c| c.is_ascii_alphanumeric() || *c == '_'),
        _ => false,
    };
    answer.match_indices(expected).any(|(at, _)| {
        !runs_on(expected.chars().next(), &mut answer[..at].chars().rev())
            && !runs_on(expected.chars().next_back(), &mut answer[at + expected.len()..].chars())
    })
}

impl Case {
    /// The conversation's part of a request.
    pub(super) fn with_question(&self, question: &Question) -> Map<String, Value> {
        let messages =
            self.messages.iter().cloned().chain([json!({"role": "user", "content": question.ask})]);
        let tools = self.tools.clone().map(|tools| ("tools".to_owned(), tools));
        tools.into_iter().chain([("messages".to_owned(), messages.collect())]).collect()
    }

    fn build(&mut self, system: Option<&str>, folder: &Path) -> anyhow::Result<()> {
        ensure!(!self.questions.is_empty(), "it has no questions");
        for Question { ask, expect } in &self.questions {
            let gradable = !expect.is_empty() && expect.iter().all(|text| !text.trim().is_empty());
            ensure!(gradable, "`{ask}` needs an expected answer that is not empty");
        }
        self.messages.extend(system.map(|system| json!({"role": "system", "content": system})));
        if let Some(path) = self.request.as_ref().map(|path| folder.join(path)) {
            #[derive(Deserialize)]
            struct Request {
                messages: Vec<Value>,
                tools: Option<Value>,
            }
            let request: Request =
                serde_json::from_str(&input::text(&path)?).with_context(|| path.display().to_string())?;
            self.messages.extend(request.messages);
            self.tools = request.tools;
        } else if !self.step.is_empty() {
            self.messages.push(json!({"role": "user", "content": "Look at this project."}));
        }
        for (number, step) in self.step.iter().enumerate() {
            // Nine letters and digits, which is what Mistral's chat templates insist on.
            let id = format!("step{number:05}");
            let function = json!({"name": step.tool, "arguments": json!(step.arguments).to_string()});
            self.messages.extend([
                json!({"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}),
                json!({"role": "tool", "tool_call_id": id, "content": step.output}),
            ]);
        }
        Ok(())
    }
}

fn parse(text: &str, folder: &Path) -> anyhow::Result<Vec<Case>> {
    let File { system, case: mut cases } = toml::from_str(text)?;
    ensure!(!cases.is_empty(), "there is no [[case]]");
    for case in &mut cases {
        case.build(system.as_deref(), folder).with_context(|| format!("case `{}`", case.name))?;
    }
    Ok(cases)
}

pub(super) fn load(path: &Path) -> anyhow::Result<Vec<Case>> {
    let text = input::text(path)?.replace("\r\n", "\n");
    parse(&text, path.parent().unwrap_or(path)).with_context(|| path.display().to_string())
}

pub(super) fn built_in(long_answers: bool) -> Vec<Case> {
    let text = if long_answers { include_str!("explanations.toml") } else { include_str!("questions.toml") };
    parse(text, Path::new("")).expect("the built-in questions are valid")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expected_answer_must_stand_by_itself() {
        let question =
            Question { ask: String::new(), expect: vec!["12".into(), "Retry_Limit".into(), "北京".into()] };
        for answer in ["12", "It is 12.", "`retry_limit`", "120, or 12", "在北京市"] {
            assert!(question.accepts(answer), "{answer}");
        }
        for answer in ["", "120", "12.5", "0.12", "max_retry_limit"] {
            assert!(!question.accepts(answer), "{answer}");
        }
    }

    #[test]
    fn built_in_answers_are_in_the_context_and_not_in_the_question() {
        let cases = built_in(false);
        assert!(cases.iter().map(|case| case.questions.len()).sum::<usize>() >= 40);
        for case in &cases {
            for question in &case.questions {
                assert!(case.step.iter().any(|step| question.accepts(&step.output)), "{}", question.ask);
            }
        }
        for question in cases.iter().chain(&built_in(true)).flat_map(|case| &case.questions) {
            assert!(!question.accepts(&question.ask), "{}", question.ask);
        }
    }
}
