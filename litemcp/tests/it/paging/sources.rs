//! Pages by key and from an API, and what pages and cursors keep from a client.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use litemcp::prelude::*;
use litemcp::server::Definition;
use litemcp::testing::Client;

use crate::support::{assert_says, builder, client};

type Table = Arc<Mutex<BTreeSet<u32>>>;

fn small(tool: Tool) -> ServerBuilder {
    builder().register(tool.read_only(true)).page_bytes(200)
}

/// Its query has `limit`, and may run on another thread.
fn by_key(table: &Table, limit: usize, is_elsewhere: bool) -> Tool {
    let table = Arc::clone(table);
    Tool::new("rows", "", move |(), ctx| {
        let after: Option<u32> = ctx.page_start()?;
        let rows: Vec<_> =
            table.lock()?.range(after.map_or(0, |id| id + 1)..).take(limit).copied().collect();
        let make = || Paged::by_key(rows, |id| *id);
        Ok(if is_elsewhere { std::thread::spawn(make).join().unwrap() } else { make() })
    })
}

fn page(client: &Client, cursor: &Value) -> Result<Value, ToolError> {
    client.call("rows", json!({"cursor": cursor}))
}

#[test]
fn rows_may_come_and_go_and_none_that_stays_is_skipped_or_repeated() {
    let mut random = fastrand::Rng::with_seed(41);
    for (limit, is_elsewhere) in [(1, false), (7, false), (7, true), (1000, false), (1000, true)] {
        let table: Table = Arc::new(Mutex::new((0..300).map(|n| 2 * n).collect()));
        let client = client(small(by_key(&table, limit, is_elsewhere)));
        let (mut got, mut cursor) = (Vec::new(), Value::Null);
        while got.is_empty() || !cursor.is_null() {
            let mut page = page(&client, &cursor).unwrap();
            assert!(page.to_string().len() <= 200);
            got.extend(serde_json::from_value::<Vec<u32>>(page["items"].take()).unwrap());
            cursor = page["next_cursor"].take();
            let mut table = table.lock().unwrap();
            table.insert(2 * random.u32(..299) + 1);
            table.remove(&(2 * random.u32(..299) + 1));
        }
        assert!(got.is_sorted_by(|one, next| one < next));
        assert_eq!(got.iter().filter(|id| *id % 2 == 0).count(), 300);
    }
}

#[test]
fn the_last_page_by_key_has_no_cursor_and_equal_keys_stay_together() {
    for (count, expected) in [(0, json!({"items": []})), (2, json!({"items": [0, 1]}))] {
        let table = Arc::new(Mutex::new((0..count).collect()));
        assert_eq!(page(&client(small(by_key(&table, 2, false))), &Value::Null).unwrap(), expected);
    }
    let tool = Tool::new("rows", "", |(), ctx| {
        let after: Option<u32> = ctx.page_start()?;
        Ok(Paged::by_key((0..500).filter(|n| Some(n / 70) > after), |n| n / 70))
    });
    assert_eq!(
        client(small(tool)).call_paged::<u32>("rows", ()).unwrap(),
        (0..500).collect::<Vec<_>>()
    );
}

#[test]
fn a_handler_that_ignores_the_start_and_a_cursor_of_another_form_are_refused() {
    let forgetful = Tool::new("rows", "", |(), _| Ok(Paged::by_key(0..500, |id| *id)));
    let error = page(&client(small(forgetful)), &Value::Null).unwrap_err();
    assert_says(error, "`ctx.page_start()?`");

    let inclusive = Tool::new("rows", "", |(), ctx| {
        Ok(Paged::by_key(ctx.page_start()?.unwrap_or(0)..5, |id| *id))
    });
    assert_says(
        client(small(inclusive)).call_paged::<u32>("rows", ()).unwrap_err(),
        "after the key",
    );

    let counted = client(small(Tool::new("rows", "", |(), _| Ok(Paged::new(0..500)))));
    let keyed = client(small(by_key(&Arc::new(Mutex::new((0..500).collect())), 100, false)));
    let cursor = |client| page(client, &Value::Null).unwrap()["next_cursor"].take();
    let (start, _) = cursor(&keyed)
        .as_str()
        .unwrap()
        .rsplit_once('.')
        .map(|(a, b)| (a.to_owned(), b.len()))
        .unwrap();
    for other in [cursor(&counted), json!(format!("{start}.e30=")), json!(format!("{start}.?"))] {
        assert_says(page(&keyed, &other).unwrap_err(), "leave it out to start again");
    }
    // The kept sample of version 2.
    assert_eq!(page(&keyed, &json!("v2.0.60b01e02.737700d7..NDE=")).unwrap()["items"][0], 42);
}

#[test]
fn a_page_of_an_api_may_be_empty_or_need_several_of_ours() {
    for last_token in [None, Some(""), Some("last")] {
        let tool = Tool::new("rows", "", move |(), ctx| {
            let (items, next) = match ctx.page_start::<String>()?.as_deref() {
                None => (0..0, Some("large")),
                Some("large") => (0..400, Some("empty")),
                Some("empty") => (0..0, Some("last")),
                _ => (400..403, last_token),
            };
            Ok(Paged::from_upstream(items, next))
        });
        assert_eq!(
            client(small(tool)).call_paged::<u32>("rows", ()).unwrap(),
            (0..403).collect::<Vec<_>>()
        );
    }
}

#[test]
fn middleware_redacts_a_text_before_it_is_cut() {
    let secret = format!("-----BEGIN-----\n{}-----END-----\n", "a secret line\n".repeat(20));
    let text = format!("{0}{secret}{0}", "a public line\n".repeat(30));
    for by_structure in [false, true] {
        let (whole, secret) = (text.clone(), secret.clone());
        let expected = text.replace(&secret, "[key]\n");
        let tool = Tool::new("rows", "", move |(), _| Ok(Paged::text(&whole)));
        let server = small(tool).around(move |call, next| {
            let mut output = next.run(call)?;
            if by_structure {
                let whole = output.structured().unwrap()["items"][0]
                    .as_str()
                    .unwrap()
                    .replace(&secret, "[key]\n");
                output.set_structured(&json!({"items": [whole]}))?;
            } else {
                output.texts_mut().for_each(|text| *text = text.replace(&secret, "[key]\n"));
            }
            Ok(output)
        });
        let pages = client(server).call_paged::<String>("rows", ()).unwrap();
        assert!(pages.len() > 3);
        assert_eq!(pages.concat(), expected);
    }
}

/// Its middleware hides the PIN 1234.
fn with_pins(first: &Arc<Mutex<&'static str>>) -> ServerBuilder {
    let first = Arc::clone(first);
    let tool = Tool::new("rows", "", move |(), _| {
        Ok(Paged::new([*first.lock()?].into_iter().chain(["public"; 60])))
    });
    small(tool).around(|call, next| {
        let mut output = next.run(call)?;
        output.meta_mut().unwrap().clear();
        output.texts_mut().for_each(|text| *text = text.replace("1234", "****"));
        output.meta_mut().unwrap().clear();
        Ok(output)
    })
}

#[test]
fn a_cursor_tells_nothing_of_what_middleware_has_hidden() {
    let first = Arc::new(Mutex::new("1234"));
    let [one, other] = [(); 2].map(|()| client(with_pins(&first)));
    let pages = [&one, &other].map(|client| page(client, &Value::Null).unwrap());
    assert_eq!(pages[0]["items"][0], "****");
    // No function of the items alone gives both.
    let digests =
        pages.each_ref().map(|page| page["next_cursor"].as_str().unwrap().split('.').nth(3));
    assert_ne!(digests[0], digests[1]);
    assert_eq!(one.call_paged::<String>("rows", ()).unwrap().len(), 61);
    assert_says(page(&other, &pages[0]["next_cursor"]).unwrap_err(), "start again");

    *first.lock().unwrap() = "5678";
    assert_eq!(page(&one, &pages[0]["next_cursor"]).unwrap_err().code(), ErrorCode::Conflict);
    // A right guess and a wrong one get the same answer.
    let refusals = ["5678", "0000"].map(|guess| {
        let items = move |(), _: &_| Ok(Paged::new([guess].into_iter().chain(["public"; 60])));
        let forged = page(&client(small(Tool::new("rows", "", items))), &Value::Null).unwrap();
        page(&one, &forged["next_cursor"]).unwrap_err().to_string()
    });
    assert_eq!(refusals[0], refusals[1]);
}

#[cfg(feature = "elicitation")]
#[test]
fn replicas_with_one_secret_share_the_cursors_of_hidden_items() {
    let first = Arc::new(Mutex::new("1234"));
    let [one, other] =
        [(); 2].map(|()| client(with_pins(&first).request_state_secrets(["s".repeat(32)])));
    assert!(page(&other, &page(&one, &Value::Null).unwrap()["next_cursor"]).is_ok());
}

#[derive(Default, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
struct Filter {
    #[serde(default)]
    least: u32,
    most: Option<u32>,
}

#[test]
fn a_default_may_be_spelled_out_on_a_later_page() {
    /// Has defaults at two depths.
    #[tool(read_only)]
    fn sorted(#[serde(default)] reverse: bool, filter: Filter, word: Option<String>) -> Paged<u32> {
        let _ = word;
        Paged::new(
            (filter.least..filter.most.unwrap_or(500)).map(|n| if reverse { 500 - n } else { n }),
        )
    }

    let client = client(builder().register(Definition::of(sorted)).page_bytes(200));
    let cursor =
        client.call::<Value>("sorted", json!({"filter": {}})).unwrap()["next_cursor"].take();
    let next = |reverse, least| {
        let filter = json!({"least": least, "most": null});
        client.call::<Value>(
            "sorted",
            json!({"cursor": cursor, "reverse": reverse, "filter": filter, "word": null}),
        )
    };
    assert!(next(false, 0).is_ok() && next(true, 0).is_err() && next(false, 1).is_err());
}

#[cfg(all(feature = "tasks", feature = "tokio"))]
#[tokio::test]
async fn a_task_pages_on_when_its_id_is_repeated_beside_the_cursor() {
    /// Takes longer than the server's patience.
    #[tool(read_only, task)]
    async fn slow(ctx: &CallContext) -> Result<Paged<u32>, ToolError> {
        let after: Option<u32> = ctx.page_start()?;
        tokio::time::sleep(std::time::Duration::from_millis(30)).await;
        Ok(Paged::by_key((after.map_or(0, |id| id + 1)..100).take(20), |id| *id))
    }

    let server =
        builder().register(Definition::of(slow)).task_patience(std::time::Duration::from_millis(5));
    let client = client(server.around_async(async |call, next| next.run_async(call).await));
    let (mut got, mut arguments) = (Vec::new(), json!({}));
    while got.is_empty() || !arguments["cursor"].is_null() {
        match client.call_async::<Value>("slow", &arguments).await {
            Err(error) => {
                arguments["resume_task"] = error.details().unwrap()["resume_task"].clone();
            }
            Ok(mut page) => {
                got.extend(serde_json::from_value::<Vec<u32>>(page["items"].take()).unwrap());
                arguments["cursor"] = page["next_cursor"].take();
                assert!(got.len() <= 100);
            }
        }
    }
    assert_eq!(got, (0..100).collect::<Vec<_>>());
}
