//! Writes the registration of a function that has passed its checks.
//!
//! Each bound on a user's type is demanded once, by a local function that is called with the span
//! of that type. So the compiler reports it once, at the type, and names nothing of the library.

mod arguments;
mod settings;
mod spans;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

use self::spans::{Ends, without_lifetimes};
use crate::check::{Assertion, Demand};
use crate::function::{Function, outside_block};
use crate::kind::Kind;
use crate::options::{Options, Value};
use crate::owner::Owner;
use crate::parameter::{Argument, Parameter};

struct Expansion<'a> {
    kind: Kind,
    options: &'a Options,
    function: &'a Function,
    owner: Option<&'a Owner>,
    /// The path of the library, and that of its hidden module.
    library: TokenStream,
    private: TokenStream,
}

/// A variable that no name of the user's can clash with.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

pub(crate) fn registration(
    kind: Kind,
    options: &Options,
    function: &Function,
    owner: Option<&Owner>,
    assertions: &[Assertion<'_>],
) -> TokenStream {
    let library = if let Some((_, Value::Path(path))) = options.get("crate") {
        path.to_token_stream()
    } else {
        let name = crate::library::name();
        quote!(::#name)
    };
    let private = quote!(#library::__private);
    let expansion = Expansion { kind, options, function, owner, library, private };
    let assertions = assertions.iter().map(|assertion| expansion.assertion(assertion));
    let (definition, private, path) =
        (expansion.definition(), &expansion.private, expansion.path());
    let (name, place_check) = expansion.place_check();
    let (structure, checkers) = (expansion.argument_struct(), expansion.checkers());
    let deprecated = function.is_deprecated().then(|| quote!(#[allow(deprecated)]));
    quote! {
        #deprecated
        const #name: u8 = {
            #place_check
            use #private::classify::*;
            #structure
            #checkers
            #(const _: () = #assertions;)*

            #private::submit!(#private::Annotated {
                define: || { #definition },
                function: || #private::type_of(&#path),
                place: ::core::panic::Location::caller(),
                module: ::core::module_path!(),
                package: &#private::Package {
                    name: #private::or_empty(::core::option_env!("CARGO_PKG_NAME")),
                    version: #private::or_empty(::core::option_env!("CARGO_PKG_VERSION")),
                    description: #private::or_empty(::core::option_env!("CARGO_PKG_DESCRIPTION")),
                    homepage: #private::or_empty(::core::option_env!("CARGO_PKG_HOMEPAGE")),
                },
            });
            0
        };
    }
}

impl Expansion<'_> {
    /// How the function is named outside its block.
    fn path(&self) -> TokenStream {
        let (ident, owner) =
            (&self.function.signature.ident, self.owner.iter().map(|owner| &owner.ty));
        quote!(#(<#owner>::)* #ident)
    }

    /// The name of the registration, and an assertion that this does not stand in an `impl` block.
    ///
    /// An attribute cannot see where it is. But in a pattern, the name of an associated constant is
    /// a new variable, which matches anything.
    fn place_check(&self) -> (Ident, Option<TokenStream>) {
        let ident = &self.function.signature.ident;
        let own = (self.kind.to_string(), ident.to_string(), &self.options.written);
        let name = format_ident!(
            "_HANDLER_{:X}",
            BuildHasherDefault::<DefaultHasher>::new().hash_one(own)
        );
        let (message, is_free) = (outside_block(self.kind), Ident::new("IS_FREE", ident.span()));
        let assertion = quote_spanned!(ident.span()=> ::core::assert!(#is_free, #message));
        let check = quote!(const _: () = {
            const #is_free: bool = !::core::matches!(1_u8, #name);
            #assertion;
        };);
        (name, self.owner.is_none().then_some(check))
    }

    fn definition(&self) -> TokenStream {
        let Self { function, options, private, .. } = self;
        let [parameters, sent, read, ctx] = ["parameters", "sent", "read", "ctx"].map(local);
        let name = options
            .literal("name")
            .map_or_else(|| function.signature.ident.unraw().to_string(), syn::LitStr::value);
        let (description, rendering) = match options.get("description") {
            Some((_, Value::Expression(text))) => (text.to_token_stream(), None),
            _ => (function.documentation(), Some(quote!(.in_rustdoc()))),
        };
        let reader = self.argument_reader();
        let names = function.arguments().map(Argument::name);
        let borrows = function.borrows().map(|borrow| {
            let method = if borrow.is_mutable() { quote!(borrows_mut) } else { quote!(borrows) };
            let target = without_lifetimes(borrow.target());
            quote!(.#method::<#target>())
        });
        let has_self = function.signature.receiver().is_some() || self.has_method_option();
        let owner = self.owner.filter(|_| has_self).map(|owner| &owner.ty).into_iter();
        // It is built anew in each call, where the result may borrow from the state.
        let conversion = self.conversion();
        let call = self.call(&read, &ctx);
        let (constructor, asyncness) = match function.signature.asyncness {
            Some(_) => (quote!(new_async), quote!(async)),
            None => (quote!(new), quote!()),
        };
        let settings = self.settings();
        quote! {
            let #parameters = #reader;
            ::core::convert::Into::into(
                #private::Function::#constructor(#name, #description, #asyncness move |#sent, #ctx| {
                    let #read = #parameters.read(#sent)?;
                    #conversion.apply(#call)
                })
                #rendering
                .takes(#parameters, &[#(#names),*])
                #(.borrows_self::<#owner>())*
                #(#borrows)*
                .returns(&#conversion)
                #settings
            )
        }
    }

    fn call(&self, read: &Ident, ctx: &Ident) -> TokenStream {
        let private = &self.private;
        let values = self.function.parameters.iter().map(|parameter| match parameter {
            Parameter::Argument(argument) => {
                let field = self.field_of(argument);
                quote!(#read.#field)
            }
            Parameter::Borrow(borrow) => {
                let target = without_lifetimes(borrow.target());
                if borrow.is_mutable() {
                    quote!(#private::borrow_mut::<#target>(#ctx)?.get()?)
                } else {
                    quote!(&*#private::borrow::<#target>(#ctx)?)
                }
            }
        });
        let (path, receiver) =
            (self.path(), self.function.signature.receiver().map(|_| self.receiver(ctx)));
        let call = quote!((#path)(#receiver #(#values),*));
        match self.function.signature.asyncness {
            Some(_) => quote!(#call.await),
            None => call,
        }
    }

    /// The argument for `&self`, with its comma.
    fn receiver(&self, ctx: &Ident) -> TokenStream {
        let (private, owner) = (&self.private, self.owner.map(|owner| &owner.ty));
        quote!(&*#private::state::<#owner>(#ctx)?,)
    }

    /// The name of a function that demands a bound, which the compiler's note will show.
    fn checker(&self, what: &str) -> Ident {
        let handler = self.function.signature.ident.unraw();
        format_ident!("{what}_of_{}", handler.to_string().to_lowercase(), span = Span::call_site())
    }

    fn checkers(&self) -> TokenStream {
        let Self { kind, private, .. } = self;
        let (of, bound) = match kind {
            Kind::Tool => (quote!(OfTool), quote!(ToolReturn)),
            Kind::Resource => (quote!(OfResource), quote!(ResourceReturn)),
            Kind::Prompt => (quote!(OfPrompt), quote!(PromptReturn)),
        };
        let (result, found) = (self.checker("result"), local("found"));
        let arguments = self.argument_checker();
        quote! {
            #arguments
            fn #result<R, T: #private::#bound<How>, E: #private::HandlerError, How>(
                #found: (#private::Split<R, T, E>, How),
            ) -> #private::Conversion<R, T, E> {
                #private::Conversion::new::<#private::#of, How>(&#found.0)
            }
        }
    }

    fn conversion(&self) -> TokenStream {
        let returned = without_lifetimes(&self.function.returned);
        let (private, checker) = (&self.private, self.checker("result"));
        // The compiler blames the argument, which so spans the user's type from end to end.
        let Ends { first, last } = Ends::of(&returned);
        let probe = quote_spanned!(first=> <#private::Probe<#returned>>::NEW.split());
        let classify = format_ident!("for_{}", self.kind.to_string());
        let classified = quote_spanned!(last=> .#classify());
        quote!(#checker(#probe #classified))
    }

    fn assertion(&self, Assertion { ty, must_be, place, message }: &Assertion<'_>) -> TokenStream {
        let (private, ty) = (&self.private, without_lifetimes(ty));
        let holds = match must_be {
            Demand::Optional => quote!(#private::Probe::<#ty>::IS_OPTION),
            Demand::NoPlainData => quote!(!#private::Probe::<#ty>::IS_PLAIN_DATA),
            Demand::NoScalar => quote!(!#private::Probe::<#ty>::IS_SCALAR),
        };
        let span = Ends::of(place).first;
        let assertion = quote_spanned!(span=> ::core::assert!(HOLDS, "{}", #message));
        let holds_name = Ident::new("HOLDS", span);
        quote!({
            const #holds_name: bool = #holds;
            #assertion;
        })
    }
}
