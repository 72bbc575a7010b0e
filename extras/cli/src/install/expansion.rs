//! Most hosts expand variables in an entry. This writes a value so that it comes out as it was.

use super::host::Host;
use super::json::ESCAPE;
use super::place::Format;

/// These hosts have no escape for `$`, but they give the default of a variable that is not set.
const DOLLAR: &str = "${LITEMCP_DOLLAR:-$}";
/// Gemini CLI expands a variable's value twice, and the second time takes a backslash.
const DOLLAR_EXPANDED_TWICE: &str = r"${LITEMCP_DOLLAR:-\$}";

/// Gemini CLI does not pass these on, since they can make a program run other code.
const DROPPED_BY_GEMINI: &str = "_FORCE_NODE_OPTIONS _JAVA_OPTIONS BASH_ENV CLASSPATH CORECLR_ENABLE_PROFILING \
    CORECLR_PROFILER_PATH DOTNET_STARTUP_HOOKS DYLD_FALLBACK_FRAMEWORK_PATH DYLD_FALLBACK_LIBRARY_PATH \
    DYLD_FORCE_FLAT_NAMESPACE DYLD_FRAMEWORK_PATH DYLD_INSERT_LIBRARIES DYLD_LIBRARY_PATH ELECTRON_RUN_AS_NODE ENV \
    JAVA_TOOL_OPTIONS LD_AUDIT LD_DEBUG LD_LIBRARY_PATH LD_PRELOAD LD_PROFILE NODE_CLI_FLAGS NODE_OPTIONS NODE_PATH \
    PERL5DB PERL5LIB PERL5OPT PYTHONPATH PYTHONSTARTUP RUBYLIB RUBYOPT";

impl Host {
    /// The error does not quote the value, which may be a secret.
    pub(super) fn literal(
        self,
        format: Format,
        value: &str,
        is_variable: bool,
    ) -> Result<String, String> {
        let has_no_escape =
            |what| Err(format!("{self} would expand `{what}`, and has no way to escape that"));
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let has_percent_name = || {
            value
                .split('%')
                .skip(1)
                .collect::<Vec<_>>()
                .split_last()
                .is_some_and(|(_, between)| between.iter().any(|name| is_name(name)))
        };
        Ok(match self {
            _ if self == Self::Cursor || format == Format::OlderVsCode => {
                return if value.contains("${") {
                    has_no_escape("${")
                } else {
                    Ok(value.to_owned())
                };
            }
            Self::Gemini if is_variable && cfg!(windows) && has_percent_name() => {
                return has_no_escape("%NAME%");
            }
            Self::Gemini if is_variable => value.replace('$', DOLLAR_EXPANDED_TWICE),
            Self::Gemini => value.replace('$', DOLLAR),
            Self::VsCode if is_variable => value.replace('$', DOLLAR),
            Self::ClaudeCode | Self::VsCode => value.replace("${", &format!("{DOLLAR}{{")),
            // It expands the file's text before it parses that, so JSON's own escape will do.
            Self::Opencode => ["env:", "file:"].iter().fold(value.to_owned(), |value, kind| {
                value.replace(&format!("{{{kind}"), &format!("{ESCAPE}007b{kind}"))
            }),
            _ => value.to_owned(),
        })
    }

    /// What stands for the host's own variable of that name. Codex lists such names instead.
    pub(super) fn reference(self, format: Format, name: &str) -> Option<String> {
        match self {
            _ if self == Self::Cursor || format == Format::OlderVsCode => {
                Some(format!("${{env:{name}}}"))
            }
            // Without the default, a variable that is not set would be passed on as this text.
            Self::ClaudeCode | Self::VsCode | Self::Gemini => Some(format!("${{{name}:-}}")),
            Self::Opencode => Some(format!("{{env:{name}}}")),
            _ => None,
        }
    }

    pub(super) fn check_variable(self, name: &str) -> Result<(), String> {
        if self == Self::Gemini
            && DROPPED_BY_GEMINI.split(' ').any(|one| one.eq_ignore_ascii_case(name))
        {
            return Err(format!(
                "{self} does not pass {name} on to a server; set it before you start {self}"
            ));
        }
        Ok(())
    }
}
