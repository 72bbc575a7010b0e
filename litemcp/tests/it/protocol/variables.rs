//! What a template's variables can hold.

use litemcp::prelude::*;
use litemcp::protocol::percent_encode;
use litemcp::testing::Client;

use crate::support::{assert_says, builder, client};

/// It takes any path at all.
fn any_path() -> Resource {
    let name = |variables: Value, _: &_| Ok(variables["name"].as_str().unwrap().to_owned());
    Resource::new("any://files/{name}", "any_path", name).allow_paths()
}

fn serving(template: &str) -> Client {
    let show = Resource::new(template, "show", |variables: Value, _| Ok(variables));
    client(builder().register(show))
}

fn variables(client: &Client, uri: &str) -> Result<Value, ToolError> {
    client.read(uri).map(|parts| parts[0].as_text().unwrap().parse().unwrap())
}

#[test]
fn no_variable_leaves_a_folder_that_it_is_joined_to() {
    let escaping = ["../secret", "a/../../b", "a/..", "/etc/x"];
    let ordinary =
        ["a/b", "a..b", "..a", "a..", ".env", "./a", "...", "v1.2/notes.md", "ab:c", "%2e%2e"];
    let on_windows = [r"..\secret", r"a\..\..\b", r"\x", r"\\host\share", r"C:\x", "a:b", ".. /x"];
    let (refused, accepted) = on_windows.split_at(if cfg!(windows) { on_windows.len() } else { 0 });
    let (escaping, ordinary) = ([&escaping, refused].concat(), [&ordinary, accepted].concat());
    let open = client(builder().register(any_path()));
    for (template, start) in [
        ("docs://files/{name}", "docs://files/"),
        ("docs://files/{+name}", "docs://files/"),
        ("docs://{+name}", "docs://"),
        ("docs://file-{+name}", "docs://file-"),
        ("file:///{+name}", "file:///"),
        ("docs://files{?name}", "docs://files?name="),
    ] {
        let client = serving(template);
        for &name in &escaping {
            let error =
                variables(&client, &format!("{start}{}", percent_encode(name))).unwrap_err();
            assert_eq!(error.code(), ErrorCode::InvalidInput, "{template} {name}");
            assert_says(error, "`allow_paths`");
            let parts = open.read(&format!("any://files/{}", percent_encode(name))).unwrap();
            assert_eq!(parts[0].as_text(), Some(name));
        }
        for &name in &ordinary {
            let got = variables(&client, &format!("{start}{}", percent_encode(name)));
            assert_eq!(got.unwrap(), json!({"name": name}));
        }
    }
    assert!(variables(&serving("tree://files/{+path}"), "tree://files//etc/x").is_err());
    assert!(variables(&serving("docs://{name}"), "docs://..").is_err());
}

#[test]
fn a_variable_that_is_the_whole_path_is_absolute_and_has_no_dots() {
    for (template, start) in [("file://{+path}", "file://"), ("tree://host{+path}", "tree://host")]
    {
        let client = serving(template);
        assert_eq!(
            variables(&client, &format!("{start}/etc/x")).unwrap(),
            json!({"path": "/etc/x"})
        );
        assert!(variables(&client, &format!("{start}/srv%2F..%2Fetc")).is_err());
    }
}

#[test]
fn a_completion_is_not_asked_for_a_path_that_no_read_may_reach() {
    let files = Resource::new("docs://{folder}/{name}", "files", |(), _| Ok(""));
    let client =
        client(builder().register(files.complete("name", |_, _| Ok(vec!["found".into()]))));
    let count = |folder: &str, typed: &str| {
        let params = json!({
            "ref": {"type": "ref/resource", "uri": "docs://{folder}/{name}"},
            "argument": {"name": "name", "value": typed},
            "context": {"arguments": {"folder": folder}},
        });
        client.request("completion/complete", params).unwrap()["completion"]["total"].take()
    };
    assert_eq!([count("a", "b/"), count("a", "../"), count("/etc", "")], [1, 0, 0]);
}

#[test]
fn a_query_variable_takes_neither_a_fragment_nor_the_next_parameter() {
    let (optional, literal) = (serving("shop://items{?filter}"), serving("shop://find?q={q}"));
    assert_eq!(
        variables(&optional, "shop://items?filter=new#top").unwrap(),
        json!({"filter": "new"})
    );
    assert_eq!(variables(&optional, "shop://items#top?filter=new").unwrap(), json!({}));
    assert_eq!(
        variables(&optional, "shop://items?filter=%23%26").unwrap(),
        json!({"filter": "#&"})
    );
    assert_says(variables(&literal, "shop://find?q=a&page=2").unwrap_err(), "no resource at");
    assert_eq!(variables(&literal, "shop://find?q=a%26b").unwrap(), json!({"q": "a&b"}));
    let two = serving("shop://a&b/{tag}?q={q}&page={page}");
    let got = variables(&two, "shop://a&b/r&d?q=a&page=2").unwrap();
    assert_eq!(got, json!({"tag": "r&d", "q": "a", "page": "2"}));
    assert!(variables(&two, "shop://a&b/x?q=a&page=2&page=3").is_err());
}
