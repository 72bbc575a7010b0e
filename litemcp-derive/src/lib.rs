//! The attributes of `litemcp`. Use them through that crate, which they expand into.
//!
//! Each one is the same pipeline: parse the options and the signature, check them, and expand.

mod block;
mod check;
mod conditional;
mod errors;
mod expand;
mod function;
mod handler;
mod kind;
mod library;
mod options;
mod owner;
mod parameter;
#[cfg(test)]
mod shared_rules;
mod uri;

use proc_macro::TokenStream;
use quote::quote;

use crate::handler::Handler;
use crate::kind::Kind;

#[doc = include_str!("docs/tool.md")]
#[proc_macro_attribute]
pub fn tool(options: TokenStream, item: TokenStream) -> TokenStream {
    annotate(Kind::Tool, &options.into(), item.into()).into()
}

#[doc = include_str!("docs/resource.md")]
#[proc_macro_attribute]
pub fn resource(options: TokenStream, item: TokenStream) -> TokenStream {
    annotate(Kind::Resource, &options.into(), item.into()).into()
}

#[doc = include_str!("docs/prompt.md")]
#[proc_macro_attribute]
pub fn prompt(options: TokenStream, item: TokenStream) -> TokenStream {
    annotate(Kind::Prompt, &options.into(), item.into()).into()
}

#[doc = include_str!("docs/handlers.md")]
#[proc_macro_attribute]
pub fn handlers(options: TokenStream, item: TokenStream) -> TokenStream {
    block::expand(&options.into(), item.into()).into()
}

fn annotate(
    kind: Kind,
    options: &proc_macro2::TokenStream,
    item: proc_macro2::TokenStream,
) -> proc_macro2::TokenStream {
    if block::has_handled(options) {
        return item;
    }
    let Handler { item: stripped, beside } = Handler::new(kind, options, &item, None);
    // A second attribute, as in `#[tool] #[prompt]`, needs those of the parameters too.
    let item = if block::has_handler_attribute(&item) { item } else { stripped };
    quote!(#item #beside)
}
