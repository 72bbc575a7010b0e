//! The keywords of numbers and strings.

use super::messages::{bounds, counted, got};
use super::{EXCESS_THAT_IS_CHECKED, Step, Walk};
use crate::json::{Json, Number};
use crate::schema::rules::{Float, Rules, StringRules};

impl Walk<'_> {
    pub(super) fn check_number(&mut self, rules: &Rules, json: Json<'_>, number: Number) -> Step {
        if !rules.bounds.iter().all(|bound| bound.allows(number)) {
            self.fault(json, move |_| format!("expected {}, got {number}", bounds(&rules.bounds)))?;
        }
        let rounded_by = match rules.float {
            Some(Float::Single) if number.exact_single().is_none() => Some("f32"),
            Some(Float::Double) if number.exact_double().is_none() => Some("f64"),
            _ => None,
        };
        if let Some(float) = rounded_by {
            self.fault(json, move |_| format!("{number} cannot be read exactly as {float}"))?;
        }
        match rules.multiple_of {
            Some(divisor) if !number.is_multiple_of(divisor) => {
                self.fault(json, move |_| format!("expected a multiple of {divisor}, got {number}"))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn check_string(&mut self, rules: &StringRules, json: Json<'_>, text: &str) -> Step {
        let length = text.chars().count();
        if !rules.length.allows(length) {
            self.fault(json, move |_| counted(rules.length, "character", length))?;
            if length > rules.length.max.saturating_add(EXCESS_THAT_IS_CHECKED) {
                return Ok(());
            }
        }
        if let Some(pattern) =
            rules.pattern.as_ref().filter(|pattern| !self.matches(pattern, text, json))
        {
            self.fault(json, move |_| match pattern.expected {
                Some(expected) => format!("expected {expected}, got {}", got(json)),
                None => {
                    format!("expected a string that matches {}, got {}", pattern.source, got(json))
                }
            })?;
        }
        match rules.format {
            Some(format) if !(format.accepts)(text) => self
                .fault(json, move |_| format!("expected {}, got {}", format.expected, got(json))),
            _ => Ok(()),
        }
    }
}
