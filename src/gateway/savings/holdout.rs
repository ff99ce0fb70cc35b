//! The holdout: a share of conversations stays uncompressed, and the two arms' bills are compared.

use serde::Serialize;
use utoipa::ToSchema;

/// Costs are skewed, so with fewer conversations in an arm a normal interval would mislead.
const MIN_CONVERSATIONS: f64 = 30.0;

/// The same on every replica and at every turn, since `conversation` is a hash.
pub(in crate::gateway) fn is_held_out(conversation: i64, share: f64) -> bool {
    (conversation as u64 as f64) < share * u64::MAX as f64
}

/// The costs of one arm's conversations.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub(super) count: f64,
    pub(super) sum: f64,
    pub(super) sum_of_squares: f64,
}

impl Sample {
    fn mean(self) -> Option<f64> {
        (self.count > 0.0).then(|| self.sum / self.count)
    }

    /// The variance of the mean's logarithm, by the delta method.
    fn log_variance(self) -> f64 {
        (self.count * self.sum_of_squares / self.sum.powi(2) - 1.0).max(0.0) / (self.count - 1.0)
    }
}

/// The measured cost of a conversation with and without compression.
#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Holdout {
    /// The share that is held out now.
    share: f64,
    compressed: Arm,
    held_out: Arm,
    /// How much cheaper a compressed conversation was.
    saved_percent: Option<f64>,
    /// Its 95% interval, low then high, once each arm has 30 conversations.
    interval: Option<Vec<f64>>,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct Arm {
    conversations: u64,
    mean_cost_usd: Option<f64>,
}

impl Holdout {
    pub(super) fn new(share: f64, compressed: Sample, held_out: Sample) -> Self {
        let arm = |sample: Sample| Arm { conversations: sample.count as u64, mean_cost_usd: sample.mean() };
        let ratio = compressed.mean().zip(held_out.mean()).map(|(with, without)| with / without);
        let ratio = ratio.filter(|ratio| ratio.is_normal());
        let saved = |ratio: f64| (1.0 - ratio) * 100.0;
        let interval =
            ratio.filter(|_| compressed.count.min(held_out.count) >= MIN_CONVERSATIONS).map(|ratio| {
                // Student's t at 29 degrees of freedom, the fewest there can be.
                let spread = (2.045 * (compressed.log_variance() + held_out.log_variance()).sqrt()).exp();
                vec![saved(ratio * spread), saved(ratio / spread)]
            });
        Self {
            share,
            compressed: arm(compressed),
            held_out: arm(held_out),
            saved_percent: ratio.map(saved),
            interval,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uniform(seed: u32) -> f64 {
        let hash = blake3::hash(&seed.to_le_bytes());
        (f64::from(u32::from_le_bytes(*hash.as_bytes().first_chunk().unwrap())) + 0.5) / 2f64.powi(32)
    }

    fn exponential(first_seed: u32, count: u32, mean: f64) -> Sample {
        let costs = || (first_seed..first_seed + count).map(|seed| -uniform(seed).ln() * mean);
        Sample {
            count: count.into(),
            sum: costs().sum(),
            sum_of_squares: costs().map(|cost| cost * cost).sum(),
        }
    }

    #[test]
    fn the_interval_covers_the_true_saving_19_times_in_20() {
        let covered = (0..400).filter(|run| {
            let result =
                Holdout::new(0.2, exponential(run * 500, 200, 0.8), exponential(run * 500 + 200, 50, 1.0));
            let interval = result.interval.unwrap();
            (interval[0]..interval[1]).contains(&20.0)
        });
        assert!((368..=392).contains(&covered.count()));
    }

    #[test]
    fn a_small_arm_gives_no_interval() {
        let result = Holdout::new(0.1, exponential(0, 200, 1.0), exponential(200, 29, 1.0));
        assert!(result.saved_percent.is_some() && result.interval.is_none());
    }
}
