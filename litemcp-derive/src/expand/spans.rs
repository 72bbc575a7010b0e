//! Operations on tokens that keep the compiler's messages pointing at the user's code.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// The extent of some tokens. One `Span` cannot cover several on stable Rust.
pub(super) struct Ends {
    pub(super) first: Span,
    pub(super) last: Span,
}

impl Ends {
    pub(super) fn of(tokens: &TokenStream) -> Self {
        let mut spans = tokens.clone().into_iter().map(|token| token.span());
        let first = spans.next().unwrap_or_else(Span::call_site);
        Self { first, last: spans.last().unwrap_or(first) }
    }
}

/// Turns each named lifetime but `'static` into `'_`: a function's own mean nothing outside it.
pub(super) fn without_lifetimes(tokens: impl ToTokens) -> TokenStream {
    let mut follows_quote = false;
    let erase = |token: TokenTree| {
        let is_quote = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match (std::mem::replace(&mut follows_quote, is_quote), token) {
            (true, TokenTree::Ident(name)) if name != "static" => {
                Ident::new("_", name.span()).into()
            }
            (_, TokenTree::Group(group)) => {
                let mut erased = Group::new(group.delimiter(), without_lifetimes(group.stream()));
                erased.set_span(group.span());
                erased.into()
            }
            (_, token) => token,
        }
    };
    tokens.into_token_stream().into_iter().map(erase).collect()
}
