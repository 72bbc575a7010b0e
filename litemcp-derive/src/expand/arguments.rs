//! The struct of a function's by-value parameters, which gives their schema and reads them.
//!
//! It is generic over their types, so that a type that cannot be an argument is reported where the
//! struct is used, once. An attribute may need the real type, so such a parameter keeps it.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::Ident;

use super::Expansion;
use super::spans::without_lifetimes;
use crate::conditional::Conditional;
use crate::parameter::Argument;

impl Expansion<'_> {
    pub(super) fn argument_struct(&self) -> TokenStream {
        let private = &self.private;
        if let Some(name) = self.plain_sole_argument().map(Argument::name) {
            return quote! {
                enum __Parameter {}
                impl #private::Parameter for __Parameter {
                    const NAME: &'static str = #name;
                }
                type __Arguments<T> = #private::Sole<__Parameter, T>;
            };
        }
        let path_of = |name: &str| format!("{private}::{name}");
        let (serde, schemars) = (path_of("serde"), path_of("schemars"));
        let generics = self.generic_arguments().map(|(generic, _)| generic);
        let fields = self.function.arguments().enumerate().map(|(index, argument)| {
            let ty = if argument.is_customized() {
                argument.ty.to_token_stream()
            } else {
                generic(index).into_token_stream()
            };
            let (attributes, field) =
                (argument.attributes.iter().map(Conditional::closed), field(argument));
            quote!(#(#attributes)* #field: #ty)
        });
        quote! {
            #[derive(#private::serde::Deserialize, #private::schemars::JsonSchema)]
            #[serde(crate = #serde)]
            #[schemars(crate = #schemars)]
            struct __Arguments<#(#generics),*> { #(#fields),* }
        }
    }

    pub(super) fn argument_checker(&self) -> TokenStream {
        let private = &self.private;
        let generics: Vec<_> = self.generic_arguments().map(|(generic, _)| generic).collect();
        let checker = self.checker("arguments");
        let constructor = if self.function.sole_argument().is_some() {
            quote!(sole::<#(#generics)*>)
        } else {
            quote!(named)
        };
        quote! {
            fn #checker<#(#generics: #private::HandlerArgument),*>() -> #private::Parameters<__Arguments<#(#generics),*>> {
                #private::Parameters::#constructor()
            }
        }
    }

    pub(super) fn argument_reader(&self) -> TokenStream {
        let (checker, types) =
            (self.checker("arguments"), self.generic_arguments().map(|(_, ty)| ty));
        quote!(#checker::<#(#types),*>())
    }

    /// The library has a struct for this case.
    fn plain_sole_argument(&self) -> Option<&Argument> {
        self.function.sole_argument().filter(|argument| argument.attributes.is_empty())
    }

    /// The field of the struct that holds `argument`.
    pub(super) fn field_of(&self, argument: &Argument) -> Ident {
        self.plain_sole_argument().map_or_else(|| field(argument), |_| format_ident!("value"))
    }

    fn generic_arguments(&self) -> impl Iterator<Item = (Ident, TokenStream)> {
        let plain =
            self.function.arguments().enumerate().filter(|(_, argument)| !argument.is_customized());
        plain.map(|(index, argument)| (generic(index), without_lifetimes(&argument.ty)))
    }
}

fn generic(index: usize) -> Ident {
    format_ident!("__T{index}")
}

/// It has the parameter's name, but our span, so that no lint blames the user for it twice.
fn field(argument: &Argument) -> Ident {
    let mut field =
        argument.ident().cloned().unwrap_or_else(|| format_ident!("{}", argument.name()));
    field.set_span(proc_macro2::Span::call_site());
    field
}
