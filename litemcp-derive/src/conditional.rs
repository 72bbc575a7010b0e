//! Opens `#[cfg_attr(..)]`, which the compiler leaves closed within an item that a macro is given.

use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token, parse_quote};

/// One attribute, and the conditions under which it applies.
#[derive(Clone)]
pub(crate) struct Conditional {
    pub(crate) conditions: Vec<TokenStream>,
    pub(crate) attribute: Attribute,
}

impl Conditional {
    pub(crate) fn all_in(attributes: &[Attribute]) -> Vec<Self> {
        let plain =
            |attribute: &Attribute| Self { conditions: Vec::new(), attribute: attribute.clone() };
        attributes.iter().map(plain).flat_map(Self::opened).collect()
    }

    /// One that cannot be parsed stays as it is, for the compiler to report.
    fn opened(self) -> Vec<Self> {
        let parts = |input: ParseStream<'_>| {
            let condition = crate::options::until_comma(input)?;
            input.parse::<Token![,]>()?;
            Ok((condition, Punctuated::<Meta, Token![,]>::parse_terminated(input)?))
        };
        let is_conditional = self.attribute.path().is_ident("cfg_attr");
        let Some(Ok((condition, inner))) =
            is_conditional.then(|| self.attribute.parse_args_with(parts))
        else {
            return vec![self];
        };
        let conditions: Vec<_> = self.conditions.iter().cloned().chain([condition]).collect();
        let within = |meta| Self {
            conditions: conditions.clone(),
            attribute: Attribute { meta, ..self.attribute.clone() },
        };
        inner.into_iter().map(within).flat_map(Self::opened).collect()
    }

    pub(crate) fn is(&self, name: &str) -> bool {
        self.attribute.path().is_ident(name)
    }

    /// `attribute`, under the same conditions.
    pub(crate) fn with(&self, attribute: Attribute) -> Self {
        Self { conditions: self.conditions.clone(), attribute }
    }

    pub(crate) fn closed(&self) -> Attribute {
        let Self { conditions, attribute } = self;
        let meta = &attribute.meta;
        if conditions.is_empty() {
            return attribute.clone();
        }
        Attribute {
            meta: parse_quote!(cfg_attr(all(#(#conditions),*), #meta)),
            ..attribute.clone()
        }
    }

    /// The attributes that keep an item only where this one applies.
    pub(crate) fn gate(&self) -> TokenStream {
        let conditions = &self.conditions;
        quote!(#(#[cfg(#conditions)])*)
    }
}
