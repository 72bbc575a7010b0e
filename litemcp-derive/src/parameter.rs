//! One parameter: an argument that the client sends, or something that the server lends.

use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Ident, LitStr, Meta, Pat, PatType, Type, TypeReference, parse_quote};

use crate::conditional::Conditional;
use crate::errors::Errors;
use crate::kind::Kind;
use crate::owner::Owner;

#[expect(clippy::large_enum_variant, reason = "a function has few of them")]
pub(crate) enum Parameter {
    Argument(Argument),
    Borrow(Borrow),
}

pub(crate) struct Argument {
    pub(crate) pattern: Pat,
    pub(crate) ty: Type,
    /// What goes on its field in the struct of all arguments.
    pub(crate) attributes: Vec<Conditional>,
    /// Whether an attribute shows it to be a named argument.
    pub(crate) is_marked: bool,
}

pub(crate) struct Borrow(pub(crate) TypeReference);

impl Parameter {
    /// Removes the attributes that the compiler would refuse on a parameter.
    pub(crate) fn take(
        kind: Kind,
        typed: &mut PatType,
        owner: Option<&Owner>,
        errors: &mut Errors,
    ) -> Self {
        let is_ours =
            |one: &Conditional| ["arg", "doc", "schemars", "serde"].iter().any(|name| one.is(name));
        let (ours, others): (Vec<_>, _) =
            Conditional::all_in(&typed.attrs).into_iter().partition(is_ours);
        typed.attrs = others.iter().map(Conditional::closed).collect();
        if let Some(cfg) = others.iter().find(|one| one.is("cfg")) {
            errors.at(
                &cfg.attribute,
                "a parameter cannot be conditional; put `#[cfg]` on the whole function",
            );
        }
        let first_mark = ours.iter().find(|one| !one.is("doc")).map(|one| &one.attribute);
        let outside = owner.and_then(|owner| syn::parse2(owner.spelled_out(&typed.ty)).ok());
        match bare(outside.as_ref().unwrap_or(&typed.ty)) {
            Type::Reference(reference) => {
                if let Some(mark) = first_mark {
                    errors.at(
                        mark,
                        "this describes an argument, but a `&` parameter is the server's state",
                    );
                }
                Self::Borrow(Borrow(reference.clone()))
            }
            ty => Self::Argument(Argument {
                pattern: (*typed.pat).clone(),
                ty: ty.clone(),
                is_marked: first_mark.is_some(),
                attributes: ours
                    .iter()
                    .filter_map(|own| {
                        Some(own.with(for_field(kind, own.attribute.clone(), errors)?))
                    })
                    .collect(),
            }),
        }
    }
}

/// Translates `#[arg(header = "..")]`, and passes the others on.
fn for_field(kind: Kind, attribute: Attribute, errors: &mut Errors) -> Option<Attribute> {
    if !attribute.path().is_ident("arg") {
        return Some(attribute);
    }
    let mut header: Option<LitStr> = None;
    if !matches!(attribute.meta, Meta::Path(_)) {
        errors.keep(attribute.parse_nested_meta(|option| {
            if !option.path.is_ident("header") || header.is_some() {
                return Err(option.error("write `#[arg]` or `#[arg(header = \"Name\")]`"));
            }
            if kind != Kind::Tool {
                return Err(option.error("only a tool's argument can be repeated in a header"));
            }
            header = Some(option.value()?.parse()?);
            Ok(())
        }));
    }
    header.map(|name| parse_quote!(#[schemars(extend("x-mcp-header" = #name))]))
}

impl Argument {
    pub(crate) fn ident(&self) -> Option<&Ident> {
        match &self.pattern {
            Pat::Ident(pattern) => Some(&pattern.ident),
            _ => None,
        }
    }

    /// Only a sole argument may lack a name, and then needs one only if it is no struct.
    pub(crate) fn name(&self) -> String {
        self.ident().map_or_else(|| "value".to_owned(), |ident| ident.unraw().to_string())
    }

    /// Whether an attribute may change its name, its schema or how it is read.
    pub(crate) fn is_customized(&self) -> bool {
        self.attributes.iter().any(|attribute| !attribute.is("doc"))
    }

    /// Whether serde may rename it or give it a default, which only its schema will show.
    pub(crate) fn has_serde_attribute(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.is("serde"))
    }
}

impl Borrow {
    pub(crate) fn target(&self) -> &Type {
        bare(&self.0.elem)
    }

    pub(crate) fn is_mutable(&self) -> bool {
        self.0.mutability.is_some()
    }

    /// What to write instead, if this was meant as an argument.
    pub(crate) fn owned_form(&self) -> Option<String> {
        match self.target() {
            Type::Path(path) if path.path.is_ident("str") => Some("String".to_owned()),
            Type::Slice(slice) => Some(format!("Vec<{}>", slice.elem.to_token_stream())),
            _ => None,
        }
    }
}

/// Without parentheses, and without the invisible ones around a type from `macro_rules!`.
pub(crate) fn bare(ty: &Type) -> &Type {
    match ty {
        Type::Group(group) => bare(&group.elem),
        Type::Paren(paren) => bare(&paren.elem),
        _ => ty,
    }
}
