//! What the descriptions of Kubernetes, Gitea and ASP.NET say in their own ways.

use litemcp::prelude::*;
use openapi::{Api, Description, Selection};

use crate::{mock, saved, start_from, start_with};

/// The media type that `body` is sent with, or `None` if it is refused.
fn media_type(consumes: &[&str], schema: &Value, body: &Value) -> Option<String> {
    let consumes: Vec<_> = consumes.iter().map(|name| format!("application/{name}")).collect();
    let parameters = json!([{"name": "body", "in": "body", "required": true, "schema": schema}]);
    let patch = json!({"operationId": "a", "consumes": consumes, "parameters": parameters});
    let (client, _) = start_from(&json!({"swagger": "2.0", "paths": {"/a": {"patch": patch}}}));
    let sent = client.call::<Value>("a", json!({"body": body})).ok()?;
    assert_eq!(sent["body"], body.to_string());
    let mut headers = sent["headers"].as_array()?.iter().filter_map(Value::as_str);
    headers.find_map(|line| Some(line.strip_prefix("content-type: application/")?.to_owned()))
}

#[test]
fn the_media_type_of_a_patch_fits_its_body() {
    let bodies =
        [json!({"spec": {"replicas": 2}}), json!([{"op": "remove", "path": "/a"}]), json!([1])];
    let kubernetes =
        ["json-patch+json", "strategic-merge-patch+json", "merge-patch+json", "apply-patch+yaml"];
    for (consumes, expected) in [
        (&kubernetes[..], [Some("merge-patch+json"), Some("json-patch+json"), None]),
        (&["json-patch+json"], [None, Some("json-patch+json"), None]),
        (&["json-patch+json", "json", "*+json"], [Some("json"), None, None]),
    ] {
        let sent =
            bodies.each_ref().map(|body| media_type(consumes, &json!({"type": "object"}), body));
        assert_eq!(sent.each_ref().map(Option::as_deref), expected, "{consumes:?}");
    }
}

#[test]
fn a_port_is_a_number_or_a_name() {
    for port in [
        json!({"type": "string", "format": "int-or-string"}),
        json!({"x-kubernetes-int-or-string": true}),
    ] {
        let schema = json!({"type": "object", "properties": {"targetPort": port}});
        let passes = |port| media_type(&["json"], &schema, &json!({"targetPort": port})).is_some();
        assert_eq!([json!(8080), json!("http"), json!(true)].map(passes), [true, true, false]);
    }
}

#[test]
fn a_base_url_without_a_path_gets_that_of_a_description_without_a_host() {
    let (paths, full) = (json!({"/a": {"get": {"operationId": "a"}}}), mock());
    let host = full.trim_end_matches("/v1/");
    for description in [
        json!({"swagger": "2.0", "basePath": "/api/v1", "paths": paths}),
        json!({"openapi": "3.0.0", "servers": [{"url": "/api/v1/"}], "paths": paths}),
    ] {
        for (base_url, request) in
            [(host, "GET /api/v1/a"), (&format!("{host}/"), "GET /api/v1/a"), (&full, "GET /v1/a")]
        {
            let (client, _) = start_with(
                saved(&description).path(),
                Some(base_url.to_owned()),
                &Selection::default(),
            );
            assert_eq!(client.call::<Value>("a", json!({})).unwrap()["request"], request);
        }
    }

    let hosted =
        saved(&json!({"swagger": "2.0", "host": "api.invalid", "basePath": "/v2", "paths": paths}));
    let description = Description::read(hosted.path()).unwrap();
    let dropped =
        |url: &str| Api::new(Some(url.to_owned()), None).unwrap().dropped_path(&description);
    assert_eq!([dropped(host), dropped(&full)], [Some("/v2".to_owned()), None]);
}
