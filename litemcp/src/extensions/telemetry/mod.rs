//! The observers: `on_call` hooks or else a log of faults, `tracing` spans, and metrics.

mod conventions;
mod event;
mod fault_log;
#[cfg(feature = "metrics")]
mod metrics;
pub(crate) mod on_call;
pub(crate) mod on_message;
#[cfg(feature = "tracing")]
mod trace;

use std::sync::Arc;

pub use event::CallEvent;
pub use on_message::MessageEvent;

use crate::dispatch::Dispatcher;

#[derive(Default)]
pub(crate) struct Settings {
    pub(crate) on_call: Vec<on_call::Hook>,
    /// Only `on_call` sets it, so that no other server links the queue.
    pub(crate) install_on_call: Option<fn(&mut Dispatcher, Vec<on_call::Hook>)>,
    #[cfg(feature = "tracing")]
    pub(crate) tracing: trace::Tracing,
}

pub(crate) fn install(dispatcher: &mut Dispatcher, settings: Settings) {
    let observers = &mut dispatcher.observers.0;
    observers.extend(dispatcher.settings.taps.iter().map(|tap| Arc::clone(tap) as _));
    #[cfg(feature = "tracing")]
    observers.push(Arc::new(settings.tracing));
    #[cfg(feature = "metrics")]
    observers.push(Arc::new(metrics::Metrics::new()));
    match settings.install_on_call {
        Some(install) => install(dispatcher, settings.on_call),
        None => observers.push(Arc::new(fault_log::FaultLog::default())),
    }
}
