//! Collects independent errors, so that they are all reported at once.

use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub(crate) struct Errors(Vec<syn::Error>);

impl Errors {
    pub(crate) fn at(&mut self, place: impl ToTokens, message: impl Display) {
        self.0.push(syn::Error::new_spanned(place, message));
    }

    pub(crate) fn keep<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.0.push(error)).ok()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.iter().map(syn::Error::to_compile_error));
    }
}

/// The candidate that `word` is most likely a misspelling of: the one that shares the most pairs
/// of neighbouring letters with it.
pub(crate) fn nearest<'c>(
    word: &str,
    candidates: impl Iterator<Item = &'c str>,
) -> Option<&'c str> {
    let pairs = |text: &str| -> Vec<_> {
        let letters = format!(" {} ", text.to_lowercase().replace('_', ""));
        letters.chars().zip(letters.chars().skip(1)).collect()
    };
    let own = pairs(word);
    let scored = candidates.map(|candidate| {
        let other = pairs(candidate);
        let shared = own.iter().filter(|pair| other.contains(pair)).count();
        (200 * shared / (own.len() + other.len()), candidate)
    });
    scored.max().filter(|&(percent, _)| percent >= 40).map(|(_, candidate)| candidate)
}
