//! Each case has a name and a usual size. For a size, it prepares the work that is measured.

use std::io::{Read, Write};
use std::net::TcpStream;

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;

pub enum Work {
    /// A process starts once.
    StartUp(Box<dyn FnOnce() -> ServerCore>),
    Request(Box<dyn FnMut()>),
}

type Case = (&'static str, usize, fn(usize) -> Work);

pub const CASES: [Case; 16] = [
    ("tools: start-up", 1000, |count| Work::StartUp(Box::new(move || tools(count)))),
    ("tools: a call", 1000, |count| asking(tools(count), &call(&name(7), &json!({})), "content")),
    ("tools: an unknown name", 1000, |count| {
        asking(tools(count), &call(&"x".repeat(128), &json!({})), "unknown tool")
    }),
    ("templates: start-up", 1000, |count| Work::StartUp(Box::new(move || templates(count)))),
    ("templates: a read of an 8 KB URI", 1000, |count| read(count, 4000)),
    ("segments of a URI, among 1,000 templates", 400, |segments| read(1000, segments)),
    ("items, each an object", 2000, |count| {
        let item = json!({"required": ["n"], "properties": {"n": {"minimum": 0}}});
        check(&json!({"items": item}), &(0..count).map(|n| json!({"n": n})).collect())
    }),
    ("items, with defaults", 2000, |count| {
        let item = json!({"properties": {"n": {"default": 1}}});
        check(&json!({"items": item}), &json!(vec![json!({}); count]))
    }),
    ("items, unique", 10_000, |count| check(&json!({"uniqueItems": true}), &(0..count).collect())),
    ("keys", 2000, |count| {
        let keys = (0..count).map(|n| (name(n), n)).collect();
        check(&json!({"additionalProperties": {"type": "integer"}}), &keys)
    }),
    ("characters, against a pattern", 100_000, |length| {
        check(&json!({"pattern": "^([a-z]+-?)*$"}), &json!("a".repeat(length)))
    }),
    ("levels of a recursive union", 12, |depth| {
        let branch = |key| json!({"required": [key], "properties": {"next": {"$ref": "#/properties/value"}}});
        let chain = (0..depth).fold(json!({"b": 1}), |next, _| json!({"b": 1, "next": next}));
        check(&json!({"anyOf": [branch("a"), branch("b")]}), &chain)
    }),
    ("open connections: admitting one more", 90, admit),
    ("`once` steps of a task", 1000, steps),
    ("rows, in all pages of `Paged::by_key`", 100_000, pages_by_key),
    ("items of a `Paged::new` on another thread", 100_000, page_from_elsewhere),
];

fn builder() -> ServerBuilder {
    ServerBuilder::new("growth", "0")
}

/// Long names with one prefix, in no order.
fn name(n: usize) -> String {
    format!("{:_>120}", n * 7919 % 100_003)
}

fn tools(count: usize) -> ServerCore {
    let schema = || zod::object().field("text", zod::string().default(""));
    let add = |all: ServerBuilder, n| all.tool_typed(name(n), "", schema(), |()| Ok(json!({})));
    (0..count).fold(builder(), add).build().unwrap()
}

fn templates(count: usize) -> ServerCore {
    let template = |n| {
        Resource::new(format!("g://pages/{{+path}}/{}", n * 7919 % 100_003), "page", |(), _| Ok(""))
    };
    (0..count).map(template).fold(builder(), ServerBuilder::register).build().unwrap()
}

fn read(count: usize, segments: usize) -> Work {
    let uri = format!("g://pages/{}7919", "a/".repeat(segments));
    asking(templates(count), &request("resources/read", &json!({"uri": uri})), "contents")
}

fn check(schema: &Value, value: &Value) -> Work {
    let schema = from_json_schema(json!({"type": "object", "properties": {"value": schema}}));
    let server = builder().tool_typed("t", "", schema, |_: Value| Ok(json!("passed")));
    asking(server.build().unwrap(), &call("t", &json!({"value": value})), "passed")
}

fn steps(count: usize) -> Work {
    let job = Tool::new("job", "", move |(), ctx| {
        (0..count).try_for_each(|n| ctx.once(&format!("step {n}"), || Ok(n)).map(drop))?;
        Ok("finished")
    });
    let server = builder().register(job.task().idempotent(true)).build().unwrap();
    asking(server, &call("job", &json!({})), "finished")
}

fn pages_by_key(count: usize) -> Work {
    let rows = Tool::new("rows", "", move |(), ctx| {
        let after: Option<usize> = ctx.page_start()?;
        Ok(Paged::by_key(after.map_or(0, |id| id + 1)..count, |id| *id))
    });
    let server = builder().register(rows.read_only(true)).build().unwrap();
    Work::Request(Box::new(move || {
        let (mut cursor, mut rows) = (Value::Null, 0);
        while rows == 0 || !cursor.is_null() {
            let message = call("rows", &json!({"cursor": cursor})).to_string();
            let reply: Value =
                serde_json::from_slice(&server.dispatch(message.as_bytes()).unwrap()).unwrap();
            let page = &reply["result"]["structuredContent"];
            (cursor, rows) =
                (page["next_cursor"].clone(), rows + page["items"].as_array().unwrap().len());
        }
        assert_eq!(rows, count);
    }))
}

fn page_from_elsewhere(count: usize) -> Work {
    let make = move || Paged::new(0..count);
    let rows = Tool::new("rows", "", move |(), _| Ok(std::thread::spawn(make).join().unwrap()));
    asking(
        builder().register(rows.read_only(true)).build().unwrap(),
        &call("rows", &json!({})),
        "next_cursor",
    )
}

/// The server is at its limit, so each new connection also evicts one.
fn admit(open: usize) -> Work {
    let server = builder().max_connections(open).bind("127.0.0.1:0").unwrap();
    let address = server.local_addr();
    std::thread::spawn(move || server.serve());
    let probe = move || {
        let mut stream = TcpStream::connect(address).unwrap();
        stream.write_all(b"HEAD /health HTTP/1.1\r\nHost: localhost\r\n\r\n").unwrap();
        stream.read_exact(&mut [0]).unwrap();
        stream
    };
    let mut held: std::collections::VecDeque<_> = (0..open).map(|_| probe()).collect();
    Work::Request(Box::new(move || {
        held.push_back(probe());
        held.pop_front();
    }))
}

fn request(method: &str, params: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn call(tool: &str, arguments: &Value) -> Value {
    request("tools/call", &json!({"name": tool, "arguments": arguments}))
}

fn asking(server: ServerCore, message: &Value, expected: &'static str) -> Work {
    let message = message.to_string();
    let ask = move || {
        let reply = String::from_utf8(server.dispatch(message.as_bytes()).unwrap()).unwrap();
        assert!(reply.contains(expected), "{reply:.500}");
    };
    // What is made at first use belongs to the start-up.
    ask();
    Work::Request(Box::new(ask))
}
