//! The options that every server has.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use litemcp::ServerBuilder;
use litemcp::server::Kind;
use wildmatch::WildMatch;

use crate::failure::Failure;
use crate::level::add_unless_taken;

/// No field of a struct can have these ids.
const READ_ONLY: &str = "litemcp-read-only";
const TOOLS: &str = "litemcp-tools";
const EXCLUDE_TOOLS: &str = "litemcp-exclude-tools";
const LOG: &str = "litemcp-log";

#[derive(Default)]
pub(crate) struct Options {
    is_read_only: bool,
    /// Absent if all tools are chosen.
    tools: Option<Vec<Pattern>>,
    excluded_tools: Vec<Pattern>,
    pub(crate) log: Option<PathBuf>,
}

struct Pattern {
    text: String,
    matcher: WildMatch,
    has_matched: AtomicBool,
}

impl Options {
    pub(crate) fn add_to(level: clap::Command) -> clap::Command {
        let option = |id: &'static str, help: &'static str| {
            let long = id.trim_start_matches("litemcp-");
            Arg::new(id).long(long).help(help).help_heading("Options of the server")
        };
        let names = |id, help| {
            option(id, help).value_name("NAMES").action(ArgAction::Append).value_delimiter(',')
        };
        let all = [
            option(READ_ONLY, "Offer only the tools that change nothing")
                .action(ArgAction::SetTrue),
            names(TOOLS, "Offer only these tools, as in `add,list_*`"),
            names(EXCLUDE_TOOLS, "Do not offer these tools"),
            option(LOG, "Append each message, and all that is printed, to this file")
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf)),
        ];
        all.into_iter().fold(level, add_unless_taken)
    }

    pub(crate) fn is_one(arg: &Arg) -> bool {
        [READ_ONLY, TOOLS, EXCLUDE_TOOLS, LOG].contains(&arg.get_id().as_str())
    }

    pub(crate) fn is_read_only(arg: &Arg) -> bool {
        arg.get_id() == READ_ONLY
    }

    pub(crate) fn read(matches: &ArgMatches) -> Self {
        let patterns = |id| {
            let texts = matches.try_get_many::<String>(id).ok()??.map(|text| text.trim());
            Some(texts.filter(|text| !text.is_empty()).map(Pattern::new).collect())
        };
        Self {
            is_read_only: matches.try_get_one(READ_ONLY).ok().flatten() == Some(&true),
            tools: patterns(TOOLS),
            excluded_tools: patterns(EXCLUDE_TOOLS).unwrap_or_default(),
            log: matches.try_get_one(LOG).ok().flatten().cloned(),
        }
    }

    /// `has_all_tools` says whether a pattern that matches none of them is a mistake.
    pub(crate) fn choose_tools(
        self,
        builder: ServerBuilder,
        has_all_tools: bool,
    ) -> Result<ServerBuilder, Failure> {
        if self.tools.as_ref().is_some_and(Vec::is_empty) {
            return Err(Failure::usage("`--tools` names no tool"));
        }
        let this = Arc::new(self);
        let options = Arc::clone(&this);
        let builder = builder.retain(move |item| {
            item.kind() != Kind::Tool || options.offers(item.name(), item.hints().is_read_only())
        });
        let mut patterns = this.tools.iter().flatten().chain(&this.excluded_tools);
        match patterns.find(|pattern| has_all_tools && !pattern.has_matched.load(Relaxed)) {
            Some(Pattern { text, .. }) => {
                Err(Failure::usage(format!("no tool matches `{text}`; `list` shows what there is")))
            }
            None => Ok(builder),
        }
    }

    /// Each pattern is tried, so that it can note a match.
    fn offers(&self, name: &str, is_read_only: bool) -> bool {
        let any = |all: &[Pattern]| all.iter().filter(|pattern| pattern.matches(name)).count() > 0;
        let (is_chosen, is_excluded) =
            (self.tools.as_deref().is_none_or(any), any(&self.excluded_tools));
        is_chosen && !is_excluded && (is_read_only || !self.is_read_only)
    }
}

impl Pattern {
    fn new(text: &str) -> Self {
        Self { text: text.to_owned(), matcher: WildMatch::new(text), has_matched: false.into() }
    }

    fn matches(&self, name: &str) -> bool {
        let matches = self.matcher.matches(name);
        self.has_matched.fetch_or(matches, Relaxed);
        matches
    }
}
