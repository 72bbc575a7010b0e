//! Asks a handler's questions on standard error, and reads the answers from standard input.

use std::io::{self, Write};

use serde_json::{Map, Value, json};

use crate::failure::Failure;
use crate::schema::Schema;
use crate::screen::{FAINT, HEADING, NAME, WARNING, cell, plain, printable, tell};

pub(crate) fn answer_all(questions: &Value) -> Result<Value, Failure> {
    let all = questions.as_object().into_iter().flatten();
    all.map(|(key, question)| Ok((key, answer(question)?))).collect()
}

fn answer(question: &Value) -> Result<Value, Failure> {
    if question["method"] == "roots/list" {
        return Ok(
            json!({"roots": Vec::from_iter(current_folder().map(|uri| json!({"uri": uri})))}),
        );
    }
    let params = &question["params"];
    tell(&format!("{HEADING}{}{HEADING:#}", printable(&plain(&params["message"]))));
    if let Some(url) = params["url"].as_str() {
        tell(&format!("  {}", cell(url, NAME)));
        return confirm("Will you open this page?");
    }
    let form = Schema::new(&params["requestedSchema"]);
    if form.properties().is_empty() {
        return confirm("Do you accept?");
    }
    let mut content = Map::new();
    for (name, field) in form.properties() {
        content
            .extend(ask(name, field, form.requires(name))?.map(|value| (name.to_owned(), value)));
    }
    Ok(json!({"action": "accept", "content": content}))
}

/// As a URI.
fn current_folder() -> Option<String> {
    let folder = std::env::current_dir().ok()?;
    let names = folder.to_str()?.split(std::path::is_separator).filter(|name| !name.is_empty());
    Some(format!(
        "file:///{}",
        names.map(litemcp::protocol::percent_encode).collect::<Vec<_>>().join("/")
    ))
}

fn confirm(words: &str) -> Result<Value, Failure> {
    let is_yes = ask(words, Schema::new(&json!({"type": "boolean"})), true)? == Some(true.into());
    Ok(if is_yes {
        json!({"action": "accept", "content": {}})
    } else {
        json!({"action": "decline"})
    })
}

/// An empty line leaves an optional field out.
fn ask(name: &str, field: Schema<'_>, is_required: bool) -> Result<Option<Value>, Failure> {
    let kind = field.describe().replace("boolean", "yes | no");
    let hint = match field.own.get("default") {
        Some(default) => format!("{kind}; default {}", plain(default)),
        None if is_required => kind.clone(),
        None => format!("{kind}; optional"),
    };
    field.own["description"].as_str().inspect(|words| tell(&format!("  {}", cell(words, FAINT))));
    let label = cell(field.own["title"].as_str().unwrap_or(name), NAME);
    loop {
        write!(anstream::stderr(), "  {label} ({}): ", cell(&hint, FAINT))?;
        let Some(line) = io::stdin().lines().next().transpose()? else {
            tell("");
            return Err(Failure::new("the input ended before the question was answered"));
        };
        let value = match (line.trim(), field.items()) {
            ("", _) if !is_required || field.own.get("default").is_some() => {
                return Ok(field.own.get("default").cloned());
            }
            ("", _) => Value::Null,
            (typed, Some(items)) => typed.split(',').map(|one| items.read(one.trim())).collect(),
            (typed, None) => field.read(typed),
        };
        let broken =
            if field.may_take(&value) { field.broken_bound(&value) } else { Some(kind.clone()) };
        let Some(expected) = broken else { return Ok(Some(value)) };
        tell(&format!("  {}", cell(&format!("expected: {expected}"), WARNING)));
    }
}
