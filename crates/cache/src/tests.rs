use super::*;
use std::os::unix::fs::{chown, symlink};
use std::time::Duration;
use tempfile::TempDir;

const OTHER_USER: u32 = 12_345;

fn key(number: u8) -> Key {
    Key::of(&[&[number]])
}

/// Entry 0 is there.
fn filled(max_bytes: u64) -> (TempDir, Cache) {
    let parent = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempdir().unwrap();
    let cache = Cache::open(&parent.path().join("a/b"), 0o755, max_bytes).unwrap();
    cache.put(key(0), b"code").unwrap();
    assert_eq!(cache.get(key(0)).unwrap(), b"code");
    (parent, cache)
}

fn chmod(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
fn an_entry_that_is_cut_changed_or_renamed_is_a_miss_and_is_replaced() {
    let (_parent, cache) = filled(MAX_BYTES);
    let (path, whole) = (cache.path(key(0)), fs::read(cache.path(key(0))).unwrap());
    for index in 0..whole.len() {
        let mut changed = whole.clone();
        changed[index] ^= 1;
        for bytes in [&changed, &whole[..index]] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(cache.get(key(0)), None);
        }
    }
    cache.put(key(0), b"code").unwrap();
    fs::copy(&path, cache.path(key(1))).unwrap();
    assert_eq!([0, 1].map(|number| cache.get(key(number)).is_some()), [true, false]);
}

#[test]
fn what_others_could_have_written_is_not_read() {
    let (parent, cache) = filled(MAX_BYTES);
    let (path, elsewhere) = (cache.path(key(0)), parent.path().join("elsewhere"));
    for (mode, is_read) in [(0o664, false), (0o646, false), (0o444, true)] {
        chmod(&path, mode);
        assert_eq!(cache.get(key(0)).is_some(), is_read, "{mode:o}");
    }
    // Only root can give a file away.
    if chown(&path, Some(OTHER_USER), None).is_ok() {
        assert_eq!(cache.get(key(0)), None);
        cache.put(key(0), b"code").unwrap();
    }
    fs::rename(&path, &elsewhere).unwrap();
    symlink(&elsewhere, &path).unwrap();
    assert_eq!(cache.get(key(0)), None);
}

#[test]
fn a_folder_that_others_could_change_is_not_used() {
    let (parent, cache) = filled(MAX_BYTES);
    let (above, link) = (parent.path().join("a"), parent.path().join("link"));
    symlink(&cache.folder, &link).unwrap();
    for (step, mode, is_used) in
        [(&cache.folder, 0o775, false), (&cache.folder, 0o1777, false), (&above, 0o777, false), (&above, 0o1777, true)]
    {
        chmod(step, mode);
        for way in [&cache.folder, &link] {
            assert_eq!(Cache::open(way, 0o755, MAX_BYTES).is_ok(), is_used, "{way:?} with {mode:o} on {step:?}");
        }
        chmod(step, 0o755);
    }
}

#[test]
fn the_entries_that_were_used_last_stay_and_so_do_other_files() {
    let (_parent, cache) = filled(3 * BLOCK_BYTES);
    let notes = cache.folder.join("notes.txt");
    fs::write(&notes, [0; 20_000]).unwrap();
    for number in 0..3 {
        cache.put(key(number), b"code").unwrap();
        let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(number.into());
        File::open(cache.path(key(number))).unwrap().set_modified(long_ago).unwrap();
    }
    cache.get(key(0)).unwrap();
    cache.put(key(3), b"code").unwrap();
    assert_eq!([0, 1, 2, 3].map(|number| cache.get(key(number)).is_some()), [true, false, true, true]);
    assert!(notes.exists());
}

#[test]
fn readers_see_whole_entries_while_others_write_and_trim() {
    let (_parent, cache) = filled(8 * BLOCK_BYTES);
    let work = || {
        let is_hit = |number: u8| {
            _ = cache.put(key(1 + number % 8), &[number % 8; 5000]);
            cache.get(key(1 + number % 7)).inspect(|payload| assert_eq!(payload, &[number % 7; 5000])).is_some()
        };
        (0..200).filter(|&number| is_hit(number)).count()
    };
    let hits = std::thread::scope(|scope| [(); 4].map(|()| scope.spawn(work)).map(|thread| thread.join().unwrap()));
    assert!(hits.iter().sum::<usize>() > 0);
}
