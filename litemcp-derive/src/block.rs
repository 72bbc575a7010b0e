//! `#[handlers]`: an `impl` block whose annotated functions are handlers.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, ImplItem, ImplItemFn, ItemImpl, Meta, Type};

use crate::conditional::Conditional;
use crate::errors::Errors;
use crate::handler::Handler;
use crate::kind::Kind;
use crate::owner::Owner;

/// An attribute that has been dealt with stays, with this option, so that its import is still used.
const HANDLED: &str = "__handled";

pub(crate) fn has_handled(options: &TokenStream) -> bool {
    options.to_string() == HANDLED
}

pub(crate) fn expand(options: &TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    if !options.is_empty() {
        errors
            .at(options, "`#[handlers]` takes no options; give them to each function's attribute");
    }
    let mut block = match syn::parse2::<ItemImpl>(item.clone()) {
        Ok(block) => block,
        // The compiler has better words for a mistake within the block.
        Err(_) if item.clone().into_iter().any(|token| token.to_string() == "impl") => return item,
        Err(error) => {
            errors.keep::<()>(Err(syn::Error::new(
                error.span(),
                "`#[handlers]` goes on an `impl` block",
            )));
            return quote!(#errors #item);
        }
    };
    check(&block, &mut errors);
    let (owner, mut registrations) = (Owner::of(&block), TokenStream::new());
    for item in &mut block.items {
        if let ImplItem::Fn(function) = item
            && let Some(expanded) = expand_function(function, &owner, &mut registrations)
        {
            *item = ImplItem::Verbatim(expanded);
        }
    }
    if errors.is_empty() {
        quote!(#block #registrations)
    } else {
        quote!(#errors #[allow(dead_code)] #block)
    }
}

fn check(block: &ItemImpl, errors: &mut Errors) {
    if let Some((name, _)) = &block.trait_ {
        errors.at(name, "handlers cannot be a trait's methods; put them in a plain `impl` block, and call the trait from there");
    } else if let Some(generic) = block.generics.params.first() {
        errors.at(generic, "handlers cannot be generic, since `&self` is found by its type; name the type, as in `impl Desk<Postgres>`");
    } else if let Type::Reference(reference) = &*block.self_ty {
        errors.at(reference, "`&self` borrows already; write the type without `&`");
    }
}

/// `None` if it has none of the three attributes.
fn expand_function(
    function: &ImplItemFn,
    owner: &Owner,
    registrations: &mut TokenStream,
) -> Option<TokenStream> {
    let (mut plain, attributes) = (function.clone(), Conditional::all_in(&function.attrs));
    let others = || attributes.iter().filter(|one| kind_of(&one.attribute).is_none());
    plain.attrs = others().map(Conditional::closed).collect();
    let conditions: Vec<_> =
        others().filter(|one| one.is("cfg")).map(Conditional::closed).collect();
    let (mut item, mut markers) = (None, TokenStream::new());
    for conditional @ Conditional { attribute, .. } in &attributes {
        let Some(kind) = kind_of(attribute) else { continue };
        let options = match &attribute.meta {
            Meta::List(list) => list.tokens.clone(),
            _ => TokenStream::new(),
        };
        let handler = Handler::new(kind, &options, &plain.to_token_stream(), Some(owner));
        let (path, beside, marker) =
            (attribute.path(), handler.beside, quote::format_ident!("{HANDLED}"));
        let gate = conditional.gate();
        registrations.extend(quote!(#(#conditions)* #gate const _: () = { #beside };));
        conditional.with(syn::parse_quote!(#[#path(#marker)])).closed().to_tokens(&mut markers);
        item = Some(handler.item);
    }
    item.map(|item| quote!(#markers #item))
}

pub(crate) fn has_handler_attribute(item: &TokenStream) -> bool {
    let attributes = |input: ParseStream<'_>| {
        Ok((input.call(Attribute::parse_outer)?, input.parse::<TokenStream>()?))
    };
    attributes
        .parse2(item.clone())
        .is_ok_and(|(all, _)| all.iter().any(|one| kind_of(one).is_some()))
}

fn kind_of(attribute: &Attribute) -> Option<Kind> {
    let name = &attribute.path().segments.last()?.ident;
    [Kind::Tool, Kind::Resource, Kind::Prompt].into_iter().find(|kind| *name == kind.to_string())
}
