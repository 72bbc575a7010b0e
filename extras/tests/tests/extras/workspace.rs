//! `litemcp_local::Workspace`.

use std::fs;
use std::path::{Path, PathBuf};

use litemcp::ErrorCode;
use litemcp_local::Workspace;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::host::{Host, call, request, text, variant};
use crate::settings::{post, serve_http};
use crate::{run, workshop};

/// `in` and `more` are the workspace, and `in-secret` lies beside them.
fn folders() -> (TempDir, PathBuf, Workspace) {
    let all = tempfile::tempdir().unwrap();
    for (file, text) in
        [("in/src/é b.txt", "inside"), ("more/file", "inside"), ("in-secret/file", "secret")]
    {
        let file = all.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    let workspace = Workspace::new([all.path().join("in"), all.path().join("more")]).unwrap();
    let root = workspace.path_of(".").unwrap().parent().unwrap().to_owned();
    (all, root, workspace)
}

fn uri(path: &Path) -> String {
    format!(
        "file:///{}",
        path.to_str().unwrap().replace('\\', "/").replace(' ', "%20").trim_start_matches('/')
    )
}

/// Each operation fails alike, so that nothing shows whether the path exists.
#[track_caller]
fn assert_outside(workspace: &Workspace, path: &str) {
    let errors = [
        workspace.read(path).err(),
        workspace.write(path, "x").err(),
        workspace.list(path).err(),
        workspace.path_of(path).err(),
    ];
    for error in errors.map(Option::unwrap) {
        let allowed = workspace.path_of(".").unwrap();
        assert!(
            error.code() == ErrorCode::Forbidden
                && error.message().contains(&format!("allowed: {}, ", allowed.display())),
            "{error}"
        );
    }
}

#[test]
fn a_path_works_as_a_model_writes_it() {
    let (_all, root, workspace) = folders();
    let file = root.join("in").join("src").join("é b.txt");
    let whole = file.display().to_string();
    let mut paths = vec![
        "src/é b.txt".to_owned(),
        "./src//é b.txt".into(),
        "../in/src/../src/é b.txt".into(),
        "../more/file".into(),
        uri(&file),
    ];
    if cfg!(windows) {
        paths.extend([
            r".\src\é b.txt".to_owned(),
            whole.replace('\\', "/"),
            whole.to_ascii_uppercase(),
            format!(r"\\?\{whole}"),
        ]);
    }
    for path in paths.iter().chain([&whole]) {
        assert_eq!(
            workspace.read_to_string(path).as_deref().map_err(ToString::to_string),
            Ok("inside"),
            "{path}"
        );
    }
    assert_eq!(
        [workspace.list("").unwrap(), workspace.list(root.join("in/src/")).unwrap()],
        [["src/"], ["é b.txt"]]
    );
    let (dir, inner) = workspace.locate(&whole).unwrap();
    dir.remove_file(inner).unwrap();
    assert_eq!(workspace.read(&whole).unwrap_err().code(), ErrorCode::NotFound);
}

#[test]
fn no_file_is_written_where_a_folder_is_meant() {
    let (_all, _, workspace) = folders();
    for path in ["new/", "new/.", "src", "src/é b.txt/below"] {
        assert_eq!(
            workspace.write(path, "").unwrap_err().code(),
            ErrorCode::InvalidInput,
            "{path}"
        );
    }
    assert_eq!(workspace.list(".").unwrap(), ["src/"]);
}

#[test]
fn nothing_outside_is_reached_or_found_to_exist() {
    let (_all, root, workspace) = folders();
    for name in ["in-secret/file", "in-secret/none", "none/new"] {
        for path in [
            format!("../{name}"),
            format!("src/none/../../../{name}"),
            root.join(name).display().to_string(),
            uri(&root.join(name)),
        ] {
            assert_outside(&workspace, &path);
        }
    }
    for path in ["..", "/", "~/x", "file://other/x"] {
        assert_outside(&workspace, path);
    }
    assert_eq!(fs::read_dir(root).unwrap().count(), 3);
}

#[test]
fn what_is_no_small_text_file_is_refused_by_name() {
    let (_all, root, workspace) = folders();
    fs::File::create(root.join("in/large")).unwrap().set_len((16 << 20) + 1).unwrap();
    workspace.write("new/deep/bytes", [0xff]).unwrap();
    let mut cases = vec![("large", "16 MiB"), ("src", "a folder"), ("new/deep/bytes", "UTF-8")];
    if cfg!(unix) {
        assert!(
            std::process::Command::new("mkfifo")
                .arg(root.join("in/pipe"))
                .status()
                .unwrap()
                .success()
        );
        assert!(workspace.write("pipe", "x").is_err());
        assert!(
            Workspace::new(["/dev"])
                .unwrap()
                .read("zero")
                .unwrap_err()
                .message()
                .contains("device")
        );
        cases.push(("pipe", "a pipe"));
    }
    for (path, reason) in cases {
        assert!(workspace.read_to_string(path).unwrap_err().message().contains(reason), "{path}");
    }
    for path in ["a\0b", &"a/".repeat(3000), if cfg!(windows) { "NUL" } else { "src" }, "."] {
        assert!(workspace.write(path, "x").is_err());
    }
}

#[test]
fn a_write_replaces_the_file_in_one_step() {
    let (_all, root, workspace) = folders();
    let texts = ["a", "b"].map(|letter| letter.repeat(200_000));
    workspace.write("file", &texts[0]).unwrap();
    let mut open = fs::File::open(root.join("in/file")).unwrap();
    // Windows cannot replace a file that is open.
    if cfg!(unix) {
        workspace.write("file", &texts[1]).unwrap();
    }
    assert_eq!(std::io::read_to_string(&mut open).unwrap(), texts[0]);
    drop(open);
    workspace.write("file", &texts[1]).unwrap();
    assert_eq!(workspace.read_to_string("file").unwrap(), texts[1]);
    assert_eq!(workspace.list(".").unwrap(), ["file", "src/"]);
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    use super::*;

    #[test]
    fn one_that_stays_inside_works_and_stays_a_link() {
        let (_all, root, workspace) = folders();
        let file = root.join("in/src/é b.txt");
        fs::set_permissions(&file, PermissionsExt::from_mode(0o750)).unwrap();
        for (name, target) in [
            ("near", "src/é b.txt".into()),
            ("whole", file.clone()),
            ("round", "../in/whole".into()),
        ] {
            symlink::<PathBuf, _>(target, root.join("in").join(name)).unwrap();
            workspace.write(name, name).unwrap();
            assert!(
                workspace.read_to_string(name).unwrap() == name
                    && fs::read_to_string(&file).unwrap() == name
            );
        }
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o750);
        symlink(root.join("more"), root.join("in/other")).unwrap();
        assert_eq!(workspace.read_to_string("other/file").unwrap(), "inside");

        symlink("in", root.join("alias")).unwrap();
        assert!(
            Workspace::new([root.join("alias")]).unwrap().read(root.join("alias/near")).is_ok()
        );
        let (dir, link) = workspace.locate("other/../in/near").unwrap();
        dir.remove_file(link).unwrap();
        assert!(file.exists() && !root.join("in/near").is_symlink());

        let mut command = variant("local");
        command.env("PWD", root.join("alias")).current_dir(root.join("alias"));
        let reply =
            Host::of(&mut command).ask(&call(1, "place", &json!({"path": root.join("alias/src")})));
        assert_eq!(Path::new(text(&reply)), root.join("in/src"));

        symlink("circle", root.join("in/circle")).unwrap();
        assert!(workspace.read("circle").unwrap_err().message().contains("too many links"));
    }

    #[test]
    fn one_that_leads_outside_is_refused() {
        let (_all, root, workspace) = folders();
        for (name, target) in [
            ("up", ".."),
            ("file", "../in-secret/file"),
            ("dangling", "../in-secret/new"),
            ("root", "/"),
        ] {
            symlink(target, root.join("in").join(name)).unwrap();
        }
        for path in [
            "up",
            "up/in-secret/file",
            "up/in-secret/new/new",
            "file",
            "dangling",
            "root/etc",
            "up/in/up",
        ] {
            assert_outside(&workspace, path);
        }
        assert_eq!(fs::read_dir(root.join("in-secret")).unwrap().count(), 1);
    }

    #[test]
    fn nor_does_a_race_that_swaps_one_get_out() {
        let (_all, root, workspace) = folders();
        let [place, folder, link] =
            ["place", "folder", "link"].map(|name| root.join("in").join(name));
        workspace.write("folder/file", "inside").unwrap();
        symlink("../in-secret", &link).unwrap();
        let (is_over, mut seen) = (AtomicBool::new(false), [0; 2]);
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for one in
                    [&folder, &link].into_iter().cycle().take_while(|_| !is_over.load(Relaxed))
                {
                    // A write may have made a folder there.
                    let _ = fs::remove_dir_all(&place);
                    let _ = fs::rename(one, &place)
                        .inspect(|()| std::thread::yield_now())
                        .and_then(|()| fs::rename(&place, one));
                }
            });
            for round in 0..1_000_000 {
                match workspace.read_to_string("place/file") {
                    Ok(text) if text == "inside" => seen[0] += 1,
                    Ok(_) => seen = [i32::MIN; 2],
                    Err(error) => seen[1] += i32::from(error.code() == ErrorCode::Forbidden),
                }
                if round % 16 == 0 {
                    let _ = workspace.write("place/file", "inside");
                }
                if seen[0] < 0 || (round > 5000 && seen[0] > 20 && seen[1] > 20) {
                    break;
                }
            }
            is_over.store(true, Relaxed);
        });
        assert!(seen[0] > 20 && seen[1] > 20, "{seen:?}");
        assert_eq!(fs::read_to_string(root.join("in-secret/file")).unwrap(), "secret");
    }
}

/// What a host with these roots is told of the workspace, by a server that it has started in `folder`.
fn place_of(folder: &Path, home: &Path, roots: Option<Value>) -> String {
    let mut host =
        Host::of(variant("local").current_dir(folder).env("HOME", home).env("USERPROFILE", home));
    let capabilities = roots.as_ref().map_or(json!({}), |_| json!({"roots": {}}));
    host.ask(&request(
        1,
        "initialize",
        &json!({"protocolVersion": "2025-11-25", "capabilities": capabilities}),
    ));
    let mut reply = host.ask(&call(2, "place", &json!({})));
    if let Some(roots) = roots {
        reply = host.ask(&format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": reply["id"], "result": {"roots": roots}})
        ));
    }
    text(&reply).to_owned()
}

#[test]
fn of_host_takes_the_roots_or_else_a_folder_that_is_a_project() {
    let (_all, root, _) = folders();
    let [inside, more, home] = ["in", "more", "in-secret"].map(|name| root.join(name));
    let roots = json!([{"uri": "https://example.com"}, {"uri": uri(&more)}]);
    assert_eq!(Path::new(&place_of(&home, &home, Some(roots))), more);
    for roots in [None, Some(json!([])), Some(Value::Null)] {
        assert_eq!(Path::new(&place_of(&inside, &home, roots)), inside);
    }
    assert!(
        place_of(&inside, &home, Some(json!([{"uri": uri(&root.join("none"))}])))
            .contains("none of the host's roots")
    );
    let system = std::env::var_os("SystemRoot").map_or("/etc".into(), PathBuf::from);
    for folder in [&home, &root, root.ancestors().last().unwrap(), &system] {
        assert!(place_of(folder, &home, None).contains("is no project's"), "{}", folder.display());
    }
    let printed = run(
        workshop(&["call", "place"]).env("WORKSHOP", "local").current_dir(inside.join("src")),
        "",
    )
    .printed();
    assert_eq!(Path::new(printed.trim()), inside.join("src"));
}

#[test]
fn a_remote_client_is_not_asked_for_roots() {
    let (_all, root, _) = folders();
    let (_server, url) = serve_http(
        workshop(&["http", "0"]).env("WORKSHOP", "local").current_dir(root.join("more")),
    );
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {"roots": {}}});
    let headers =
        "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: place\r\n";
    let response =
        post(&url, headers, &request(1, "tools/call", &json!({"name": "place", "_meta": meta})));
    assert_eq!(
        Path::new(text(&response.split("\r\n\r\n").nth(1).unwrap().parse().unwrap())),
        root.join("more")
    );
}
