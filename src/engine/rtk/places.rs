//! Where users' filter files, and the records of their trust, are kept.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::engine::Environment;
use crate::engine::raw::sha256;

const NAMES: [&str; 2] = ["filters.toml", "filters.json"];

/// The filter files that a project has in its `.rtk` folder.
pub fn project_files(project_dir: impl AsRef<Path>) -> Vec<PathBuf> {
    let files = NAMES.map(|name| project_dir.as_ref().join(".rtk").join(name));
    files.into_iter().filter(|file| file.is_file()).collect()
}

/// The user's own filter files.
pub(super) fn global_files(data_dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(data_dir.join("rtk/filters.d")).into_iter().flatten().flatten();
    let mut imported: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    imported
        .retain(|file| file.extension().is_some_and(|extension| extension == "toml" || extension == "json"));
    imported.sort();
    let main = NAMES.map(|name| data_dir.join("rtk").join(name));
    main.into_iter().chain(imported).filter(|file| file.is_file()).collect()
}

/// Every file that decides which of the user's filters load.
pub(in crate::engine) fn user_files(environment: &Environment) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = environment.project_dir.iter().flat_map(project_files).collect();
    if let Some(data_dir) = &environment.data_dir {
        let records: Vec<PathBuf> =
            files.iter().filter_map(|file| trust_record(data_dir, file).ok()).collect();
        files.extend(records.into_iter().chain(global_files(data_dir)));
    }
    files
}

/// Where a file is installed. Only the stem of its name counts, so no name leads out of the folder.
pub(super) fn installed(data_dir: &Path, name: &Path, extension: &str) -> PathBuf {
    let stem = name.file_stem().unwrap_or("filters".as_ref()).to_string_lossy();
    data_dir.join(if stem == "filters" { "rtk" } else { "rtk/filters.d" }).join(format!("{stem}.{extension}"))
}

/// The file that holds the trusted hash of a project's file. It lies outside the project, so that a
/// repository cannot vouch for itself.
pub(super) fn trust_record(data_dir: &Path, file: &Path) -> io::Result<PathBuf> {
    Ok(data_dir.join("rtk/trusted").join(sha256(&file.canonicalize()?.to_string_lossy())))
}

/// Replaces a file in one step, so that no reader sees half of it.
pub(super) fn write(file: &Path, content: &str) -> io::Result<()> {
    let partial = file.with_added_extension(std::process::id().to_string());
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(&partial, content)?;
    fs::rename(partial, file)
}
