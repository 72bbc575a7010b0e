//! Turns options into calls of the public methods of `Tool`, `Resource` and `Prompt`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Expr, Ident};

use super::{Expansion, local};
use crate::options::Value;

impl Expansion<'_> {
    pub(super) fn settings(&self) -> TokenStream {
        let (kind, uri) = (format_ident!("{}", self.kind.to_string()), self.options.literal("uri"));
        let settings =
            self.options.given.iter().filter_map(|(name, value)| self.setting(name, value));
        let cache = self.cache();
        quote!(.#kind(#uri) #(#settings)* #cache)
    }

    fn setting(&self, name: &Ident, value: &Value) -> Option<TokenStream> {
        let library = &self.library;
        let (context, error) = (quote!(&#library::CallContext), quote!(#library::ToolError));
        let items = |item| quote!(::core::result::Result<::std::vec::Vec<#item>, #error>);
        Some(match (&*name.to_string(), value) {
            (_, Value::Switch) => quote!(.#name()),
            (_, Value::Flag(flag)) => quote!(.#name(#flag)),
            ("title" | "mime_type", Value::Expression(text)) => {
                let text = typed(text, &quote!(&str));
                quote!(.#name(#text))
            }
            ("timeout_ms", Value::Expression(limit)) => {
                let limit = duration(limit);
                quote!(.timeout(#limit))
            }
            ("icon", Value::Expression(src)) => {
                let src = typed(src, &quote!(&str));
                quote!(.icon(#library::protocol::Icon::new(#src)))
            }
            ("list", Value::Expression(function)) => {
                let links = items(quote!(#library::protocol::ResourceLink));
                let function = typed(function, &quote!(fn(#context) -> #links));
                quote!(.list(#function))
            }
            (_, Value::List(scopes)) => {
                let scopes = scopes.iter().map(|scope| typed(scope, &quote!(&str)));
                quote!(#(.scopes([#scopes]))*)
            }
            (_, Value::Json(members)) => members
                .iter()
                .map(|(key, json)| quote!(.meta(#key, #library::prelude::json!(#json))))
                .collect(),
            (_, Value::Functions(completers)) => {
                let values = items(quote!(::std::string::String));
                let ty = quote!(fn(&#library::server::Completion, #context) -> #values);
                let complete = |(argument, function): &(Ident, Expr)| {
                    let (argument, function) = (argument.unraw().to_string(), typed(function, &ty));
                    quote!(.complete(#argument, #function))
                };
                completers.iter().map(complete).collect()
            }
            _ => return None,
        })
    }

    fn cache(&self) -> Option<TokenStream> {
        let is_public =
            self.options.literal("cache_scope").is_some_and(|scope| scope.value() == "public");
        let ttl = match self.options.get("ttl_ms") {
            Some((_, Value::Expression(ttl))) => duration(ttl),
            _ if is_public => quote!(::core::time::Duration::ZERO),
            _ => return None,
        };
        let (library, scope) =
            (&self.library, if is_public { quote!(Public) } else { quote!(Private) });
        Some(quote!(.cache(#ttl, #library::protocol::CacheScope::#scope)))
    }
}

/// A wrong type is then a plain mismatch at the user's expression.
fn typed(expression: &Expr, ty: &TokenStream) -> TokenStream {
    let value = local("value");
    quote!({ let #value: #ty = #expression; #value })
}

fn duration(milliseconds: &Expr) -> TokenStream {
    let milliseconds = typed(milliseconds, &quote!(u64));
    quote!(::core::time::Duration::from_millis(#milliseconds))
}
