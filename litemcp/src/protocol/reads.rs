//! Notes which parts of a request's head the user's code reads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::{self, ThreadId};

use crate::threads::lock;

/// Stands for the path and the query, as a name that no header can have.
pub(super) const TARGET: &str = ":target";
/// Stands for whatever a `tower` layer has put into the request, from any of its headers.
pub(crate) const EXTENSIONS: &str = ":extensions";
/// A handler may take the names from its arguments.
const MAX_NAMES: usize = 256;

/// The copies of a head share it, so that reading one of them counts too.
#[derive(Clone, Default)]
pub(crate) struct Reads(OnceLock<Arc<Noted>>);

#[derive(Default)]
struct Noted {
    is_noting: AtomicBool,
    ignored_thread: Mutex<Option<ThreadId>>,
    /// In lower case.
    names: Mutex<Vec<String>>,
    of_authentication: OnceLock<Vec<String>>,
}

impl Noted {
    #[inline(never)]
    fn add(&self, name: &str) {
        let is_ignored = *lock(&self.ignored_thread) == Some(thread::current().id());
        let mut names = lock(&self.names);
        if !is_ignored
            && names.len() < MAX_NAMES
            && !names.iter().any(|own| own.eq_ignore_ascii_case(name))
        {
            names.push(name.to_ascii_lowercase());
        }
    }
}

impl Reads {
    #[inline]
    pub(super) fn note(&self, name: &str) {
        if let Some(noted) = self.0.get().filter(|noted| noted.is_noting.load(Relaxed)) {
            noted.add(name);
        }
    }

    /// Until this is called, nothing is noted.
    pub(crate) fn start(&self) {
        self.0.get_or_init(Arc::default).is_noting.store(true, Relaxed);
    }

    /// Sets apart what `authenticate` reads.
    pub(crate) fn during_authentication<T>(&self, authenticate: impl FnOnce() -> T) -> T {
        self.start();
        let result = authenticate();
        if let Some(noted) = self.0.get() {
            noted.is_noting.store(false, Relaxed);
            noted.of_authentication.get_or_init(|| std::mem::take(&mut lock(&noted.names)));
        }
        result
    }

    pub(crate) fn of_authentication(&self) -> &[String] {
        self.0.get().and_then(|noted| noted.of_authentication.get()).map_or(&[], |names| names)
    }

    /// Other threads may be working for the handler meanwhile, so what they read still counts.
    pub(crate) fn ignore_this_thread(&self, is_ignored: bool) {
        if let Some(noted) = self.0.get() {
            *lock(&noted.ignored_thread) = is_ignored.then(|| thread::current().id());
        }
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.0.get().map(|noted| lock(&noted.names).clone()).unwrap_or_default()
    }
}
