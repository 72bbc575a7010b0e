//! Finds the values that a URI gives to the variables of a template.

use serde_json::{Map, Value};

use super::parsed::{self, Unit, Uri};
use super::prefilter::{Literals, literals_of};

/// The decoded strings, by name.
pub(crate) type Variables = Map<String, Value>;

/// A part of a template, as it is written.
pub(crate) enum Piece {
    Literal(String),
    Variable { name: String, spans_segments: bool },
}

/// Which form of a URI is given, and so which form of the template it is held against.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    Normal,
    /// That of [`Uri::decoded`].
    Decoded,
}

pub(crate) struct Matcher {
    /// Each in every form that clients may send: as written, and with the defaults of its scheme.
    normal: Vec<Pattern>,
    decoded: Vec<Pattern>,
    query: Vec<String>,
    /// One for each pattern.
    pub(crate) literals: Vec<Literals>,
}

/// The pieces of a template before its `{?..}`, in the normal form of a URI.
struct Pattern(Vec<Part>);

enum Part {
    Literal(Vec<Unit>),
    /// It takes no unit that is one of `delimiters`.
    Variable {
        name: String,
        delimiters: &'static [u8],
    },
}

impl Matcher {
    pub(crate) fn new(pieces: &[Piece], query: &[String]) -> Self {
        let units = pieces.iter().zip(0..=u16::MAX).flat_map(|(piece, index)| match piece {
            Piece::Literal(text) => parsed::read_escapes(text),
            Piece::Variable { .. } => vec![Unit::Variable(index)],
        });
        let template = Uri::of_units(units.collect());
        let mut literals = Vec::new();
        let mut patterns = |form: &Uri, reading| {
            let with_defaults = form.with_scheme_defaults();
            let forms = || [form].into_iter().chain(&with_defaults);
            literals.extend(forms().map(literals_of));
            forms().map(|form| Pattern::new(form, pieces, reading)).collect()
        };
        let (normal, decoded) =
            (patterns(&template, Reading::Normal), patterns(&template.decoded(), Reading::Decoded));
        for form in &mut literals {
            // A query is one more variable.
            form.extend((!query.is_empty()).then_some(None));
            form.dedup_by(|step, before| step.is_none() && before.is_none());
        }
        literals.dedup();
        Self { normal, decoded, query: query.to_vec(), literals }
    }

    /// Variables are matched first and decoded after, so `%2F` is data.
    pub(crate) fn matches(&self, uri: &Uri, reading: Reading) -> Option<Variables> {
        let patterns = match reading {
            Reading::Normal => &self.normal,
            Reading::Decoded => &self.decoded,
        };
        let (end, query_end) = match self.query[..] {
            [] => (uri.units.len(), 0),
            _ => (parsed::find(&uri.units, 0, b"?#"), parsed::find(&uri.units, 0, b"#")),
        };
        let mut variables = patterns.iter().find_map(|pattern| pattern.matches(uri, end))?;
        let pairs = uri
            .units
            .get(end + 1..query_end)
            .unwrap_or_default()
            .split(|unit| unit.is_one_of(b"&"));
        for pair in pairs.filter(|pair| !pair.is_empty()) {
            let (name, value) = pair.split_at(parsed::find(pair, 0, b"="));
            let name = parsed::decode(name).filter(|name| self.query.contains(name))?;
            let value = parsed::decode(value.get(1..).unwrap_or_default())?;
            if variables.insert(name, value.into()).is_some() {
                return None;
            }
        }
        Some(variables)
    }
}

impl Pattern {
    fn new(form: &Uri, pieces: &[Piece], reading: Reading) -> Self {
        let mut in_segment: &[u8] = b"/?#";
        let is_variable = |unit: &Unit| matches!(unit, Unit::Variable(_));
        let runs = form.units.chunk_by(|one, next| !is_variable(one) && !is_variable(next));
        let part = |run: &[Unit]| {
            if let &[Unit::Variable(index)] = run
                && let Piece::Variable { name, spans_segments } = &pieces[usize::from(index)]
            {
                let delimiters = if *spans_segments { b"" } else { in_segment };
                Part::Variable { name: name.clone(), delimiters }
            } else {
                // Once a URI is decoded, an `&` may have been data.
                if matches!(reading, Reading::Normal) && run.contains(&Unit::Plain(b'?')) {
                    in_segment = b"/?#&";
                }
                Part::Literal(run.to_vec())
            }
        };
        Self(runs.map(part).collect())
    }

    /// Matches the units before `end`, in time proportional to their number.
    fn matches(&self, uri: &Uri, end: usize) -> Option<Variables> {
        let units = &uri.units[..end];
        let has_at = |literal: &[Unit], start: usize| {
            let same = |(index, unit): (usize, &Unit)| {
                *unit == units[index]
                    || (uri.host.contains(&index) && unit.lowercase() == units[index].lowercase())
            };
            start + literal.len() <= end && (start..).zip(literal).all(same)
        };
        // Most templates fail here, before any table is made.
        if !matches!(self.0.first(), Some(Part::Literal(first)) if has_at(first, 0)) {
            return None;
        }

        // `fits[part][start]` says whether that part and all later ones match from `start`.
        let mut fits = vec![vec![false; end + 2]; self.0.len() + 1];
        fits[self.0.len()][end] = true;
        for (index, part) in self.0.iter().enumerate().rev() {
            for start in (0..=end).rev() {
                let (goes_on, rest_fits) = (fits[index][start + 1], &fits[index + 1]);
                fits[index][start] = match part {
                    Part::Literal(text) => has_at(text, start) && rest_fits[start + text.len()],
                    // Only `{+name}` may take nothing.
                    Part::Variable { delimiters: [], .. } => goes_on || rest_fits[start],
                    Part::Variable { delimiters, .. } => {
                        units.get(start).is_some_and(|unit| !unit.is_one_of(delimiters))
                            && (goes_on || rest_fits[start + 1])
                    }
                };
            }
        }
        if !fits[0][0] {
            return None;
        }

        let (mut variables, mut start) = (Variables::new(), 0);
        for (part, fits) in self.0.iter().zip(&fits) {
            let stop = match part {
                Part::Literal(text) => start + text.len(),
                // A variable takes as much as it can.
                Part::Variable { delimiters, .. } => {
                    let more = fits[start + 1..].iter().take_while(|&&goes_on| goes_on).count();
                    start + usize::from(!delimiters.is_empty()) + more
                }
            };
            if let Part::Variable { name, .. } = part {
                variables.insert(name.clone(), parsed::decode(&units[start..stop])?.into());
            }
            start = stop;
        }
        Some(variables)
    }
}
