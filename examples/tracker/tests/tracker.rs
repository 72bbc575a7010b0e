//! The tracker on a real database, and a mock of the help desk.
//!
//! It uses `DATABASE_URL`, or else the `PG*` variables, as in `pg_virtualenv cargo test`.

use std::time::{Duration, SystemTime};

use axum::extract::Path;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, put};
use axum::{Json, Router};
use litemcp::prelude::*;
use litemcp::testing::Client;
use sqlx::PgPool;
use tracker::{HelpDesk, connect, server};

/// It has two pages of tickets, and never answers a tenant whose name starts with `slow`.
async fn mock_help_desk() -> String {
    let tickets = async |Path(page): Path<u32>| {
        let numbers = (1..=2).filter(|_| page <= 2).map(|index| page * 10 + index);
        Json(
            numbers
                .map(|number| json!({"number": number, "subject": format!("Ticket {number}")}))
                .collect::<Value>(),
        )
    };
    let solved = async |headers: HeaderMap| match &headers["x-tenant"].as_bytes()[..4] {
        b"slow" => std::future::pending().await,
        b"busy" => (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "7")]),
        _ => (StatusCode::NO_CONTENT, [("server", "mock")]),
    };
    let app =
        Router::new().route("/tickets/{page}", get(tickets)).route("/solved/{id}", put(solved));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async { axum::serve(listener, app).await });
    url
}

async fn pool() -> PgPool {
    connect(&std::env::var("DATABASE_URL").unwrap_or_else(|_| "postgres://".to_owned()))
        .await
        .unwrap()
}

fn http() -> reqwest::Client {
    reqwest::Client::builder().no_proxy().build().unwrap()
}

async fn builder() -> ServerBuilder {
    server(pool().await, HelpDesk::new(http(), mock_help_desk().await))
}

/// Each test has tenants of its own, also in a database that earlier runs have used.
fn new_tenant(name: &str) -> String {
    format!("{name} {}", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_nanos())
}

fn client(builder: ServerBuilder, tenant: &str) -> Client {
    Client::new(builder.build().unwrap()).with_caller(Caller::new("user").with_tenant(tenant))
}

async fn open(client: &Client, key: &str) -> Value {
    let arguments = json!({"title": "It squeaks", "idempotency_key": key});
    client.call_async::<Value>("open_issue", arguments).await.unwrap()["id"].take()
}

async fn count(client: &Client) -> usize {
    client.call_paged_async::<Value>("list_issues", ()).await.unwrap().len()
}

#[tokio::test]
async fn tenants_share_neither_issues_nor_keys() {
    let north = client(builder().await, &new_tenant("north"));
    let south = north.with_caller(Caller::new("user").with_tenant(new_tenant("south")));
    let id = open(&north, "1").await;
    assert_eq!(count(&south).await, 0);
    assert_ne!(open(&south, "1").await, id);

    let refused = south.call_async::<Value>("close_issue", json!({"id": id})).await.unwrap_err();
    assert_eq!(refused.code(), ErrorCode::NotFound);
    north.call_async::<Value>("close_issue", json!({"id": id})).await.unwrap();
    assert_eq!([count(&north).await, count(&south).await], [0, 1]);
}

#[tokio::test]
async fn no_issue_that_stays_is_skipped_or_repeated_while_others_come_and_go() {
    let (tenant, pool) = (new_tenant("paging"), pool().await);
    let client = client(builder().await, &tenant);
    let run = async |sql| sqlx::query(sql).bind(&tenant).execute(&pool).await.unwrap();
    run("INSERT INTO issues (tenant, title, origin)
         SELECT $1, CASE n % 2 WHEN 0 THEN 'stays' ELSE 'goes' END, n FROM generate_series(1, 3000) n")
    .await;
    let (mut seen, mut cursor) = (Vec::<Value>::new(), Value::Null);
    while seen.is_empty() || !cursor.is_null() {
        let mut page: Value =
            client.call_async("list_issues", json!({"cursor": cursor})).await.unwrap();
        seen.append(page["items"].as_array_mut().unwrap());
        cursor = page["next_cursor"].take();
        run("DELETE FROM issues WHERE tenant = $1 AND title = 'goes' AND random() < 0.3").await;
        run("INSERT INTO issues (tenant, title, origin) VALUES ($1, 'comes', random())").await;
    }
    assert!(seen.is_sorted_by(|one, next| one["id"].as_i64() < next["id"].as_i64()));
    assert_eq!(seen.iter().filter(|issue| issue["title"] == "stays").count(), 1500);
}

#[tokio::test]
async fn a_key_opens_one_issue_even_across_a_restart() {
    let tenant = new_tenant("retrying");
    let (first, restarted) = (client(builder().await, &tenant), client(builder().await, &tenant));
    let (id, again) = tokio::join!(open(&first, "1"), open(&first, "1"));
    assert_eq!([again, open(&restarted, "1").await], [id.clone(), id]);
    assert_eq!(count(&restarted).await, 1);
}

#[tokio::test]
async fn a_refusal_of_the_help_desk_rolls_the_call_back() {
    let client = client(builder().await, &new_tenant("busy"));
    let id = open(&client, "1").await;
    let refused = client.call_async::<Value>("close_issue", json!({"id": id})).await.unwrap_err();
    assert_eq!(
        (refused.code(), refused.retry_after()),
        (ErrorCode::RateLimited, Some(Duration::from_secs(7)))
    );
    assert_eq!(count(&client).await, 1);
}

#[tokio::test]
async fn a_time_limit_rolls_the_call_back_and_frees_its_connection() {
    let (tenant, pool) = (new_tenant("slow"), pool().await);
    let builder = || server(pool.clone(), HelpDesk::new(http(), String::new()));
    let patient = client(builder(), &tenant);
    let id = open(&patient, "1").await;

    let hasty = server(pool.clone(), HelpDesk::new(http(), mock_help_desk().await));
    let hasty = client(hasty.tool_timeout(Duration::from_millis(100)), &tenant);
    for _ in 0..=pool.options().get_max_connections() {
        let late = hasty.call_async::<Value>("close_issue", json!({"id": id})).await.unwrap_err();
        assert_eq!(late.code(), ErrorCode::Timeout);
    }
    assert_eq!(count(&patient).await, 1);
}

#[tokio::test]
async fn the_import_is_a_task_and_adds_each_ticket_once() {
    let client = client(builder().await, &new_tenant("importing"));
    for client in [&client, &client.with_tasks()] {
        assert_eq!(client.call_async::<u32>("import_tickets", ()).await.unwrap(), 4);
        assert_eq!(count(client).await, 4);
    }
}

#[tokio::test]
async fn over_http_a_token_is_looked_up_and_the_server_stops_when_told() {
    let (tenant, (stop, stopped)) =
        (new_tenant("signed in"), tokio::sync::oneshot::channel::<()>());
    let grant = sqlx::query("INSERT INTO tokens VALUES (sha256($1), $2, 'user')")
        .bind(tenant.as_bytes())
        .bind(&tenant);
    grant.execute(&pool().await).await.unwrap();
    let id = open(&client(builder().await, &tenant), "1").await;

    let server = builder().await.bind("127.0.0.1:0").unwrap();
    let url = server.url();
    let serving = tokio::spawn(server.serve_async(stopped));
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "list_issues"}});
    let list = |token: &str| http().post(&url).bearer_auth(token).json(&call).send();

    assert_eq!(list("wrong").await.unwrap().status(), 401);
    let reply: Value = list(&tenant).await.unwrap().json().await.unwrap();
    assert_eq!(reply["result"]["structuredContent"]["items"][0]["id"], id);
    assert_eq!(http().get(url.replace("/mcp", "/ready")).send().await.unwrap().status(), 200);
    stop.send(()).unwrap();
    serving.await.unwrap().unwrap();
}
