//! The commands of `litemcp-cli` that speak to the server.

use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use crate::{Ran, run, workshop};

fn ran(line: &str) -> Ran {
    run(&mut workshop(&line.split(' ').collect::<Vec<_>>()), "")
}

#[test]
fn each_value_is_read_by_its_schema() {
    for (typed, name, expected) in [
        ("code=007", "code", json!("007")),
        ("code=null", "code", json!("null")),
        ("code=", "code", json!("")),
        ("code=a=b", "code", json!("a=b")),
        ("count=-3", "count", json!(-3)),
        ("count=007", "count", json!(7)),
        ("count=null", "count", Value::Null),
        ("urgent=yes", "urgent", json!(true)),
        ("urgent=False", "urgent", json!(false)),
        ("wood=oak", "wood", json!("oak")),
        ("wood=null", "wood", Value::Null),
        (r#"parts={"width":3}"#, "parts", json!([{"width": 3, "unit": null}])),
        ("payment.kind=cash payment.cents=5", "payment", json!({"kind": "cash", "cents": 5})),
        ("tags=1 tags=true", "tags", json!(["1", "true"])),
        ("tags=null", "tags", Value::Null),
        (r#"tags=["a","b"]"#, "tags", json!(["a", "b"])),
        ("lengths=.5 lengths=2", "lengths", json!([0.5, 2.0])),
        ("size.width=3 size.unit=5", "size", json!({"width": 3, "unit": "5"})),
        (r#"size={"width":3,"unit":"m"}"#, "size", json!({"width": 3, "unit": "m"})),
        ("prices.a.b=3", "prices", json!({"a.b": 3})),
        ("amount=19.9", "amount", json!(19.9)),
        ("amount=19.90", "amount", json!("19.90")),
        ("amount=1.000000000000000001", "amount", json!("1.000000000000000001")),
        ("points=[1,2] points=[3,4]", "points", json!([[1, 2], [3, 4]])),
        ("points=[[1,2],[3,4]]", "points", json!([[1, 2], [3, 4]])),
        ("grid=[] grid=[3]", "grid", json!([[], [3]])),
        ("grid=[3] grid=[]", "grid", json!([[3], []])),
        ("grid=[]", "grid", json!([])),
        ("grid=[[]]", "grid", json!([[]])),
        ("cube=[[1]] cube=[[]] cube=[]", "cube", json!([[[1]], [[]], []])),
        (
            "filter.value=01234 filter.kind=code",
            "filter",
            json!({"kind": "code", "value": "01234"}),
        ),
        (
            "filter.kind=length filter.value=01234",
            "filter",
            json!({"kind": "length", "value": 1234}),
        ),
        ("anything=[1]", "anything", json!([1])),
        ("anything=word", "anything", json!("word")),
    ] {
        assert_eq!(ran(&format!("call echo {typed}")).json()[name], expected, "{typed}");
    }
}

#[test]
fn a_result_keeps_its_digits_and_its_order() {
    for line in ["call dust", "call dust --json"] {
        let printed: String = ran(line).printed().split_whitespace().collect();
        assert!(
            printed.contains(r#"[{"specks":123456789012345678901234567890,"age":1}]"#),
            "{printed}"
        );
    }
}

#[test]
fn arguments_can_be_json() {
    let json = r#"{"a":2,"b":3}"#;
    assert_eq!(ran(&format!("call add --arguments {json}")).printed(), "5.0\n");
    for words in [&["call", "add", "-"][..], &["call", "add", "--arguments", "-"]] {
        assert_eq!(run(&mut workshop(words), format!("\u{feff}{json}\r\n")).printed(), "5.0\n");
    }
}

#[test]
fn wrong_usage_is_2_and_a_failed_call_is_1() {
    for (line, status, reason) in [
        ("cal add", 2, "'call'"),
        ("call ad", 2, "did you mean `add`?"),
        ("list shelfs", 2, "did you mean `shelves`?"),
        ("prompt idea", 2, "did you mean `ideas`?"),
        ("call add 2", 2, "name=value"),
        ("call add a=1 a=2", 2, "`a` is given twice"),
        ("call echo tags=[a,b]", 2, "`tags` is no JSON list"),
        ("call add --arguments [1]", 2, "JSON object"),
        ("call add a=x b=1", 1, "/a"),
        ("call echo cuont=1", 1, "count"),
        ("call broken", 1, "the saw is blunt\n3 of 40 teeth are left\ndetails: {\"saw\":2}"),
        ("call broken", 1, "retry after 500 ms"),
        ("call echo parts[0].width=1", 2, "within a list"),
        ("call stuck", 1, "time limit"),
        ("read shop://nothing", 1, "shop://nothing"),
        ("http 127.0.0.1:0", 1, "`.authenticate(..)`"),
    ] {
        let failed = ran(line);
        failed.assert_failed(status, reason);
        assert_eq!(failed.stdout, "");
    }
}

#[test]
fn json_is_the_whole_result_whatever_a_tool_prints() {
    assert_eq!(ran("call noisy --json").json()["content"][0]["text"], "read 0 bytes");
    for words in [&["manifest"][..], &["install", "cursor", "--print"]] {
        assert!(run(workshop(words).env("WORKSHOP", "chatty"), "").json().is_object());
    }
    assert_eq!(ran("call broken --json").stdout.parse::<Value>().unwrap()["isError"], true);
    assert_eq!(ran("read plans://stool --json").json()["contents"][0]["text"], "stool plan");
    assert_eq!(ran("prompt ideas topic=1 how_many=2 --json").json()["messages"][0]["role"], "user");
    assert_eq!(ran("list --json").json()["resourceTemplates"][0]["uriTemplate"], "plans://{name}");
    assert_eq!(ran("list add --json").json()["inputSchema"]["required"], json!(["a", "b"]));
}

#[test]
fn lists_resources_and_prompts_are_plain_text_in_a_pipe() {
    let words = |line| ran(line).printed().split_whitespace().collect::<Vec<_>>().join(" ");
    let all = words("list");
    for part in [
        "Tools add Add two numbers.",
        "Resources shop://logo The logo.",
        "Prompts ideas Ask for ideas.",
    ] {
        assert!(all.contains(part), "{all}");
    }
    assert_eq!(
        words("list add"),
        "add read-only Add two numbers. Arguments a number The first. b number Result result number"
    );
    for part in [
        "size.width integer size.unit string, optional",
        "parts[].width integer",
        "payment.kind card payment.number string payment.kind cash payment.cents integer",
    ] {
        assert!(words("list echo").contains(part), "{}", words("list echo"));
    }
    assert!(
        words("list echo")
            .contains("Arguments code string, optional count integer, optional urgent")
    );
    assert_eq!(words("--version"), concat!("workshop ", env!("CARGO_PKG_VERSION")));
    assert_eq!(
        ran("prompt ideas topic=007 how_many=2").printed(),
        "user:\nGive me 2 ideas for 007.\n"
    );
    assert_eq!(workshop(&["read", "shop://logo"]).output().unwrap().stdout, [0x89, 0, b'\n', 0xFF]);
}

#[test]
fn a_page_says_how_to_get_the_next() {
    let first = ran("call nails");
    let cursor = first.stderr.split_whitespace().last().unwrap().to_owned();
    let count = first.json()["items"].as_array().unwrap().len();
    assert_eq!(ran(&format!("call nails {cursor}")).json()["items"][0], count);
}

#[test]
fn a_cursor_with_a_secret_works_in_the_next_run() {
    let watched = |words: &[&str]| run(workshop(words).env("WORKSHOP", "watched"), "").json();
    let first = watched(&["call", "nails"]);
    assert_ne!(first["next_cursor"], ran("call nails").json()["next_cursor"]);
    let cursor = format!("cursor={}", first["next_cursor"].as_str().unwrap());
    let count = first["items"].as_array().unwrap().len();
    assert_eq!(watched(&["call", "nails", &cursor])["items"][0], count);
}

#[test]
fn progress_goes_to_standard_error() {
    for name in ["count", "job"] {
        let counted = ran(&format!("call {name} to=20"));
        assert!(counted.stderr.contains(" of 20: counting"), "{counted:?}");
        assert_eq!(counted.printed(), "20\n");
    }
}

#[test]
fn questions_are_asked_until_the_answer_fits() {
    for name in ["greet", "greet_later"] {
        let greet = |typed| run(&mut workshop(&["call", name]), typed);
        let asked = greet("\n42\r\nold\n300\n7\n");
        assert!(
            asked.stderr.contains("What is your name?")
                && asked.stderr.contains("expected: integer"),
            "{asked:?}"
        );
        assert_eq!(asked.printed(), "Hello, 42 of 7.\n");
        assert_eq!(greet("Tester\n\n").printed(), "Hello, Tester.\n");
        greet("").assert_failed(1, "input ended");
    }
}

#[test]
fn check_fails_for_a_host_problem_or_a_changed_contract() {
    let folder = tempfile::tempdir().unwrap();
    let check = || {
        let mut command = workshop(&["check", "contract.json", "--json"]);
        command.current_dir(&folder);
        command
    };
    run(&mut check(), "").assert_failed(1, "no contract yet");
    run(check().env("LITEMCP_ACCEPT_CONTRACT", "1"), "").printed();
    assert_eq!(run(&mut check(), "").json()["problems"], json!([]));

    let changed = run(check().env("WORKSHOP", "unportable"), "");
    changed.assert_failed(1, "the contract has changed");
    assert!(
        changed.stdout.parse::<Value>().unwrap()["changes"][0]
            .as_str()
            .unwrap()
            .contains("shop.open")
    );
    assert!(ran("check").printed().contains("tool `add`: the argument `b` has no description"));
    let refused = run(workshop(&["check"]).env("WORKSHOP", "unportable"), "");
    assert!(
        refused.status == Some(1) && refused.stdout.contains("Claude hosts withhold"),
        "{refused:?}"
    );
}

#[test]
fn the_manifest_keeps_the_registrys_limits() {
    let manifest = |repository, description: &str| {
        let variables =
            [("CARGO_PKG_REPOSITORY", repository), ("CARGO_PKG_DESCRIPTION", description)];
        run(workshop(&["manifest"]).envs(variables), "").json()
    };
    let full = manifest("https://github.com/Example-Org/shop.git", &"é\n".repeat(80));
    assert_eq!(full["name"], "io.github.Example-Org/workshop");
    assert_eq!(
        full["repository"],
        json!({"url": "https://github.com/Example-Org/shop", "source": "github"})
    );
    assert_eq!(full["description"].as_str().unwrap().chars().count(), 100);
    assert_eq!(full["packages"][0]["packageArguments"], json!([]));

    let home = json!({"url": "https://github.com/o/shop", "source": "github"});
    for url in [
        "https://www.github.com/o/shop#readme",
        "git@github.com:o/shop.git",
        "https://github.com/o/shop/tree/main/",
    ] {
        assert_eq!(manifest(url, "")["repository"], home, "{url}");
    }
    assert_eq!(
        manifest("https://gitlab.com/o/shop/-/tree/main/crates/mcp?ref_type=heads", "")["repository"],
        json!({"url": "https://gitlab.com/o/shop", "source": "gitlab", "subfolder": "crates/mcp"})
    );
    assert_eq!(manifest("https://gitlab.com/o/group/shop", "").get("repository"), None);
    ran("manifest --name io.github.o/-shop").assert_failed(2, "a letter or digit");

    let bare = manifest("", " ");
    assert_eq!([&bare["name"], &bare["description"]], ["com.example/workshop"; 2]);
    let of_crate = run(workshop(&["manifest"]).env("CARGO_PKG_VERSION", "7.0.0"), "").json();
    assert_eq!(of_crate["packages"][0]["version"], "7.0.0");
    ran("manifest --name no-slash").assert_failed(2, "io.github.OWNER/NAME");
}

#[test]
fn http_prints_its_url_and_its_port_is_not_kept_by_a_child() {
    let mut server = workshop(&["http", "0"]).env("WORKSHOP", "open").spawn().unwrap();
    let url = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = url.trim_start_matches("http://").trim_end_matches("/mcp");
    let body =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "detach"}})
            .to_string();
    let mut stream = TcpStream::connect(address).unwrap();
    write!(
        stream,
        "POST /mcp HTTP/1.0\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n{body}",
        body.len()
    )
    .unwrap();
    let reply = io::read_to_string(stream).unwrap();
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(reply.contains("structuredContent") && !reply.contains("isError"), "{reply}");
    assert!(TcpStream::connect(address).is_err(), "something still listens");
}

#[cfg(target_os = "linux")]
#[test]
fn http_drains_on_sigterm_and_outlives_a_hang_up_under_nohup() {
    use std::process::{Command, Stdio};

    let mut command = Command::new("nohup");
    command.args([crate::PROGRAM, "http", "0"]).env("WORKSHOP", "open");
    let mut server = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.id())).unwrap();
    Command::new("sh").args(["-c", &format!("kill {}", server.id())]).status().unwrap();
    assert!(server.wait().unwrap().success());
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:\t")).unwrap();
    assert_eq!(u64::from_str_radix(ignored, 16).unwrap() & 1, 1, "SIGHUP is the lowest bit");
}
