//! `install` and `uninstall`, in a home folder of the test's own.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Ran, run, workshop};

pub struct Home(pub TempDir);

impl Home {
    pub fn with(name: &str, text: &str) -> (Self, PathBuf) {
        let home = Self(tempfile::tempdir().unwrap());
        let file = home.0.path().join(name);
        if !text.is_empty() {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, text).unwrap();
        }
        (home, file)
    }

    fn run(&self, line: &str) -> Ran {
        self.enter(&mut workshop(&line.split(' ').collect::<Vec<_>>()))
    }

    pub fn enter(&self, command: &mut Command) -> Ran {
        for variable in [
            "CLAUDE_CONFIG_DIR",
            "CODEX_HOME",
            "COPILOT_HOME",
            "GEMINI_CLI_HOME",
            "XDG_CONFIG_HOME",
        ] {
            command.env_remove(variable);
        }
        let home = self.0.path();
        command.env("APPDATA", home.join(APPS)).env("LOCALAPPDATA", home.join("local"));
        run(command.env("HOME", home).env("USERPROFILE", home), "")
    }
}

pub const APPS: &str =
    if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

pub fn read(file: &PathBuf) -> String {
    fs::read_to_string(file).unwrap()
}

#[test]
fn each_host_gets_its_own_form_in_its_own_file() {
    for (host, name, command) in [
        ("claude-code", ".claude.json".to_owned(), "/mcpServers/workshop/command"),
        (
            "claude-desktop",
            format!("{APPS}/Claude/claude_desktop_config.json"),
            "/mcpServers/workshop/command",
        ),
        ("cursor", ".cursor/mcp.json".to_owned(), "/mcpServers/workshop/command"),
        ("vscode", ".copilot/mcp-config.json".to_owned(), "/mcpServers/workshop/command"),
        ("gemini", ".gemini/settings.json".to_owned(), "/mcpServers/workshop/command"),
        ("opencode", ".config/opencode/opencode.json".to_owned(), "/mcp/workshop/command/0"),
    ] {
        let (home, file) = Home::with(&name, "");
        let printed = home.run(&format!("install {host} --print")).json();
        home.run(&format!("uninstall {host}")).printed();
        assert_eq!(fs::read_dir(&home.0).unwrap().count(), 0);

        home.run(&format!("install {host}")).printed();
        assert_eq!(read(&file).parse::<Value>().unwrap(), printed);
        let program = printed.pointer(command).unwrap().as_str().unwrap();
        assert_eq!(fs::canonicalize(program).unwrap(), fs::canonicalize(crate::PROGRAM).unwrap());
    }
}

const COMMENTED: &str = "\u{feff}// Mine.\n{\n\t\"big\": 12345678901234567890.10, /* exact */\n\t\"mcpServers\": {\n\t\t// Caf\u{e9}\n\t\t\"other\": {\"command\": \"x\"},\n\t},\n}\n";
const TABLES: &str = "# Mine.\nmodel = 'm'  # here\nnote = \"\"\"\ntwo\n\nlines\"\"\"\n\n[mcp_servers.other]\ncommand = \"x\"\n\n# Next.\n[profile]\nn = 0x10\n# End.\n";

#[test]
fn all_else_stays_and_uninstall_gives_the_file_back() {
    let mixed = TABLES.replacen('\n', "\r\n", 4);
    for (host, name, text) in [
        ("gemini", ".gemini/settings.json", COMMENTED),
        ("gemini", ".gemini/settings.json", &COMMENTED.replace('\n', "\r\n")),
        ("opencode", ".config/opencode/opencode.jsonc", &COMMENTED.replace("mcpServers", "mcp")),
        (
            "claude-code",
            ".claude.json",
            &COMMENTED.replace("\"x\"", r#""\ud83d \\ud83d \uDE00 \ud83d\ude00""#),
        ),
        ("codex", ".codex/config.toml", TABLES),
        ("codex", ".codex/config.toml", &format!("\u{feff}{}", TABLES.replace('\n', "\r\n"))),
        ("codex", ".codex/config.toml", &mixed),
        ("codex", ".codex/config.toml", "mcp_servers.other.command = 'x'\nmodel = 'm'\n"),
        ("codex", ".codex/config.toml", "# Only a comment.\n"),
    ] {
        let (home, file) = Home::with(name, text);
        home.run(&format!("install {host} --env KEY=a\"b\\c")).printed();
        let installed = read(&file);
        let mut lines = installed.split_inclusive('\n');
        assert!(
            text.split_inclusive('\n').all(|line| lines.any(|kept| kept == line)),
            "{installed:?}"
        );
        if !text.replace("\r\n", "").contains('\n') {
            assert!(!installed.replace("\r\n", "").contains('\n'), "{installed:?}");
        }
        assert!(home.run(&format!("install {host}")).printed().contains("already registered"));
        assert_eq!(read(&file), installed);
        home.run(&format!("uninstall {host}")).printed();
        assert_eq!(read(&file), text);
    }
}

#[test]
fn comments_stay_in_their_toml_table() {
    let (home, file) = Home::with(".codex/config.toml", TABLES);
    home.run("install codex --env A=1").printed();
    assert!(read(&file).starts_with(TABLES), "{}", read(&file));

    let own = "command = 'workshop'";
    for (before, entry, after) in [
        (
            "[mcp_servers.a]\nx = 1\n# x = 2\n",
            format!("[mcp_servers.workshop]\n{own}\n"),
            "\n[b]\ny = 1\n",
        ),
        ("[mcp_servers]\n# a = {}\n", format!("workshop = {{ {own} }}\n"), "b = {}\n"),
        ("[mcp_servers]\n# a = {}\n", format!("workshop = {{ {own} }}\n"), "[b]\n"),
    ] {
        let (home, file) = Home::with(".codex/config.toml", &[before, &entry, after].concat());
        home.run("uninstall codex").printed();
        assert_eq!(read(&file), [before, after].concat());
    }
}

#[test]
fn an_inline_table_gets_an_inline_entry() {
    let (home, file) =
        Home::with(".codex/config.toml", "mcp_servers = { other = { command = 'x' } }\n");
    home.run("install codex --env A=1").printed();
    assert!(
        read(&file).lines().count() == 1 && read(&file).contains("other = { command = 'x' }"),
        "{}",
        read(&file)
    );
    assert!(home.run("install codex --env A=1").printed().contains("already registered"));
}

#[test]
fn a_moved_program_keeps_the_users_own_settings() {
    let entry = json!({"command": "/old/workshop", "args": ["--database", "/mine", "stdio"], "env": {"TOKEN": "t"}, "trust": true});
    let (home, file) = Home::with(
        ".gemini/settings.json",
        &json!({"mcpServers": {"workshop": entry}}).to_string(),
    );
    let told = home.run("install gemini --env MORE=1").printed();
    assert!(told.contains("It keeps its arguments, `--database /mine stdio`"), "{told}");
    let entry = read(&file).parse::<Value>().unwrap()["mcpServers"]["workshop"].take();
    assert_ne!(entry["command"], "/old/workshop");
    assert_eq!(
        [&entry["args"], &entry["env"], &entry["trust"]],
        [
            &json!(["--database", "/mine", "stdio"]),
            &json!({"TOKEN": "t", "MORE": "1"}),
            &json!(true)
        ]
    );
}

#[test]
fn arguments_that_would_not_start_this_server_are_replaced() {
    let entry = "[mcp_servers.workshop]\ncommand = 'workshop'\nargs = ['serve']\n";
    let (home, file) = Home::with(".codex/config.toml", entry);
    let told = home.run("install codex").printed();
    assert!(told.contains("were `serve`, and are now `stdio`"), "{told}");
    assert!(read(&file).contains("stdio") && !read(&file).contains("'serve'"));
}

#[test]
fn an_option_of_the_program_is_registered_or_refused_but_never_dropped() {
    let own = |words: [&str; 4]| run(workshop(&words).env("WORKSHOP", "own"), "");
    let settings = own(["--read-only", "install", "cursor", "--print"]).json();
    assert_eq!(settings["mcpServers"]["workshop"]["args"], json!(["--read-only", "stdio"]));
    own(["install", "cursor", "--print", "--read-only"])
        .assert_failed(2, "write `--read-only` before `install`");
}

#[test]
fn a_file_that_is_not_understood_is_left_untouched() {
    for (host, name, text, reason) in [
        ("cursor", ".cursor/mcp.json", "{\"a\": 1 \"b\": 2}", "not valid JSON"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {", "not valid JSON"),
        ("cursor", ".cursor/mcp.json", "[]", "no JSON object"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": []}", "`mcpServers` is no object"),
        ("cursor", ".cursor/mcp.json", "{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (
            "cursor",
            ".cursor/mcp.json",
            "{\"mcpServers\": {\"workshop\": {\"url\": \"u\"}}}",
            "another server",
        ),
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers.workshop]\ncommand = 'npx'",
            "another server",
        ),
        (
            "codex",
            ".codex/config.toml",
            "[mcp_servers.workshop]\ncommand = 'workshop.py'",
            "another server",
        ),
        ("codex", ".codex/config.toml", "[mcp_servers", "not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = 1", "`mcp_servers` is no table"),
    ] {
        let (home, file) = Home::with(name, text);
        home.run(&format!("install {host}")).assert_failed(1, reason);
        home.run(&format!("uninstall {host}"));
        assert_eq!(read(&file), text);
        assert_eq!(fs::read_dir(file.parent().unwrap()).unwrap().count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_permissions_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let mode = |file: &PathBuf| fs::metadata(file).unwrap().permissions().mode() & 0o777;
    let (home, target) = Home::with("dotfiles/claude.json", "{}");
    let link = home.0.path().join(".claude.json");
    symlink("dotfiles/claude.json", &link).unwrap();
    fs::set_permissions(&target, PermissionsExt::from_mode(0o640)).unwrap();
    home.run("install claude-code").printed();
    assert!(link.is_symlink() && read(&target).contains("workshop") && mode(&target) == 0o640);

    home.run("install cursor").printed();
    assert_eq!(mode(&home.0.path().join(".cursor/mcp.json")), 0o600);
}
