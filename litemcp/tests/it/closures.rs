//! A server made of closures.

use std::io::{Read, Write};
use std::net::TcpStream;

use litemcp::prelude::*;
use litemcp::testing::Client;

fn builder() -> ServerBuilder {
    let terms = zod::object().field("a", zod::integer()).field("b", zod::integer().default(1));
    let add =
        |terms: Value| Ok(json!(terms["a"].as_i64().zip(terms["b"].as_i64()).map(|(a, b)| a + b)));
    let greet =
        Prompt::new("greet", "Greets", |args: Value, _| Ok(format!("Greet {}.", args["name"])));
    ServerBuilder::new("plain", "1.0.0")
        .tool_typed("add", "Adds", terms, add)
        .register(Resource::new("r://{id}", "r", |variables: Value, _| Ok(variables)))
        .register(greet.input(zod::object().field("name", zod::string())))
}

#[test]
fn it_has_tools_resources_and_prompts_and_enforces_their_schemas() {
    let client = Client::new(builder().build().unwrap());
    assert_eq!(client.call::<i64>("add", json!({"a": 2})).unwrap(), 3);
    assert_eq!(client.call::<i64>("add", json!({"a": "2"})).unwrap_err().issues()[0].path(), "/a");
    assert_eq!(client.read("r://a%20b").unwrap()[0].as_text(), Some(r#"{"id":"a b"}"#));
    assert_eq!(
        client.prompt("greet", json!({"name": "all"})).unwrap(),
        [Message::user(r#"Greet "all"."#)]
    );
}

#[test]
fn it_serves_on_a_socket_and_shuts_down() {
    let server = builder().bind("127.0.0.1:0").unwrap();
    let (mut stream, handle) = (TcpStream::connect(server.local_addr()).unwrap(), server.handle());
    let serving = std::thread::spawn(|| server.serve());
    let body = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"add","arguments":{"a":2,"b":3}}}"#;
    write!(stream, "POST /mcp HTTP/1.0\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    assert!(response.contains(r#""structuredContent":{"result":5}"#), "{response}");
    handle.shutdown();
    serving.join().unwrap().unwrap();
}
