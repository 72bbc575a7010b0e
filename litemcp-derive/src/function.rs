//! The annotated function. Only its signature is parsed; its body is the compiler's business.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::{
    Attribute, Expr, ExprLit, FnArg, Lit, Meta, Receiver, ReceiverKind, ReturnType, Signature,
    Visibility,
};

use crate::errors::Errors;
use crate::kind::Kind;
use crate::owner::Owner;
use crate::parameter::{Argument, Borrow, Parameter, bare};

pub(crate) struct Function {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    /// Without the attributes on parameters that only we understand.
    pub(crate) signature: Signature,
    body: TokenStream,
    pub(crate) parameters: Vec<Parameter>,
    /// As it can be written outside an `impl` block.
    pub(crate) returned: TokenStream,
}

impl Function {
    pub(crate) fn parse(
        kind: Kind,
        item: TokenStream,
        owner: Option<&Owner>,
        errors: &mut Errors,
    ) -> Option<Self> {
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
                returned: quote!(()),
            })
        };
        let mut function = errors.keep(parts.parse2(item))?;
        for input in &mut function.signature.inputs {
            match input {
                FnArg::Typed(typed) => {
                    function.parameters.push(Parameter::take(kind, typed, owner, errors));
                }
                FnArg::Receiver(receiver) => check_receiver(kind, receiver, owner, errors),
            }
        }
        if let ReturnType::Type(_, ty) = &function.signature.output {
            let ty = bare(ty);
            function.returned =
                owner.map_or_else(|| ty.to_token_stream(), |owner| owner.spelled_out(ty));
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
            Some(text) if text.contains('\n') => unindented(&text).to_token_stream(),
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

fn check_receiver(kind: Kind, receiver: &Receiver, owner: Option<&Owner>, errors: &mut Errors) {
    let mistake = match &receiver.kind {
        _ if owner.is_none() => outside_block(kind),
        ReceiverKind::Reference(_, Some(lifetime), _) if lifetime.ident == "static" => {
            "state is lent for one call; remove `'static`".to_owned()
        }
        ReceiverKind::Reference(.., None) => return,
        ReceiverKind::Reference(..) => {
            "calls run at the same time, so this cannot be `&mut self`; \
            take `&self`, and keep what changes in a `Mutex`"
                .to_owned()
        }
        _ => "the server keeps this value for all calls; take `&self`".to_owned(),
    };
    errors.at(receiver, mistake);
}

pub(crate) fn outside_block(kind: Kind) -> String {
    format!("this {kind} is in an `impl` block; put `#[litemcp::handlers]` on that block")
}

/// A block comment without the indent of its function. Its stars keep the space before them.
fn unindented(block: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let later = || block.lines().skip(1).filter(|line| !line.trim().is_empty());
    let has_stars = later().all(|line| line.trim_start().starts_with('*'));
    let common = later().map(indent).min().unwrap_or(0).saturating_sub(has_stars.into());
    block.lines().map(|line| &line[indent(line).min(common)..]).collect::<Vec<_>>().join("\n")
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
