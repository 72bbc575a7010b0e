//! The annotated function. Only its signature is parsed; its body is the compiler's business.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{Attribute, Expr, ExprLit, FnArg, Lit, Meta, Signature, Visibility};

use crate::errors::Errors;
use crate::kind::Kind;
use crate::parameter::{Argument, Borrow, Parameter};

pub(crate) struct Function {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    /// Without the attributes on parameters that only we understand.
    pub(crate) signature: Signature,
    body: TokenStream,
    pub(crate) parameters: Vec<Parameter>,
}

impl Function {
    pub(crate) fn parse(kind: Kind, item: TokenStream, errors: &mut Errors) -> Option<Self> {
        let parts = |input: ParseStream<'_>| {
            let (attributes, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
            let first_word = input.span();
            let signature = input.parse().map_err(|_| {
                syn::Error::new(first_word, format!("`#[{kind}]` goes on a function, not here"))
            })?;
            Ok(Self {
                attributes,
                visibility,
                signature,
                body: input.parse()?,
                parameters: Vec::new(),
            })
        };
        let mut function = errors.keep(parts.parse2(item))?;
        for input in &mut function.signature.inputs {
            match input {
                FnArg::Typed(typed) => {
                    function.parameters.push(Parameter::take(kind, typed, errors));
                }
                FnArg::Receiver(receiver) => errors.at(
                    receiver,
                    format!(
                        "a {kind} cannot take `self`; make it a free function with a `&YourType` \
                         parameter, and give the value to `.state(..)`"
                    ),
                ),
            }
        }
        Some(function)
    }

    pub(crate) fn arguments(&self) -> impl Iterator<Item = &Argument> {
        self.parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Argument(argument) => Some(argument),
            Parameter::Borrow(_) => None,
        })
    }

    pub(crate) fn borrows(&self) -> impl Iterator<Item = &Borrow> {
        self.parameters.iter().filter_map(|parameter| match parameter {
            Parameter::Borrow(borrow) => Some(borrow),
            Parameter::Argument(_) => None,
        })
    }

    /// The only by-value parameter, unless an attribute makes it a named argument.
    pub(crate) fn sole_argument(&self) -> Option<&Argument> {
        let mut arguments = self.arguments();
        arguments.next().filter(|first| !first.is_marked && arguments.next().is_none())
    }

    pub(crate) fn is_deprecated(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.path().is_ident("deprecated"))
    }

    pub(crate) fn is_documented(&self) -> bool {
        self.doc_lines().any(|line| literal(line).is_none_or(|text| !text.trim().is_empty()))
    }

    /// The doc comment as a `&'static str`. A line may be a macro, such as `include_str!`.
    pub(crate) fn documentation(&self) -> TokenStream {
        let lines = self.doc_lines().map(|line| match literal(line) {
            Some(text) => text.strip_prefix(' ').unwrap_or(&text).to_token_stream(),
            None => line.to_token_stream(),
        });
        quote!(::core::concat!(#(#lines, "\n",)*))
    }

    fn doc_lines(&self) -> impl Iterator<Item = &Expr> {
        self.attributes.iter().filter_map(|attribute| match &attribute.meta {
            Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(&doc.value),
            _ => None,
        })
    }
}

fn literal(expression: &Expr) -> Option<String> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        Expr::Group(group) => literal(&group.expr),
        _ => None,
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { attributes, visibility, signature, body, .. } = self;
        tokens.extend(quote! {
            #(#attributes)*
            // Whether a parameter is borrowed is its meaning here, and no matter of style.
            #[allow(clippy::needless_pass_by_value, clippy::ptr_arg, clippy::trivially_copy_pass_by_ref)]
            #visibility #signature #body
        });
    }
}
