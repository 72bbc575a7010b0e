//! The store in a file.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use litemcp::store::{Sqlite, Store};
use litemcp::testing::check_store;

use super::HOUR;
use crate::support::{assert_says, eventually};

#[test]
fn it_passes_the_check() {
    let folder = tempfile::tempdir().unwrap();
    check_store(&Sqlite::open(folder.path().join("store.db")).unwrap()).unwrap();
}

#[test]
fn several_may_create_and_share_one_file() {
    let folder = tempfile::tempdir().unwrap();
    let claim_all = || {
        let store = Sqlite::open(folder.path().join("store.db")).unwrap();
        (0..50).filter(|n| store.swap(&n.to_string(), None, Some(b"mine"), HOUR).unwrap()).count()
    };
    let claimed: usize = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(claim_all)).into_iter().map(|one| one.join().unwrap()).sum()
    });
    assert_eq!(claimed, 50);
}

#[test]
fn what_has_expired_is_wiped_from_the_files_though_nothing_is_written() {
    let folder = tempfile::tempdir().unwrap();
    let store = Sqlite::open(folder.path().join("store.db")).unwrap();
    let is_readable = || {
        let files = fs::read_dir(folder.path())
            .unwrap()
            .map(|file| fs::read(file.unwrap().path()).unwrap());
        { files }.any(|bytes| bytes.windows(6).any(|part| part == b"secret"))
    };
    store.swap("brief", None, Some(b"secret"), Duration::from_millis(1)).unwrap();
    assert!(is_readable());
    let _server = crate::support::builder().store(store).build().unwrap();
    eventually(|| !is_readable());
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_its_files_unless_the_operator_has_chosen_otherwise() {
    use std::os::unix::fs::PermissionsExt;

    for (before, after) in [(None, 0o600), (Some(0o644), 0o600), (Some(0o660), 0o660)] {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("store.db");
        if let Some(mode) = before {
            fs::write(&file, "").unwrap();
            fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        }
        let _store = Sqlite::open(&file).unwrap();
        let mode = |file: std::io::Result<fs::DirEntry>| {
            file.unwrap().metadata().unwrap().permissions().mode() & 0o777
        };
        assert_eq!(fs::read_dir(folder.path()).unwrap().map(mode).collect::<Vec<_>>(), [after; 3]);
    }
}

#[test]
fn a_file_of_version_1_opens_and_one_of_a_later_version_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("store.db");
    fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/stores/version-1.sqlite"), &file)
        .unwrap();
    assert_eq!(Sqlite::open(&file).unwrap().read("kept").unwrap().unwrap().0, b"whole\0\xff");

    rusqlite::Connection::open(&file)
        .unwrap()
        .execute("UPDATE litemcp_format SET version = 2", [])
        .unwrap();
    let before = fs::read(&file).unwrap();
    assert_says(Sqlite::open(&file).unwrap_err(), "has format 2");
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn a_path_that_cannot_be_a_store_is_named() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("text"), "no database ".repeat(100)).unwrap();
    for name in ["text", "missing/store.db"] {
        assert_says(Sqlite::open(folder.path().join(name)).unwrap_err(), name);
    }
}

#[test]
fn a_backup_that_is_reading_holds_up_no_write_and_only_delays_the_wiping() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("store.db");
    let store = Sqlite::open(&file).unwrap();
    store.swap("brief", None, Some(b"secret"), Duration::from_millis(1)).unwrap();
    let backup = rusqlite::Connection::open(&file).unwrap();
    backup.execute_batch("BEGIN; SELECT count(*) FROM litemcp_values").unwrap();

    // A checkpoint that waited for the backup would hold the write lock for five seconds.
    let other_process = rusqlite::Connection::open(&file).unwrap();
    other_process.busy_timeout(Duration::from_secs(2)).unwrap();
    let _server = crate::support::builder().store(store).build().unwrap();
    let rows = "SELECT count(*) FROM litemcp_values";
    eventually(|| other_process.query_row(rows, [], |row| row.get::<_, i64>(0)) == Ok(0));
    thread::sleep(Duration::from_millis(100));
    other_process.execute_batch("BEGIN IMMEDIATE; COMMIT").unwrap();

    backup.execute_batch("COMMIT").unwrap();
    eventually(|| fs::metadata(folder.path().join("store.db-wal")).unwrap().len() == 0);
}
