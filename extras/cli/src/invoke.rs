//! `call`, `read` and `prompt`.

use serde_json::{Value, json};

use crate::arguments::Arguments;
use crate::client::Client;
use crate::failure::Failure;
use crate::schema::Schema;
use crate::screen::{FAINT, HEADING, Screen, cell, items, plain, tell};
use crate::show;

pub(crate) fn call(
    client: &Client,
    name: &str,
    arguments: &Arguments,
    screen: &Screen,
) -> Result<(), Failure> {
    let tool = find(client, "tool", name)?;
    let arguments = arguments.read(Schema::new(&tool["inputSchema"]))?;
    let result = client.request("tools/call", json!({"name": name, "arguments": arguments}))?;
    let exact =
        client.last_result().ok_or_else(|| Failure::new("the result is nested too deeply"))?;
    if screen.is_json {
        screen.print_text(&exact.indented())?;
    }
    if result["isError"] == true {
        return Err(failure(name, &result));
    }
    if screen.is_json {
        return Ok(());
    }
    show::tool_result(&result, exact.get("structuredContent"), screen)?;
    if let Some(cursor) = result["structuredContent"]["next_cursor"].as_str()
        && Schema::new(&tool["inputSchema"]).names("cursor")
    {
        tell(&cell(&format!("There is more; call it again with cursor={cursor}"), FAINT));
    }
    Ok(())
}

fn failure(name: &str, result: &Value) -> Failure {
    let error = &result["structuredContent"]["error"];
    let wait = error.get("retryAfterMs").map(|wait| format!("; retry after {wait} ms"));
    // The first block is the message, and the second repeats the code and the details for a model.
    let blocks = (0..).zip(items(&result["content"])).filter(|(place, _)| *place != 1);
    let mut lines: Vec<_> = blocks.map(|(_, block)| show::text_or_summary(block)).collect();
    lines.extend(error.get("details").map(|details| format!("details: {details}")));
    let (code, wait) = (plain(&error["code"]), wait.unwrap_or_default());
    Failure::new(format!("`{name}` failed ({code}{wait}): {}", lines.join("\n")))
}

pub(crate) fn read(client: &Client, uri: &str, screen: &Screen) -> Result<(), Failure> {
    let result = client.request("resources/read", json!({"uri": uri}))?;
    if screen.is_json {
        return screen.print_json(&result);
    }
    items(&result["contents"]).try_for_each(|contents| show::resource(contents, screen))
}

pub(crate) fn prompt(
    client: &Client,
    name: &str,
    arguments: &Arguments,
    screen: &Screen,
) -> Result<(), Failure> {
    find(client, "prompt", name)?;
    // The arguments of a prompt are strings, which the server reads by their types.
    let mut arguments =
        arguments.read(Schema::new(&json!({"additionalProperties": {"type": "string"}})))?;
    arguments.retain(|_, value| !value.is_null());
    arguments.values_mut().for_each(|value| *value = plain(value).into());
    let result = client.request("prompts/get", json!({"name": name, "arguments": arguments}))?;
    if screen.is_json {
        return screen.print_json(&result);
    }
    items(&result["messages"]).try_for_each(|message| {
        screen.print(&cell(&format!("{}:", plain(&message["role"])), HEADING))?;
        show::block(&message["content"], screen)
    })
}

fn find(client: &Client, kind: &str, name: &str) -> Result<Value, Failure> {
    let all = client.list(&format!("{kind}s/list"), &format!("{kind}s"))?;
    let unknown =
        || Failure::unknown(kind, name, all.iter().filter_map(|one| one["name"].as_str()));
    all.iter().find(|one| one["name"] == name).cloned().ok_or_else(unknown)
}
