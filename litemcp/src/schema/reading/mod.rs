//! Reads valid arguments into a handler's type, as the schema means them or not at all.
//!
//! `derived/probe.rs` makes the schema agree with the type at start-up, as far as samples show. What is left
//! depends on the value: a text that a type's own parser refuses, or a name that the schema does not have.

#[cfg(feature = "schemars")]
pub(super) mod model;

use super::rules::RuleId;
use crate::error::Issue;
use crate::json::{Cause, Json, Position, Read, ReadError, Trial, bounded, pointer_to};
use crate::text::{quoted, shorten};

pub(super) const CONTESTED: &str = "serde would read this as an earlier variant of its untagged enum, which it \
    does not fit. The tool's author must add `#[serde(tag = \"..\")]` or `#[serde(deny_unknown_fields)]` to the \
    enum, or put the variant that fits first";

/// The places in valid arguments where serde may not do what the schema says. Each list is in order.
#[derive(Default)]
pub(super) struct Risks {
    /// Members that the schema does not name, which a field may take under an alias.
    pub(super) unnamed: Vec<Position>,
    /// Members of a map with integer keys.
    pub(super) integer_keys: Vec<Position>,
    /// Members that may belong to a flattened `Option`, by their subschema and by whether they are required there.
    pub(super) flattened: Vec<((RuleId, bool), Vec<Position>)>,
    /// A value that an earlier variant of its untagged enum may take.
    pub(super) contested: Option<Position>,
    /// How many variants fail if serde takes the right one each time, where that is known.
    pub(super) failures: Option<usize>,
}

pub(super) struct Reading<'r> {
    pub(super) sent: Json<'r>,
    pub(super) risks: Risks,
    pub(super) read: Read<'r>,
    /// The form that the string at a place must have, in words, if it is a known one.
    pub(super) form_at: &'r dyn Fn(Position) -> Option<&'static str>,
}

impl Reading<'_> {
    /// If this succeeds, the last read that has succeeded was of the value as it was sent.
    pub(super) fn run(&self) -> Result<(), Issue> {
        if self.risks.integer_keys.is_empty() {
            return self.run_on(self.sent);
        }
        // In serde's own copy, a key is read only as the type that it was given as. A string type can
        // have the same schema as an integer, so the keys are then tried as they came.
        let keyed = self.sent.with_integer_keys(&self.risks.integer_keys);
        self.run_on(keyed.root().at(self.sent.position()))
            .or_else(|issue| self.run_on(self.sent).or(Err(issue)))
    }

    /// `json` has the same positions as what was sent.
    fn run_on(&self, json: Json<'_>) -> Result<(), Issue> {
        let (risks, read) = (&self.risks, self.read);
        // Serde shows no names for a flattened or tagged type. But a field refuses a member that comes twice,
        // which a map accepts and an unknown name ignores.
        let has_field = |members: &[Position]| {
            let trial = Trial::of(json.with_repeats(members).root(), read);
            trial.errors.iter().any(|error| error.cause() == Cause::Repeated)
        };
        if let Some(member) = first_for_which(&risks.unnamed, &has_field) {
            return Err(issue_at(self.sent, member, "this name is not in the schema"));
        }
        let explained =
            || read(json).map_err(|error| self.explain(json, &error, &|json| read(json).err()));
        let (result, failures) =
            bounded(json, explained).ok_or_else(|| too_many_forms(self.sent))?;
        result?;
        // Each variant that serde passes over is one failure, so their count can show that it chose rightly.
        if let Some(value) =
            risks.contested.filter(|_| risks.failures.is_none_or(|expected| failures < expected))
        {
            return Err(issue_at(self.sent, value, CONTESTED));
        }
        if risks.flattened.is_empty() || failures <= risks.failures.unwrap_or(0) {
            return Ok(());
        }
        for ((_, is_required), members) in &risks.flattened {
            let is_lost =
                |members: &[Position]| is_any_lost(json, (members, *is_required), failures, read);
            if let Some(member) = first_for_which(members, &is_lost) {
                return Err(self.explain_loss(json, member));
            }
        }
        read(json).map_err(|error| self.explain(json, &error, &|_| None))
    }

    #[cold]
    fn explain(
        &self,
        json: Json<'_>,
        error: &ReadError,
        error_of: &dyn Fn(Json<'_>) -> Option<ReadError>,
    ) -> Issue {
        let at = json.blame(error, error_of);
        match (self.form_at)(at) {
            Some(form) => issue_at(self.sent, at, &format!("expected {form}: {error}")),
            None => issue_at(self.sent, at, &error.to_string()),
        }
    }

    /// Finds the error for which serde has made `None` of the `Option` that `member` belongs to.
    #[cold]
    fn explain_loss(&self, json: Json<'_>, member: Position) -> Issue {
        let path = self.sent.path_to(member);
        if let Some(Cause::Missing(name)) = lack_beside(json, member, self.read) {
            let given = quoted(self.sent.at(member).key().as_str().unwrap_or_default());
            let parent = path.rsplit_once('/').unwrap_or_default().0;
            return Issue::new(
                pointer_to(parent, name),
                format!("is required when {given} is given"),
            );
        }
        let errors = Trial::of(json, self.read).errors;
        let by_cause =
            |cause| errors.iter().rfind(|error| error.cause() == cause && !is_summary(error));
        let Some(error) = by_cause(Cause::Other).or_else(|| by_cause(Cause::WrongType)) else {
            return issue_at(self.sent, member, "the tool cannot read this together with the rest");
        };
        let same_error = |json: Json<'_>| {
            // A change that fails the whole read was made outside the `Option`, and so tells nothing.
            let trial = Trial::of(json, self.read);
            let is_unchanged = !trial.is_ok
                || trial.errors.iter().any(|other| other.to_string() == error.to_string());
            is_unchanged.then(|| error.clone())
        };
        match self.explain(json, error, &same_error) {
            issue if issue.path().is_empty() => Issue::new(path, issue.message().to_owned()),
            issue => issue,
        }
    }
}

/// Reads a value for which there is no schema.
pub(super) fn read_unchecked(json: Json<'_>, read: Read<'_>) -> Result<(), Issue> {
    let (result, _) = bounded(json, || read(json)).ok_or_else(|| too_many_forms(json))?;
    result.map_err(|error| {
        issue_at(json, error.position().unwrap_or(json.position()), &error.to_string())
    })
}

/// Whether serde has made `None` of a flattened `Option` to which one of these members was sent.
///
/// It does that on any error within. So each member is spoiled: a required one is taken away, and any other
/// is repeated. That gives one more error for each `Option` that was read whole, and none for one that had failed.
fn is_any_lost(
    json: Json<'_>,
    (members, is_required): (&[Position], bool),
    failures: usize,
    read: Read<'_>,
) -> bool {
    let trial = if is_required {
        Trial::of(json.with_blank_keys(members).root().at(json.position()), read)
    } else {
        Trial::of(json.with_repeats(members).root(), read)
    };
    trial.is_ok && trial.errors.len() < failures + members.len()
}

/// What the flattened `Option` of `member` lacks: a field, or else any variant of an enum. Repeating the member
/// fails that `Option` before it finds the lack.
pub(super) fn lack_beside(json: Json<'_>, member: Position, read: Read<'_>) -> Option<Cause> {
    let (sent, spoiled) =
        (Trial::of(json, read), Trial::of(json.with_repeats(&[member]).root(), read));
    let (lack, instead) = sent
        .errors
        .iter()
        .zip(&spoiled.errors)
        .find(|(one, other)| one.cause() != other.cause())?;
    let is_preempted = sent.is_ok
        && spoiled.is_ok
        && instead.cause() == Cause::Repeated
        && spoiled.errors.len() <= sent.errors.len();
    (is_preempted && (matches!(lack.cause(), Cause::Missing(_)) || is_summary(lack)))
        .then(|| lack.cause())
}

/// Whether it only says that no variant has taken the value.
fn is_summary(error: &ReadError) -> bool {
    ["data did not match any variant", "no variant of enum"]
        .iter()
        .any(|start| error.to_string().starts_with(start))
}

/// The member that makes `holds` true of those up to it.
fn first_for_which(members: &[Position], holds: &dyn Fn(&[Position]) -> bool) -> Option<Position> {
    if members.is_empty() || !holds(members) {
        return None;
    }
    let up_to = |last: &Position| &members[..members.partition_point(|member| member <= last)];
    members.get(members.partition_point(|last| !holds(up_to(last)))).copied()
}

fn too_many_forms(json: Json<'_>) -> Issue {
    issue_at(
        json,
        json.position(),
        "too many of its forms would have to be tried; nest it less deeply",
    )
}

#[cold]
fn issue_at(root: Json<'_>, at: Position, message: &str) -> Issue {
    Issue::new(
        shorten(&root.path_to(at), 200).into_owned(),
        shorten(message, 400).replace(char::is_control, " "),
    )
}
