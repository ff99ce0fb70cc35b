//! Tower middleware that shrinks LLM API requests without breaking the prompt cache.

#![forbid(unsafe_code)]
#![deny(unreachable_pub)]
#![warn(missing_docs, missing_debug_implementations)]

pub mod block;
pub mod engine;
mod json;
mod limits;
mod pipeline;
mod plan;
mod tokens;
mod wire;

pub use pipeline::{
    BudgetStats, Compressed, Compressor, DEFAULT_MEMO_BYTES, EngineStats, HistoryKept, Reason, Request,
    Stats, Uncut,
};
pub use plan::{
    BudgetMode, BudgetPolicy, CacheAwareStrategy, CacheStrategy, CachingContext, Combo, Config,
    ConfigBuilder, ConfigError, ContextBudget, EngineToggle, Loaded, Mode, ModelInfo, OutputMode, Plan,
    PlanResolver, Preserve, Route, Source, Step, Switch, Trigger, cache_aware_strategy,
    detect_caching_context,
};
pub use tokens::count_tokens;
pub use wire::{Endpoint, Format};
