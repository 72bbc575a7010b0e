//! The observers: `on_call` hooks or else a log of faults, `tracing` spans, and metrics.

mod event;
mod fault_log;
#[cfg(feature = "metrics")]
mod metrics;
mod on_call;
#[cfg(feature = "tracing")]
mod trace;

use std::sync::Arc;

pub use event::CallEvent;
pub(crate) use on_call::Hook;

use crate::dispatch::Dispatcher;

pub(crate) fn install(dispatcher: &mut Dispatcher, hooks: Vec<Hook>) {
    let observers = &mut dispatcher.observers.0;
    #[cfg(feature = "tracing")]
    observers.push(Arc::new(trace::Tracing));
    #[cfg(feature = "metrics")]
    observers.push(Arc::new(metrics::Metrics::new()));
    if hooks.is_empty() {
        observers.push(Arc::new(fault_log::FaultLog::default()));
    } else {
        let on_call = Arc::new(on_call::OnCall::new(hooks));
        observers.push(on_call.clone());
        dispatcher.lifecycles.push(on_call);
    }
}
