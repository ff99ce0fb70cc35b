//! The lines that the built-in filters know to be noise.

use hashbrown::HashSet;

use super::builtin::{self, BuiltIn, Pattern};
use super::{RtkConfig, lines};
use crate::block::{Block, Program};
use crate::engine::marker::Omission;

/// Up to this many passing tests are a list that someone may want to read.
const SHORT_LIST: usize = 20;
/// How clients and shells say, at either end of an output, that the program did not finish.
const CUT_SHORT: [&str; 8] =
    ["imed out", "imeout", "Killed", "erminated", "nterrupted", "^C", "Process running", "Script running"];
const END_BYTES: usize = 240;

/// A kind of noise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Noise {
    Progress,
    Passing,
    Chatter,
}

impl Noise {
    pub(super) const ALL: [Self; 3] = [Self::Progress, Self::Passing, Self::Chatter];

    fn patterns(self, filter: &BuiltIn) -> &'static [&'static Pattern] {
        match self {
            Self::Progress => filter.progress,
            Self::Passing => filter.passing,
            Self::Chatter => filter.chatter,
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Progress => "progress",
            Self::Passing => "passing-test",
            Self::Chatter => "routine",
        }
    }
}

/// The built-in filters that apply to one output.
#[derive(Debug, Default)]
pub(in crate::engine) struct KnownNoise {
    pub(super) filters: Vec<&'static BuiltIn>,
    /// How many programs printed it; 0 if the command is not known.
    pub(super) programs: usize,
    /// The command does not tell all that printed it, so the text must.
    pub(super) by_signs: bool,
    /// Some of it is a listing, or what the model picked out with a pipeline.
    pub(in crate::engine) lists: bool,
    aligned: bool,
    /// The program was stopped, so its last progress line says where it hung.
    cut_short: bool,
    failed: bool,
}

/// The programs that printed `block`.
pub(super) fn speakers(block: &Block) -> impl Iterator<Item = &Program> {
    let programs = block.command().into_iter().flat_map(|command| command.programs());
    programs.filter(|program| program.speaks())
}

fn asks_for_answer(program: &Program) -> bool {
    program.words().iter().any(|word| word == "--help" || word == "--dry-run")
        || program.operands().next() == Some("help")
}

fn is_cut_short(output: &str) -> bool {
    let head = &output[..output.floor_char_boundary(END_BYTES)];
    let tail = &output[output.floor_char_boundary(output.len().saturating_sub(END_BYTES))..];
    CUT_SHORT.iter().any(|words| head.contains(words) || tail.contains(words))
}

/// The name in `=== RUN TestRefund` or `Test Case 'refund' started.`
fn started_test(line: &str) -> &str {
    line.split(" started").next().and_then(|start| start.split_whitespace().next_back()).unwrap_or("")
}

impl KnownNoise {
    /// The filters of the programs that printed `block`, whose text is by now `text`.
    pub(in crate::engine) fn of(block: &Block, text: &str, config: &RtkConfig) -> Self {
        let mut known = Self::default();
        if !block.is_log() {
            return known;
        }
        known.programs = speakers(block).count();
        (known.by_signs, known.aligned) = (known.programs == 0, known.programs > 0);
        for program in speakers(block) {
            let filter = builtin::of_program(program);
            let is_answer = program.reshaped() || asks_for_answer(program);
            known.lists |= is_answer || filter.is_some_and(|filter| filter.listing);
            let filter = filter.filter(|_| !is_answer);
            known.by_signs |= !is_answer && filter.is_none_or(|filter| filter.runner);
            known.aligned &= filter.is_some_and(|filter| filter.aligned && config.allows(filter.id));
            filter.into_iter().for_each(|filter| known.add(filter));
        }
        if known.by_signs {
            builtin::of_signs(text).for_each(|filter| known.add(filter));
        }
        known.filters.retain(|filter| config.allows(filter.id));
        known.cut_short = !known.filters.is_empty() && is_cut_short(block.whole());
        known.failed = block.failed();
        known
    }

    fn add(&mut self, filter: &'static BuiltIn) {
        if !self.filters.iter().any(|known| std::ptr::eq(*known, filter)) {
            self.filters.push(filter);
        }
    }

    /// Whether all of the output is in columns, so that inner runs of spaces may be squeezed.
    pub(in crate::engine) fn aligned(&self) -> bool {
        self.aligned
    }

    /// Whether each program that printed it is known to list data.
    pub(in crate::engine) fn prints_data(&self) -> bool {
        !self.by_signs && !self.filters.is_empty() && self.filters.iter().all(|filter| filter.listing)
    }

    /// Drops progress lines and long lists of passing tests.
    pub(in crate::engine) fn drop_from(&self, text: &str) -> Option<String> {
        self.drop_kinds(text, &[Noise::Progress, Noise::Passing], SHORT_LIST)
    }

    /// Replaces the lines of each kind with one marker at the first of them, where that is shorter.
    /// Up to `short_list` passing tests stay.
    pub(super) fn drop_kinds(&self, text: &str, kinds: &[Noise], short_list: usize) -> Option<String> {
        let least = |kind| if kind == Noise::Passing { short_list + 1 } else { 1 };
        let count = lines::count(text);
        let sorted = self.sort(text, kinds.iter().copied().filter(|kind| count >= least(*kind)))?;
        let mut markers = Noise::ALL.map(|kind| {
            let (mut omission, mut bytes) = (Omission::default(), 0);
            for (line, noise) in &sorted {
                omission.note(*noise == Some(kind));
                bytes += if *noise == Some(kind) { line.len() } else { 0 };
            }
            (omission.count >= least(kind))
                .then(|| omission.marker(kind.label()))
                .filter(|marker| marker.len() < bytes)
        });
        markers.iter().flatten().next()?;
        let mut out = String::with_capacity(text.len() / 2);
        for (line, noise) in sorted {
            match noise.and_then(|kind| markers[kind as usize].as_mut()) {
                Some(marker) => out.push_str(&std::mem::take(marker)),
                None => out.push_str(line),
            }
        }
        Some(lines::end_like(out, text))
    }

    /// Each line with its kind of noise. `None` if no line can be of the given kinds.
    pub(super) fn sort<'a>(
        &self,
        text: &'a str,
        kinds: impl IntoIterator<Item = Noise>,
    ) -> Option<Vec<(&'a str, Option<Noise>)>> {
        let has = |patterns: &[&Pattern]| {
            let mut possible = patterns.iter().filter(|pattern| pattern.may_occur_in(text));
            possible.any(|pattern| lines::split(text).any(|line| pattern.is_match(lines::bare(line))))
        };
        let patterns: Vec<(Noise, &Pattern)> = (kinds.into_iter())
            .flat_map(|kind| {
                let filters =
                    self.filters.iter().filter(move |filter| kind != Noise::Chatter || !has(filter.unless));
                filters.flat_map(move |filter| kind.patterns(filter)).map(move |pattern| (kind, *pattern))
            })
            .filter(|(_, pattern)| pattern.may_occur_in(text))
            .collect();
        patterns.first()?;
        let keep = self.keep_patterns(text);
        let kind_of = |line: &str| {
            let (kind, _) = patterns.iter().find(|(_, pattern)| pattern.is_match(line))?;
            (!keep.iter().any(|pattern| pattern.is_match(line))).then_some(*kind)
        };
        let mut sorted: Vec<_> = lines::split(text).map(|line| (line, kind_of(lines::bare(line)))).collect();
        self.add_passed_starts(text, &mut sorted);
        // Jest prints what a passing file logged under that file's line.
        for at in 1..sorted.len() {
            if sorted[at].0.starts_with("  ● ") {
                sorted[at - 1].1 = None;
            }
        }
        // A failure that says nothing after its progress was a signal or a time limit.
        let ends_in_progress = sorted.last().is_some_and(|(_, kind)| *kind == Some(Noise::Progress));
        if (self.cut_short || self.failed && ends_in_progress)
            && let Some((_, kind)) = sorted.iter_mut().rfind(|(_, kind)| *kind == Some(Noise::Progress))
        {
            *kind = None;
        }
        Some(sorted)
    }

    /// A test that started and never passed is the one that crashed or hung, so its start stays.
    fn add_passed_starts<'a>(&self, text: &str, sorted: &mut [(&'a str, Option<Noise>)]) {
        let all = self.filters.iter().flat_map(|filter| filter.starting);
        let starting: Vec<_> = all.filter(|pattern| pattern.may_occur_in(text)).collect();
        if starting.is_empty() {
            return;
        }
        let mut passed_later: HashSet<&'a str> = HashSet::new();
        for (line, kind) in sorted.iter_mut().rev() {
            if *kind == Some(Noise::Passing) {
                passed_later.extend(line.split_whitespace());
            } else if starting.iter().any(|pattern| pattern.is_match(lines::bare(line)))
                && passed_later.contains(started_test(line))
            {
                *kind = Some(Noise::Passing);
            }
        }
    }

    /// The patterns of the lines in `text` that must stay.
    pub(super) fn keep_patterns(&self, text: &str) -> Vec<&'static Pattern> {
        let all = self.filters.iter().flat_map(|filter| filter.keep);
        all.copied().filter(|pattern| pattern.may_occur_in(text)).collect()
    }
}
