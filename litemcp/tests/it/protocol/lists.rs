//! Pages, a template's own resources, and completion.

use litemcp::prelude::*;
use litemcp::protocol::Icon;

use crate::support::{assert_says, builder, client, dispatch, names, request};

fn tool(name: &str) -> Tool {
    Tool::new(name, "", |(), _| Ok(()))
}

#[test]
fn every_list_comes_in_pages_sorted_by_key() {
    let mut builder = builder().page_size(2);
    for name in ["e", "a", "d", "b", "c"] {
        builder = builder.register(tool(name)).register(Prompt::new(name, "", |(), _| Ok("")));
        for uri in [format!("r://{name}"), format!("r://{name}/{{x}}")] {
            builder = builder.register(Resource::new(uri, name, |(), _| Ok("")));
        }
    }
    let client = client(builder);
    for list in [client.tools(), client.prompts(), client.resources(), client.resource_templates()]
    {
        assert_eq!(names(&list.unwrap()), ["a", "b", "c", "d", "e"]);
    }
    for method in ["tools/list", "prompts/list", "resources/list", "resources/templates/list"] {
        assert!(client.request(method, json!({})).unwrap()["nextCursor"].is_string());
        assert_says(
            client.request(method, json!({"cursor": "made up"})).unwrap_err(),
            "must be the `nextCursor`",
        );
    }
}

#[test]
fn a_cursor_outlives_a_change_and_its_release() {
    let server = ["a", "b", "c", "d"]
        .map(tool)
        .into_iter()
        .fold(builder().page_size(2), ServerBuilder::register)
        .build()
        .unwrap();
    assert_eq!(
        dispatch(&server, request("tools/list", json!({})))["result"]["nextCursor"],
        "v1.Yg=="
    );
    assert!(server.catalog().remove_tool("a") && server.catalog().remove_tool("b"));
    let page = &dispatch(&server, request("tools/list", json!({"cursor": "v1.Yg=="})))["result"];
    assert_eq!(
        (names(page["tools"].as_array().unwrap()), page.get("nextCursor")),
        (vec!["c", "d"], None)
    );
}

#[test]
fn a_template_lists_its_resources_among_the_fixed_ones() {
    let links = |_: &CallContext| {
        Ok(["c", "a"].map(|id| ResourceLink::new(format!("r://{id}"), id)).into())
    };
    let template =
        Resource::new("r://{id}", "any", |(), _| Ok("")).mime_type("text/csv").list(links);
    let fixed = Resource::new("r://b", "b", |(), _| Ok(""));
    let listed =
        client(builder().page_size(1).register(template).register(fixed)).resources().unwrap();
    assert_eq!(names(&listed), ["a", "b", "c"]);
    assert_eq!(listed[0], json!({"uri": "r://a", "name": "a", "mimeType": "text/csv"}));
}

#[test]
fn icons_and_meta_are_published() {
    let icon = Icon::new("https://example.com/a.png").mime_type("image/png").size("48x48");
    let listed = &client(builder().register(tool("a").icon(icon).meta("example.com/k", 1)))
        .tools()
        .unwrap()[0];
    assert_eq!(
        listed["icons"],
        json!([{"src": "https://example.com/a.png", "mimeType": "image/png", "sizes": ["48x48"]}])
    );
    assert_eq!(listed["_meta"], json!({"example.com/k": 1}));
}

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
enum Country {
    /// With a description, so that its values are folded.
    France,
    Finland,
    Spain,
}

#[cfg(feature = "macros")]
#[prompt(complete(city = cities))]
fn trip(country: Option<Country>, city: String, direct: bool) -> String {
    format!("{country:?} {city} {direct}")
}

#[cfg(feature = "macros")]
#[resource(uri = "map://{country}/{city}", complete(city = cities))]
fn map(country: Country, city: String) -> String {
    format!("{country:?} {city}")
}

fn cities(typed: &Completion, _: &CallContext) -> Result<Vec<String>, ToolError> {
    let country = typed.argument("country").ok_or("choose a country first")?;
    Ok((0..150).map(|n| format!("{country} {}{n}", typed.value())).collect())
}

#[cfg(feature = "macros")]
#[test]
fn enums_complete_by_themselves_and_the_rest_by_a_function() {
    let client = client(builder().include(module_path!()));
    let complete = |reference: &Value, name: &str, value: &str| {
        let params = json!({"ref": reference, "argument": {"name": name, "value": value}, "context": {"arguments": {"country": "Spain"}}});
        client.request("completion/complete", params).map(|mut result| result["completion"].take())
    };
    let prompt = json!({"type": "ref/prompt", "name": "trip"});
    for reference in [&prompt, &json!({"type": "ref/resource", "uri": "map://{country}/{city}"})] {
        let mut countries: Vec<String> =
            serde_json::from_value(complete(reference, "country", "f").unwrap()["values"].take())
                .unwrap();
        countries.sort();
        assert_eq!(countries, ["Finland", "France"]);
        let cities = complete(reference, "city", "x").unwrap();
        assert_eq!((&cities["values"][99], cities["values"].get(100)), (&json!("Spain x99"), None));
        assert_eq!((&cities["total"], &cities["hasMore"]), (&json!(150), &json!(true)));
    }
    assert_eq!(complete(&prompt, "direct", "t").unwrap()["values"], json!(["true"]));
    assert_says(
        complete(&json!({"type": "ref/prompt", "name": "trap"}), "city", "").unwrap_err(),
        "unknown prompt",
    );
}
