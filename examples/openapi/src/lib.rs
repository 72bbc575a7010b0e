//! Serves each operation of a REST API as a tool.

mod api;
mod body;
mod description;
mod inputs;
mod names;
mod operation;
mod request;
mod response;
mod schemas;
mod selection;
mod style;
mod swagger;
mod yaml;

use std::collections::BTreeSet;
use std::sync::Arc;

use litemcp::prelude::*;
use litemcp::schemars::from_json_schema;

pub use crate::api::Api;
pub use crate::description::Description;
use crate::operation::Operation;
pub use crate::selection::Selection;

/// Gives the server the API's name and version.
pub fn named(builder: ServerBuilder, description: &Description) -> ServerBuilder {
    let info = &description.root()["info"];
    let name = names::new_name(
        &info["title"].as_str().unwrap_or("api").to_lowercase(),
        &mut BTreeSet::new(),
    );
    builder.name(name).version(style::text(&info["version"]))
}

/// A tool for each operation that is selected, and the reason for each one that cannot have a tool.
pub fn tools(
    description: &Description,
    api: &Api,
    selection: &Selection,
) -> (Vec<Tool>, Vec<String>) {
    let (mut tools, mut left_out, mut taken) = (Vec::new(), Vec::new(), BTreeSet::new());
    for source in description.operations() {
        let source = match source {
            Ok(source) => source,
            Err(reason) => {
                left_out.push(reason);
                continue;
            }
        };
        // Before the selection, so that a name does not depend on it.
        let name = names::new_name(&source.id(), &mut taken);
        if !selection.takes(&source) {
            continue;
        }
        let made = api.server_of(description, &source).and_then(|server| {
            let operation = Arc::new(Operation::read(description, &source, server, selection)?);
            let make = || tool(&name, Arc::clone(&operation), api.clone());
            // A schema that cannot be enforced would stop the whole server, so each is tried alone.
            match ServerBuilder::new("trial", "0").register(make()).build() {
                Ok(_) => Ok(make()),
                Err(error) => Err(error
                    .problems()
                    .filter_map(|problem| Some(problem.split_once("`: ")?.1))
                    .collect::<Vec<_>>()
                    .join("; ")),
            }
        });
        match made {
            Ok(tool) => tools.push(tool),
            Err(why) => left_out.push(format!("{source}: {why}")),
        }
    }
    (tools, left_out)
}

fn tool(name: &str, operation: Arc<Operation>, api: Api) -> Tool {
    let (description, schema) =
        (operation.description.clone(), from_json_schema(operation.input_schema.clone()));
    let (is_safe, is_idempotent) = (operation.method.is_safe(), operation.method.is_idempotent());
    Tool::new(name, description, move |arguments: Value, _| api.call(&operation, &arguments))
        .input(schema)
        .read_only(is_safe)
        .idempotent(is_idempotent)
}
