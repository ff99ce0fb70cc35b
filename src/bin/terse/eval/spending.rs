//! Prices, and the cap on what a run may use.

use anyhow::ensure;
use serde::Serialize;

#[derive(clap::Args)]
pub(super) struct SpendingArgs {
    /// Stop before the run could use more tokens than this
    #[arg(long, value_name = "N", default_value_t = 500_000)]
    max_total_tokens: u64,
    /// Stop before the run could cost more than this
    #[arg(long, value_name = "USD", requires = "input_price", value_parser = amount)]
    max_cost: Option<f64>,
    /// The price of a million input tokens
    #[arg(long, value_name = "USD", requires = "output_price", value_parser = amount)]
    input_price: Option<f64>,
    /// The price of a million output tokens
    #[arg(long, value_name = "USD", requires = "input_price", value_parser = amount)]
    output_price: Option<f64>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount| (0.0..f64::INFINITY).contains(amount))
        .ok_or("expected an amount such as 0.25")
}

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Tokens {
    #[serde(rename = "input_tokens")]
    pub(super) input: u64,
    #[serde(rename = "output_tokens")]
    pub(super) output: u64,
}

impl Tokens {
    pub(super) fn plus(self, more: Self) -> Self {
        Self { input: self.input + more.input, output: self.output + more.output }
    }
}

pub(super) struct Spending {
    args: SpendingArgs,
    pub(super) used: Tokens,
}

impl Spending {
    pub(super) fn new(args: SpendingArgs) -> Self {
        Self { args, used: Tokens::default() }
    }

    /// In dollars, if the prices are known.
    pub(super) fn cost(&self, tokens: Tokens) -> Option<f64> {
        Some(
            (tokens.input as f64 * self.args.input_price? + tokens.output as f64 * self.args.output_price?)
                / 1e6,
        )
    }

    /// Fails if these requests could take the run past a cap.
    pub(super) fn afford(&self, requests: impl IntoIterator<Item = Tokens>) -> anyhow::Result<()> {
        let total = requests.into_iter().fold(self.used, Tokens::plus);
        let (tokens, cap) = (total.input + total.output, self.args.max_total_tokens);
        ensure!(tokens <= cap, "going on could use {tokens} tokens, and --max-total-tokens is {cap}");
        if let Some((cost, cap)) = self.cost(total).zip(self.args.max_cost) {
            ensure!(cost <= cap, "going on could cost ${cost:.4}, and --max-cost is ${cap}");
        }
        Ok(())
    }

    pub(super) fn add(&mut self, tokens: Tokens) {
        self.used = self.used.plus(tokens);
    }
}
