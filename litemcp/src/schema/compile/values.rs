//! Reads the values of keywords. Each error completes a sentence that starts with the keyword.

use std::collections::BinaryHeap;

use serde_json::Value;

use crate::json::{Document, Number, to_text};
use crate::schema::Types;
use crate::schema::rules::Choices;
use crate::schema::traverse::Keywords;

pub(super) fn text(value: &Value) -> Result<&str, String> {
    value.as_str().ok_or_else(|| "must be a string".to_owned())
}

pub(super) fn flag(value: &Value) -> Result<bool, String> {
    value.as_bool().ok_or_else(|| "must be true or false".to_owned())
}

pub(super) fn list(value: &Value) -> Result<&[Value], String> {
    value.as_array().map(Vec::as_slice).ok_or_else(|| "must be an array".to_owned())
}

pub(super) fn map(value: &Value) -> Result<&Keywords, String> {
    value.as_object().ok_or_else(|| "must be an object".to_owned())
}

pub(super) fn names(value: &Value) -> Result<Vec<String>, String> {
    let names = value.as_array().and_then(|list| {
        list.iter().map(|name| name.as_str().map(str::to_owned)).collect::<Option<_>>()
    });
    names.ok_or_else(|| "must be an array of names".to_owned())
}

pub(super) fn number(value: &Value) -> Result<Number, String> {
    value.as_number().and_then(Number::from_serde).ok_or_else(|| "must be a number".to_owned())
}

pub(super) fn divisor(value: &Value) -> Result<Number, String> {
    let positive = number(value).ok().filter(|number| number.compare(Number::Int(0)).is_gt());
    positive.ok_or_else(|| "must be a number above 0".to_owned())
}

pub(super) fn count(value: &Value) -> Result<usize, String> {
    match number(value).ok().and_then(Number::exact_integer) {
        Some(count @ 0..) => Ok(usize::try_from(count).unwrap_or(usize::MAX)),
        _ => Err("must be a whole number, 0 or more".to_owned()),
    }
}

pub(super) fn types(value: &Value) -> Result<Types, String> {
    let names = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    names.iter().try_fold(Types::NONE, |all, name| match name.as_str().and_then(Types::named) {
        Some(types) => Ok(all | types),
        None => Err(format!(
            "is {}, but the types are string, number, integer, boolean, array, object and null",
            to_text(name)
        )),
    })
}

#[cold]
pub(super) fn choices(listed: &[Value]) -> Result<Choices, String> {
    let (mut types, mut strings, mut others) = (Types::NONE, BinaryHeap::new(), BinaryHeap::new());
    for value in listed {
        let document = Document::from_value(value).map_err(|why| format!("is unusable: {why}"))?;
        let json = document.root();
        types = types | Types::of(&json.shape());
        match json.as_str() {
            Some(text) => strings.push(text.to_owned()),
            None => others.push(json.canonical()),
        }
    }
    let (strings, others) = (strings.into_sorted_vec(), others.into_sorted_vec());
    Ok(Choices { listed: listed.to_vec(), types, strings, others })
}
