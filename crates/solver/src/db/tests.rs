use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempDir;

use super::*;

const USER_PERF: &str = "user/gfx90a68.HIP.0_1_0_solver.udb.txt";
const USER_FIND: &str = "user/gfx90a68.HIP.0_1_0_solver.ufdb.txt";

thread_local!(static WARNINGS: RefCell<Vec<String>> = RefCell::default());

fn open(root: &Path, target: &str, compute_units: u32) -> Databases {
    let folders = Folders { system: Some(root.join("system")), user: Some(root.join("user")) };
    let warn = |warning: &str| WARNINGS.with_borrow_mut(|all| all.push(warning.into()));
    Databases::new(&folders, target.parse().unwrap(), compute_units, warn)
}

/// The databases of a gfx90a with 104 compute units, in a folder that has these files.
fn with_files(files: &[(&str, &[u8])]) -> (TempDir, Databases) {
    let root = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }
    let databases = open(root.path(), "gfx90a", 104);
    (root, databases)
}

fn entry(solver: &str, time_ms: f64) -> FindEntry {
    FindEntry { solver: solver.into(), time_ms, workspace: 512, algorithm: "Algo".into() }
}

#[test]
fn what_is_stored_is_written_as_records_and_read_back() {
    let (root, db) = with_files(&[]);
    assert_eq!((db.find("k"), db.perf("k", "A")), (vec![], None));
    assert!(!root.path().join("user").exists());
    db.store_find("k", &[entry("A", 0.5), entry("B", 3.0)], &[]).unwrap();
    db.store_find("k", &[entry("B", 0.0412)], &[]).unwrap();
    for (key, solver, params) in [("k", "A", "1,2"), ("j", "A", "3"), ("k", "B", "4")] {
        db.store_perf(key, solver, params).unwrap();
    }
    let text = |name| fs::read_to_string(root.path().join(name)).unwrap();
    assert_eq!(text(USER_FIND), "k=A:0.5,512,Algo;B:0.0412,512,Algo\n");
    assert_eq!(text(USER_PERF), "k=A:1,2;B:4\nj=A:3\n");
    assert_eq!(db.find("k"), [entry("B", 0.0412), entry("A", 0.5)]);
    assert_eq!(db.perf("k", "B").unwrap(), "4");
    assert_eq!(WARNINGS.take(), [""; 0]);
}

#[test]
fn the_user_overrides_perf_by_solver_and_find_by_record() {
    let (root, db) = with_files(&[
        ("system/gfx90a68.db.txt", b"k=A:1;B:2"),
        ("system/gfx90a68.HIP.fdb.txt", b"k=A:1,512,Algo;B:2,512,Algo"),
    ]);
    assert_eq!(db.find("k"), [entry("A", 1.0), entry("B", 2.0)]);
    db.store_perf("k", "A", "9").unwrap();
    db.store_find("k", &[entry("B", 7.0)], &[]).unwrap();
    assert_eq!(db.perf_candidates("k", "A"), ["9", "1"]);
    assert_eq!(db.perf("k", "B").unwrap(), "2");
    assert_eq!(db.find("k"), [entry("B", 7.0)]);
    assert_eq!(fs::read(root.path().join("system/gfx90a68.db.txt")).unwrap(), b"k=A:1;B:2");
}

#[test]
fn the_system_file_is_that_of_the_nearest_compute_unit_count() {
    let (root, _) = with_files(&[
        ("system/gfx90a_60.db.txt", b"k=A:60"),
        ("system/gfx90a68.db.txt", b"k=A:104"),
        ("system/gfx90a6e.db.txt", b"k=A:110"),
        ("system/gfx90a_xnack68.db.txt", b"k=A:xnack"),
        ("system/gfx90a_200.db.txt", b"k=A:misnamed"),
        ("system/gfx942130.db.txt", b"k=A:304"),
    ]);
    for (target, count, wanted) in [
        ("gfx90a", 64, Some("60")),
        ("gfx90a:sramecc+:xnack-", 104, Some("104")),
        ("gfx90a", 107, Some("104")),
        ("gfx90a", 200, Some("110")),
        ("gfx90a:xnack+", 110, Some("xnack")),
        ("gfx942", 228, Some("304")),
        ("gfx908", 104, None),
    ] {
        let found = open(root.path(), target, count).perf("k", "A");
        assert_eq!(found.as_deref(), wanted, "{target} with {count}");
    }
}

#[test]
fn malformed_text_is_skipped_once_aloud_and_survives_a_write() {
    let foreign: &[u8] = b"# notes\n\n\xff\xfe=X:1\nnext=Later:a b\n";
    let before = [foreign, b"k=A:1,512,Algo;junk;B:-1,0,Algo;C:1,2\nk=A:9,0,Algo;D:2,512,Algo"];
    let (root, db) = with_files(&[(USER_FIND, &before.concat())]);
    for _ in 0..2 {
        assert_eq!(db.find("k"), [entry("A", 1.0), entry("D", 2.0)]);
    }
    let [warning] = WARNINGS.take().try_into().unwrap();
    assert!(warning.ends_with("ufdb.txt:1: skipping a malformed record, and 3 more"), "{warning}");
    db.store_find("k", &[entry("A", 5.0)], &[]).unwrap();
    let after = [foreign, b"k=junk;B:-1,0,Algo;C:1,2;A:5,512,Algo\nk=D:2,512,Algo\n"];
    assert_eq!(fs::read(root.path().join(USER_FIND)).unwrap(), after.concat());
}

#[test]
fn files_saved_on_windows_are_read_and_keep_their_line_ends() {
    let text = "\u{feff}k=A:1 \r\nj=B:2;\r\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    for bytes in [text.as_bytes().to_vec(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let (root, db) = with_files(&[(USER_PERF, &bytes)]);
        assert_eq!([db.perf("k", "A").unwrap(), db.perf("j", "B").unwrap()], ["1", "2"]);
        db.store_perf("j", "C", "3").unwrap();
        assert_eq!(fs::read(root.path().join(USER_PERF)).unwrap(), b"k=A:1 \r\nj=B:2;C:3\r\n");
    }
}

#[test]
fn a_lone_carriage_return_ends_a_record() {
    let (_root, db) = with_files(&[(USER_FIND, b"j=B:2,512,Algo\rk=A:1, 512, Algo\r")]);
    assert_eq!((db.find("k"), db.find("j")), (vec![entry("A", 1.0)], vec![entry("B", 2.0)]));
}

#[test]
fn a_later_format_is_neither_read_nor_written() {
    let later = b"# format 2\nk=A:2\n";
    let (root, db) =
        with_files(&[(USER_PERF, later), ("system/gfx90a68.db.txt", b"# format 1\nk=A:1")]);
    assert_eq!(db.perf_candidates("k", "A"), ["1"]);
    let refusal = "udb.txt: it has format 2, and this solver reads up to 1";
    let [warning] = WARNINGS.take().try_into().unwrap();
    assert!(warning.ends_with(refusal), "{warning}");
    assert!(db.store_perf("k", "A", "3").unwrap_err().to_string().ends_with(refusal));
    assert_eq!(fs::read(root.path().join(USER_PERF)).unwrap(), later);
}

#[test]
fn the_databases_of_the_first_release_open_whole() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/formats/1/solver");
    let db = open(&samples, "gfx90a", 104);
    let found = db.find("3-6-6-3x3-8-6-6-2-1x1-1x1-1x1-0-NCHW-FP32-F");
    let found = Vec::from_iter(found.iter().map(|it| (&*it.solver, it.time_ms, it.workspace)));
    assert_eq!(found, [("ConvDirectFwd", 1.0, 0), ("ConvGemmFwdIm2col", 2.0, 7936)]);
    let key = "2x3x6x6x1x3x3x1x8x2x1x1x0x1x1x0x1x1x0x0x1xNCHWxFP32xF";
    let tuned = ["ConvDirectFwd", "ConvGemmFwdIm2col"].map(|solver| db.perf(key, solver).unwrap());
    assert_eq!(tuned, ["1,128", "128x128x16_t256_v4_b2_s1"]);
    assert_eq!(WARNINGS.take(), [""; 0]);
}

#[test]
fn joined_files_with_byte_order_marks_are_read_whole() {
    let (_root, db) = with_files(&[(USER_PERF, "\u{feff}a=A:1\n\u{feff}b=A:2\n".as_bytes())]);
    assert_eq!(db.perf_candidates("b", "A"), ["2"]);
    assert_eq!(WARNINGS.take(), [""; 0]);
}

#[test]
fn a_line_of_utf_16_that_becomes_the_first_hides_no_record() {
    let (_root, db) = with_files(&[(USER_PERF, b"a=A:1\n\xff\xfex\0\nb=A:2\n")]);
    db.store_perf("a", "A", "3").unwrap();
    assert_eq!([db.perf_candidates("a", "A"), db.perf_candidates("b", "A")], [["3"], ["2"]]);
}

#[test]
fn a_write_that_cannot_be_done_changes_nothing() {
    let (root, db) = with_files(&[(USER_PERF, b"k=A:1\n"), (USER_FIND, b"\xff\xfek")]);
    for [key, solver, params] in
        [["k=", "A", "1"], ["k", "A;", "1"], ["k", "A", "1\n"], ["k", "A", ""]]
    {
        assert_eq!(
            db.store_perf(key, solver, params).unwrap_err().kind(),
            io::ErrorKind::InvalidData
        );
    }
    for time in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        let error = db.store_find("k", &[entry("A", 1.0), entry("B", time)], &[]).unwrap_err();
        assert!(error.to_string().contains("cannot hold"), "{error}");
    }
    let error = db.store_find("k", &[entry("A", 1.0)], &[]).unwrap_err().to_string();
    assert!(error.ends_with("ufdb.txt: it is broken UTF-16"), "{error}");
    fs::create_dir(root.path().join(USER_PERF).with_added_extension("new")).unwrap();
    assert!(db.store_perf("k", "A", "2").unwrap_err().to_string().starts_with("cannot update"));
    assert_eq!(fs::read(root.path().join(USER_PERF)).unwrap(), b"k=A:1\n");
    assert_eq!(fs::read(root.path().join(USER_FIND)).unwrap(), b"\xff\xfek");
}

#[test]
fn a_reader_sees_what_another_wrote_since() {
    let (root, reader) = with_files(&[(USER_PERF, b"k=A:0\n")]);
    // Only a file of this age is cached.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    let writer = open(root.path(), "gfx90a", 104);
    for value in 0..9 {
        assert_eq!(reader.perf("k", "A").unwrap(), value.to_string());
        writer.store_perf("k", "A", &(value + 1).to_string()).unwrap();
    }
}

#[test]
fn folders_follow_the_variables_and_never_default_to_miopens() {
    let (root, _) = with_files(&[("usr/share/solver/db/gfx90a68.db.txt", b"")]);
    let at = |path: &str| root.path().join(path);
    let choose = |set: &[&str], own_file: &str| {
        let variable = |name: &str| set.contains(&name).then(|| at(name).into());
        let folders = Folders::choose(variable, Some(&at("home")), Some(&at(own_file)));
        [folders.system, folders.user]
    };
    let wanted = |system: &str, user: &str| [Some(at(system)), Some(at(user))];
    let tuna = ["MIOPEN_SYSTEM_DB_PATH", "MIOPEN_USER_DB_PATH"];
    let own = ["SOLVER_SYSTEM_DB_PATH", "SOLVER_USER_DB_PATH"];
    for own_file in ["usr/bin/fin", "usr/lib/x86_64-linux-gnu/libsolver.so.0"] {
        assert_eq!(choose(&[], own_file), wanted("usr/share/solver/db", "home/.config/solver"));
    }
    assert_eq!(choose(&["XDG_CONFIG_HOME"], "a/b/c"), [None, Some(at("XDG_CONFIG_HOME/solver"))]);
    assert_eq!(choose(&tuna, "usr/bin/fin"), wanted(tuna[0], tuna[1]));
    assert_eq!(choose(&[tuna, own].concat(), "usr/bin/fin"), wanted(own[0], own[1]));
}

#[test]
fn a_lock_ends_even_if_a_child_has_its_file_open() {
    let (root, _) = with_files(&[]);
    let lock = file::Lock::take(&root.path().join("db")).unwrap();
    let _as_after_a_fork = lock.0.try_clone().unwrap();
    let next = fs::File::open(root.path().join("db.lock")).unwrap();
    assert!(next.try_lock().is_err());
    drop(lock);
    next.try_lock().unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_writer_needs_no_right_to_write_the_files_that_another_left() {
    let names = ["", ".lock", ".new"].map(|ending| format!("{USER_PERF}{ending}"));
    let (root, db) = with_files(&names.each_ref().map(|name| (name.as_str(), &b"k=A:1\n"[..])));
    let paths = names.map(|name| root.path().join(name));
    paths.iter().for_each(|path| rocsmith_os::fs::set_mode(path, 0o444).unwrap());
    let write = move || {
        const CAPABILITIES_VERSION: u32 = 0x2008_0522;
        let (mut header, none) = ([CAPABILITIES_VERSION, 0], [0u32; 6]);
        // Without its capabilities, this one thread heeds modes even as root.
        // SAFETY: both arrays have the sizes that this version reads.
        unsafe { libc::syscall(libc::SYS_capset, header.as_mut_ptr(), none.as_ptr()) };
        assert!(fs::File::options().write(true).open(&paths[1]).is_err());
        db.store_perf("k", "B", "2").unwrap();
        assert_eq!(fs::read(&paths[0]).unwrap(), b"k=A:1;B:2\n");
    };
    std::thread::spawn(write).join().unwrap();
}

/// Each process is this test again, which then only writes.
#[test]
fn threads_and_processes_that_write_at_once_lose_nothing() {
    const WRITERS_FOLDER: &str = "SOLVER_TEST_WRITERS_FOLDER";
    const ROUNDS: usize = 12;
    let (processes, threads) = (3, 3);
    if let Some(root) = std::env::var_os(WRITERS_FOLDER) {
        let db = &open(Path::new(&root), "gfx90a", 104);
        let write = move |thread| {
            for round in 0..ROUNDS {
                let name = |half| format!("S{}-{thread}-{round}{half}", std::process::id());
                db.store_find("k", &[entry(&name('a'), 1.0), entry(&name('b'), 1.0)], &[]).unwrap();
            }
        };
        return std::thread::scope(|scope| {
            (0..threads).for_each(|thread| drop(scope.spawn(move || write(thread))));
        });
    }
    let (root, db) = with_files(&[]);
    let mut writer = Command::new(std::env::current_exe().unwrap());
    writer
        .arg("processes_that_write_at_once")
        .env(WRITERS_FOLDER, root.path())
        .stdout(Stdio::null());
    let writers: Vec<_> = (0..processes).map(|_| writer.spawn().unwrap()).collect();
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut seen = 0;
            while !done.load(Ordering::Relaxed) {
                let now = db.find("k").len();
                assert!(now >= seen && now % 2 == 0, "{now} entries after {seen}");
                seen = now;
            }
            assert_eq!(WARNINGS.take(), [""; 0]);
        });
        let ends: Vec<_> = writers.into_iter().map(|mut writer| writer.wait()).collect();
        done.store(true, Ordering::Relaxed);
        assert!(ends.into_iter().all(|end| end.unwrap().success()));
    });
    assert_eq!(db.find("k").len(), processes * threads * ROUNDS * 2);
}
