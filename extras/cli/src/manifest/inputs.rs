//! What a user is asked for. It holds no value, not even a default, since that may come from this machine.

use std::any::TypeId;

use clap::{Arg, ArgAction, ValueHint};
use serde_json::{Value, json};

use crate::client::Client;
use crate::failure::Failure;
use crate::level::{Level, form_variable, takes_many};
use crate::options::Options;
use crate::secret::{Secret, required_variable};
use crate::settings::{Settings, description, flag, is_path, variable};

/// Of `_declared`, which `cargo litemcp package` reads.
const DECLARED_VERSION: u32 = 1;

pub(super) struct Inputs<'l> {
    level: &'l Level,
    /// The author's settings, and the program's own flags beside them.
    args: Vec<&'l Arg>,
}

impl<'l> Inputs<'l> {
    pub(super) fn new(level: &'l Level, settings: &'l Settings) -> Self {
        let is_input = |arg: &&Arg| {
            let is_ours = Options::is_one(arg) || arg.get_id().as_str().starts_with("litemcp-");
            let only_prints = matches!(
                arg.get_action(),
                ArgAction::Help | ArgAction::HelpShort | ArgAction::HelpLong | ArgAction::Version
            );
            !(is_ours || only_prints || arg.is_hide_set())
        };
        let as_declared =
            |arg: &'l Arg| settings.all().find(|own| own.get_id() == arg.get_id()).unwrap_or(arg);
        Self { level, args: level.0.get_arguments().filter(is_input).map(as_declared).collect() }
    }

    /// The program's own subcommands, each setting that has no variable, and `stdio` where it is not the default.
    pub(super) fn arguments(&self) -> Value {
        let word = |word: &str| json!({"type": "positional", "value": word});
        // The registry has no form for a flag without a value.
        let is_argument = |arg: &&&Arg| variable(arg).is_none() && arg.get_action().takes_values();
        let settings = self.args.iter().filter(is_argument).map(|arg| {
            let mut input = input(arg);
            let (kind, key, name) = if arg.is_positional() {
                ("positional", "valueHint", arg.get_id().to_string())
            } else {
                ("named", "name", flag(arg))
            };
            (input["type"], input[key]) = (kind.into(), name.into());
            input["isRepeated"] = is_repeated(arg).into();
            input
        });
        self.level
            .path()
            .into_iter()
            .map(word)
            .chain(settings)
            .chain(self.command().map(word))
            .collect()
    }

    pub(super) fn variables(&self) -> Result<Value, Failure> {
        let with_variable =
            self.args.iter().filter(|arg| variable(arg).is_some() || Secret::is_type_of(arg));
        with_variable
            .map(|arg| {
                let mut input = input(arg);
                input["name"] = required_variable(arg)?.into();
                Ok(input)
            })
            .collect()
    }

    /// All that a bundle's form and list of tools are made from.
    pub(super) fn declared(&self, client: &Client) -> Result<Value, Failure> {
        let read_only = self.level.0.get_arguments().filter(|arg| Options::is_read_only(arg));
        // A form's variable can hold one value, or `true` for a switch. A list of values needs words.
        let fits_a_form = |arg: &&Arg| {
            arg.get_action().takes_values() || matches!(arg.get_action(), ArgAction::SetTrue)
        };
        let has_list = self.args.iter().any(|arg| arg.is_positional() && takes_many(arg));
        let settings = self.args.iter().copied().chain(read_only).filter(fits_a_form).map(|arg| {
            let mut input = input(arg);
            input["id"] = arg.get_long().unwrap_or(arg.get_id().as_str()).into();
            input["variable"] = form_variable(arg).into();
            input["isWord"] = (has_list && arg.is_positional()).into();
            input["isList"] = (arg.is_positional() && takes_many(arg)).into();
            input["isSwitch"] = (!arg.get_action().takes_values()).into();
            input["isFile"] = (arg.get_value_hint() == ValueHint::FilePath).into();
            input["isFolder"] = (arg.get_value_hint() == ValueHint::DirPath).into();
            input
        });
        Ok(json!({
            "version": DECLARED_VERSION,
            "before": self.level.path(),
            "after": Vec::from_iter(self.command()),
            "settings": settings.collect::<Value>(),
            "tools": client.list("tools/list", "tools")?,
        }))
    }

    fn command(&self) -> Option<&'static str> {
        (!self.level.path().is_empty() || self.level.0.is_subcommand_required_set())
            .then_some("stdio")
    }
}

fn is_repeated(arg: &Arg) -> bool {
    takes_many(arg) || matches!(arg.get_action(), ArgAction::Append)
}

/// The registry's `Input`.
fn input(arg: &Arg) -> Value {
    let own_type = arg.get_value_parser().type_id();
    let numbers = [
        TypeId::of::<u8>(),
        TypeId::of::<u16>(),
        TypeId::of::<u32>(),
        TypeId::of::<u64>(),
        TypeId::of::<usize>(),
        TypeId::of::<i32>(),
        TypeId::of::<i64>(),
        TypeId::of::<f64>(),
    ];
    let format = match arg.get_action() {
        ArgAction::SetTrue | ArgAction::SetFalse => "boolean",
        _ if own_type == TypeId::of::<bool>() => "boolean",
        _ if is_repeated(arg) && !arg.is_positional() => "string",
        _ if is_path(arg) => "filepath",
        _ if numbers.into_iter().any(|number| own_type == number) => "number",
        _ => "string",
    };
    let mut input = json!({
        "description": description(arg),
        "format": format,
        "isRequired": arg.is_required_set(),
        "isSecret": Secret::is_type_of(arg),
    });
    let choices = arg.get_possible_values();
    if format != "boolean" && !choices.is_empty() {
        input["choices"] = choices.iter().map(clap::builder::PossibleValue::get_name).collect();
    }
    input
}
