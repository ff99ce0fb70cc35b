//! A store of files, written by a thread of its own.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::{RawStore, is_id};

/// Beyond this many unwritten bytes, texts are refused, so a slow disk cannot fill the memory.
const MAX_QUEUED: usize = 64 << 20;
const SWEEP_EVERY: Duration = Duration::from_secs(600);

/// Keeps each text in a file that only its owner can read, for 7 days and up to 256 MiB in all.
///
/// Dropping the store waits for the writes that are still queued.
#[derive(Debug)]
pub struct FileStore {
    folder: Folder,
    queued: Arc<AtomicUsize>,
    writer: OnceLock<io::Result<(Sender<Job>, JoinHandle<()>)>>,
}

enum Job {
    Write(PathBuf, String),
    /// Dropped once the jobs before it are done.
    Barrier(Sender<()>),
}

#[derive(Clone, Debug)]
struct Folder {
    path: PathBuf,
    max_bytes: u64,
    max_age: Duration,
}

impl FileStore {
    /// A store in `folder`, which is made at the first write.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        let folder =
            Folder { path: folder.into(), max_bytes: 256 << 20, max_age: Duration::from_secs(7 * 86_400) };
        Self { folder, queued: Arc::default(), writer: OnceLock::new() }
    }

    /// Sets how much is kept, and for how long. The oldest files go first.
    #[must_use]
    pub fn limits(mut self, max_bytes: u64, max_age: Duration) -> Self {
        (self.folder.max_bytes, self.folder.max_age) = (max_bytes, max_age);
        self
    }

    fn file(&self, id: &str) -> Option<PathBuf> {
        is_id(id).then(|| self.folder.path.join(id).with_extension("log"))
    }
}

impl RawStore for FileStore {
    fn put(&self, id: &str, text: String) -> io::Result<Option<String>> {
        let file = self.file(id).ok_or(io::ErrorKind::InvalidInput)?;
        let writer = self.writer.get_or_init(|| {
            let (sender, jobs) = mpsc::channel();
            let (folder, queued) = (self.folder.clone(), self.queued.clone());
            let thread = std::thread::Builder::new().name("terse-raw-output".into());
            Ok((sender, thread.spawn(move || folder.serve(&jobs, &queued))?))
        });
        let (sender, _) = writer.as_ref().map_err(io::Error::kind)?;
        if self.queued.load(Ordering::Relaxed) > MAX_QUEUED {
            return Err(io::Error::other("too many writes are waiting"));
        }
        self.queued.fetch_add(text.len(), Ordering::Relaxed);
        let path = file.display().to_string();
        sender.send(Job::Write(file, text)).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(Some(path))
    }

    fn get(&self, id: &str) -> io::Result<Option<String>> {
        let Some(file) = self.file(id) else { return Ok(None) };
        if let Some(Ok((sender, _))) = self.writer.get() {
            let (barrier, passed) = mpsc::channel();
            _ = sender.send(Job::Barrier(barrier));
            _ = passed.recv();
        }
        let read = || {
            let fresh = age(&file.metadata()?) <= self.folder.max_age;
            fresh.then(|| fs::read_to_string(&file)).transpose()
        };
        read().or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(None) } else { Err(error) })
    }
}

impl Drop for FileStore {
    fn drop(&mut self) {
        if let Some(Ok((sender, thread))) = self.writer.take() {
            drop(sender);
            _ = thread.join();
        }
    }
}

impl Folder {
    fn serve(&self, jobs: &Receiver<Job>, queued: &AtomicUsize) {
        let (mut bytes, mut swept) = (self.sweep(), Instant::now());
        loop {
            match jobs.recv_timeout(SWEEP_EVERY) {
                Ok(Job::Write(file, text)) => {
                    match self.write(&file, &text) {
                        Ok(written) => bytes += written,
                        Err(error) => {
                            tracing::warn!(%error, file = %file.display(), "raw output was not kept")
                        }
                    }
                    queued.fetch_sub(text.len(), Ordering::Relaxed);
                }
                Ok(Job::Barrier(barrier)) => drop(barrier),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if bytes > self.max_bytes || swept.elapsed() >= SWEEP_EVERY {
                (bytes, swept) = (self.sweep(), Instant::now());
            }
        }
    }

    /// Returns how many bytes were added.
    fn write(&self, file: &Path, text: &str) -> io::Result<u64> {
        if file.metadata().is_ok_and(|metadata| age(&metadata) <= self.max_age) {
            return Ok(0);
        }
        let (mut folder, mut options) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            folder.mode(0o700);
            options.mode(0o600);
        }
        folder.recursive(true).create(&self.path)?;
        // Readers and other processes see a whole file or none.
        let partial = file.with_extension(format!("{}.log", std::process::id()));
        options.write(true).create(true).truncate(true).open(&partial)?.write_all(text.as_bytes())?;
        fs::rename(partial, file).map(|()| text.len() as u64)
    }

    /// Removes the files that are too old or do not fit, and returns the size of the rest.
    fn sweep(&self) -> u64 {
        let is_ours = |name: &str| name.ends_with(".log") && name.split('.').next().is_some_and(is_id);
        let mut files: Vec<_> = (fs::read_dir(&self.path).into_iter().flatten().flatten())
            .filter(|entry| entry.file_name().to_str().is_some_and(is_ours))
            .filter_map(|entry| Some((entry.metadata().ok()?, entry.path())))
            .collect();
        files.sort_by_key(|(metadata, _)| std::cmp::Reverse(metadata.modified().ok()));
        let mut bytes: u64 = files.iter().map(|(metadata, _)| metadata.len()).sum();
        // Going a tenth below the limit keeps sweeps rare.
        let room = if bytes > self.max_bytes { self.max_bytes - self.max_bytes / 10 } else { bytes };
        while let Some((metadata, file)) =
            files.pop_if(|(oldest, _)| bytes > room || age(oldest) > self.max_age)
        {
            _ = fs::remove_file(file);
            bytes -= metadata.len();
        }
        bytes
    }
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}
