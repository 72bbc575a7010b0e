//! Catches Ctrl-C and SIGTERM.

use crate::failure::Failure;

/// Runs `stop` on another thread, once for each signal.
pub(crate) fn on_each_signal(stop: impl FnMut() + Send + 'static) -> Result<(), Failure> {
    set_handler(stop).map_err(|why| Failure::new(format!("cannot catch Ctrl-C: {why}")))
}

/// `ctrlc` would catch SIGHUP too, and so end a server that was started with `nohup`.
#[cfg(unix)]
fn set_handler(mut stop: impl FnMut() + Send + 'static) -> std::io::Result<()> {
    use signal_hook::consts::{SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM])?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| stop())).map(drop)
}

#[cfg(not(unix))]
use ctrlc::set_handler;
