//! Reads what the user names: a file, or standard input.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::{Context, ensure};

pub(crate) const BOM: &str = "\u{feff}";

/// Standard input, for no file or `-`.
pub(crate) fn open(file: Option<&Path>) -> anyhow::Result<Box<dyn BufRead>> {
    let Some(file) = file.filter(|file| file.as_os_str() != "-") else {
        return Ok(Box::new(io::stdin().lock()));
    };
    ensure!(!file.is_dir(), "{}: expected a file, not a folder", file.display());
    Ok(Box::new(BufReader::new(File::open(file).with_context(|| file.display().to_string())?)))
}

pub(crate) fn bytes(file: Option<&Path>) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(file)?.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A file's text, without a BOM.
pub(crate) fn text(file: &Path) -> anyhow::Result<String> {
    let text = fs::read_to_string(file).with_context(|| file.display().to_string())?;
    Ok(text.trim_start_matches(BOM).to_owned())
}
