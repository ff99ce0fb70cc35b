//! The price table, and the bill and the saving of one request.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use wildmatch::WildMatch;

use super::Usage;
use crate::Stats;

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(in crate::gateway) struct Price {
    input: f64,
    output: f64,
    /// As `input` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cache_read: Option<f64>,
    /// As `input` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cache_write: Option<f64>,
    /// As `cacheWrite` if left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    cache_write_1h: Option<f64>,
}

/// US dollars, by what they paid for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(in crate::gateway) struct Cost {
    pub(super) input_usd: f64,
    pub(super) cache_read_usd: f64,
    pub(super) cache_write_usd: f64,
    pub(super) output_usd: f64,
}

impl Cost {
    pub(in crate::gateway) fn total(self) -> f64 {
        self.input_usd + self.cache_read_usd + self.cache_write_usd + self.output_usd
    }
}

impl Price {
    pub(in crate::gateway) fn is_valid(&self) -> bool {
        let all =
            [Some(self.input), Some(self.output), self.cache_read, self.cache_write, self.cache_write_1h];
        all.into_iter().flatten().all(|price| (0.0..=1e6).contains(&price))
    }

    fn read(&self) -> f64 {
        self.cache_read.unwrap_or(self.input)
    }

    pub(super) fn cost(&self, usage: &Usage) -> Cost {
        let dollars = |tokens: u64, price: f64| tokens as f64 * price / 1e6;
        let write = self.cache_write.unwrap_or(self.input);
        Cost {
            input_usd: dollars(usage.input_tokens, self.input),
            cache_read_usd: dollars(usage.cache_read_tokens, self.read()),
            cache_write_usd: dollars(usage.cache_write_tokens - usage.cache_write_1h_tokens, write)
                + dollars(usage.cache_write_1h_tokens, self.cache_write_1h.unwrap_or(write)),
            output_usd: dollars(usage.output_tokens, self.output),
        }
    }

    /// What the request would have cost on top without compression. Each doubt counts against us.
    /// `rewrote_history` says that this very request broke the cache.
    pub(super) fn saving(&self, usage: &Usage, stats: &Stats, rewrote_history: bool) -> f64 {
        let cost = self.cost(usage);
        let uncached = (usage.input_tokens + usage.cache_write_tokens) as f64;
        let read = self.read() / 1e6;
        let fresh = if uncached > 0.0 { (cost.input_usd + cost.cache_write_usd) / uncached } else { read };
        let saved = stats.original_tokens as f64 - stats.compressed_tokens as f64;
        let newest = (stats.newest_tokens_saved as f64).min(saved.max(0.0));
        // Earlier turns would have been read from the cache, unless there is none in use.
        let no_cache = usage.cache_read_tokens + usage.cache_write_tokens == 0 && stats.aging_steps == 0;
        let gross = newest * fresh + (saved - newest) * if no_cache { fresh } else { read };
        // Where the provider counts fewer tokens than we do, its count is believed.
        let counted = (uncached + usage.cache_read_tokens as f64) / stats.compressed_tokens.max(1) as f64;
        let broken = if rewrote_history { uncached * (fresh - read).max(0.0) } else { 0.0 };
        gross * if gross > 0.0 { counted.min(1.0) } else { 1.0 } - broken
    }
}

pub(in crate::gateway) fn built_in_prices() -> BTreeMap<String, Price> {
    serde_json::from_str(include_str!("prices.json")).expect("the built-in prices are valid")
}

/// The user's prices, over the built-in ones.
#[derive(Default)]
pub(in crate::gateway) struct Prices {
    /// Longest pattern first.
    own: Vec<(WildMatch, Price)>,
}

impl Prices {
    pub(in crate::gateway) fn new(own: &BTreeMap<String, Price>) -> Self {
        let mut own: Vec<_> = own.iter().collect();
        own.sort_by_key(|(pattern, _)| std::cmp::Reverse(pattern.len()));
        let matchers =
            own.into_iter().map(|(pattern, price)| (WildMatch::new_case_insensitive(pattern), *price));
        Self { own: matchers.collect() }
    }

    pub(super) fn of(&self, model: &str) -> Option<Price> {
        static BUILT_IN: LazyLock<HashMap<String, Price>> = LazyLock::new(|| {
            built_in_prices().into_iter().map(|(name, price)| (plain(&name), price)).collect()
        });
        let own = self.own.iter().find(|(pattern, _)| pattern.matches(model));
        own.map(|(_, price)| price).or_else(|| BUILT_IN.get(&plain(model))).copied()
    }
}

/// A model's name without what routers and clouds put around it, and without its date.
fn plain(model: &str) -> String {
    let name = model.rsplit('/').next().unwrap_or(model).to_ascii_lowercase().replace('.', "-");
    let name = &name[name.find("claude").unwrap_or(0)..];
    let end = ["@", "[", "-20", "-v1"].into_iter().filter_map(|suffix| name.find(suffix)).min();
    name[..end.unwrap_or(name.len())].to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRICE: Price = Price {
        input: 4e6,
        output: 20e6,
        cache_read: Some(0.4e6),
        cache_write: Some(5e6),
        cache_write_1h: Some(8e6),
    };

    fn stats(aging_steps: usize) -> Stats {
        let (original_tokens, compressed_tokens) = (1300, 1000);
        Stats {
            original_tokens,
            compressed_tokens,
            newest_tokens_saved: 100,
            aging_steps,
            ..Stats::default()
        }
    }

    fn usage(input_tokens: u64, cache_read_tokens: u64, cache_write_tokens: u64) -> Usage {
        Usage { input_tokens, cache_read_tokens, cache_write_tokens, ..Usage::default() }
    }

    #[test]
    fn earlier_turns_save_only_cache_reads() {
        assert_eq!(PRICE.saving(&usage(0, 900, 100), &stats(0), false), 100.0 * 5.0 + 200.0 * 0.4);
        assert_eq!(PRICE.saving(&usage(1000, 0, 0), &stats(0), false), 300.0 * 4.0);
        assert_eq!(PRICE.saving(&usage(500, 0, 0), &stats(0), false), 150.0 * 4.0);
    }

    #[test]
    fn a_step_that_breaks_the_cache_is_a_loss() {
        assert_eq!(PRICE.saving(&usage(0, 0, 1000), &stats(1), true), 580.0 - 1000.0 * 4.6);
    }

    #[test]
    fn hour_long_writes_have_their_own_price() {
        let cost = PRICE.cost(&Usage { cache_write_1h_tokens: 1, output_tokens: 1, ..usage(1, 10, 3) });
        assert_eq!(
            cost,
            Cost { input_usd: 4.0, cache_read_usd: 4.0, cache_write_usd: 18.0, output_usd: 20.0 }
        );
    }

    #[test]
    fn names_are_matched_whole_but_for_dates_and_prefixes() {
        let prices = Prices::new(&BTreeMap::from([("local/*".to_owned(), PRICE)]));
        for model in ["anthropic/claude-sonnet-4.5", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"] {
            assert_eq!(prices.of(model), Some(built_in_prices()["claude-sonnet-4-5"]), "{model}");
        }
        assert_eq!(prices.of("claude-sonnet-4-59"), None);
        assert_eq!(prices.of("Local/gpt-4o"), Some(PRICE));
    }
}
