use serde_json::Value;

use super::validator::Origin;
use super::{InputSchema, OutputSchema};
use crate::json::Read;

/// A JSON Schema document that the server both publishes and enforces.
///
/// Make one with [`zod`](crate::zod), or with the `schemars` module from a type or from JSON.
/// Mistakes in it are reported when the server is built.
///
/// ```
/// use litemcp::{Schema, zod};
///
/// let schema: Schema = zod::object().field("city", zod::string().min(1)).into();
/// ```
#[derive(Clone, Debug)]
pub struct Schema {
    source: Source,
    engine: Engine,
}

/// The compiled schema and its document, or the problems.
type Compiled<T> = Result<(T, String), Vec<String>>;

/// The compiler is reached only through these pointers, which only making a [`Schema`] sets. So a
/// program that makes none does not link it.
#[derive(Clone, Copy, Debug)]
struct Engine {
    input: fn(&Schema, Style, Usage<'_>) -> Compiled<InputSchema>,
    output: fn(&Schema, Style) -> Compiled<OutputSchema>,
}

const ENGINE: Engine = Engine { input: InputSchema::new, output: OutputSchema::new };

#[derive(Clone, Debug)]
enum Source {
    Written(Value, Origin),
    /// Generated late, because the document depends on its use and on the server's settings.
    #[cfg(feature = "schemars")]
    Derived(super::Generate),
}

/// Whether a schema describes what the server reads or what it writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Input,
    Output,
}

/// How a derived schema is turned into its document. A written one is only ever amended.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub(crate) struct Style {
    /// Skip the portability pass.
    pub(crate) raw: bool,
    /// Refuse unknown properties, at every depth.
    pub(crate) closed: bool,
    /// Keep only the rules that serde enforces by itself.
    pub(crate) as_serde_reads: bool,
    /// Publish an optional property as its plain type, without `null`.
    pub(crate) plain_options: bool,
    /// Pass `null` on all the same, since the type may tell it from an absent property.
    pub(crate) tolerates_null: bool,
    /// Keep titles, which label the fields, and allow no `null` at all.
    pub(crate) is_form: bool,
}

/// What an input's handler adds to its schema.
#[derive(Clone, Copy, Default)]
pub(crate) struct Usage<'u> {
    /// The last changes to the document, however that was written.
    pub(crate) amendments: &'u [Amend],
    /// Reads a value as the handler's type, and drops it.
    pub(crate) read: Option<Read<'u>>,
}

pub(crate) type Amend = fn(&mut Value) -> Result<(), String>;

impl Schema {
    pub(crate) fn of_zod(document: Value) -> Self {
        Self { source: Source::Written(document, Origin::Zod), engine: ENGINE }
    }

    #[cfg(feature = "schemars")]
    pub(crate) fn foreign(document: Value) -> Self {
        Self {
            source: Source::Written(document, Origin::Foreign(super::drafts::compile)),
            engine: ENGINE,
        }
    }

    #[cfg(feature = "schemars")]
    pub(crate) fn derived(generate: super::Generate) -> Self {
        Self { source: Source::Derived(generate), engine: ENGINE }
    }

    pub(crate) fn as_input(&self, style: Style, usage: Usage<'_>) -> Compiled<InputSchema> {
        (self.engine.input)(self, style, usage)
    }

    pub(crate) fn as_output(&self, style: Style) -> Compiled<OutputSchema> {
        (self.engine.output)(self, style)
    }

    /// Whether its properties can be the arguments of a call. A map is an object too, but has none.
    #[cfg(feature = "macros")]
    pub(crate) fn is_struct(&self) -> bool {
        let Source::Derived(generate) = self.source else { return false };
        let document = super::derived::generated(generate, Direction::Input);
        let is_map = document.get("patternProperties").is_some()
            || document.get("additionalProperties").is_some_and(|rest| *rest != false);
        document["type"] == "object" && (document.get("properties").is_some() || !is_map)
    }

    pub(super) fn origin(&self) -> Origin {
        match self.source {
            Source::Written(_, origin) => origin,
            #[cfg(feature = "schemars")]
            Source::Derived(_) => Origin::Derived,
        }
    }

    /// `None` if it was written, and not derived from a type.
    #[cfg(feature = "schemars")]
    pub(super) fn derive(
        &self,
        direction: Direction,
        read: Option<Read<'_>>,
    ) -> Option<super::derived::Derived> {
        let Source::Derived(generate) = self.source else { return None };
        Some(super::derived::Derived::new(generate, direction, read))
    }

    #[cfg_attr(not(feature = "schemars"), expect(unused_variables))]
    pub(crate) fn document(
        &self,
        direction: Direction,
        style: Style,
        read: Option<Read<'_>>,
    ) -> Value {
        match &self.source {
            Source::Written(document, _) => document.clone(),
            #[cfg(feature = "schemars")]
            Source::Derived(generate) => {
                super::derived::Derived::new(*generate, direction, read).into_document(style)
            }
        }
    }
}
