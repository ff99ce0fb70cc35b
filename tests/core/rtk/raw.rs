use std::fs::{self, File};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use tower_terse::engine::raw::{FileStore, RawStore};
use tower_terse::engine::{Environment, RawOutputPointer};

use super::{compressor, exchange, send};

fn pointers(store: &Arc<FileStore>, config: Value, output: &str) -> Vec<RawOutputPointer> {
    let mut environment = Environment::default();
    environment.raw_store = Some(store.clone());
    send(&compressor(config, environment), &exchange("1", "bash", "./job", output)).1.rtk_raw_output_pointers
}

#[test]
fn retention_follows_its_setting() {
    let folder = tempfile::tempdir().unwrap();
    let store = Arc::new(FileStore::new(folder.path()));
    let quiet = "still waiting for the lock\n".repeat(20);
    let outputs = [
        &quiet,
        &format!("Exit code 1\n{quiet}"),
        &format!("{quiet}fatal: gave up"),
        "error: too short to cut",
    ];
    for (retention, kept) in [("never", [0, 0, 0, 0]), ("failures", [0, 1, 1, 0]), ("always", [1, 1, 1, 0])] {
        assert_eq!(
            outputs.map(|output| pointers(&store, json!({"rawOutputRetention": retention}), output).len()),
            kept
        );
    }
}

#[test]
fn an_original_is_redacted_then_cut_and_stored_once() {
    let folder = tempfile::tempdir().unwrap();
    let store = Arc::new(FileStore::new(folder.path().join("raw")));
    // The limit falls inside the key.
    let output = format!("{}AKIAIOSFODNN7EXAMPLE\n", "retrying!\n".repeat(101));
    let config = json!({"rawOutputRetention": "always", "rawOutputMaxBytes": 1024});
    let [first, again] = [(); 2].map(|()| pointers(&store, config.clone(), &output).remove(0));
    assert_eq!((&first, first.bytes, first.redacted), (&again, 1024, true));
    assert!(store.get(&first.id).unwrap().unwrap().ends_with("retrying!\n[REDACTED_AWS_"));
    assert_eq!(fs::read_dir(folder.path().join("raw")).unwrap().count(), 1);
    assert_eq!(store.get("../raw").unwrap(), None);
    #[cfg(unix)]
    for (path, mode) in [(first.path.unwrap().into(), 0o600), (folder.path().join("raw"), 0o700)] {
        assert_eq!(
            std::os::unix::fs::PermissionsExt::mode(&path.metadata().unwrap().permissions()) & 0o777,
            mode
        );
    }
}

#[test]
fn the_store_is_capped_by_size_and_age() {
    let folder = tempfile::tempdir().unwrap();
    let id = |number: u64| format!("{number:024x}");
    let file = |number| folder.path().join(id(number) + ".log");
    for (number, age) in [(1, 9000), (2, 200), (3, 100)] {
        fs::write(file(number), "x".repeat(100)).unwrap();
        let time = SystemTime::now() - Duration::from_secs(age);
        File::options().write(true).open(file(number)).unwrap().set_modified(time).unwrap();
    }
    let store = FileStore::new(folder.path()).limits(350, Duration::from_secs(3600));
    assert_eq!(store.get(&id(1)).unwrap(), None);
    store.put(&id(4), "x".repeat(200)).unwrap();
    drop(store);
    assert_eq!([1, 2, 3, 4].map(|number| file(number).exists()), [false, false, true, true]);
}
