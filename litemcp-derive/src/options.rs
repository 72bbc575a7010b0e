//! What stands between the attribute's parentheses.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{
    Expr, ExprLit, Ident, Lit, LitBool, LitStr, Path, Token, braced, bracketed, parenthesized,
};

use crate::errors::{Errors, nearest};
use crate::kind::Kind::{self, Prompt, Resource, Tool};
use crate::owner::Owner;

pub(crate) enum Value {
    Switch,
    Flag(bool),
    Literal(LitStr),
    Expression(Expr),
    List(Vec<Expr>),
    Path(Path),
    Json(Vec<(LitStr, TokenStream)>),
    Functions(Vec<(Ident, Expr)>),
}

struct Known {
    name: &'static str,
    kinds: &'static [Kind],
    read: fn(ParseStream<'_>) -> syn::Result<Value>,
    /// What follows the name in a correct use.
    example: &'static str,
}

const fn known(
    name: &'static str,
    kinds: &'static [Kind],
    read: fn(ParseStream<'_>) -> syn::Result<Value>,
    example: &'static str,
) -> Known {
    Known { name, kinds, read, example }
}

const ALL: &[Kind] = &[Tool, Resource, Prompt];

const KNOWN: &[Known] = &[
    known("name", ALL, literal, r#" = "find_notes""#),
    known("title", ALL, text, r#" = "Find notes""#),
    known("description", ALL, text, r#" = "What it does.""#),
    known("uri", &[Resource], literal, r#" = "notes://{id}""#),
    known("mime_type", &[Resource], text, r#" = "text/markdown""#),
    known("ttl_ms", &[Resource], number, " = 60_000"),
    known("cache_scope", &[Resource], cache_scope, r#" = "public"` or `cache_scope = "private""#),
    known("allow_paths", &[Resource], |_| Ok(Value::Switch), ""),
    known("list", &[Resource], function, " = your_function"),
    known("subscribe", &[Resource], function, " = your_function"),
    known("complete", &[Resource, Prompt], functions, "(argument = your_function)"),
    known("read_only", &[Tool], flag, "` or `read_only = false"),
    known("destructive", &[Tool], flag, "` or `destructive = false"),
    known("idempotent", &[Tool], flag, "` or `idempotent = false"),
    known("open_world", &[Tool], flag, "` or `open_world = false"),
    known("allow_unknown_arguments", &[Tool], |_| Ok(Value::Switch), ""),
    known("raw_schemas", &[Tool], |_| Ok(Value::Switch), ""),
    known("task", &[Tool], |_| Ok(Value::Switch), ""),
    known("task_required", &[Tool], |_| Ok(Value::Switch), ""),
    known("before_task", &[Tool], function, " = your_function"),
    known("retry_safe", &[Tool], |_| Ok(Value::Switch), ""),
    known("ui", &[Tool], literal, r#" = "ui://notes/list""#),
    known("ui_only", &[Tool], |_| Ok(Value::Switch), ""),
    known("timeout_ms", ALL, number, " = 30_000"),
    known("scopes", ALL, list, r#" = ["notes:read"]"#),
    known("icon", ALL, text, r#" = "https://example.com/icon.png""#),
    known("meta", ALL, json, r#" = {"example.com/key": 1}"#),
    known("crate", ALL, |input| assigned(input).map(Value::Path), " = renamed_dependency"),
];

/// The options of `rmcp`'s attributes that have another form here.
const OF_RMCP: [(&str, &str); 11] = [
    (
        "annotations",
        "write its parts as options of their own: `title`, `read_only`, `destructive`, `idempotent`, `open_world`",
    ),
    ("arguments", "the parameters of the function are its arguments"),
    ("destructive_hint", "write `destructive`"),
    ("execution", "write `task`, or `task_required`"),
    ("icons", "write `icon = \"https://example.com/icon.png\"`"),
    ("idempotent_hint", "write `idempotent`"),
    (
        "input_schema",
        "the schema comes from the types of the parameters; for one that is written by hand, use `Tool::new(..).input(..)`",
    ),
    ("local", "remove it, since the future of an `async fn` need not be `Send`"),
    ("open_world_hint", "write `open_world`"),
    ("output_schema", "return the type, and its schema is published"),
    ("read_only_hint", "write `read_only`"),
];

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) given: Vec<(Ident, Value)>,
    /// One could not be read, and may be the one that seems to be missing.
    pub(crate) is_incomplete: bool,
    pub(crate) written: String,
}

impl Options {
    pub(crate) fn parse(
        kind: Kind,
        tokens: &TokenStream,
        owner: Option<&Owner>,
        errors: &mut Errors,
    ) -> Self {
        let tokens = owner.map_or_else(|| tokens.clone(), |owner| owner.spelled_out(tokens));
        let mut options = Self { written: tokens.to_string(), ..Self::default() };
        let all = |input: ParseStream<'_>| {
            while !input.is_empty() {
                // On a fork, a failure leaves no tokens behind to be reported a second time.
                let attempt = input.fork();
                if let Some(option) = errors.keep(options.read(kind, &attempt)) {
                    options.given.push(option);
                    syn::parse::discouraged::Speculative::advance_to(input, &attempt);
                } else {
                    options.is_incomplete = true;
                    until_comma(input)?;
                }
                input.parse::<Option<Token![,]>>()?;
            }
            Ok(())
        };
        let outcome = all.parse2(tokens);
        errors.keep(outcome);
        options
    }

    fn read(&self, kind: Kind, input: ParseStream<'_>) -> syn::Result<(Ident, Value)> {
        let name = input.call(Ident::parse_any).map_err(|error| {
            let example = if kind == Resource { "uri" } else { "description" };
            syn::Error::new(
                error.span(),
                format!("an option needs its name, as in `{example} = \"..\"`"),
            )
        })?;
        let refuse = |message: String| syn::Error::new(name.span(), message);
        let known = find(kind, &name.to_string()).map_err(refuse)?;
        if self.get(known.name).is_some() {
            return Err(refuse(format!("`{name}` is given twice; remove one")));
        }
        let written = until_comma(&input.fork())?;
        match (known.read)(input) {
            Ok(value) if input.is_empty() || input.peek(Token![,]) => Ok((name, value)),
            Ok(_) if input.peek(Ident::peek_any) => {
                Err(input.error("put a comma before this option"))
            }
            _ => {
                let value: TokenStream =
                    written.into_iter().skip_while(|token| token.to_string() == "=").collect();
                let place = if value.is_empty() { name.to_token_stream() } else { value };
                Err(syn::Error::new_spanned(
                    place,
                    format!("write it as `{name}{}`", known.example),
                ))
            }
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&(Ident, Value)> {
        self.given.iter().find(|(given, _)| given == name)
    }

    pub(crate) fn literal(&self, name: &str) -> Option<&LitStr> {
        match self.get(name)? {
            (_, Value::Literal(text)) => Some(text),
            _ => None,
        }
    }

    /// The name of a flag, where it is given with this value.
    pub(crate) fn flag(&self, name: &str, value: bool) -> Option<&Ident> {
        let (name, given) = self.get(name)?;
        matches!(given, Value::Flag(given) if *given == value).then_some(name)
    }
}

fn find(kind: Kind, name: &str) -> Result<&'static Known, String> {
    let own = || KNOWN.iter().filter(|known| known.kinds.contains(&kind)).map(|known| known.name);
    if let Some((_, advice)) = OF_RMCP.iter().find(|(theirs, _)| *theirs == name) {
        return Err(format!("`{name}` is an option of `rmcp`; here, {advice}"));
    }
    match KNOWN.iter().find(|known| known.name == name) {
        Some(known) if known.kinds.contains(&kind) => Ok(known),
        Some(known) => {
            Err(format!("`{name}` is an option of `#[{}]`, not of `#[{kind}]`", known.kinds[0]))
        }
        None => Err(match nearest(name, own()) {
            Some(meant) => format!("unknown option `{name}`; did you mean `{meant}`?"),
            None => format!(
                "unknown option `{name}`; a {kind} takes {}",
                own().collect::<Vec<_>>().join(", ")
            ),
        }),
    }
}

pub(crate) fn until_comma(input: ParseStream<'_>) -> syn::Result<TokenStream> {
    let mut tokens = TokenStream::new();
    while !input.is_empty() && !input.peek(Token![,]) {
        tokens.extend([input.parse::<TokenTree>()?]);
    }
    Ok(tokens)
}

fn assigned<T: Parse>(input: ParseStream<'_>) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

/// Any expression, such as a constant, but no literal that cannot be right.
fn expression(input: ParseStream<'_>, fits: fn(&Lit) -> bool) -> syn::Result<Expr> {
    match input.parse()? {
        Expr::Lit(ExprLit { lit, .. }) if !fits(&lit) => Err(input.error("wrong kind of literal")),
        expression => Ok(expression),
    }
}

fn assigned_expression(input: ParseStream<'_>, fits: fn(&Lit) -> bool) -> syn::Result<Value> {
    input.parse::<Token![=]>()?;
    expression(input, fits).map(Value::Expression)
}

fn is_text(literal: &Lit) -> bool {
    matches!(literal, Lit::Str(_))
}

fn text(input: ParseStream<'_>) -> syn::Result<Value> {
    assigned_expression(input, is_text)
}

fn number(input: ParseStream<'_>) -> syn::Result<Value> {
    assigned_expression(
        input,
        |literal| matches!(literal, Lit::Int(int) if int.suffix().is_empty()),
    )
}

fn function(input: ParseStream<'_>) -> syn::Result<Value> {
    assigned_expression(input, |_| false)
}

fn literal(input: ParseStream<'_>) -> syn::Result<Value> {
    assigned(input).map(Value::Literal)
}

fn cache_scope(input: ParseStream<'_>) -> syn::Result<Value> {
    match assigned::<LitStr>(input)? {
        scope if ["public", "private"].contains(&&*scope.value()) => Ok(Value::Literal(scope)),
        _ => Err(input.error("unknown scope")),
    }
}

fn flag(input: ParseStream<'_>) -> syn::Result<Value> {
    Ok(Value::Flag(!input.peek(Token![=]) || assigned::<LitBool>(input)?.value))
}

fn separated<T>(
    input: ParseStream<'_>,
    item: fn(ParseStream<'_>) -> syn::Result<T>,
) -> syn::Result<Vec<T>> {
    Ok(Punctuated::<T, Token![,]>::parse_terminated_with(input, item)?.into_iter().collect())
}

fn list(input: ParseStream<'_>) -> syn::Result<Value> {
    let items;
    input.parse::<Token![=]>()?;
    bracketed!(items in input);
    separated(&items, |item| expression(item, is_text)).map(Value::List)
}

fn json(input: ParseStream<'_>) -> syn::Result<Value> {
    let members;
    input.parse::<Token![=]>()?;
    braced!(members in input);
    let member = |member: ParseStream<'_>| {
        let (key, _colon): (_, Token![:]) = (member.parse()?, member.parse()?);
        Ok((key, until_comma(member)?))
    };
    separated(&members, member).map(Value::Json)
}

fn functions(input: ParseStream<'_>) -> syn::Result<Value> {
    let pairs;
    parenthesized!(pairs in input);
    separated(&pairs, |pair| Ok((pair.call(Ident::parse_any)?, assigned(pair)?)))
        .map(Value::Functions)
}
