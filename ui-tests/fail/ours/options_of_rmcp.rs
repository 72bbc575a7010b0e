/// Adds.
#[litemcp::tool(output_schema = schema(), input_schema = schema(), local)]
fn add() {}

/// Deletes.
#[litemcp::tool(annotations(destructive_hint = true), read_only_hint = false, icons = icons(), execution(task_support = "optional"))]
fn delete() {}

#[litemcp::prompt(arguments = arguments())]
fn brief() -> String {
    String::new()
}

fn main() {}
