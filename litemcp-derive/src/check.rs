//! The mistakes that show in the options and the signature.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{GenericParam, LitStr, ReturnType, Safety, Type};

use crate::errors::{Errors, nearest};
use crate::function::Function;
use crate::kind::Kind;
use crate::options::Options;
use crate::parameter::{Argument, Borrow};
use crate::uri;

/// A check that depends on what a type is, and so is left to the compiler.
pub(crate) struct Assertion<'f> {
    pub(crate) ty: &'f Type,
    pub(crate) must_be: Demand,
    pub(crate) place: TokenStream,
    pub(crate) message: String,
}

pub(crate) enum Demand {
    Optional,
    NoScalar,
    /// It is no text, number or boolean, which a `&` parameter is never meant to be.
    NoPlainData,
}

pub(crate) fn all<'f>(
    kind: Kind,
    options: &Options,
    function: &'f Function,
    errors: &mut Errors,
) -> Vec<Assertion<'f>> {
    signature(kind, function, errors);
    let mut assertions: Vec<_> = function.borrows().filter_map(|one| borrow(one, errors)).collect();
    arguments(function, errors);
    match (kind, options.literal("uri")) {
        (Kind::Tool, _) => tool(options, function, errors),
        (Kind::Resource, Some(uri)) => assertions.extend(resource(uri, function, errors)),
        (Kind::Resource, None) if !options.is_incomplete => errors.at(
            &function.signature.ident,
            "a resource needs a URI; write `#[resource(uri = \"notes://{id}\")]`",
        ),
        _ => {}
    }
    assertions
}

fn signature(kind: Kind, function: &Function, errors: &mut Errors) {
    let signature = &function.signature;
    if let Some(word) = signature.asyncness.filter(|_| !cfg!(feature = "tokio")) {
        errors.at(
            word,
            "an `async fn` needs litemcp's feature `tokio`; turn it on, or remove `async`",
        );
    }
    if let Safety::Unsafe(word) = &signature.safety {
        errors.at(word, format!("a {kind} cannot be `unsafe`, since any client can call it"));
    }
    let mut generics = signature.generics.params.iter();
    if let Some(generic) = generics.find(|one| !matches!(one, GenericParam::Lifetime(_))) {
        errors.at(
            generic,
            format!("a {kind} cannot be generic, since it has one schema; name the type"),
        );
    }
    let returned = match &signature.output {
        ReturnType::Type(_, ty) => Some(&**ty),
        ReturnType::Default => None,
    };
    let taken =
        function.arguments().map(|one| &one.ty).chain(function.borrows().map(Borrow::target));
    for ty in taken.chain(returned).filter(|ty| holds_impl(ty.to_token_stream())) {
        errors.at(ty, format!("a {kind} cannot use `impl Trait`; name the type"));
    }
}

fn holds_impl(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(word) => word == "impl",
        TokenTree::Group(group) => holds_impl(group.stream()),
        _ => false,
    })
}

fn borrow<'f>(borrow: &'f Borrow, errors: &mut Errors) -> Option<Assertion<'f>> {
    let reference = &borrow.0;
    if let Some(owned) = borrow.owned_form() {
        errors.at(
            reference,
            format!("an argument owns its data, and `&` means the server's state; write `{owned}`"),
        );
    } else if let Some(lifetime) = reference.lifetime.as_ref().filter(|one| one.ident == "static") {
        errors.at(lifetime, "state is lent for one call; remove `'static`");
    }
    let name = borrow.target().to_token_stream().to_string().replace(' ', "");
    (!borrow.is_mutable()).then(|| Assertion {
        ty: borrow.target(),
        must_be: Demand::NoPlainData,
        place: reference.to_token_stream(),
        message: format!(
            "an argument owns its data, and `&` means the server's state; write `{name}`, or give the state a type of its own"
        ),
    })
}

fn arguments(function: &Function, errors: &mut Errors) {
    if function.sole_argument().is_none() {
        for unnamed in function.arguments().filter(|argument| argument.ident().is_none()) {
            errors.at(
                &unnamed.pattern,
                "the client needs a name for this argument; write `name: Type`",
            );
        }
    }
}

/// Whether every known host takes this name. The builder allows all that MCP does, which is more.
pub(crate) fn is_portable(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b))
}

fn tool(options: &Options, function: &Function, errors: &mut Errors) {
    let ident = &function.signature.ident;
    let rule = "hosts take only 1 to 64 ASCII letters, digits, `_` and `-` as a tool's name";
    match options.literal("name") {
        Some(name) if !is_portable(&name.value()) => errors.at(name, rule),
        None if !is_portable(&ident.unraw().to_string()) && !options.is_incomplete => {
            errors.at(ident, format!("{rule}; give it one with `name = \"..\"`"));
        }
        _ => {}
    }
    if !function.is_documented() && options.get("description").is_none() && !options.is_incomplete {
        errors.at(ident, "this tool has no description for the model to choose it by; add a `///` comment that says what it does");
    }
    let durable = ["task", "task_required", "before_task", "retry_safe"];
    if let Some((name, _)) =
        durable.iter().find_map(|name| options.get(name)).filter(|_| !cfg!(feature = "tasks"))
    {
        errors.at(name, format!("`{name}` needs litemcp's feature `tasks`; turn it on"));
    }
    let is_view =
        |uri: &str| uri.len() > 5 && uri.starts_with("ui://") && !uri.contains([' ', '{', '}']);
    if let Some(uri) = options.literal("ui").filter(|uri| !is_view(&uri.value())) {
        errors
            .at(uri, "`ui` is the URI of a view, such as `ui://notes/list`, and has no variables");
    }
    if options.flag("read_only", true).is_some() {
        if let Some(hint) = options.flag("destructive", true) {
            errors.at(hint, "a `read_only` tool cannot be `destructive`; remove one of the two");
        }
        if let Some(hint) = options.flag("idempotent", false) {
            errors.at(hint, "a `read_only` tool is always idempotent; remove one of the two");
        }
    }
}

fn resource<'f>(uri: &LitStr, function: &'f Function, errors: &mut Errors) -> Vec<Assertion<'f>> {
    let text = uri.value();
    let variables = match uri::variables(&text) {
        Ok(variables) => variables,
        Err(why) => {
            errors.at(uri, format!("the URI {why}"));
            return Vec::new();
        }
    };
    if function.arguments().any(Argument::has_serde_attribute) {
        return Vec::new();
    }
    let spare: Vec<_> =
        function.arguments().filter(|one| !variables.contains(&&*one.name())).collect();
    let unbound =
        variables.iter().find(|name| function.arguments().all(|one| one.name() != **name));
    let message = unbound.map(|variable| {
        let names: Vec<_> = spare.iter().map(|argument| argument.name()).collect();
        let fix = match nearest(variable, names.iter().map(String::as_str))
            .or(names.first().map(String::as_str))
        {
            Some(name) => format!("give it and `{name}` the same name"),
            None => format!("add `{variable}: String` to the function"),
        };
        format!("the URI variable `{variable}` has no parameter; {fix}")
    });
    match (message, function.sole_argument()) {
        // The fields of a struct may be the variables, and the server checks those.
        (Some(message), Some(sole)) => {
            vec![Assertion {
                ty: &sole.ty,
                must_be: Demand::NoScalar,
                place: uri.to_token_stream(),
                message,
            }]
        }
        (Some(message), None) => {
            errors.at(uri, message);
            Vec::new()
        }
        (None, sole) => {
            spare.into_iter().map(|argument| needs_variable(argument, sole.is_some())).collect()
        }
    }
}

fn needs_variable(argument: &Argument, may_be_struct: bool) -> Assertion<'_> {
    let name = argument.name();
    Assertion {
        ty: &argument.ty,
        must_be: if may_be_struct { Demand::NoScalar } else { Demand::Optional },
        place: argument.pattern.to_token_stream(),
        message: format!(
            "`{name}` is required, but the URI has no `{{{name}}}`; add it there, or make this an `Option`"
        ),
    }
}
