//! Finds the model's files, in a folder or on the Hugging Face hub.

use std::path::{Path, PathBuf};

use hf_hub::HFClientSync;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressStyle};

use super::Cause;

const OWNER: &str = "microsoft";
const NAME: &str = "llmlingua-2-bert-base-multilingual-cased-meetingbank";

/// Reads one file of the model and parses it. An error names the file.
pub(super) fn read<T>(
    folder: Option<&Path>,
    name: &str,
    parse: impl FnOnce(Vec<u8>) -> Result<T, Cause>,
) -> Result<T, Cause> {
    let path = match folder {
        Some(folder) => folder.join(name),
        None => fetch(name).map_err(|error| format!("{OWNER}/{NAME}/{name}: {error}"))?,
    };
    let parsed = std::fs::read(&path).map_err(Cause::from).and_then(parse);
    parsed.map_err(|error| format!("{}: {error}", path.display()).into())
}

/// A cached file is used without asking the hub, so that a restart gives the same words.
fn fetch(name: &str) -> Result<PathBuf, Cause> {
    let repository = HFClientSync::new()?.model(OWNER, NAME);
    let download = || repository.download_file().filename(name);
    if let Ok(cached) = download().local_files_only(true).send() {
        return Ok(cached);
    }
    tracing::info!("downloading {name} of {OWNER}/{NAME}");
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")?;
    let bar = ProgressBar::no_length().with_style(style).with_message(name.to_owned());
    Ok(download().progress(Bar(bar)).send()?)
}

/// Drawn on standard error, if that is a terminal.
struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed));
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => self.0.set_position(*bytes_completed),
            DownloadEvent::Complete => self.0.finish_and_clear(),
        }
    }
}
