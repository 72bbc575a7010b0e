//! Prints results for a person.

use clap::builder::styling::Style;
use litemcp::Base64;
use serde_json::Value;

use crate::exact::Exact;
use crate::failure::Failure;
use crate::screen::{FAINT, HEADING, NAME, Screen, cell, items, plain, table};

/// A longer value would wrap, and is easier to read as JSON.
const MAX_CELL_CHARS: usize = 80;

/// `structured` is that of `result`, as it was written.
pub(crate) fn tool_result(
    result: &Value,
    structured: Option<&Exact>,
    screen: &Screen,
) -> Result<(), Failure> {
    if let Some(value) = structured {
        // MCP wants an object, so any other value has been wrapped in one.
        let is_wrapper = value.members().is_some_and(|members| members.len() == 1);
        data(value.get("result").filter(|_| is_wrapper).unwrap_or(value), screen)?;
    }
    let is_copy = |one: &Value| {
        let parsed = one["text"].as_str().and_then(|text| text.parse::<Value>().ok());
        let both = result.get("structuredContent").zip(parsed);
        both.is_some_and(|(value, parsed)| parsed == *value || Some(&parsed) == value.get("result"))
    };
    items(&result["content"]).filter(|one| !is_copy(one)).try_for_each(|one| block(one, screen))
}

/// Tables on a terminal, if the value fits them, and JSON otherwise.
fn data(value: &Exact, screen: &Screen) -> Result<(), Failure> {
    let tables = || value.members().map_or_else(|| rows(value), fields);
    match (value, screen.is_terminal.then(tables).flatten()) {
        (Exact::String(text), _) => screen.print_text(text),
        (_, Some(tables)) => screen.print(&tables),
        (_, None) => screen.print_text(&value.indented()),
    }
}

/// A table of the short members, and one for each list of records.
fn fields(members: &[(String, Exact)]) -> Option<String> {
    let (short, lists): (Vec<_>, Vec<_>) =
        members.iter().partition(|(_, value)| fits_a_cell(value));
    let mut parts = vec![table(
        short
            .iter()
            .map(|(name, value)| vec![cell(name, NAME), cell(&value.plain(), Style::new())]),
    )];
    for (name, list) in lists {
        parts.push(format!("{}\n{}", cell(name, HEADING), rows(list)?));
    }
    Some(parts.concat()).filter(|text| !text.is_empty())
}

fn rows(list: &Exact) -> Option<String> {
    let (records, mut columns) = (list.items()?, Vec::new());
    for record in records {
        // A member that earlier records have left out goes after the one that it follows here.
        let mut next = 0;
        for (name, value) in record.members()? {
            fits_a_cell(value).then_some(())?;
            let known = columns.iter().position(|column| *column == name);
            if known.is_none() {
                columns.insert(next, name);
            }
            next = known.unwrap_or(next) + 1;
        }
    }
    let header = columns.iter().map(|name| cell(name, NAME)).collect();
    let row = |record: &Exact| {
        let text = |name: &str| record.get(name).map(Exact::plain).unwrap_or_default();
        columns.iter().map(|name| cell(&text(name), Style::new())).collect()
    };
    (!columns.is_empty()).then(|| table([header].into_iter().chain(records.iter().map(row))))
}

fn fits_a_cell(value: &Exact) -> bool {
    let text = value.plain();
    !value.items().unwrap_or_default().iter().any(|item| item.members().is_some())
        && text.chars().count() <= MAX_CELL_CHARS
        && !text.contains('\n')
}

pub(crate) fn block(block: &Value, screen: &Screen) -> Result<(), Failure> {
    match block["text"].as_str() {
        Some(text) => screen.print_text(text),
        None if block["resource"]["text"].is_string() => resource(&block["resource"], screen),
        None => screen.print(&cell(&text_or_summary(block), FAINT)),
    }
}

pub(crate) fn text_or_summary(block: &Value) -> String {
    if let Some(text) = block["text"].as_str().or(block["resource"]["text"].as_str()) {
        return text.to_owned();
    }
    match block["type"].as_str().unwrap_or_default() {
        "resource" => format!("[{}; `--json` prints it]", plain(&block["resource"]["uri"])),
        "resource_link" => format!("[link to {}: {}]", plain(&block["name"]), plain(&block["uri"])),
        _ => format!("[{}; `--json` prints it]", plain(&block["mimeType"])),
    }
}

/// Anything but a terminal gets the bytes as they are, so that they can be saved.
pub(crate) fn resource(contents: &Value, screen: &Screen) -> Result<(), Failure> {
    match contents["text"].as_str() {
        Some(text) if screen.is_terminal => screen.print_text(text),
        Some(text) => screen.write(text.as_bytes()),
        None => {
            let bytes: Base64 =
                serde_json::from_value(contents["blob"].clone()).map_err(std::io::Error::from)?;
            if !screen.is_terminal {
                return screen.write(&bytes);
            }
            screen
                .print(&cell(&format!("[{} bytes; add `> FILE` to save them]", bytes.len()), FAINT))
        }
    }
}
