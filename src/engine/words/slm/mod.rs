//! LLMLingua-2 in process: a BERT model that gives each word the odds that a summary keeps it.

mod files;

use std::ops::Range;
use std::path::Path;

use candle_core::{D, DType, Device, IndexOp, Module, Tensor};
use candle_nn::{Linear, VarBuilder};
use candle_transformers::models::bert::{BertModel, Config};
use tokenizers::Tokenizer;

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the model could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SlmError(#[from] Cause);

/// A word as the model's tokenizer splits them: punctuation marks and Han characters stand alone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verdict {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// Whether the model keeps it.
    pub kept: bool,
}

/// The model behind `ultraEngine: "slm"`, without the engine's protection of code and negations.
///
/// ```no_run
/// let text = "So the build is, as far as I can tell, broken on the main branch.";
/// let slm = tower_terse::engine::Slm::load(None)?;
/// for word in slm.judge(text, 0.5)?.into_iter().filter(|word| word.kept) {
///     print!("{} ", &text[word.range]);
/// }
/// # Ok::<(), tower_terse::engine::SlmError>(())
/// ```
pub struct Slm {
    tokenizer: Tokenizer,
    bert: BertModel,
    classifier: Linear,
    /// The ids that open and close each input.
    frame: [u32; 2],
    max_tokens: usize,
}

impl std::fmt::Debug for Slm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Slm").finish_non_exhaustive()
    }
}

impl Slm {
    /// Loads `config.json`, `tokenizer.json` and `model.safetensors` from a folder, or else from the
    /// Hugging Face hub's cache, downloading 710 MB the first time. It blocks.
    pub fn load(folder: Option<&Path>) -> Result<Self, SlmError> {
        let config: Config = files::read(folder, "config.json", |json| Ok(serde_json::from_slice(&json)?))?;
        let (tokenizer, frame) = files::read(folder, "tokenizer.json", |json| {
            let mut tokenizer = Tokenizer::from_bytes(json)?;
            tokenizer.with_padding(None).with_truncation(None)?;
            let id = |token| tokenizer.token_to_id(token).ok_or("it is not a BERT tokenizer");
            let frame = [id("[CLS]")?, id("[SEP]")?];
            Ok((tokenizer, frame))
        })?;
        let (bert, classifier) = files::read(folder, "model.safetensors", |bytes| {
            let weights = VarBuilder::from_buffered_safetensors(bytes, DType::F32, &Device::Cpu)?;
            let classifier = candle_nn::linear(config.hidden_size, 2, weights.pp("classifier"))?;
            Ok((BertModel::load(weights.pp("bert"), &config)?, classifier))
        })?;
        let max_tokens = config.max_position_embeddings.saturating_sub(frame.len()).max(1);
        Ok(Self { tokenizer, bert, classifier, frame, max_tokens })
    }

    /// Judges each word of `text`, so that about the share `rate` of its tokens is kept. It blocks.
    pub fn judge(&self, text: &str, rate: f64) -> Result<Vec<Verdict>, SlmError> {
        let encoding = self.tokenizer.encode(text, false)?;
        let (tokens, offsets) = (encoding.get_tokens(), encoding.get_offsets());
        let mut verdicts = Vec::new();
        let mut start = 0;
        while start < tokens.len() {
            let chunk = start..start + self.chunk_length(&tokens[start..]);
            let odds = self.odds(&encoding.get_ids()[chunk.clone()]).map_err(Cause::from)?;
            let pieces: Vec<_> = chunk.clone().zip(odds).collect();
            let words = pieces.chunk_by(|_, (next, _)| tokens[*next].starts_with("##")).map(|word| {
                let range = offsets[word[0].0].0..offsets[word[word.len() - 1].0].1;
                (range, word.iter().map(|(_, odds)| odds).sum::<f32>() / word.len() as f32)
            });
            let words: Vec<_> = words.collect();
            let bar = threshold(text, &words, rate);
            verdicts.extend(words.into_iter().map(|(range, odds)| Verdict { range, kept: odds > bar }));
            start = chunk.end;
        }
        Ok(verdicts)
    }

    /// As many tokens as the model takes, ending at a full stop if there is one.
    fn chunk_length(&self, tokens: &[String]) -> usize {
        if tokens.len() <= self.max_tokens {
            return tokens.len();
        }
        tokens[..self.max_tokens].iter().rposition(|token| token == ".").map_or(self.max_tokens, |at| at + 1)
    }

    fn odds(&self, ids: &[u32]) -> candle_core::Result<Vec<f32>> {
        let input =
            Tensor::new([&self.frame[..1], ids, &self.frame[1..]].concat(), &Device::Cpu)?.unsqueeze(0)?;
        let hidden = self.bert.forward(&input, &input.zeros_like()?, None)?;
        candle_nn::ops::softmax(&self.classifier.forward(&hidden)?, D::Minus1)?
            .i((0, 1..=ids.len(), 1))?
            .to_vec1()
    }
}

/// The odds that a word must beat. As in the `llmlingua` package, it is a whole percentile, one above
/// the share to drop, in which each word counts once for each of its cl100k tokens.
fn threshold(text: &str, words: &[(Range<usize>, f32)], rate: f64) -> f32 {
    let weighted = |(range, odds): &(Range<usize>, f32)| {
        std::iter::repeat_n(*odds, bpe_openai::cl100k_base().count(&text[range.clone()]))
    };
    let mut odds: Vec<f32> = words.iter().flat_map(weighted).collect();
    if rate >= 1.0 || odds.is_empty() {
        return f32::NEG_INFINITY;
    }
    odds.sort_by(f32::total_cmp);
    let percentile = (100.0 * (1.0 - rate) + 1.0).floor().min(100.0);
    // Interpolating towards the next value would not change which words are above it.
    odds[(percentile * (odds.len() - 1) as f64 / 100.0) as usize]
}
