//! Makes the arguments of a call from `name=value` words, or from JSON.

use std::io;

use clap::Args;
use serde_json::{Map, Value};

use crate::failure::Failure;
use crate::schema::Schema;

#[derive(Args, Clone)]
pub(crate) struct Arguments {
    /// Each value is read by its schema. Repeat a name for a list, and write `a.b=1` for a field of `a`.
    /// A lone `-` reads all arguments as JSON from standard input
    #[arg(value_name = "NAME=VALUE")]
    pairs: Vec<String>,
    /// All arguments as a JSON object, or `-` to read that from standard input
    #[arg(long = "arguments", value_name = "JSON", conflicts_with = "pairs")]
    whole: Option<String>,
}

impl Arguments {
    pub(crate) fn read(&self, schema: Schema<'_>) -> Result<Map<String, Value>, Failure> {
        match (self.whole.as_deref(), &self.pairs[..]) {
            (Some("-"), _) => parse(&io::read_to_string(io::stdin())?),
            (None, [only]) if only == "-" => parse(&io::read_to_string(io::stdin())?),
            (Some(json), _) => parse(json),
            (None, words) => {
                let pairs = words.iter().map(|word| split(word)).collect::<Result<Vec<_>, _>>()?;
                let mut all = Map::new();
                for &(name, typed) in &pairs {
                    set(&mut all, schema, (name, typed), &pairs)
                        .map_err(|why| Failure::usage(format!("`{name}` {why}")))?;
                }
                Ok(all)
            }
        }
    }
}

/// A name, and what was typed for it.
type Pair<'p> = (&'p str, &'p str);

fn split(word: &str) -> Result<Pair<'_>, Failure> {
    let pair = word.split_once('=').filter(|(name, _)| !name.is_empty());
    pair.ok_or_else(|| Failure::usage(format!("`{word}` is no argument; write it as name=value")))
}

fn parse(json: &str) -> Result<Map<String, Value>, Failure> {
    serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|why| Failure::usage(format!("the arguments must be a JSON object: {why}")))
}

/// `pairs` are all those for this object. An error completes a sentence about the argument.
fn set(
    object: &mut Map<String, Value>,
    schema: Schema<'_>,
    (name, typed): Pair<'_>,
    pairs: &[Pair<'_>],
) -> Result<(), &'static str> {
    const TWICE: &str = "is given twice";
    let typed_for = |name: &str| Some(pairs.iter().find(|pair| pair.0 == name)?.1);
    let own = schema.property_of_variant(name, &typed_for);
    if let Some((outer, inner)) =
        name.split_once('.').filter(|(outer, _)| schema.has_object(outer) && !schema.names(name))
    {
        let fields = object.entry(outer).or_insert_with(|| Map::new().into()).as_object_mut();
        let within = pairs.iter().filter_map(|&(name, typed)| {
            Some((name.strip_prefix(outer)?.strip_prefix('.')?, typed))
        });
        let own = schema.property_of_variant(outer, &typed_for);
        return set(fields.ok_or(TWICE)?, own, (inner, typed), &within.collect::<Vec<_>>());
    }
    let is_list = |outer| schema.names(outer) && schema.property(outer).items().is_some();
    if !schema.names(name) && name.split_once(['.', '[']).is_some_and(|(outer, _)| is_list(outer)) {
        return Err(
            r#"is within a list; repeat the list's name for each item, as in name='{"a": 1}'"#,
        );
    }
    let value = own.read(typed);
    let Some(items) = own.items().filter(|_| !value.is_null()) else {
        return object.insert(name.to_owned(), value).map_or(Ok(()), |_| Err(TWICE));
    };
    let list = object.entry(name).or_insert_with(|| Value::Array(Vec::new())).as_array_mut();
    let list = list.ok_or(TWICE)?;
    // In a list of lists, `[]` alone is the empty whole, and among several it is one item.
    let is_repeated = pairs.iter().filter(|pair| pair.0 == name).count() > 1;
    let is_item = depth(&value) < own.depth() && (is_repeated || has_scalar(&value));
    match value {
        Value::Array(all) if !is_item => list.extend(all),
        Value::String(_) if typed.starts_with('[') && typed.ends_with(']') => {
            return Err(
                r#"is no JSON list; quote it for the shell, as in '["a", "b"]', or repeat the name"#,
            );
        }
        _ => list.push(items.read(typed)),
    }
    Ok(())
}

fn depth(value: &Value) -> usize {
    value.as_array().map_or(0, |items| 1 + items.iter().map(depth).max().unwrap_or(0))
}

fn has_scalar(value: &Value) -> bool {
    value.as_array().is_none_or(|items| items.iter().any(has_scalar))
}
