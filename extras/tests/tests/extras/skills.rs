//! `litemcp-skills`, on folders as people save them.

use std::fs;
use std::time::Duration;

use litemcp::prelude::*;
use litemcp::protocol::CacheScope;
use litemcp::testing::Client;
use litemcp_skills::Skills;
use tempfile::TempDir;

use crate::{run, workshop};

fn main_file(name: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}.\n---\n# {name}\n")
}

fn folder(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    folder
}

/// Each has a `SKILL.md` and a `more.txt`.
fn skills(paths: &[&str]) -> Skills {
    let folder = folder(&[]);
    for path in paths {
        let own = folder.path().join(path);
        fs::create_dir_all(&own).unwrap();
        fs::write(own.join("SKILL.md"), main_file(path.rsplit('/').next().unwrap())).unwrap();
        fs::write(own.join("more.txt"), "abc").unwrap();
    }
    Skills::from_dir(&folder).unwrap()
}

fn builder(skills: Skills) -> ServerBuilder {
    ServerBuilder::new("demo", "1.0.0").extension(skills)
}

fn client(builder: ServerBuilder) -> Client {
    Client::new(builder.build().unwrap())
}

fn uris(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|one| &one["uri"].as_str().unwrap()["skill://".len()..])
        .collect()
}

fn list(client: &Client) -> Value {
    client.request("skills/list", json!({})).unwrap()
}

fn refusal(files: &[(&str, &[u8])]) -> String {
    let folder = folder(files);
    let message = Skills::from_dir(&folder).unwrap_err().to_string();
    message.replace(folder.path().to_str().unwrap(), "").replace('\\', "/")
}

#[test]
fn a_skill_is_listed_with_the_digest_of_each_file() {
    let client = client(builder(skills(&["tea"])));
    let digest = "sha256:ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let listed = list(&client);
    let skill = &listed["skills"][0];
    assert_eq!(skill["frontmatter"], json!({"name": "tea", "description": "About tea."}));
    assert_eq!(
        skill["resources"][1],
        json!({"uri": "skill://tea/more.txt", "digest": digest, "size": 3})
    );

    let got = client.request("skills/get", json!({"uri": "skill://tea/SKILL.md"})).unwrap();
    assert_eq!((&got["skill"], &got["ttlMs"]), (skill, &listed["ttlMs"]));
    let unknown = client.request("skills/get", json!({"uri": "skill://tea/more.txt"})).unwrap_err();
    assert_eq!(unknown.code(), ErrorCode::NotFound);

    let resource = json!({"name": "tea", "description": "About tea.", "uri": "skill://tea/SKILL.md", "mimeType": "text/markdown"});
    assert_eq!(client.resources().unwrap()[0], resource);
    let capabilities = &client.request("server/discover", json!({})).unwrap()["capabilities"];
    assert_eq!(capabilities["extensions"], json!({"io.modelcontextprotocol/skills": {}}));
}

#[test]
fn files_are_served_as_they_were_saved_even_after_they_change() {
    let main = "\u{feff}---\r\nname: 'tea' # or tisane\r\ndescription: >\r\n  Brew:\r\n  gently.\r\nmetadata: {on: no, version: \"1.10\"}\r\ncups: [2, true]\r\n---\r\nBody\r\n";
    let files: [(&str, &[u8], &str, &str); 4] = [
        ("tea/SKILL.md", main.as_bytes(), "tea/SKILL.md", "text/markdown"),
        ("tea/a {b} é#.ts", b"let a;\r\n", "tea/a%20%7Bb%7D%20%C3%A9%23.ts", "text/plain"),
        ("tea/assets/pot.png", b"\x89PNG\0\xff", "tea/assets/pot.png", "image/png"),
        ("tea/empty", b"", "tea/empty", "text/plain"),
    ];
    let folder = folder(&files.map(|(path, bytes, ..)| (path, bytes)));
    let client = client(builder(Skills::from_dir(&folder).unwrap()));
    fs::write(folder.path().join("tea/empty"), "changed").unwrap();

    let skill = &list(&client)["skills"][0];
    let metadata = json!({"on": "no", "version": "1.10"});
    assert_eq!(
        skill["frontmatter"],
        json!({"name": "tea", "description": "Brew: gently.\n", "metadata": metadata, "cups": [2, true]})
    );
    assert_eq!(uris(&skill["resources"]), files.map(|(_, _, uri, _)| uri));
    for (_, bytes, uri, media_type) in files {
        let read = &client.read(&format!("skill://{uri}")).unwrap()[0];
        let served = read.as_text().map(Vec::from).or(read.to_bytes()).unwrap();
        assert_eq!((&*served, read.mime_type()), (bytes, Some(media_type)));
    }
}

#[test]
fn nested_skills_are_listed_flat_and_in_pages() {
    let cache = Duration::from_secs(7);
    let builder =
        builder(skills(&["a", "a/b", "a-b", "team/c"])).page_size(3).max_result_bytes(100);
    let client = client(builder.list_cache(cache, CacheScope::Public));
    let first = list(&client);
    assert_eq!(uris(&first["skills"]), ["a-b/SKILL.md", "a/SKILL.md", "a/b/SKILL.md"]);
    assert_eq!(
        uris(&first["skills"][1]["resources"]),
        ["a/SKILL.md", "a/b/SKILL.md", "a/b/more.txt", "a/more.txt"]
    );
    assert_eq!((&first["ttlMs"], &first["cacheScope"]), (&json!(7000), &json!("public")));

    // Clients keep cursors, so this one must stay valid in every release.
    let kept = "v1.skill://a/b/SKILL.md";
    assert_eq!(first["nextCursor"], kept);
    let last = client.request("skills/list", json!({"cursor": kept})).unwrap();
    assert_eq!((uris(&last["skills"]), last.get("nextCursor")), (vec!["team/c/SKILL.md"], None));
    for cursor in [json!("2"), json!([])] {
        let error = client.request("skills/list", json!({"cursor": cursor})).unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidInput);
    }
}

#[test]
fn a_description_that_clients_refuse_does_not_spoil_the_list() {
    let [most, more] = [("a", 1024), ("b", 1025)].map(|(name, length)| {
        format!("---\nname: {name}\ndescription: {}\n---", "é".repeat(length))
    });
    let folder = folder(&[("a/SKILL.md", most.as_bytes()), ("b/SKILL.md", more.as_bytes())]);
    let client = client(builder(Skills::from_dir(&folder).unwrap()));
    assert_eq!(uris(&list(&client)["skills"]), ["a/SKILL.md"]);
    assert!(client.read("skill://b/SKILL.md").is_ok());
}

#[test]
fn what_clients_cannot_read_is_sent_in_a_plain_form() {
    for (saved, sent) in [
        ("metadata: {version: 1.10}", r#"metadata: {"version":"1.10"}"#),
        ("metadata:\n  bins: [git]", r#"metadata: {"bins":"[\"git\"]"}"#),
        ("more: \"a\n  b\"", r#"more: "a b""#),
        ("more: [a,\n  [b]]", r#"more: ["a",["b"]]"#),
        ("more: {a: &b c,\n  d: *b}", r#"more: {"a":"c","d":"c"}"#),
        ("more: |1\n  a", r#"more: " a\n""#),
    ] {
        let main = format!("---\ndescription: a\n{saved}\nname: tea\n---\nBody\r\n");
        let folder = folder(&[("tea/SKILL.md", main.as_bytes())]);
        let client = client(builder(Skills::from_dir(&folder).unwrap()));
        let read = client.read("skill://tea/SKILL.md").unwrap().remove(0);
        let text = read.as_text().unwrap();
        assert_eq!(text, format!("---\ndescription: \"a\"\n{sent}\nname: \"tea\"\n---\nBody\r\n"));
        assert_eq!(list(&client)["skills"][0]["resources"][0]["size"], text.len());
    }
}

#[test]
fn what_only_its_author_can_mend_is_named_with_its_line_and_not_listed() {
    let odd = "---\nname: a\ndescription: b\ncompatibility: []\nmetadata: none\n---";
    let usual =
        "---\r\nname: b\r\ndescription: b\r\ncompatibility: git\r\nmetadata: {v: '1'}\r\n---";
    let folder = folder(&[("a/SKILL.md", odd.as_bytes()), ("b/SKILL.md", usual.as_bytes())]);
    let ran = run(workshop(&["list"]).env("WORKSHOP", "skills").current_dir(&folder), "");
    let warnings: Vec<_> =
        ran.stderr.lines().filter_map(|line| line.split_once("SKILL.md:")).collect();
    let places: Vec<_> =
        warnings.iter().filter_map(|(_, rest)| rest.split(" must").next()).collect();
    assert_eq!(places, ["4: `compatibility`", "5: `metadata`"]);
    assert!(ran.printed().contains("skill://a/SKILL.md"));
    let client = client(builder(Skills::from_dir(&folder).unwrap()));
    assert_eq!(uris(&list(&client)["skills"]), ["b/SKILL.md"]);
}

#[test]
fn the_folder_can_itself_be_the_skill() {
    let folder = folder(&[("SKILL.md", main_file("tea").as_bytes())]);
    assert_eq!(
        uris(&list(&client(builder(Skills::from_dir(&folder).unwrap())))["skills"]),
        ["tea/SKILL.md"]
    );
}

#[test]
fn scopes_and_visible_hide_a_skill_with_its_files() {
    let all = || skills(&["open", "open/secret"]);
    let is_admin = |caller: Option<&Caller>| caller.is_some_and(|caller| caller.has_scope("admin"));
    let builders = [
        builder(all().scopes_of("open/secret", ["admin"]).unwrap()),
        builder(all()).visible(move |caller, item| is_admin(caller) || item.name() == "open"),
        builder(all()).visible(move |caller, item| {
            is_admin(caller) || item.uri() != Some("skill://open/secret/SKILL.md")
        }),
    ];
    for builder in builders {
        let builder = builder.list_cache(Duration::from_secs(9), CacheScope::Public);
        let client = client(builder.authenticate(|_| Ok(Caller::new("anyone"))));
        let guest = client.with_caller(Caller::new("guest"));
        let listed = list(&guest);
        assert_eq!(uris(&listed["skills"][0]["resources"]), ["open/SKILL.md", "open/more.txt"]);
        assert!(
            !listed.to_string().contains("secret") && listed["cacheScope"] == "private",
            "{listed}"
        );
        assert!(
            guest.request("skills/get", json!({"uri": "skill://open/secret/SKILL.md"})).is_err()
        );
        assert!(guest.read("skill://open/secret/more.txt").is_err());
        assert_eq!(uris(&guest.resources().unwrap().into()), ["open/SKILL.md", "open/more.txt"]);

        let admin = client.with_caller(Caller::new("admin").with_scopes(["admin"]));
        assert_eq!(uris(&list(&admin)["skills"]).len(), 2);
        assert!(admin.read("skill://open/secret/more.txt").is_ok());
    }
    let scoped = builder(all().scopes(["admin"])).authenticate(|_| Ok(Caller::new("guest")));
    assert_eq!(list(&client(scoped))["skills"], json!([]));
    assert!(all().scopes_of("ope", ["admin"]).is_err());

    for outer_hidden in [
        builder(all()).visible(|_, item| item.name() != "open"),
        builder(all())
            .retain(|item| item.uri() != Some("skill://open/SKILL.md"))
            .register(Resource::new("a://b", "b", |(), _| Ok(""))),
    ] {
        let client = client(outer_hidden);
        assert_eq!(list(&client)["skills"], json!([]));
        assert!(!json!(client.resources().unwrap()).to_string().contains("skill:"));
        assert!(client.read("skill://open/secret/SKILL.md").is_err());
    }
}

#[test]
fn nothing_hidden_and_nothing_outside_a_skill_is_served() {
    let main = main_file("tea");
    let folder = folder(&[
        ("tea/SKILL.md", main.as_bytes()),
        ("tea/.env", b"secret"),
        ("tea/.git/config", b"secret"),
        (".old/tea/SKILL.md", main.as_bytes()),
        ("README.md", b"secret"),
    ]);
    let client = client(builder(Skills::from_dir(&folder).unwrap()));
    assert_eq!(uris(&client.resources().unwrap().into()), ["tea/SKILL.md"]);
    for path in ["tea/.env", "tea/../README.md", "tea/%2e%2e/README.md"] {
        assert!(client.read(&format!("skill://{path}")).is_err(), "{path}");
    }
}

#[cfg(unix)]
#[test]
fn no_link_is_followed() {
    let load = |name: &str, target: &str| {
        let main = main_file("tea");
        let files: [(&str, &[u8]); 4] = [
            ("in/tea/SKILL.md", main.as_bytes()),
            ("in/shared.md", b""),
            ("in/.env", b""),
            ("out/key", b""),
        ];
        let folder = folder(&files);
        std::os::unix::fs::symlink(target, folder.path().join("in/tea").join(name)).unwrap();
        Skills::from_dir(folder.path().join("in"))
            .map(|skills| client(builder(skills)).resources().unwrap().len())
    };
    assert_eq!(load(".#SKILL.md", "editor.lock").unwrap(), 1);
    for target in ["../../out/key", "../../out", "../.env", "../shared.md", "..", "nowhere"] {
        let message = load("link", target).unwrap_err().to_string();
        assert!(message.contains("tea/link"), "{message}");
    }
}

#[test]
fn a_broken_skill_is_refused_with_its_file_and_line() {
    let cases: [(&[u8], &str); 10] = [
        (b"# Tea", "1: it must start with"),
        (b"---\nname: tea\ndescription: a\n", "1: it must start with"),
        (b"---\n---\n", "1: `name` is missing"),
        (b"---\nname: tea\n---\n", "1: `description` is missing"),
        (b"---\nname: tea\ndescription: Use when: thirsty\n---\n", "3: "),
        (b"---\nname: tea\nname: tea\n---\n", "3: "),
        (b"---\nname: tea\ndescription: [a]\n---\n", "3: `description` must be text"),
        (b"---\r\ndescription: a\r\nname: Tea\r\n---\r\n", "3: `name` can have only"),
        (
            b"---\nname: coffee\ndescription: a\n---\n",
            "2: `name` must be that of its folder, `tea`",
        ),
        (b"---\nname: tea\ndescription: th\xe9\n---\n", "3: this is not UTF-8"),
    ];
    for (text, reason) in cases {
        let message = refusal(&[("tea/SKILL.md", text)]);
        assert!(message.starts_with(&format!("/tea/SKILL.md:{reason}")), "{message}");
    }
    assert_eq!(refusal(&[("tea/skill.txt", b"")]), ": no folder in it has a SKILL.md");
    assert_eq!(
        refusal(&[("tea/Skill.md", b"")]),
        "/tea/Skill.md: it must be named SKILL.md, in capitals"
    );
    assert!(
        Skills::from_dir("no-such-folder").unwrap_err().to_string().starts_with("no-such-folder: ")
    );
}

#[test]
fn all_broken_skills_are_named_at_once_with_what_to_do() {
    let colon = b"---\nname: a\ndescription: Use when: thirsty\n---";
    let below = b"---\nname: b\ndescription: Brew.\n  Use when: thirsty\n---";
    let message = refusal(&[
        ("a/SKILL.md", colon),
        ("b/SKILL.md", below),
        ("c/SKILL.md", b""),
        ("d/skill.md", b""),
    ]);
    let lines: Vec<_> = message.lines().collect();
    assert_eq!(lines.iter().map(|line| &line[..2]).collect::<Vec<_>>(), ["/a", "/b", "/c", "/d"]);
    assert!(lines[..2].iter().all(|line| line.ends_with("needs quotes around it")), "{message}");

    let hidden = refusal(&[(".claude/skills/tea/SKILL.md", main_file("tea").as_bytes())]);
    assert!(hidden.starts_with("/.claude/skills/tea/SKILL.md: it is left out, since"), "{hidden}");
}

#[test]
fn a_skill_has_at_most_512_files_and_16_mib() {
    let (main, large) = (main_file("tea"), vec![0; 16 << 20]);
    let names: Vec<_> = (0..512).map(|number| format!("tea/{number}")).collect();
    let mut many = vec![("tea/SKILL.md", main.as_bytes())];
    many.extend(names.iter().map(|name| (&**name, &b""[..])));
    assert!(Skills::from_dir(folder(&many[..512])).is_ok());
    for files in [&many[..], &[many[0], ("tea/large", &large)]] {
        assert_eq!(refusal(files), "/tea/SKILL.md: a skill can have at most 512 files and 16 MiB");
    }
}

#[test]
fn an_embedded_folder_is_served_as_the_folder_is() {
    let embedded = litemcp_skills::embed!("../../examples/notes/skills").unwrap();
    let read =
        Skills::from_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/notes/skills"))
            .unwrap();
    let [embedded, read] = [embedded, read].map(|skills| list(&client(builder(skills))));
    assert_eq!((uris(&embedded["skills"][0]["resources"]).len(), &embedded), (2, &read));
}
