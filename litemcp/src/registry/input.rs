//! Works out a definition's input schema, and checks it against how the arguments will arrive.

use serde_json::{Value, json};

use super::UriTemplate;
use crate::definition::{Definition, Kind};
use crate::schema::{Direction, Repair, Style, Types, Validator, traverse};

#[derive(Debug)]
pub(crate) struct Input {
    pub(crate) validator: Validator,
    pub(crate) repair: Repair,
    /// The parameter that takes the whole arguments object, if one does.
    pub(crate) whole: Option<&'static str>,
    /// The arguments: the required ones first, each group in the order of its declaration.
    pub(crate) names: Vec<String>,
}

impl Input {
    /// Also gives the document to publish.
    pub(super) fn new(
        definition: &Definition,
        lenient: bool,
    ) -> Result<(Self, Value), Vec<String>> {
        let options = &definition.options;
        let repair = match definition.kind {
            Kind::Tool if lenient => Repair::Lenient,
            Kind::Tool => Repair::Never,
            Kind::Resource | Kind::Prompt => Repair::FromStrings,
        };
        let open = Style {
            raw: options.raw_schemas,
            plain_options: repair != Repair::Never,
            ..Style::default()
        };
        let sole = options.signature.sole.as_ref();
        let sole = sole.filter(|sole| is_struct(&sole.document(Direction::Input, open)));
        let schema = sole.or(options.input.as_ref());

        let style = Style { closed: !options.allow_unknown_arguments, ..open };
        let document = schema.map_or_else(
            || json!({"type": "object", "properties": {}}),
            |schema| schema.document(Direction::Input, style),
        );
        let in_schema = |problem| format!("in its input schema, {problem}");
        let validator =
            Validator::new(&document, schema.is_some_and(|schema| !schema.is_derived()))
                .map_err(|problems| problems.into_iter().map(in_schema).collect::<Vec<_>>())?;
        if document["type"] != "object" {
            return Err(vec![
                "its input schema must have `\"type\": \"object\"`, as MCP demands; \
                 make the value a property of an object"
                    .to_owned(),
            ]);
        }
        let whole = sole.and(options.signature.parameters.first().copied());
        let names = names_in_order(&document, options.signature.parameters);
        Ok((Self { validator, repair, whole, names }, document))
    }

    /// Prompt arguments and URI variables are single strings.
    pub(super) fn check_strings_can_express(&self, noun: &str, problems: &mut Vec<String>) {
        let scalars = Types::STRING | Types::NUMBER | Types::BOOLEAN;
        for name in &self.names {
            let types = self.validator.types_of(name);
            if !types.overlaps(scalars) {
                problems.push(format!(
                    "the {noun} `{name}` is {types}, but it arrives as one string; \
                     make it a string, a number, a boolean or an enum of names"
                ));
            }
        }
    }

    pub(super) fn check_against(
        &self,
        template: &UriTemplate,
        document: &Value,
        problems: &mut Vec<String>,
    ) {
        for variable in template.variables() {
            if !self.names.iter().any(|name| name == variable) {
                problems
                    .push(format!("the URI variable `{variable}` has no argument of that name"));
            }
        }
        for name in traverse::required(document) {
            if !template.variables().any(|variable| variable == name) {
                problems.push(format!(
                    "the argument `{name}` is required, but the URI has no `{{{name}}}`"
                ));
            }
        }
    }
}

/// A map is an object too, but has no names of its own to publish as arguments.
fn is_struct(document: &Value) -> bool {
    let is_map = document.get("patternProperties").is_some()
        || document.get("additionalProperties").is_some_and(|rest| *rest != false);
    document["type"] == "object" && (document.get("properties").is_some() || !is_map)
}

fn names_in_order(document: &Value, parameters: &[&str]) -> Vec<String> {
    let required = traverse::required(document);
    let rank =
        |list: &[&str], name: &str| list.iter().position(|n| *n == name).unwrap_or(usize::MAX);
    let properties = document["properties"].as_object().into_iter().flatten();
    let ranked: std::collections::BTreeSet<_> =
        properties.map(|(name, _)| (rank(&required, name), rank(parameters, name), name)).collect();
    ranked.into_iter().map(|(.., name)| name.clone()).collect()
}
