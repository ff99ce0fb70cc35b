//! Finds and reads the files to replay.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, ensure};
use walkdir::WalkDir;

/// A larger log, also once unpacked, is skipped.
const MAX_FILE_BYTES: u64 = 1 << 30;

/// If one log exists under several of these endings, the first is the current one.
const ENDINGS: [&str; 3] = [".jsonl", ".jsonl.zst", ".json"];

pub(super) struct File {
    pub(super) path: PathBuf,
    pub(super) bytes: u64,
}

/// Where Claude Code, Codex and Gemini CLI keep their logs.
fn agent_folders() -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let moved = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let claude = moved("CLAUDE_CONFIG_DIR").unwrap_or_else(|| home.join(".claude"));
    let codex = moved("CODEX_HOME").unwrap_or_else(|| home.join(".codex"));
    let gemini = moved("GEMINI_CLI_HOME").unwrap_or(home).join(".gemini");
    vec![claude.join("projects"), codex.join("sessions"), codex.join("archived_sessions"), gemini.join("tmp")]
}

/// The files at or under `paths`, or else the agents' logs. The largest come first, which keeps
/// all cores busy to the end.
pub(super) fn files(paths: &[PathBuf]) -> anyhow::Result<Vec<File>> {
    for path in paths {
        fs::metadata(path).with_context(|| path.display().to_string())?;
    }
    let roots = if paths.is_empty() { agent_folders() } else { paths.to_vec() };
    let mut logs = BTreeMap::new();
    for entry in roots.iter().filter(|root| root.exists()).flat_map(WalkDir::new) {
        let Ok(entry) = entry.inspect_err(|error| eprintln!("terse: skipped: {error}")) else { continue };
        let path = entry.path();
        let name = path.to_string_lossy();
        let known = ENDINGS.iter().enumerate().find_map(|(rank, end)| Some((name.strip_suffix(end)?, rank)));
        // The agents keep other JSON beside their logs, such as Gemini CLI's copies of checkpoints.
        let is_log = !paths.is_empty() || !name.ends_with(".json") || path.iter().any(|part| part == "chats");
        let named = entry.depth() == 0 && !path.is_dir();
        let found = if named { Some((&*name, 0)) } else { known.filter(|_| is_log && path.is_file()) };
        if let Some((stem, rank)) = found {
            logs.entry(stem.to_owned()).or_insert_with(BTreeMap::new).insert(rank, path.to_owned());
        }
    }
    let searched: Vec<_> = roots.iter().map(|root| root.display().to_string()).collect();
    ensure!(!logs.is_empty(), "no logs in {}; name a log, a request body or a folder", searched.join(", "));
    let mut files: Vec<_> = (logs.into_values().filter_map(|forms| forms.into_values().next()))
        .map(|path| File { bytes: path.metadata().map_or(0, |metadata| metadata.len()), path })
        .collect();
    files.sort_by_key(|file| std::cmp::Reverse(file.bytes));
    Ok(files)
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let file = fs::File::open(path)?;
    let packed = path.extension().is_some_and(|extension| extension == "zst");
    let reader: Box<dyn Read> = if packed { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
    let mut bytes = Vec::new();
    if reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("larger than the limit of 1 GiB"));
    }
    Ok(bytes)
}
