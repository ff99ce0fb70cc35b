//! Estimates with 95% intervals, in percent.

use std::fmt;

const Z: f64 = 1.96;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub(super) struct Estimate {
    value: f64,
    low: f64,
    high: f64,
}

impl Estimate {
    fn new(value: f64, centre: f64, spread: f64) -> Self {
        // Adding zero turns -0 into 0.
        let percent = |share: f64| (share * 1000.0).round() / 10.0 + 0.0;
        Self { value: percent(value), low: percent(centre - spread), high: percent(centre + spread) }
    }

    /// A share of successes, with Wilson's interval.
    pub(super) fn share(successes: usize, trials: usize) -> Self {
        let (n, p) = (trials as f64, successes as f64 / trials as f64);
        let spread = Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt();
        let scale = 1.0 + Z * Z / n;
        Self::new(p, (p + Z * Z / (2.0 * n)) / scale, spread / scale)
    }

    /// The change in a share over paired trials, with Agresti and Min's interval.
    pub(super) fn change(gained: usize, lost: usize, trials: usize) -> Self {
        let (net, n) = (gained as f64 - lost as f64, trials as f64 + 2.0);
        let spread = Z * ((gained + lost + 1) as f64 - net * net / n).sqrt() / n;
        Self::new(net / trials as f64, net / n, spread)
    }

    /// The share saved over pairs of before and after, with the interval of a ratio of sums.
    /// `None` without two pairs and something to save.
    pub(super) fn saving(pairs: &[(f64, f64)]) -> Option<Self> {
        let (before, n) = (pairs.iter().map(|pair| pair.0).sum::<f64>(), pairs.len() as f64);
        let ratio = pairs.iter().map(|pair| pair.1).sum::<f64>() / before;
        let squares: f64 = pairs.iter().map(|(before, after)| (after - ratio * before).powi(2)).sum();
        let spread = Z * (squares * n / (n - 1.0)).sqrt() / before;
        spread.is_finite().then(|| Self::new(1.0 - ratio, 1.0 - ratio, spread))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whole = |percent: f64| percent.round() + 0.0;
        write!(f, "{}% ({} to {})", whole(self.value), whole(self.low), whole(self.high))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_match_worked_examples() {
        let estimate = |value, low, high| Estimate { value, low, high };
        assert_eq!(Estimate::share(81, 263), estimate(30.8, 25.5, 36.6));
        assert_eq!(Estimate::share(0, 20), estimate(0.0, 0.0, 16.1));
        assert_eq!(Estimate::change(0, 0, 38), estimate(0.0, -4.9, 4.9));
        assert_eq!(Estimate::saving(&[(100.0, 40.0), (100.0, 60.0)]), Some(estimate(50.0, 30.4, 69.6)));
        assert_eq!(Estimate::saving(&[(100.0, 40.0)]), None);
    }
}
