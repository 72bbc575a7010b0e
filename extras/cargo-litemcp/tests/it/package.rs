use std::fs;
use std::io::{self, Cursor};

use serde_json::{Value, json};

use crate::Workspace;

/// What `manifest --declared` prints, in version 1.
const DECLARED: &str = r#"{"name": "io.github.o/app", "description": "Says.", "version": "1.2.0-beta.3",
    "repository": {"url": "https://github.com/o/app", "source": "github"},
    "packages": [{"registryType": "cargo", "transport": {"type": "stdio"}, "environmentVariables": [{"name": "TOKEN"}]}],
    "_declared": {"version": 1, "before": ["mcp"], "after": ["stdio"], "tools": [{"name": "say"}], "settings": [
        {"id": "folders", "description": "", "format": "filepath", "variable": "F", "isWord": true, "isList": true,
         "isSwitch": false, "isFile": false, "isFolder": false, "isRequired": false, "isSecret": false}]}}"#;

/// The header of a program for a Mac with an Arm processor.
fn for_macos() -> Vec<u8> {
    [0xfeed_facf_u32, 0x0100_000c, 0, 2, 0, 0, 0, 0].map(u32::to_le_bytes).concat()
}

fn package(workspace: &Workspace, options: &[&str]) -> Result<Vec<String>, String> {
    workspace.save("declared.json", DECLARED);
    fs::write(workspace.path("mac"), for_macos()).unwrap();
    let output = workspace.command(&["package", "--out", "dist"]).args(options).output().unwrap();
    let names = String::from_utf8(output.stdout)
        .unwrap()
        .lines()
        .map(|line| line["dist/".len()..].to_owned())
        .collect();
    if output.status.success() { Ok(names) } else { Err(String::from_utf8(output.stderr).unwrap()) }
}

#[test]
fn a_program_for_another_system_is_packed_under_its_names() {
    let workspace = Workspace::new();
    workspace.save("LICENSE-MIT", "Take it.");
    let options = ["--npm-name", "@o/app", "--pypi-name", "My-App", "--binary", "mac"];
    let names = package(&workspace, &options).unwrap();
    assert_eq!(
        names,
        [
            "app-1.2.0-beta.3-darwin-arm64.mcpb",
            "o-app-darwin-arm64-1.2.0-beta.3.tgz",
            "o-app-1.2.0-beta.3.tgz",
            "my_app-1.2.0b3-py3-none-macosx_11_0_arm64.whl",
            "server.json"
        ]
    );
    let read = |name: &str| fs::read(workspace.path("dist").join(name)).unwrap();
    let mut bundle = zip::ZipArchive::new(Cursor::new(read(&names[0]))).unwrap();
    assert_eq!(bundle.by_name("server/app").unwrap().unix_mode(), Some(0o100_755));
    assert_eq!(io::read_to_string(bundle.by_name("LICENSE-MIT").unwrap()).unwrap(), "Take it.");
    let manifest: Value =
        serde_json::from_reader(bundle.by_name("manifest.json").unwrap()).unwrap();
    assert_eq!(
        manifest["server"]["mcp_config"]["args"],
        json!(["mcp", "${user_config.folders}", "stdio"])
    );
    assert_eq!(
        [
            &manifest["user_config"]["folders"]["type"],
            &manifest["user_config"]["folders"]["default"]
        ],
        [&json!("directory"), &json!([])]
    );

    let listed = read("server.json");
    let server: Value = serde_json::from_slice(&listed).unwrap();
    assert_eq!(
        server["packages"][0]["identifier"],
        format!("https://github.com/o/app/releases/download/v1.2.0-beta.3/{}", names[0])
    );
    assert_eq!(
        [
            &server["packages"][2]["version"],
            &server["packages"][2]["environmentVariables"][0]["name"]
        ],
        ["1.2.0b3", "TOKEN"]
    );
    assert_eq!(server.get("_declared"), None);
    package(&workspace, &options).unwrap();
    assert_eq!(read("server.json"), listed, "the hashes are the same");
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn cargo_builds_it_otherwise_and_the_wheel_names_the_oldest_glibc() {
    let names = package(&Workspace::new(), &["wheel"]).unwrap();
    assert!(
        names.len() == 2 && names[0].starts_with("app-1.2.0b3-py3-none-manylinux_2_"),
        "{names:?}"
    );
}

#[test]
fn a_mistake_is_named_and_nothing_is_written() {
    let workspace = Workspace::new();
    for (options, reason) in [
        (&["--binary", "mac", "mac"][..], "two of the programs are for darwin-arm64"),
        (&["--binary", "Cargo.toml"], "cannot pack Cargo.toml"),
        (&["--binary", "mac", "--npm-name", "App"], "no name for npm"),
        (&["--binary", "mac", "--pypi-name", "../app"], "no name for a Python package"),
        (&["--bin", "other"], "no such program"),
    ] {
        let error = package(&workspace, options).unwrap_err();
        assert!(error.contains(reason) && !workspace.path("dist").exists(), "{error}");
    }
}
