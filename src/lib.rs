//! Tower middleware that shrinks LLM API requests without breaking the prompt cache.

#![forbid(unsafe_code)]
#![deny(unreachable_pub)]
#![warn(missing_docs, missing_debug_implementations)]

pub mod block;
pub mod engine;
#[cfg(feature = "gateway")]
pub mod gateway;
mod json;
mod layer;
mod limits;
mod pipeline;
mod plan;
mod tokens;
mod wire;

pub use layer::{
    Buffered, Compression, CompressionBody, CompressionLayer, DEFAULT_MAX_BODY_BYTES,
    DEFAULT_MAX_BYTES_IN_FLIGHT, Predicate, ResponseFuture,
};
pub use pipeline::{
    AgedMessages, BudgetStats, Compressed, Compressor, DEFAULT_MEMO_BYTES, EngineStats, HistoryKept, Reason,
    Recovery, Request, Stats, Uncut, apply_aging,
};
pub use plan::{
    BudgetMode, BudgetPolicy, CacheAwareStrategy, CacheStrategy, CachingContext, Combo, Config,
    ConfigBuilder, ConfigError, ContextBudget, EngineToggle, Loaded, Mode, ModelInfo, OutputMode, Plan,
    PlanResolver, Preserve, Route, Source, Step, Switch, Trigger, cache_aware_strategy,
    detect_caching_context,
};
pub use tokens::count_tokens;
pub use wire::{Endpoint, Format};
