//! `Paged<T>`.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use litemcp::prelude::*;
use litemcp::testing::Client;

use crate::support::{assert_says, builder, client, host_problems, issues, published};

#[derive(Default)]
struct Log {
    lines: Mutex<Vec<String>>,
    reads: AtomicUsize,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
struct Query {
    word: Option<String>,
}

/// Borrows its items.
#[tool(read_only)]
fn search(query: Query, log: &Log) -> Result<Paged<String>, ToolError> {
    let (lines, word) = (log.lines.lock()?, query.word.unwrap_or_default());
    Ok(Paged::new(lines.iter().filter(|line| line.contains(&word)).cloned()))
}

/// Has no end, and no arguments.
#[tool(read_only)]
fn numbers(log: &Log) -> Paged<u64> {
    Paged::new((1000..).inspect(|_| _ = log.reads.fetch_add(1, Relaxed)))
}

/// Gives its lines as one text.
#[tool(read_only)]
fn whole(log: &Log) -> Paged<String> {
    Paged::text(log.lines.lock().unwrap().concat())
}

/// Has its keys and its sets in another order in each run.
#[tool(read_only)]
fn maps() -> WithMeta<Paged<HashMap<String, HashSet<u8>>>> {
    let item = |_| (0..8).map(|key| (key.to_string(), (0..key).collect())).collect();
    WithMeta::new(Paged::new((0..30).map(item)))
}

/// Fails at its 100th item.
#[tool(read_only)]
fn rows() -> Paged<u32> {
    Paged::try_new((1..).map(|n| if n < 100 { Ok(n) } else { Err("the cursor was lost") }))
}

fn server(lines: &[&str]) -> (ServerBuilder, Arc<Log>) {
    let log = Arc::new(Log {
        lines: Mutex::new(lines.iter().map(|&line| line.to_owned()).collect()),
        ..Log::default()
    });
    (builder().include(module_path!()).state(Arc::clone(&log)).page_bytes(200), log)
}

/// Each page as the text that a model reads.
fn pages(client: &Client, tool: &str) -> Vec<String> {
    let page = |cursor: &Value| {
        client.call_for_content(tool, json!({"cursor": cursor})).unwrap()[0]
            .as_text()
            .unwrap()
            .to_owned()
    };
    let next = |last: &String| Some(page(last.parse::<Value>().unwrap().get("next_cursor")?));
    std::iter::successors(Some(page(&Value::Null)), next).collect()
}

#[test]
fn pages_fit_and_together_have_each_item_once() {
    let mut random = fastrand::Rng::with_seed(30);
    for _ in 0..40 {
        let mut line = |_| {
            let longest = if random.u8(..10) == 0 { 400 } else { 30 };
            (0..random.usize(..longest))
                .map(|_| random.choice(['a', 'é', '"', '\0', '漢', '\n']).unwrap())
                .collect::<String>()
        };
        let lines: Vec<_> = (0..30).map(&mut line).collect();
        let client = client(server(&lines.iter().map(|line| &**line).collect::<Vec<_>>()).0);
        assert_eq!(client.call_paged::<String>("search", ()).unwrap(), lines);
        assert_eq!(client.call_paged::<String>("whole", ()).unwrap().concat(), lines.concat());
        for page in pages(&client, "search") {
            let count = page.parse::<Value>().unwrap()["items"].as_array().unwrap().len();
            assert!(count == 1 || (count > 1 && page.len() <= 200), "{page}");
        }
        assert!(pages(&client, "whole").iter().all(|page| page.len() <= 200));
    }
}

#[test]
fn a_text_is_cut_at_line_ends_and_nothing_is_one_empty_page() {
    let line = format!("{}\r\n", "x".repeat(50));
    let texts = client(server(&[&*line; 5]).0).call_paged::<String>("whole", ()).unwrap();
    assert_eq!(texts, [line.repeat(2), line.repeat(2), line]);
    assert_eq!(pages(&client(server(&[]).0), "search"), [r#"{"items":[]}"#]);
}

#[test]
fn it_reads_one_item_more_than_the_page_has_and_a_forged_cursor_has_an_end() {
    let (server, log) = server(&[]);
    let client = client(server);
    let first: Value = client.call("numbers", json!({"cursor": ""})).unwrap();
    let count = first["items"].as_array().unwrap().len();
    assert_eq!(log.reads.swap(0, Relaxed), count + 1);
    let second: Value = client.call("numbers", json!({"cursor": first["next_cursor"]})).unwrap();
    assert_eq!(
        (&second["items"][0], log.reads.load(Relaxed)),
        (&json!(1000 + count), 2 * count + 1)
    );

    let endless = Tool::new("endless", "Has no end", |(), _| {
        Ok(Paged::new(std::iter::repeat_n("x".repeat(1 << 20), usize::MAX)))
    });
    let client = crate::support::client(builder().register(endless.read_only(true)));
    let cursor = client.call::<Value>("endless", ()).unwrap()["next_cursor"]
        .as_str()
        .unwrap()
        .replacen(".1.", ".99999999.", 1);
    assert_says(
        client.call::<Value>("endless", json!({"cursor": cursor})).unwrap_err(),
        "narrower query",
    );
}

#[test]
fn a_cursor_is_for_its_own_call_and_unchanged_items() {
    let (server, log) = server(&["a line of the log"; 30]);
    let client = client(server);
    let cursor = client.call::<Value>("search", ()).unwrap()["next_cursor"].take();
    let next = |tool, word: Option<&str>| {
        client.call::<Value>(
            tool,
            word.map_or(json!({"cursor": cursor}), |word| json!({"cursor": cursor, "word": word})),
        )
    };
    assert_says(issues(&next("search", Some("log")).unwrap_err()).concat(), "other arguments");
    assert_says(issues(&next("whole", None).unwrap_err()).concat(), "other arguments");
    assert_says(
        client.call::<Value>("search", json!({"cursor": "2"})).unwrap_err(),
        "`next_cursor`",
    );
    client.call::<Value>("search", json!({"cursor": cursor, "word": null})).unwrap();

    log.lines.lock().unwrap().push("later".to_owned());
    next("search", None).unwrap();
    log.lines.lock().unwrap().insert(0, "earlier".to_owned());
    assert_eq!(next("search", None).unwrap_err().code(), ErrorCode::Conflict);
    log.lines.lock().unwrap().clear();
    assert_eq!(next("search", None).unwrap_err().code(), ErrorCode::Conflict);

    assert_eq!(client.call_paged::<Value>("maps", ()).unwrap().len(), 30);
    assert_says(client.call_paged::<u32>("rows", ()).unwrap_err(), "the cursor was lost");
}

#[test]
fn a_cursor_of_version_1_still_opens() {
    let client = client(server(&[]).0);
    assert_eq!(
        client.call::<Value>("numbers", json!({"cursor": "v1.27.65bbd5fc.8e5b0841"})).unwrap()["items"]
            [0],
        1027
    );
}

#[test]
fn a_change_within_an_earlier_item_is_noticed() {
    let first = Arc::new(Mutex::new(json!({"a": [1, 2], "b": [3]})));
    let own = Arc::clone(&first);
    let all = move |(), _: &_| Ok(Paged::new([own.lock()?.clone(), "x".repeat(200).into()]));
    let client = client(server(&[]).0.register(Tool::new("all", "Lists", all).read_only(true)));
    let kept = "v1.1.c9176c1d.c0ffdb2a";
    assert_eq!(client.call::<Value>("all", ()).unwrap()["next_cursor"], kept);
    let next = || client.call::<Value>("all", json!({"cursor": kept}));
    assert!(next().is_ok());
    for other in
        [json!({"a": [1], "b": [2, 3]}), json!({"a": [3], "b": [1, 2]}), json!([[1, 2], [3]])]
    {
        *first.lock().unwrap() = other;
        assert_eq!(next().unwrap_err().code(), ErrorCode::Conflict);
    }
}

#[test]
fn endless_items_have_a_bound_on_another_thread_too() {
    let make = || Paged::new(std::iter::repeat("x".repeat(1 << 20)));
    let tool = Tool::new("all", "Lists", move |(), _| Ok(std::thread::spawn(make).join().unwrap()));
    let client = client(builder().register(tool.read_only(true)));
    assert_says(client.call::<Value>("all", ()).unwrap_err(), "ask for less");
}

#[test]
fn its_schemas_are_published_and_a_tool_that_may_write_is_refused() {
    let core = server(&[]).0.build().unwrap();
    assert_eq!(host_problems(&core), [""; 0]);
    let tool = published(&Client::new(core), "numbers");
    assert!(
        tool["inputSchema"]["properties"]["cursor"].is_object()
            && tool["inputSchema"].get("required").is_none()
    );
    assert_eq!(tool["outputSchema"]["properties"]["items"]["items"]["type"], "integer");

    let paged = || Tool::new("all", "Lists", |(), _| Ok(Paged::new([1])));
    assert_says(builder().register(paged()).build().unwrap_err(), "mark it `read_only`");
    let clashing = paged().read_only(true).input(zod::object().field("cursor", zod::integer()));
    assert_says(builder().register(clashing).build().unwrap_err(), "rename yours");
}

#[test]
fn middleware_sees_the_cursor_and_each_page_within_the_lower_limit() {
    let cache = Mutex::new(HashMap::new());
    let server = server(&["secret line"; 30]).0.max_result_bytes(120).around(move |call, next| {
        let mut output = cache
            .lock()?
            .entry(call.arguments().to_string())
            .or_insert_with(|| next.run(call))
            .clone()?;
        let redacted: Value = output
            .structured()
            .unwrap_or_default()
            .to_string()
            .replace("secret", "******")
            .parse()?;
        output.set_structured(&redacted).map(|()| output)
    });
    assert_eq!(client(server).call_paged::<String>("search", ()).unwrap(), ["****** line"; 30]);
}

#[cfg(all(feature = "tasks", feature = "tokio"))]
mod with_other_features {
    use super::*;

    /// Makes its result here, or on another thread.
    #[tool(read_only, task)]
    async fn later(elsewhere: bool) -> Paged<u32> {
        tokio::task::yield_now().await;
        let make = || Paged::new(0..200);
        if elsewhere { tokio::task::spawn_blocking(make).await.unwrap() } else { make() }
    }

    #[tokio::test]
    async fn an_async_task_is_paged_under_async_middleware() {
        let client =
            client(server(&[]).0.around_async(async |call, next| next.run_async(call).await));
        for (client, elsewhere) in [(client.with_tasks(), false), (client, true)] {
            let all =
                client.call_paged_async::<u32>("later", json!({"elsewhere": elsewhere})).await;
            assert_eq!(all.unwrap(), (0..200).collect::<Vec<_>>());
        }
    }
}

mod sources;
