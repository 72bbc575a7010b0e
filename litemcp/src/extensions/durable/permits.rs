//! Bounds the tasks that run in one process: in all, for each tool, and for each caller.

use std::sync::{Arc, Mutex};

use super::Settings;
use crate::access::{Caller, Shares, Shortage};
use crate::error::ToolError;
use crate::threads::lock;

pub(crate) struct Permits {
    settings: Settings,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    /// A tool whose tasks hang gets three quarters of the permits at most.
    by_tool: Shares<3>,
    by_caller: Shares,
}

/// It is free again once this is dropped.
pub(crate) struct Permit {
    permits: Arc<Permits>,
    tool: String,
    caller: Option<String>,
}

impl Permits {
    pub(crate) fn new(settings: Settings) -> Arc<Self> {
        Arc::new(Self { settings, taken: Mutex::default() })
    }

    pub(crate) fn take(
        self: &Arc<Self>,
        tool: &str,
        caller: Option<&Caller>,
    ) -> Result<Permit, ToolError> {
        let Settings { max_tasks, max_tasks_per_caller, .. } = self.settings;
        let refusal = |why: String| {
            ToolError::rate_limited(format!("{why}; wait for one to end, or cancel one"))
        };
        let (caller, mut taken) = (caller.map(Caller::quota_key), lock(&self.taken));
        let own = caller.as_ref().map_or(0, |caller| taken.by_caller.held_by(caller));
        if own >= max_tasks_per_caller {
            return Err(refusal(format!(
                "you have {own} tasks that are running (`max_tasks_per_caller`)"
            )));
        }
        taken.by_tool.take(Some(tool), 1, max_tasks).map_err(|shortage| {
            refusal(match shortage {
                Shortage::Limit => format!("{max_tasks} tasks are running (`max_tasks`)"),
                Shortage::Share => {
                    format!("`{tool}` has as many running tasks as one tool may, out of {max_tasks} (`max_tasks`)")
                }
            })
        })?;
        // There is no limit here, so this cannot fail.
        let _ = taken.by_caller.take(caller.as_deref(), 1, usize::MAX);
        Ok(Permit { permits: Arc::clone(self), tool: tool.to_owned(), caller })
    }

    pub(crate) fn are_all_free(&self) -> bool {
        lock(&self.taken).by_tool.is_empty()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut taken = lock(&self.permits.taken);
        taken.by_tool.give_back(Some(&self.tool), 1);
        taken.by_caller.give_back(self.caller.as_deref(), 1);
    }
}
