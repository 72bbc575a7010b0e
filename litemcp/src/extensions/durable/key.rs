//! Where a call's record is, and the ids that lead there.

use crate::extensions::elicitation::digest;
use crate::extensions::store::Storage;

/// A name is 128 bits, in hexadecimal digits.
const NAME_BYTES: usize = 16;

/// The key of a record, `litemcp:SERVER:call:NAME`. It is also the topic of the signals about it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct RecordKey(String);

impl RecordKey {
    pub(crate) fn new(storage: &Storage, name: &str) -> Self {
        Self(storage.key("call", name))
    }

    /// A task's id is the name of its record key, and then a secret that its record holds. The name alone may
    /// be a hash that others can work out.
    pub(crate) fn of_task<'i>(storage: &Storage, id: &'i str) -> Option<(Self, &'i str)> {
        let is_sound =
            id.len() == 4 * NAME_BYTES && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let (name, secret) = id.split_at_checked(2 * NAME_BYTES).filter(|_| is_sound)?;
        Some((Self::new(storage, name), secret))
    }

    /// Where a task's record goes when a new call with the same arguments takes its record key.
    pub(crate) fn of_collected(storage: &Storage, secret: &str) -> Self {
        Self::new(storage, &digest(&("collected", secret)))
    }

    pub(crate) fn task_id(&self, secret: &str) -> String {
        [self.0.rsplit(':').next().unwrap_or_default(), secret].concat()
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }
}
