//! `cargo litemcp`, on a server that builds in a moment. `.ci/clients` runs it on a real one.

mod dev;
mod package;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// A workspace with the program `app`, and its path dependency `words`.
struct Workspace(TempDir);

impl Workspace {
    fn new() -> Self {
        let this = Self(tempfile::Builder::new().prefix("with space").tempdir().unwrap());
        this.save("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'words']\n");
        this.save("words/Cargo.toml", "[package]\nname = 'words'\nedition = '2024'\n");
        this.save(
            "app/Cargo.toml",
            "[package]\nname = 'app'\nversion = '1.2.0-beta.3'\nedition = '2024'\nlicense = 'MIT'\n\
             [dependencies]\nwords.path = '../words'\n[features]\nloud = []\n",
        );
        this.save("app/src/main.rs", include_str!("server.rs.txt"));
        this.say("one", "say");
        this
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn save(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Sets what each call gives, and the name of the one tool.
    fn say(&self, word: &str, tool: &str) {
        self.save(
            "words/src/lib.rs",
            &format!("pub const WORD: &str = {word:?};\npub const TOOL: &str = {tool:?};\n"),
        );
    }

    fn command(&self, words: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_cargo-litemcp"));
        command.arg("litemcp").args(words).current_dir(&self.0).env("CARGO_TARGET_DIR", "shared");
        command
    }
}
