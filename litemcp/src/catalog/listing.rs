//! How a definition appears in its list. It is serialized once, and copied from then on.

use crate::handler::{Definition, Kind};
use crate::json::JsonWriter;
use crate::protocol::Hints;
use crate::schema::InputSchema;

/// What a kind of entry other than a tool adds to its compilation. It is a [hook](crate::threads::Hooks).
pub(crate) trait Listed: Send + Sync {
    /// Gives the mistakes that show once the input schema is known.
    fn check(&self, definition: &Definition, input: &InputSchema) -> Vec<String>;

    /// Writes its members of the listing.
    fn list(&self, definition: &Definition, input: &InputSchema, out: &mut JsonWriter);
}

pub(super) fn serialize(
    definition: &Definition,
    input: &InputSchema,
    input_schema: &str,
    output_schema: Option<&str>,
) -> String {
    let options = &definition.options;
    JsonWriter::object_text(|out| {
        out.member("name", &definition.name).optional("title", options.title.as_ref());
        out.optional("description", options.description.as_ref());
        if definition.kind == Kind::Tool {
            out.key("inputSchema").raw(input_schema);
            output_schema.inspect(|schema| _ = out.key("outputSchema").raw(schema));
            out.optional(
                "annotations",
                Some(&options.hints).filter(|own| **own != Hints::default()),
            );
        }
        options.hooks.all::<dyn Listed>().for_each(|kind| kind.list(definition, input, out));
        out.optional("icons", Some(&options.icons).filter(|icons| !icons.is_empty()));
        out.optional("_meta", Some(&options.meta).filter(|meta| !meta.is_empty()));
    })
}
