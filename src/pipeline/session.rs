//! What is remembered of one conversation between its turns.

use std::sync::Arc;

use bytes::Bytes;

use super::policy::Terms;
use super::run::Run;
use super::{Compressed, Reason, Request, Stats};
use crate::block::{Kind, Role};
use crate::engine::aging::Aging;
use crate::engine::styles;
use crate::json::Unreadable;
use crate::plan::{self, Snapshot};
use crate::wire::{CONTEXT_EDITING_BETA, Item, Reader, Transcript};
use crate::{Mode, Plan, Source, count_tokens};

#[derive(Default)]
pub(super) struct Session {
    transcript: Transcript,
    run: Option<Run>,
    /// Kept from the second turn on, since many requests have no next one.
    output: Option<Bytes>,
}

impl Session {
    pub(super) fn bytes(&self) -> usize {
        let Transcript { body, items, .. } = &self.transcript;
        // The output was given room for the whole body.
        body.len() * if self.output.is_some() { 2 } else { 1 }
            + items.capacity() * (size_of::<Item>() + 128)
            + self.run.as_ref().map_or(0, Run::bytes)
            + 2048
    }

    /// Compresses the next turn. Nothing of the last one is used unless the request starts with it.
    pub(super) fn next_turn(
        self,
        snapshot: Arc<Snapshot>,
        plan: Plan,
        request: &Request<'_>,
        reader: Reader<'_>,
    ) -> Result<(Self, Compressed), Unreadable> {
        let (transcript, extends) = reader.finish(self.transcript)?;
        let config = snapshot.config.clone();
        let model = request.endpoint.model.as_deref().or(transcript.envelope.model.as_deref()).unwrap_or("");
        let provider = request.route.and_then(|route| route.provider.as_deref()).unwrap_or("");
        let names = [model, &format!("{provider}/{model}"), model.rsplit('/').next().unwrap_or(model)];
        let excluded = names.iter().any(|name| plan::matches_any(&config.exclusions, name));
        let terms = Terms::new(
            &config,
            if excluded { Plan::OFF } else { plan },
            request.endpoint.format,
            provider,
            model,
            &transcript.envelope,
        );

        let known = self.run.filter(|run| extends && run.policy.terms == terms);
        let goes_on = known.is_some();
        let mut run = known.unwrap_or_else(|| Run::new(snapshot, terms, &transcript));
        run.advance(&transcript);

        let instruction = run.style_instruction();
        let mut insertions = instruction
            .as_ref()
            .map(|text| transcript.instruction(request.endpoint.format, text))
            .unwrap_or_default();
        let added = instruction.filter(|_| !insertions.is_empty()).map(|text| count_tokens(&text));
        let editing = run.policy.asks_context_editing.then(|| transcript.context_editing()).flatten();
        let anthropic_beta = editing.is_some().then_some(CONTEXT_EDITING_BETA);
        insertions.extend(editing);
        let output = run.write(&transcript, self.output.as_deref(), insertions);

        let mut stats = run.stats(added);
        if output.as_ptr() == transcript.body.as_ptr() {
            stats.reason = Some(match stats.mode {
                _ if excluded => Reason::Excluded,
                Mode::Off => Reason::Off,
                _ => Reason::NothingToSave,
            });
        }
        let compressed = Compressed { body: output.clone(), stats, anthropic_beta };
        Ok((Self { transcript, run: Some(run), output: goes_on.then_some(output) }, compressed))
    }
}

impl Run {
    /// Only the blocks before the model's first reply decide it, so it never changes.
    fn style_instruction(&self) -> Option<String> {
        let chosen = Some(&self.policy.terms.plan.styles).filter(|styles| !styles.is_empty())?;
        let opening = || {
            self.ledger
                .blocks
                .iter()
                .take_while(|block| block.role() != Role::Assistant)
                .filter(|block| block.kind() == Kind::Text)
        };
        if opening().any(|block| block.role() == Role::System && block.text().contains(styles::MARKER)) {
            return None;
        }
        // Agents open with tagged context of their own, which is English whoever is typing.
        let typed = opening()
            .find(|block| block.role() == Role::User && !block.text().trim_start().starts_with(['<', '#']));
        let first = typed.or_else(|| opening().find(|block| block.role() == Role::User));
        styles::instruction(
            chosen,
            &self.snapshot.config.language_config,
            first.map_or("", |block| block.text()),
        )
    }

    fn stats(&mut self, style_tokens: Option<usize>) -> Stats {
        let (terms, ledger) = (&self.policy.terms, &self.ledger);
        let phase = ledger.slots.last().map_or(0, |slot| slot.phase);
        let plan =
            terms.plan.trigger.as_ref().filter(|_| phase > 0).map_or(&terms.plan, |trigger| &trigger.plan);
        let aging = self.policy.hardest_aging(phase, self.pressure.climbed);
        let raised = plan.mode == Mode::Off && self.pressure.climbed > 0;
        let newest = ledger.slots.iter().rev().take_while(|slot| slot.turn == self.turn());
        let mut stats = Stats {
            mode: if raised { Mode::Stacked } else { self.policy.phases[phase].mode },
            source: if raised { Source::AutoTrigger } else { plan.source },
            compression_combo_id: plan.combo_id.clone(),
            history_kept: self.policy.history_kept,
            aging_steps: self.history.steps,
            ultra_tier: aging.and_then(Aging::word_scorer),
            model: Some(terms.model.clone()).filter(|model| !model.is_empty()),
            newest_tokens_saved: newest.map(|slot| slot.original_tokens.saturating_sub(slot.sent())).sum(),
            ..Stats::default()
        };
        self.tally.settle(self.fixed_tokens + ledger.size(), aging.map(Aging::id), ledger.referred);
        self.tally.report(style_tokens.unwrap_or(0), &mut stats);
        stats.validation_warnings.extend(aging.and_then(Aging::word_scorer_fault).map(Into::into));
        stats.techniques_used.extend(style_tokens.map(|_| "output-styles".into()));
        stats.context_budget = self.budget_stats(stats.original_tokens, stats.compressed_tokens);
        stats
    }
}
