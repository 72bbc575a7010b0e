//! Decides which thread serves a connection. By default, each has its own.

use std::io;
use std::sync::Arc;

use super::connection::Connection;
use super::connections::Connections;
use super::responder::Responder;
use crate::transport::http::Endpoint;

pub(crate) type StartScheduler =
    fn(&Arc<Endpoint>, &Arc<Connections>) -> io::Result<Box<dyn Scheduler>>;

pub(crate) trait Scheduler: Sync {
    /// Says `false` if the system has no resources for it.
    fn start(&self, connection: Connection) -> bool;
}

pub(super) struct ThreadForEach(pub(super) Arc<Endpoint>);

impl Scheduler for ThreadForEach {
    fn start(&self, connection: Connection) -> bool {
        let endpoint = Arc::clone(&self.0);
        self.0.dispatcher.workers.run(Box::new(move || serve(&endpoint, connection))).is_ok()
    }
}

fn serve(endpoint: &Endpoint, mut connection: Connection) {
    let (mut responder, limit) = (Responder::new(endpoint), endpoint.settings.limits.idle_timeout);
    while responder.receive(&mut connection, limit).is_ok() {
        if !responder.answer_all(&mut connection) {
            return;
        }
        connection.permit.set_idle();
    }
    connection.permit.close_now();
}
