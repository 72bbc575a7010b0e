//! `install` writes an entry that works, and goes on working.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::install::{APPS, Home, read};
use crate::{PROGRAM, shop, workshop};

fn entry(file: &PathBuf, name: &str) -> Value {
    read(file).parse::<Value>().unwrap()["mcpServers"][name].take()
}

#[test]
fn a_secret_goes_into_the_environment_however_it_was_given() {
    for (line, variables, arguments) in [
        ("--token sesame --read-only install cursor", json!({}), json!(["--read-only", "stdio"])),
        ("--token=sesame install cursor", json!({}), json!(["stdio"])),
        (
            "-vt sesame --region sesame install cursor",
            json!({}),
            json!(["-v", "--region", "sesame", "stdio"]),
        ),
        ("-tsesame install cursor", json!({"SHOP_TOKEN": "other"}), json!(["stdio"])),
        ("install cursor", json!({"SHOP_TOKEN": "sesame"}), json!(["stdio"])),
        ("install cursor --env SHOP_TOKEN=sesame", json!({}), json!(["stdio"])),
        (
            "--key k mcp -t sesame install cursor",
            json!({"WORKSHOP": "shop nested"}),
            json!(["mcp", "stdio"]),
        ),
    ] {
        let (home, file) = Home::with(".cursor/mcp.json", "");
        let variables = variables
            .as_object()
            .unwrap()
            .iter()
            .map(|(name, value)| (name, value.as_str().unwrap()));
        home.enter(shop(line).envs(variables)).printed();
        let entry = entry(&file, "the_shop");
        assert_eq!(
            [&entry["args"], &entry["env"]["SHOP_TOKEN"]],
            [&arguments, &json!("sesame")],
            "{line}"
        );
    }
}

#[test]
fn an_entry_that_would_not_start_is_not_written_and_an_earlier_one_counts() {
    let (home, file) = Home::with(".cursor/mcp.json", "");
    home.enter(&mut shop("install cursor")).assert_failed(2, "SHOP_TOKEN");
    home.enter(&mut shop("-t expired-token install cursor"))
        .assert_failed(1, "has refused [secret]");
    home.enter(&mut shop("-t x --tools reed install cursor")).assert_failed(1, "no tool matches");
    assert!(!file.exists());
    home.enter(shop("-t old --read-only install cursor").env("SHOP_REGION", "north")).printed();
    assert!(home.enter(&mut shop("install cursor")).printed().contains("already registered"));
    home.enter(&mut shop("-t new install cursor")).printed();
    let entry = entry(&file, "the_shop");
    assert_eq!(
        [&entry["args"][0], &entry["env"]],
        [&json!("--read-only"), &json!({"SHOP_TOKEN": "new", "SHOP_REGION": "north"})]
    );
}

#[test]
fn paths_become_absolute() {
    let (home, _) = Home::with("data/file", "x");
    let arguments = |command: &mut Command, name| {
        let printed =
            home.enter(command.args(["install", "cursor", "--print"]).current_dir(&home.0)).json();
        serde_json::from_value::<Vec<String>>(printed["mcpServers"][name]["args"].clone()).unwrap()
    };
    let is_in_home =
        |word: &str, name| Path::new(word).is_absolute() && Path::new(word).ends_with(name);
    let words = arguments(&mut shop("--workspace proj --log=new.log --region data a"), "the_shop");
    assert!(
        is_in_home(&words[1], "proj")
            && is_in_home(&words[2][6..], "new.log")
            && is_in_home(&words[5], "a"),
        "{words:?}"
    );
    assert_eq!(words[4], "data");
    for (typed, name) in [("./proj", "proj"), ("data/file", "file"), ("data/../data", "data")] {
        let words = arguments(workshop(&["--root", typed]).env("WORKSHOP", "own"), "workshop");
        assert!(is_in_home(&words[1], name) && !words[1].contains(".."), "{words:?}");
    }
}

#[test]
fn a_project_gets_no_secret() {
    for (host, name, reference) in [
        ("claude-code", ".mcp.json", "${SHOP_TOKEN:-}"),
        ("codex", ".codex/config.toml", r#"env_vars = ["SHOP_TOKEN"]"#),
        ("cursor", ".cursor/mcp.json", "${env:SHOP_TOKEN}"),
        ("gemini", ".gemini/settings.json", "${SHOP_TOKEN:-}"),
        ("opencode", "opencode.json", "{env:SHOP_TOKEN}"),
    ] {
        for given in ["", "-t sesame"] {
            let (home, _) = Home::with("project/file", "x");
            let folder = home.0.path().join("project");
            let run = |line: &str| {
                home.enter(shop(&format!("{line} {host} --project")).current_dir(&folder))
            };
            let printed = run(&format!("{given} ./src install")).printed();
            assert!(
                ["Set SHOP_TOKEN before", "put the program on PATH"]
                    .iter()
                    .all(|told| printed.contains(told))
            );
            let text = read(&folder.join(name));
            assert!(
                text.contains(reference) && text.contains("\"./src\"") && !text.contains("sesame"),
                "{text}"
            );
            run("install --env OTHER=x").assert_failed(2, "may be a secret");
            assert!(run("uninstall").printed().contains("Removed"));
        }
    }
}

#[test]
fn the_entry_goes_into_the_file_that_the_host_reads() {
    let older_vs_code = json!({"servers": {"workshop": {"command": "/old/workshop"}}}).to_string();
    let mut cases = vec![
        ("claude-code", ".claude/.config.json".to_owned(), "{}"),
        ("opencode", ".config/opencode/opencode.jsonc".to_owned(), "{}"),
        ("vscode", format!("{APPS}/Code/User/mcp.json"), &older_vs_code),
    ];
    let packaged = "local/Packages/Claude_1/LocalCache/Roaming/Claude/claude_desktop_config.json";
    cases.extend(cfg!(windows).then(|| ("claude-desktop", packaged.to_owned(), "{}")));
    for (host, name, text) in cases {
        let (home, file) = Home::with(&name, text);
        if host == "opencode" {
            fs::write(file.with_extension("json"), "{}").unwrap();
        }
        home.enter(&mut workshop(&["install", host])).printed();
        assert!(read(&file).contains("stdio"), "{host}");
        let overview = home.enter(&mut workshop(&["install"])).printed();
        let row = overview.lines().find(|row| row.trim().starts_with(host)).unwrap();
        assert!(
            row.contains("registered as `workshop`")
                && overview.matches("registered as").count() == 1,
            "{overview}"
        );
        home.enter(&mut workshop(&["uninstall", host])).printed();
        assert!(!read(&file).contains("workshop"));
    }
}

#[test]
fn what_a_host_would_change_is_escaped_or_refused() {
    let (home, file) = Home::with(".gemini/settings.json", "");
    home.enter(&mut shop("-t pa$word install gemini")).printed();
    assert_eq!(entry(&file, "the-shop")["env"]["SHOP_TOKEN"], r"pa${LITEMCP_DOLLAR:-\$}word");
    home.enter(&mut shop("-t x install gemini --name a_b")).assert_failed(2, "policies");
    home.enter(&mut shop("-t x install gemini --env LD_LIBRARY_PATH=/lib"))
        .assert_failed(1, "does not pass");
    home.enter(&mut shop("-t a${b} install cursor"))
        .assert_failed(1, "in SHOP_TOKEN, Cursor would expand");
    for told in ["Registered", "already"] {
        assert!(home.enter(&mut shop("-t {file:x} install opencode")).printed().contains(told));
    }
    assert!(read(&home.0.path().join(".config/opencode/opencode.json")).contains(r"\u007bfile:x}"));
}

#[test]
fn runs_at_once_lose_no_entry() {
    let (home, file) = Home::with(".cursor/mcp.json", "");
    let names = (0..24).map(|number| format!("n{number}")).collect::<Vec<_>>();
    for some in names.chunks(8) {
        std::thread::scope(|scope| {
            for name in some {
                scope.spawn(|| {
                    home.enter(&mut workshop(&["install", "cursor", "--name", name])).printed()
                });
            }
        });
    }
    assert!(names.iter().all(|name| entry(&file, name).is_object()));
}

/// Gives the command that a copy of the program at `place` registers when it is started as `started`.
fn launch_of(home: &Home, place: &str, started: &str) -> Value {
    let path = |name: &str| home.0.path().join([name, std::env::consts::EXE_SUFFIX].concat());
    fs::create_dir_all(path(place).parent().unwrap()).unwrap();
    // A thread that forks while a copy is open for writing would make it unfit to run.
    if cfg!(unix) {
        assert!(Command::new("cp").arg(PROGRAM).arg(path(place)).status().unwrap().success());
    } else {
        fs::copy(PROGRAM, path(place)).unwrap();
    }
    let mut command = Command::new(path(started));
    command.args(["install", "opencode", "--print"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    home.enter(&mut command).json()["mcp"]["workshop"]["command"].take()
}

#[test]
fn a_program_in_a_cache_is_registered_by_its_runner() {
    let (home, _) = Home::with("_npx/1f/package.json", r#"{"dependencies": {"@org/shop": "^1"}}"#);
    let place = "_npx/1f/node_modules/@org/shop-linux-x64/workshop";
    assert_eq!(launch_of(&home, place, place), json!(["npx", "-y", "@org/shop", "stdio"]));

    let record = format!("../../../bin/workshop{},sha256=x,1\n", std::env::consts::EXE_SUFFIX);
    let (home, _) = Home::with(
        "uv/archive-v0/1f/lib/python3.12/site-packages/my_shop-1.0.dist-info/RECORD",
        &record,
    );
    let place = "uv/archive-v0/1f/bin/workshop";
    assert_eq!(
        launch_of(&home, place, place),
        json!(["uvx", "--from", "my-shop", "workshop", "stdio"])
    );
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_kept() {
    let (home, link) = Home::with("opt", "");
    std::os::unix::fs::symlink("Cellar/1.0", &link).unwrap();
    assert_eq!(
        launch_of(&home, "Cellar/1.0/bin/workshop", "opt/bin/workshop")[0],
        json!(link.join("bin/workshop"))
    );
}

#[test]
fn a_project_gets_no_secret_within_another_setting_and_demands_no_optional_one() {
    let (home, _) = Home::with("project/file", "x");
    let folder = home.0.path().join("project");
    let run =
        |line: &str| home.enter(shop(&format!("-t sesame {line} --project")).current_dir(&folder));
    run("--region db://me:sesame@host install cursor")
        .assert_failed(2, "`db://me:[secret]@host` holds");
    run("install cursor --env SHOP_REGION=sesame --print").assert_failed(2, "holds a secret");
    run("--pin 4711 install claude-code").printed();
    let variables = entry(&folder.join(".mcp.json"), "the_shop")["env"].take();
    assert_eq!(
        variables,
        json!({"SHOP_TOKEN": "${SHOP_TOKEN:-}", "LITEMCP_SETTING_PIN": "${SHOP_PIN:-}"})
    );
    home.enter(shop("-t sesame call read").env("LITEMCP_SETTING_PIN", "")).printed();
    home.enter(shop("-t sesame install codex --project").current_dir(&home.0))
        .assert_failed(2, "for all projects");
}

#[test]
fn a_new_variable_that_an_earlier_flag_would_override_is_refused() {
    let (home, file) = Home::with(".cursor/mcp.json", "{}");
    home.enter(&mut shop("-t sesame --region=north --log=~/log install cursor")).printed();
    home.enter(&mut shop("install cursor --env SHOP_REGION=south"))
        .assert_failed(2, "has `--region`");
    assert_eq!(
        entry(&file, "the_shop")["args"][1],
        format!("--log={}", home.0.path().join("log").display())
    );
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(file).unwrap()) & 0o777, 0o600);
}
