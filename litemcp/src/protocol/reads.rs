//! Notes which parts of a request's head the user's code reads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use crate::threads::lock;

/// Stands for the path and the query, as a name that no header can have.
pub(super) const TARGET: &str = ":target";
pub(crate) const CREDENTIALS: [&str; 2] = ["authorization", "cookie"];
/// A handler may take the names from its arguments.
const MAX_NAMES: usize = 256;

/// The copies of a head share it, so that reading one of them counts too.
#[derive(Clone, Default)]
pub(crate) struct Reads(OnceLock<Arc<Noted>>);

#[derive(Default)]
struct Noted {
    is_noting: AtomicBool,
    /// In lower case.
    names: Mutex<Vec<String>>,
}

impl Reads {
    #[inline]
    pub(super) fn note(&self, name: &str) {
        if let Some(noted) = self.0.get().filter(|noted| noted.is_noting.load(Relaxed)) {
            let mut names = lock(&noted.names);
            if names.len() < MAX_NAMES && !names.iter().any(|own| own.eq_ignore_ascii_case(name)) {
                names.push(name.to_ascii_lowercase());
            }
        }
    }

    /// Until this is called, nothing is noted.
    pub(crate) fn start(&self) {
        self.0.get_or_init(Arc::default).is_noting.store(true, Relaxed);
    }

    pub(crate) fn set_noting(&self, is_noting: bool) {
        self.0.get().inspect(|noted| noted.is_noting.store(is_noting, Relaxed));
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.0.get().map(|noted| lock(&noted.names).clone()).unwrap_or_default()
    }
}
