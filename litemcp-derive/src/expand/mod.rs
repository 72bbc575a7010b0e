//! Writes the registration of a function that has passed its checks.
//!
//! Each bound on a user's type is demanded once, by a local function that is called with the span
//! of that type. So the compiler reports it once, at the type, and names nothing of the library.

mod arguments;
mod settings;
mod spans;

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Ident, ReturnType, Type};

use self::spans::{Ends, without_lifetimes};
use crate::check::{Assertion, Demand};
use crate::function::Function;
use crate::kind::Kind;
use crate::options::{Options, Value};
use crate::parameter::{Argument, Parameter, bare};

struct Expansion<'a> {
    kind: Kind,
    options: &'a Options,
    function: &'a Function,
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
    assertions: &[Assertion<'_>],
) -> TokenStream {
    let library = if let Some((_, Value::Path(path))) = options.get("crate") {
        path.to_token_stream()
    } else {
        quote!(::litemcp)
    };
    let private = quote!(#library::__private);
    let expansion = Expansion { kind, options, function, library, private };
    let assertions = assertions.iter().map(|assertion| expansion.assertion(assertion));
    let (definition, private, ident) =
        (expansion.definition(), &expansion.private, &function.signature.ident);
    let (structure, checkers) = (expansion.argument_struct(), expansion.checkers());
    let deprecated = function.is_deprecated().then(|| quote!(#[allow(deprecated)]));
    quote! {
        #deprecated
        const _: () = {
            use #private::classify::*;
            #structure
            #checkers
            #(#assertions)*

            #[#private::linkme::distributed_slice(#private::ANNOTATED)]
            #[linkme(crate = #private::linkme)]
            static __ANNOTATED: #private::Annotated = #private::Annotated {
                define: || { #definition },
                function: || #private::type_of(&#ident),
                place: ::core::panic::Location::caller(),
                module: ::core::module_path!(),
                package: #private::or_empty(::core::option_env!("CARGO_PKG_NAME")),
                version: #private::or_empty(::core::option_env!("CARGO_PKG_VERSION")),
            };
        };
    }
}

impl Expansion<'_> {
    fn definition(&self) -> TokenStream {
        let Self { function, options, private, .. } = self;
        let [parameters, sent, read, ctx] = ["parameters", "sent", "read", "ctx"].map(local);
        let name = options
            .literal("name")
            .map_or_else(|| function.signature.ident.unraw().to_string(), syn::LitStr::value);
        let description = match options.get("description") {
            Some((_, Value::Expression(text))) => text.to_token_stream(),
            _ => function.documentation(),
        };
        let reader = self.argument_reader();
        let names = function.arguments().map(Argument::name);
        let borrows: Vec<_> = (0..function.borrows().count()).map(borrow_variable).collect();
        let finders = function.borrows().map(|borrow| self.finder(borrow.target()));
        // It is built anew in each call, where the result may borrow from the state.
        let conversion = self.conversion();
        let call = self.call(&read, &ctx);
        let asynchronous = function.signature.asyncness.map(|_| quote!(.asynchronous()));
        let settings = self.settings();
        quote! {
            let #parameters = #reader;
            #(let #borrows = #finders;)*
            ::core::convert::Into::into(
                #private::Function::new(#name, #description, move |#sent, #ctx| {
                    let #read = #parameters.read(#sent)?;
                    #conversion.apply(#call)
                })
                .takes(#parameters, &[#(#names),*])
                #(.borrows(#borrows))*
                .returns(&#conversion)
                #asynchronous
                #settings
            )
        }
    }

    fn call(&self, read: &Ident, ctx: &Ident) -> TokenStream {
        let mut borrows = (0..).map(borrow_variable);
        let values = self.function.parameters.iter().map(|parameter| match parameter {
            Parameter::Argument(argument) => {
                let field = arguments::field(argument);
                quote!(#read.#field)
            }
            Parameter::Borrow(_) => {
                let borrow = borrows.next();
                quote!(#borrow.get(#ctx)?)
            }
        });
        let (private, ident) = (&self.private, &self.function.signature.ident);
        let call = quote!(#ident(#(#values),*));
        match self.function.signature.asyncness {
            Some(_) => quote!(#private::block_on(#ctx, #call)?),
            None => call,
        }
    }

    /// The name of a function that demands a bound, which the compiler's note will show.
    fn checker(&self, what: &str) -> Ident {
        let handler = self.function.signature.ident.unraw();
        format_ident!("{what}_of_{}", handler.to_string().to_lowercase(), span = Span::call_site())
    }

    fn checkers(&self) -> TokenStream {
        let Self { kind, library, private, .. } = self;
        let (of, bound) = match kind {
            Kind::Tool => (quote!(Tool), quote!(ToolReturn)),
            Kind::Resource => (quote!(Resource), quote!(ResourceReturn)),
            Kind::Prompt => (quote!(Prompt), quote!(PromptReturn)),
        };
        let (state, result, found) =
            (self.checker("state"), self.checker("result"), local("found"));
        let arguments = self.argument_checker();
        let state = self.function.borrows().next().map(|_| quote! {
            fn #state<T: ?::core::marker::Sized + #private::SharedState>() -> #private::Borrowed<T> {
                #private::Borrowed::find()
            }
        });
        quote! {
            #arguments
            #state
            fn #result<R, T: #private::#bound<How>, E: #private::HandlerError, How>(
                #found: (#private::Split<R, T, E>, How),
            ) -> #private::Conversion<R, T, E> {
                #private::Conversion::new::<#library::server::#of, How>(&#found.0)
            }
        }
    }

    fn finder(&self, target: &Type) -> TokenStream {
        let (checker, target) = (self.checker("state"), without_lifetimes(target));
        quote!(#checker::<#target>())
    }

    fn conversion(&self) -> TokenStream {
        let returned = match &self.function.signature.output {
            ReturnType::Type(_, ty) => without_lifetimes(bare(ty)),
            ReturnType::Default => quote!(()),
        };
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

fn borrow_variable(index: usize) -> Ident {
    local(&format!("borrow{index}"))
}
