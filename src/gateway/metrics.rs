//! This process's figures, for Prometheus.

use prometheus::core::Collector;
use prometheus::{
    CounterVec, Gauge, Histogram, IntCounterVec, IntGauge, Registry, TextEncoder, histogram_opts, opts,
};

use super::savings::Record;

pub(super) struct Metrics {
    registry: Registry,
    requests: IntCounterVec,
    estimated_tokens: IntCounterVec,
    billed_tokens: IntCounterVec,
    cost: CounterVec,
    saved: Gauge,
    duration: Histogram,
    pub(super) open_responses: IntGauge,
    pub(super) bytes_in_flight: IntGauge,
    pub(super) database_up: IntGauge,
}

fn add<C: Collector + Clone + 'static>(registry: &Registry, metric: prometheus::Result<C>) -> C {
    metric
        .and_then(|metric| registry.register(Box::new(metric.clone())).map(|()| metric))
        .expect("the metrics' names are valid and distinct")
}

impl Metrics {
    pub(super) fn new() -> Self {
        let registry = Registry::new();
        let counter =
            |name, help, labels: &[&str]| add(&registry, IntCounterVec::new(opts!(name, help), labels));
        let gauge = |name, help| add(&registry, IntGauge::new(name, help));
        let seconds = vec![0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0];
        let duration = histogram_opts!("terse_compression_seconds", "Time spent compressing.", seconds);
        let cost = opts!("terse_cost_dollars_total", "Reported usage at the price table's prices.");
        Self {
            requests: counter("terse_requests_total", "LLM requests.", &["mode", "source", "status"]),
            estimated_tokens: counter(
                "terse_estimated_tokens_total",
                "Estimated prompt tokens, before and after compression.",
                &["stage"],
            ),
            billed_tokens: counter("terse_usage_tokens_total", "Tokens that providers reported.", &["kind"]),
            cost: add(&registry, CounterVec::new(cost, &["mode"])),
            saved: add(
                &registry,
                Gauge::new("terse_estimated_saved_dollars", "Estimated saving; it can fall."),
            ),
            duration: add(&registry, Histogram::with_opts(duration)),
            open_responses: gauge("terse_open_responses", "LLM responses that are being relayed."),
            bytes_in_flight: gauge("terse_bytes_in_flight", "Request bodies that wait for an answer."),
            database_up: gauge("terse_database_up", "1 if the database answers and takes writes."),
            registry,
        }
    }

    pub(super) fn count(&self, record: &Record) {
        let stats = &record.stats;
        let status = record.status.to_string();
        self.requests.with_label_values(&[stats.mode.as_str(), stats.source.as_str(), &status]).inc();
        self.duration.observe(stats.duration_ms / 1000.0);
        if !record.is_billed() {
            return;
        }
        for (stage, tokens) in [("original", stats.original_tokens), ("compressed", stats.compressed_tokens)]
        {
            self.estimated_tokens.with_label_values(&[stage]).inc_by(tokens as u64);
        }
        let usage = record.usage.unwrap_or_default();
        for (kind, tokens) in [
            ("input", usage.input_tokens),
            ("cache_read", usage.cache_read_tokens),
            ("cache_write", usage.cache_write_tokens),
            ("output", usage.output_tokens),
        ] {
            self.billed_tokens.with_label_values(&[kind]).inc_by(tokens);
        }
        self.cost.with_label_values(&[stats.mode.as_str()]).inc_by(record.cost.unwrap_or_default().total());
        self.saved.add(record.estimated_saved_usd.unwrap_or(0.0));
    }

    pub(super) fn render(&self) -> String {
        TextEncoder::new().encode_to_string(&self.registry.gather()).unwrap_or_default()
    }
}
