//! Keeps the steps of a large record beside it, so that a step does not write all earlier ones again.
//!
//! An entry is `RECORD_KEY:UPDATED:INDEX`, where `UPDATED` is that of the record which it extends. It is `v1.` and
//! then one step, as a record holds steps. An entry without a step ends the journal. Each write of the record takes
//! the entries in.

use std::time::Duration;

use super::{Record, RecordKey};
use crate::error::ToolError;
use crate::extensions::elicitation::Carried;
use crate::extensions::store::{MAX_RECORD_BYTES, Storage, decode, encode};

/// A smaller record is written whole.
const LEAST_RECORD_BYTES: usize = 4096;
/// A record is written again after one entry for each of these, so that is what a step costs on average.
const BYTES_PER_ENTRY: usize = 1024;

#[derive(Default)]
pub(super) struct Journal {
    /// The record's `updated` and its size, while the store is known to hold all that the run has done.
    pub(super) base: Option<(u64, usize)>,
    /// The keys and values of the entries that extend it.
    pub(super) entries: Vec<(String, Vec<u8>)>,
    pub(super) bytes: usize,
}

impl Journal {
    /// Says whether `write` has stored the step. Otherwise the record must be written.
    pub(super) fn append(
        &mut self,
        record_key: &RecordKey,
        step: &Carried,
        write: impl FnOnce(&str, &[u8]) -> bool,
    ) -> bool {
        let Some((updated, size)) = self.base else { return false };
        let has_room = size >= LEAST_RECORD_BYTES && self.entries.len() < size / BYTES_PER_ENTRY;
        let Some(entry) = has_room.then(|| encode(step)).flatten() else { return false };
        let key = record_key.of_entry(updated, self.entries.len());
        self.bytes += entry.len();
        let is_stored = size + self.bytes <= MAX_RECORD_BYTES && write(&key, &entry);
        self.entries.push((key, entry));
        is_stored
    }
}

/// Adds the entries to a record of `size` bytes whose run has lapsed. It ends the journal, so that a run which
/// was only slow must write the record itself, and so learns whether it has been taken over.
pub(super) fn take_in(
    storage: &Storage,
    record_key: &RecordKey,
    (record, size): (&mut Record, usize),
    lifetime: Duration,
) -> Result<(), ToolError> {
    let (end, mut index) = (encode(&Carried::default()), 0);
    let mut has_ended = size < LEAST_RECORD_BYTES;
    while !has_ended {
        let key = record_key.of_entry(record.updated, index);
        has_ended = match storage.read(&key)? {
            Some((entry, _)) => {
                let step: Carried = decode(&entry)?;
                record.carried.add_steps(&step);
                index += 1;
                step.is_empty()
            }
            None => storage.swap(&key, None, end.as_deref(), lifetime)?,
        };
    }
    Ok(())
}
