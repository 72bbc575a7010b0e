//! Accepts `null`, and plain integers and strings by a range check, which spares most values the full walk.

use std::cmp::Ordering;
use std::ops::Range;

use super::Types;
use super::rules::{Bound, Rules};
use crate::json::{Json, Number};

/// Ranges that are certain to be valid. A value outside them may be valid too, and is walked.
#[derive(Debug, Default)]
pub(super) struct FastPath {
    naturals: Range<u64>,
    text_bytes: Range<usize>,
    null: bool,
}

impl FastPath {
    /// The branches of an `anyOf` in `rules` must already have their fast paths in `all`.
    pub(super) fn of(rules: &Rules, all: &[Rules]) -> Self {
        let (naturals, text_bytes) =
            (naturals(rules).unwrap_or(0..0), text_bytes(rules).unwrap_or(0..0));
        let null = rules.types.overlaps(Types::NULL);
        match rules.in_place.as_deref() {
            _ if !rules.choices.is_empty() => Self::default(),
            None => Self { naturals, text_bytes, null },
            // An `Option`, and any other `anyOf` that stands alone, allows what its first branch does.
            Some(inner) if inner.subschemas().count() == inner.any_of.len() => {
                inner.any_of.first().map_or_else(Self::default, |&first| Self {
                    naturals: overlap(naturals, &all[first].fast_path.naturals),
                    text_bytes: overlap(text_bytes, &all[first].fast_path.text_bytes),
                    null: null && inner.any_of.iter().any(|&branch| all[branch].fast_path.null),
                })
            }
            Some(_) => Self::default(),
        }
    }

    /// Leaves to the walk each integer that some float may round.
    pub(super) fn limit_to_floats(&mut self) {
        self.naturals.end = self.naturals.end.min(1 << f32::MANTISSA_DIGITS);
    }

    #[inline]
    pub(super) fn allows(&self, json: Json<'_>) -> bool {
        json.as_natural().is_some_and(|number| self.naturals.contains(&number))
            || json.text_len().is_some_and(|bytes| self.text_bytes.contains(&bytes))
            || (self.null && json.is_null())
    }
}

fn overlap<T: Ord + Copy>(a: Range<T>, b: &Range<T>) -> Range<T> {
    a.start.max(b.start)..a.end.min(b.end)
}

fn naturals(rules: &Rules) -> Option<Range<u64>> {
    let all = rules.types.overlaps(Types::INTEGER) && rules.multiple_of.is_none();
    rules.bounds.iter().try_fold(all.then_some(0..u64::MAX)?, |Range { start, end }, bound| {
        let &Bound { limit: Number::Int(limit), side, inclusive } = bound else { return None };
        let is_lower = side == Ordering::Greater;
        let edge = limit + i128::from(inclusive != is_lower);
        let edge = u64::try_from(edge.max(0)).unwrap_or(u64::MAX);
        Some(if is_lower { start.max(edge)..end } else { start..end.min(edge) })
    })
}

/// The byte lengths at which a string surely has a valid number of characters, each of which takes
/// one to four bytes.
fn text_bytes(rules: &Rules) -> Option<Range<usize>> {
    match rules.string.as_deref() {
        _ if !rules.types.overlaps(Types::STRING) => None,
        None => Some(0..usize::MAX),
        Some(string) if string.pattern.is_some() || string.format.is_some() => None,
        Some(string) => {
            let (min, max) = (string.length.min, string.length.max);
            Some(min.saturating_mul(4).saturating_sub(3)..max.saturating_add(1))
        }
    }
}
