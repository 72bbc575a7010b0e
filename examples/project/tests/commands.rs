//! The tools, on a small project.

use std::fs;
use std::process::Command;

#[test]
fn a_failing_test_is_found_and_mended() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("src")).unwrap();
    fs::write(
        folder.path().join("Cargo.toml"),
        "[package]\nname = 'sums'\nedition = '2024'\n[lib]\ndoctest = false\n",
    )
    .unwrap();
    fs::write(
        folder.path().join("src/lib.rs"),
        "#[test]\nfn adds() {\n    assert_eq!(1 + 1, 3);\n}\n",
    )
    .unwrap();
    let call = |words: &[&str], status: i32, expected: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_project"));
        let output = command
            .arg("call")
            .args(words)
            .current_dir(&folder)
            .env_remove("CARGO_TARGET_DIR")
            .output()
            .unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(status) && printed.contains(expected), "{printed}");
    };
    call(&["test"], 1, "right: 3");
    call(&["list", "path=."], 0, "src/");
    call(&["search", "text=1 + 1"], 0, "src/lib.rs:3: assert_eq!(1 + 1, 3);");
    call(&["edit", "path=src/lib.rs", "old=1", "new=2"], 1, "stands 2 times");
    call(&["edit", "path=src/lib.rs", "old=3", "new=2"], 0, "Edited");
    call(&["read", "path=./src/lib.rs"], 0, "1 + 1, 2");
    call(&["test", "name=adds"], 0, "1 passed");
    call(&["test", "name=--config=x"], 1, "/name");
    call(&["read", "path=../x"], 1, "outside the folders");
}
