//! A plan, fitted to the model and the request's envelope, with its engines built.

use super::HistoryKept;
use super::tally::Tally;
use crate::block::Block;
use crate::engine::Stack;
use crate::plan::{self, Snapshot};
use crate::wire::Envelope;
use crate::{CacheStrategy, Config, Format, Mode, Plan, Step};

/// All that decides how a conversation is rewritten, beside its blocks and the settings.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Terms {
    pub(super) plan: Plan,
    pub(super) model: String,
    pub(super) format: Format,
    pub(super) provider_caches: bool,
    server_trims: bool,
    /// The size that the context budget asks for.
    pub(super) target: Option<usize>,
}

impl Terms {
    pub(super) fn new(
        config: &Config,
        plan: Plan,
        format: Format,
        provider: &str,
        model: &str,
        envelope: &Envelope,
    ) -> Self {
        let target = plan
            .budgeted
            .then(|| {
                config.context_budget.target(plan::context_window(&config.models, model), envelope.max_output)
            })
            .flatten();
        let provider_caches = format != Format::Chat || plan::is_caching_provider(provider, model);
        Self {
            plan,
            model: model.to_owned(),
            format,
            provider_caches,
            server_trims: envelope.server_trims,
            target,
        }
    }
}

/// The engines of one plan.
pub(super) struct Phase {
    pub(super) mode: Mode,
    pub(super) stack: Stack,
}

pub(super) struct Policy {
    pub(super) terms: Terms,
    /// The plan's own phase, then the auto-trigger's.
    pub(super) phases: Vec<Phase>,
    pub(super) history_kept: Option<HistoryKept>,
    pub(super) asks_context_editing: bool,
    pub(super) may_refer: bool,
    pub(super) preserve_system: bool,
}

impl Policy {
    pub(super) fn new(snapshot: &Snapshot, terms: Terms, tally: &mut Tally) -> Self {
        let config = &snapshot.config;
        let binds = plan::binds_prefix(
            &config.models,
            &terms.model,
            matches!(terms.format, Format::Anthropic | Format::Converse),
        );
        let downgrades = terms.provider_caches && config.cache_strategy == CacheStrategy::Downgrade;
        let mut history_kept = None;
        let plans = [Some(&terms.plan), terms.plan.trigger.as_ref().map(|trigger| &trigger.plan)];
        let phases: Vec<Phase> = (plans.into_iter().flatten())
            .map(|plan| {
                let downgraded = (downgrades && matches!(plan.mode, Mode::Aggressive | Mode::Ultra))
                    .then(|| snapshot.steps_of(Mode::Standard));
                let mut stack = build(snapshot, downgraded.as_ref().unwrap_or(&plan.steps), &terms, tally);
                if (binds || downgrades) && (stack.aging.take().is_some() || downgraded.is_some()) {
                    history_kept = Some(if binds {
                        HistoryKept::SignaturesBindPrefix
                    } else {
                        HistoryKept::CacheDowngrade
                    });
                }
                Phase { mode: if downgraded.is_some() { Mode::Standard } else { plan.mode }, stack }
            })
            .collect();
        let asks_context_editing = config.context_editing.enabled
            && terms.format == Format::Anthropic
            && history_kept == Some(HistoryKept::SignaturesBindPrefix);
        let may_refer = !terms.server_trims && !asks_context_editing;
        Self {
            preserve_system: config.preserves_system(terms.provider_caches),
            terms,
            phases,
            history_kept,
            asks_context_editing,
            may_refer,
        }
    }

    /// The phase of a block whose original prefix, itself included, has `tokens`.
    pub(super) fn phase_at(&self, tokens: usize) -> usize {
        usize::from(self.terms.plan.trigger.as_ref().is_some_and(|trigger| tokens >= trigger.tokens))
    }
}

pub(super) fn build(snapshot: &Snapshot, steps: &[Step], terms: &Terms, tally: &mut Tally) -> Stack {
    let mut stack = Stack::default();
    for step in steps {
        if let Err(cause) = snapshot.install(step, &terms.plan.language_packs, &terms.model, &mut stack) {
            tally.warn(cause);
        }
    }
    stack.warnings.drain(..).for_each(|warning| tally.warn(warning));
    stack.stages.iter().for_each(|stage| _ = tally.account(stage.engine.id()));
    stack
}

pub(super) fn is_exempt(config: &Config, block: &Block) -> bool {
    let Some(call) = block.call() else { return false };
    let matches = |text: &str| plan::matches_any(&config.exempt_commands, text);
    let command = call.command().filter(|_| !config.exempt_commands.is_empty());
    plan::matches_any(&config.exempt_tools, call.name())
        || command.is_some_and(|command| {
            matches(command.line())
                || command.programs().iter().any(|program| {
                    (1..=program.words().len().min(3))
                        .any(|count| matches(&program.words()[..count].join(" ")))
                        || matches(&program.words().join(" "))
                })
        })
}
