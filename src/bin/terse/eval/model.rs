//! A model behind an OpenAI-compatible endpoint.

use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::spending::Tokens;

/// Not `OPENAI_API_KEY`, which must not reach whichever server is named.
const KEY_VARIABLE: &str = "TERSE_EVAL_API_KEY";
const MAX_RESPONSE_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
pub(super) struct ModelArgs {
    /// An OpenAI-compatible API, such as http://127.0.0.1:8080/v1; its key is read from TERSE_EVAL_API_KEY
    #[arg(long, value_name = "URL")]
    base_url: reqwest::Url,
    /// The model's name
    #[arg(long)]
    model: String,
    /// The longest answer, reasoning included
    #[arg(long, value_name = "N", default_value_t = 512)]
    answer_tokens: u32,
    /// Fields to set in each request, such as '{"temperature": null}'; null removes one
    #[arg(long, value_name = "JSON", default_value = "{}", value_parser = |json: &str| serde_json::from_str::<Map<String, Value>>(json))]
    extra: Map<String, Value>,
    /// How long to wait for an answer
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    timeout: u64,
}

pub(super) struct Model {
    args: ModelArgs,
    client: reqwest::Client,
    runtime: tokio::runtime::Runtime,
}

#[derive(Clone, Serialize)]
pub(super) struct Answer {
    #[serde(rename = "answer")]
    pub(super) text: String,
    #[serde(flatten)]
    pub(super) tokens: Tokens,
    /// The answer ran into the limit on its length.
    pub(super) cut_off: bool,
}

impl Model {
    pub(super) fn new(mut args: ModelArgs) -> anyhow::Result<Self> {
        ensure!(
            matches!(args.base_url.scheme(), "http" | "https"),
            "--base-url must start with http:// or https://"
        );
        let path = format!("{}/chat/completions", args.base_url.path().trim_end_matches('/'));
        args.base_url.set_path(&path);
        let client = crate::client::builder().timeout(Duration::from_secs(args.timeout)).build()?;
        Ok(Self {
            args,
            client,
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.args.model
    }

    pub(super) fn request(&self, mut fields: Map<String, Value>) -> String {
        fields.insert("model".into(), json!(self.args.model));
        fields.insert("temperature".into(), json!(0));
        fields.insert("max_completion_tokens".into(), json!(self.args.answer_tokens));
        fields.extend(self.args.extra.clone());
        fields.retain(|_, value| !value.is_null());
        Value::Object(fields).to_string()
    }

    /// A generous guess at what a request uses: tokenizers differ, and a chat template adds to it.
    pub(super) fn at_most(&self, body: &[u8]) -> Tokens {
        let input = tower_terse::count_tokens(&String::from_utf8_lossy(body)) as u64;
        Tokens { input: input * 3 / 2 + 64, output: self.args.answer_tokens.into() }
    }

    pub(super) fn ask(&self, body: Bytes) -> anyhow::Result<Answer> {
        #[derive(Deserialize)]
        struct Completion {
            choices: [Value; 1],
            usage: Usage,
        }
        #[derive(Deserialize)]
        struct Usage {
            prompt_tokens: u32,
            completion_tokens: u32,
        }
        let Completion { choices: [choice], usage } =
            serde_json::from_slice(&self.runtime.block_on(self.post(body))?)
                .context("the server's answer is not a chat completion with usage")?;
        Ok(Answer {
            text: choice["message"]["content"].as_str().unwrap_or("").to_owned(),
            tokens: Tokens { input: usage.prompt_tokens.into(), output: usage.completion_tokens.into() },
            cut_off: choice["finish_reason"] == "length",
        })
    }

    async fn post(&self, body: Bytes) -> anyhow::Result<Vec<u8>> {
        let key = std::env::var(KEY_VARIABLE).ok().filter(|key| !key.is_empty());
        let mut request =
            self.client.post(self.args.base_url.clone()).header("content-type", "application/json");
        if let Some(key) = &key {
            request = request.bearer_auth(key);
        }
        // The URL may hold a key.
        let unreachable =
            |error: reqwest::Error| anyhow::Error::new(error.without_url()).context("--base-url");
        let mut response = request.body(body).send().await.map_err(unreachable)?;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            bytes.extend_from_slice(&chunk);
            ensure!(bytes.len() <= MAX_RESPONSE_BYTES, "the server's answer is over the limit of 16 MiB");
        }
        let text = String::from_utf8_lossy(&bytes);
        let shown =
            || key.iter().fold(text.replace(char::is_control, " "), |text, key| text.replace(key, "[key]"));
        ensure!(
            response.status().is_success(),
            "the server answered {}: {:.400}",
            response.status(),
            shown()
        );
        Ok(bytes)
    }
}
