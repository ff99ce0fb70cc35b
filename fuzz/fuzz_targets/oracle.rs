//! What must hold of any request.

use std::sync::LazyLock;

use serde::de::IgnoredAny;
use tower_terse::engine::{Environment, Registry};
use tower_terse::{Compressed, Compressor, Config, Format, Mode, PlanResolver, Request};

/// For each mode, a compressor that remembers earlier inputs and one that does not.
static COMPRESSORS: LazyLock<[(Compressor, Compressor); Mode::ALL.len()]> = LazyLock::new(|| {
    Mode::ALL.map(|mode| {
        let mut config = Config::default().with_mode(mode);
        let tiers = &mut config.aggressive.thresholds;
        (tiers.verbatim, tiers.light, tiers.moderate, tiers.full_summary, config.aggressive.paced) =
            (1, 2, 3, 3, false);
        let cold = Compressor::with_resolver(
            PlanResolver::with_environment(config, Registry::new(), Environment::default()).into(),
        );
        (cold.clone().memo_bytes(1 << 20), cold.memo_bytes(0))
    })
});

pub fn compress(mode: u8, format: Format, body: &[u8]) -> Compressed {
    let (warm, cold) = &COMPRESSORS[usize::from(mode) % Mode::ALL.len()];
    let [again, compressed] =
        [warm, cold].map(|compressor| compressor.compress_request(&Request::new(format), body.to_vec()));
    assert_eq!(again.body, compressed.body, "the memo changed the bytes");
    if compressed.stats.reason.is_some() {
        assert_eq!(compressed.body, body);
    } else {
        assert!(
            [body, &compressed.body].iter().all(|json| serde_json::from_slice::<IgnoredAny>(json).is_ok())
        );
        assert!(compressed.stats.compressed_tokens <= compressed.stats.original_tokens);
    }
    compressed
}
