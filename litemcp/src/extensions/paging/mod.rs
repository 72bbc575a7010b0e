//! Results that come in pages. Nothing is stored: the handler runs again for each.

mod cursor;
mod page;
mod pipeline;
mod request;

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::Serialize;

pub(crate) use self::cursor::Secret;
use self::page::{Form, Page, Rows, Uncut};
use self::pipeline::{Pages, output_of};
use self::request::PageRequest;
use crate::catalog::{Environment, Rules};
use crate::dispatch::call::run::Adapter;
use crate::error::ToolError;
use crate::handler::{Definition, IntoOutput, OfTool, Output, ToolOutput};
use crate::json::Serialized;
use crate::schema::amend::add_token;

pub(crate) const CURSOR: &str = "cursor";
pub(crate) const NEXT_CURSOR: &str = "next_cursor";

/// A result that may be too long for a host, and so comes in pages.
///
/// The tool gains the optional argument `cursor`, and gives `items` and, if there are more, `next_cursor`. A page has as
/// many items as fit [`page_bytes`](crate::ServerBuilder::page_bytes); an item that is larger comes alone.
///
/// The handler runs again for each page, so it must be `read_only`, and give its items in the same order each time.
/// [`new`](Self::new) reads all earlier items again for each page, and refuses a cursor if they have changed. For a
/// database use [`by_key`](Self::by_key), and for an API [`from_upstream`](Self::from_upstream).
///
/// ```standalone_crate
/// use litemcp::{prelude::*, testing::Client};
///
/// /// List the multiples of a number.
/// #[tool(read_only)]
/// fn multiples(of: u32) -> Paged<u32> {
///     Paged::new((1..=20_000).map(|factor| factor * of))
/// }
///
/// let client = Client::new(ServerBuilder::auto().build()?);
/// assert!(client.call::<Value>("multiples", json!({"of": 3}))?["next_cursor"].is_string());
/// assert_eq!(client.call_paged::<u32>("multiples", json!({"of": 3}))?.len(), 20_000);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use]
pub struct Paged<T> {
    source: Source,
    item: PhantomData<fn() -> T>,
}

enum Source {
    Cut(Result<Page, ToolError>),
    /// It was made outside its call's own thread.
    Uncut(Result<Uncut, ToolError>, Form),
    Text(String),
}

impl<T: Serialize> Paged<T> {
    /// It reads `items` at once, up to the first one that does not fit the page. So they may borrow, and may be endless.
    ///
    /// On another thread than the handler's, it cannot know the page. It then reads them all, and fails past 64 MiB.
    pub fn new(items: impl IntoIterator<Item = T>) -> Self {
        Self::try_new(items.into_iter().map(Ok::<T, Infallible>))
    }

    /// The same for items that can fail, such as the rows of a query. An error fails the call.
    pub fn try_new<E: Into<ToolError>>(items: impl IntoIterator<Item = Result<T, E>>) -> Self {
        let row = |item: Result<T, E>| Ok((json_of(&item.map_err(Into::into)?)?, String::new()));
        Self::of(Form::Count, &mut items.into_iter().map(row))
    }

    /// For rows that come after [`page_start`](crate::CallContext::page_start), in the order of a unique key. Rows may
    /// come and go between pages, and none that stays is skipped or repeated.
    ///
    /// The query may have any limit. If its rows end within a page, the handler runs once more to see if others follow.
    ///
    /// ```standalone_crate
    /// use litemcp::{prelude::*, testing::Client};
    ///
    /// /// List the orders.
    /// #[tool(read_only)]
    /// fn orders(ctx: &CallContext) -> Result<Paged<u32>, ToolError> {
    ///     let after: Option<u32> = ctx.page_start()?;
    ///     let rows = (after.map_or(0, |id| id + 1)..20_000).take(1000);
    ///     Ok(Paged::by_key(rows, |id| *id))
    /// }
    ///
    /// let client = Client::new(ServerBuilder::auto().build()?);
    /// assert_eq!(client.call_paged::<u32>("orders", ())?.len(), 20_000);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn by_key<K: Serialize>(
        items: impl IntoIterator<Item = T>,
        mut key_of: impl FnMut(&T) -> K,
    ) -> Self {
        let row = |item| Ok((json_of(&item)?, json_of(&key_of(&item))?));
        Self::of(Form::Key, &mut items.into_iter().map(row))
    }

    /// For the page of an API that was fetched with the token of [`page_start`](crate::CallContext::page_start). It may
    /// be empty, or need several of ours. The pages end where `next_token` is `None`, or an empty text.
    #[expect(clippy::needless_pass_by_value, reason = "callers move it out of the API's page")]
    pub fn from_upstream<K: Serialize>(
        items: impl IntoIterator<Item = T>,
        next_token: Option<K>,
    ) -> Self {
        let mut rows = items.into_iter().map(|item| Ok((json_of(&item)?, String::new())));
        match json_of(&next_token) {
            Ok(token) if ["null", "\"\""].contains(&&*token) => {
                Self::of(Form::Token(None), &mut rows)
            }
            Ok(token) => Self::of(Form::Token(Some(token)), &mut rows),
            Err(error) => Self { source: Source::Cut(Err(error)), item: PhantomData },
        }
    }

    fn of(form: Form, rows: Rows<'_>) -> Self {
        let source = match PageRequest::current() {
            Some(request) => Source::Cut(Page::cut(&request, &form, rows)),
            None => Source::Uncut(Uncut::read(&form, rows), form),
        };
        Self { source, item: PhantomData }
    }
}

fn json_of(value: &impl Serialize) -> Result<String, ToolError> {
    Ok(Serialized::of(value)?.text().to_owned())
}

impl Paged<String> {
    /// A long text, cut at line ends. Each page has one item, and all of them together are the text.
    ///
    /// Middleware gets the whole text, which is cut afterwards.
    pub fn text(text: impl Into<String>) -> Self {
        Self { source: Source::Text(text.into()), item: PhantomData }
    }
}

impl<T> fmt::Debug for Paged<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Paged").finish_non_exhaustive()
    }
}

#[diagnostic::do_not_recommend]
impl<T: JsonSchema> ToolOutput for Paged<T> {}

impl<T: JsonSchema> IntoOutput<OfTool> for Paged<T> {
    fn into_output(self) -> Result<Output, ToolError> {
        self.source.into_output()
    }

    fn describe(definition: &mut Definition) {
        describe(definition, crate::schemars::from_schemars::<PageOf<T>>());
    }
}

impl Source {
    fn into_output(self) -> Result<Output, ToolError> {
        let request = PageRequest::current()
            .ok_or_else(|| ToolError::opaque("only the handler of a tool can return `Paged`"))?;
        let page = match self {
            Self::Cut(page) => page?,
            Self::Uncut(all, form) => all?.cut(&request, &form)?,
            Self::Text(text) if request.has_middleware => {
                return Ok(output_of(&request, &Page::of_whole(&text), true));
            }
            Self::Text(text) => Page::of_text(&request, &text)?,
        };
        Ok(output_of(&request, &page, false))
    }
}

fn describe(definition: &mut Definition, page: crate::Schema) {
    const DESCRIPTION: &str =
        "For the next page, send the `next_cursor` of the last one, with the same other arguments.";
    static ADAPTER: &dyn Adapter = &Pages;
    static RULES: &dyn Rules = &Pages;
    let options = &mut *definition.options;
    options.input.get_or_insert_with(|| crate::zod::object().into());
    options
        .amendments
        .push(|document| add_token(document, CURSOR, DESCRIPTION, "a tool that returns `Paged`"));
    options.output = Some(page);
    options.hooks.add(&ADAPTER);
    options.hooks.add(&RULES);
}

struct PageOf<T>(PhantomData<T>);

impl<T: JsonSchema> JsonSchema for PageOf<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("PageOf{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "items": {"type": "array", "items": generator.subschema_for::<T>()},
                NEXT_CURSOR: {"type": "string", "description": "There is more: call again with this as `cursor`."},
            },
            "required": ["items"],
        })
    }
}

impl Rules for Pages {
    fn prepare(&self, definition: &mut Definition, _: &Environment) -> Vec<String> {
        Vec::from_iter((!definition.options.hints.is_read_only()).then(|| {
            "it returns `Paged`, and so runs again for each page; mark it `read_only`".to_owned()
        }))
    }
}
