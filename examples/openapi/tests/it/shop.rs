//! What public descriptions do: YAML, several files, each style, forms, files, and Swagger 2.

use litemcp::prelude::*;
use litemcp::testing::Client;
use openapi::Selection;

use crate::{mock, saved, start, start_from, start_with};

const SHOP: &str = "shop/api.yaml";

fn sent(client: &Client, tool: &str, arguments: Value) -> Value {
    client.call(tool, arguments).unwrap()
}

fn header<'r>(request: &'r Value, name: &str) -> &'r str {
    let headers = request["headers"].as_array().unwrap();
    headers.iter().find_map(|line| line.as_str()?.strip_prefix(name)?.strip_prefix(": ")).unwrap()
}

#[test]
fn files_beside_the_description_are_followed_and_the_rest_is_left_out_by_name() {
    let (client, left_out) = start(SHOP);
    let cancel = sent(&client, "cancel", json!({"id": "a", "body": {"why": "late"}}));
    assert_eq!([&cancel["request"], &cancel["body"]], ["DELETE /v1/orders/a", r#"{"why":"late"}"#]);
    assert_eq!(
        left_out,
        [
            "GET /broken/{id}: `https://shop.invalid/get.yml` is no file in the description's folder",
            "HEAD /broken/{id}: `../library.json#/paths/~1books/get` is no file in the description's folder",
            "OPTIONS /broken/{id}: no parameter fills `{id}`",
            "PUT /broken/{id}: `#/components/requestBodies/Missing` leads nowhere",
            "POST /broken/{id}: it has a server of its own, https://files.invalid, which --base-url does not replace",
        ]
    );
}

#[test]
fn each_style_of_parameter_is_written_as_the_specification_says() {
    let (client, _) = start(SHOP);
    let find = sent(
        &client,
        "find",
        json!({"Date_lt": "b", "Date_gt": "no", "where": {"a": 1}, "session": "a; b=c"}),
    );
    assert_eq!(
        find["request"],
        "GET /v1/orders?beta=true&Date%3C=b&Date%3E=no&where=%7B%22a%22%3A1%7D"
    );
    assert_eq!(header(&find, "cookie"), "session=a%3B%20b%3Dc");
    for (value, path) in [
        (json!("a"), ".a/;matrix=a/%22a%22"),
        (json!([1, 2]), ".1.2/;matrix=1;matrix=2/%5B1%2C2%5D"),
        (json!({"a": 1, "b": 2}), ".a=1.b=2/;a=1;b=2/%7B%22a%22%3A1%2C%22b%22%3A2%7D"),
    ] {
        let styles =
            sent(&client, "styles", json!({"label": value, "matrix": value, "json": value}));
        assert_eq!(styles["request"], format!("GET /v1/styles/{path}"));
    }
    assert!(client.call::<Value>("styles", json!({"label": ".", "matrix": 1, "json": 1})).is_err());
}

#[test]
fn a_form_follows_its_encoding() {
    let body = json!({"lines": [{"sku": "a"}, {"n": 2, "sku": "b"}], "more": {"a": 1}, "sizes": [1, 2], "tags": ["x", "y"]});
    let form = sent(&start(SHOP).0, "order", json!({"body": body}));
    assert_eq!(
        form["body"].as_str().unwrap().replace("%5B", "[").replace("%5D", "]"),
        "lines[0][sku]=a&lines[1][n]=2&lines[1][sku]=b&more=%7B%22a%22%3A1%7D&sizes=1&sizes=2&tags=x%7Cy"
    );
}

#[test]
fn every_kind_of_body_is_sent() {
    let (client, _) = start(SHOP);
    let image = json!({"filename": "a\"\r\n.png", "media_type": "image/png", "base64": "/w=="});
    for (tool, arguments, media_type, body) in [
        ("amend", json!({"body": [1]}), "application/json", "[1]"),
        ("write", json!({"id": "a", "body": "a,b"}), "text/csv", "a,b"),
        ("write_bytes", json!({"id": "a", "body": image}), "image/png", "\u{ff}"),
    ] {
        let request = sent(&client, tool, arguments);
        assert_eq!(
            (header(&request, "content-type"), &request["body"]),
            (media_type, &json!(body))
        );
    }
    let confirm = sent(&client, "confirm", json!({"id": "a"}));
    assert_eq!(
        (header(&confirm, "content-length"), &confirm["request"]),
        ("0", &json!("POST /v2/orders/a"))
    );

    let upload = sent(
        &client,
        "upload",
        json!({"id": "a", "body": {"file": image, "meta": {"a": 1}, "note": "é"}}),
    );
    let boundary =
        header(&upload, "content-type").strip_prefix("multipart/form-data; boundary=").unwrap();
    assert_eq!(
        upload["body"]
            .as_str()
            .unwrap()
            .replace(boundary, "B")
            .replace("Content-Disposition: form-data; ", ""),
        "--B\r\nname=\"file\"; filename=\"a%22%0D%0A.png\"\r\nContent-Type: image/png\r\n\r\n\u{ff}\r\n\
         --B\r\nname=\"meta\"\r\nContent-Type: application/json\r\n\r\n{\"a\":1}\r\n\
         --B\r\nname=\"note\"\r\n\r\n\u{c3}\u{a9}\r\n--B--\r\n"
    );
    assert!(
        client
            .call::<Value>("upload", json!({"id": "a", "body": {"file": {"filename": "a"}}}))
            .is_err()
    );
}

/// Its one tool is `post_a`.
fn taking(media_type: &str, schema: &Value) -> Client {
    let body = json!({"content": {media_type: {"schema": schema}}});
    start_from(&json!({"openapi": "3.0.3", "paths": {"/a": {"post": {"requestBody": body}}}})).0
}

#[test]
fn a_file_stays_a_file_as_any_type_and_within_a_field() {
    let (binary, file) =
        (json!({"type": "string", "format": "binary"}), json!({"filename": "f", "text": "a,b\n"}));
    assert_eq!(sent(&taking("*/*", &binary), "post_a", json!({"body": file}))["body"], "a,b\n");

    let form = json!({"properties": {"pages": {"items": {"properties": {"scan": binary}}}}});
    let body = json!({"pages": [{"scan": file, "title": "t"}]});
    let upload = sent(&taking("multipart/form-data", &form), "post_a", json!({"body": body}));
    for part in ["name=\"pages[0][scan]\"; filename=\"f\"", "name=\"pages[0][title]\"\r\n\r\nt\r\n"]
    {
        assert!(upload["body"].as_str().unwrap().contains(part), "{upload}");
    }
}

#[test]
fn a_read_only_field_is_not_required_by_another_part_of_its_schema() {
    let parts = json!([{"properties": {"id": {"readOnly": true}}}, {"required": ["id", "name"]}]);
    let client = taking("application/json", &json!({"allOf": parts}));
    let passes = |body| client.call::<Value>("post_a", json!({"body": body})).is_ok();
    assert_eq!([json!({"name": "a"}), json!({})].map(passes), [true, false]);
}

#[test]
fn a_body_that_is_json_or_files_can_be_sent_in_either_form() {
    let (client, _) = start(SHOP);
    let (body, upload) = (json!({"name": "a"}), json!({"file": {"filename": "a", "text": "b"}}));
    assert_eq!(
        header(&sent(&client, "review", json!({"body": body})), "content-type"),
        "application/json"
    );
    assert!(
        header(&sent(&client, "review", json!({"upload": upload})), "content-type")
            .starts_with("multipart/")
    );
    assert!(client.call::<Value>("review", json!({"body": body, "upload": upload})).is_err());
}

#[test]
fn a_response_keeps_its_type() {
    let (client, _) = start(SHOP);
    let download = |id| {
        client.request("tools/call", json!({"name": "download", "arguments": {"id": id}})).unwrap()
    };
    assert_eq!(download("version.txt")["structuredContent"], json!({"result": "1.10"}));
    assert_eq!(
        download("long.json")["structuredContent"],
        json!({"result": r#"[1234567890123456789,"1234567890123456789"]"#})
    );
    assert_eq!(download("exact.json")["structuredContent"]["result"][2], 0.1 + 0.2);
    assert_eq!(
        download("page.json")["structuredContent"],
        json!({"result": [1], "_headers": ["Link: </1>; rel=prev", "Link: </3>; rel=next"]})
    );
    assert_eq!(
        download("303")["structuredContent"],
        json!({"status": 303, "_headers": ["Location: /v1/books"]})
    );
    assert_eq!(download("latin.xml")["structuredContent"], json!({"result": "<a>é</a>"}));
    assert_eq!(
        download("a.png")["content"][1],
        json!({"type": "image", "data": "iVBORw==", "mimeType": "image/png"})
    );
    assert_eq!(download("a.pdf")["content"][1]["resource"]["blob"], "JVBERg==");
}

#[test]
fn tools_are_chosen_by_tag_and_method() {
    let names = |selection| {
        let tools = start_with(SHOP.as_ref(), Some(mock()), &selection).0.tools().unwrap();
        tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let tag = || Selection { tag: vec!["orders".to_owned()], ..Selection::default() };
    assert_eq!(names(tag()), "cancel confirm find order");
    assert_eq!(names(Selection { method: vec!["post".to_owned()], ..tag() }), "confirm order");
}

#[test]
fn swagger_2_is_served_at_the_host_that_it_names() {
    let url = mock();
    let list =
        |place| json!({"name": "ids", "in": place, "type": "array", "items": {"type": "integer"}});
    let token = |place| json!({"name": "token", "in": place, "type": "string", "required": true});
    let description = saved(&json!({
        "swagger": "2.0", "schemes": ["http"], "host": url.split('/').nth(2), "basePath": "/api",
        "definitions": {"Note": {"type": "object", "required": ["text"]}},
        "paths": {"/a": {
            "get": {"parameters": [list("query"), token("header")]},
            "put": {"parameters": [{"name": "note", "in": "body", "schema": {"$ref": "#/definitions/Note"}}]},
            "post": {"parameters": [list("formData"), token("formData")]},
            "patch": {"parameters": [{"name": "file", "in": "formData", "type": "file"}]},
        }},
    }));
    let (client, _) = start_with(
        description.path(),
        None,
        &Selection { omit: vec!["token".to_owned()], ..Selection::default() },
    );
    assert_eq!(sent(&client, "get_a", json!({"ids": [1, 2]}))["request"], "GET /api/a?ids=1,2");
    assert_eq!(sent(&client, "put_a", json!({"body": {"text": "a"}}))["body"], r#"{"text":"a"}"#);
    assert!(client.call::<Value>("put_a", json!({"body": {}})).is_err());
    assert_eq!(sent(&client, "post_a", json!({"body": {"ids": [1, 2]}}))["body"], "ids=1,2");
    let upload =
        sent(&client, "patch_a", json!({"body": {"file": {"filename": "a", "text": "b"}}}));
    assert!(header(&upload, "content-type").starts_with("multipart/form-data"));
}
