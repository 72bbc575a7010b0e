//! A shutdown waits for each handler that may write, whoever waits for its reply.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use litemcp::prelude::*;

use crate::support::{Connection, Running, builder, call, eventually, failure, post_with};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Client {
    Waits,
    HasLeft,
    WasToldTimeout,
}

type Writes = Arc<AtomicUsize>;

const PAUSE: Duration = Duration::from_millis(1500);

fn writing_twice(writes: &Writes) -> ServerBuilder {
    let tool = |name| {
        Tool::new(name, "", |(), ctx| {
            ctx.state::<Writes>()?.fetch_add(1, SeqCst);
            thread::sleep(PAUSE);
            Ok(json!(ctx.state::<Writes>()?.fetch_add(1, SeqCst)))
        })
    };
    let too_late = tool("too_late").timeout(Duration::from_millis(300));
    let builder = builder().state(Arc::clone(writes)).register(tool("plain")).register(too_late);
    #[cfg(feature = "tokio")]
    let builder = builder.register(litemcp::server::Definition::of(awaiting));
    builder
}

#[cfg(feature = "tokio")]
#[tool(description = "Writes twice")]
async fn awaiting(writes: &Writes) -> usize {
    writes.fetch_add(1, SeqCst);
    tokio::time::sleep(PAUSE).await;
    writes.fetch_add(1, SeqCst)
}

/// `serve` starts a server, and gives its address and a function that stops it and waits as a program would.
fn assert_writes_finish<Stop: FnOnce()>(
    serve: impl Fn(ServerBuilder) -> (SocketAddr, Stop) + Sync,
) {
    let mut cases = vec![
        ("plain", Client::Waits),
        ("plain", Client::HasLeft),
        ("too_late", Client::WasToldTimeout),
    ];
    if cfg!(feature = "tokio") {
        cases.extend([("awaiting", Client::Waits), ("awaiting", Client::HasLeft)]);
    }
    let check = |tool, client| {
        let writes = Writes::default();
        let (address, stop) = serve(writing_twice(&writes));
        let mut connection = Connection::to(address);
        connection.send(post_with(&[], call(tool, json!({}))));
        eventually(|| writes.load(SeqCst) > 0);
        if client == Client::WasToldTimeout {
            assert_eq!(failure(&connection.response().json())["code"], "timeout");
        }
        let waiting = Some(connection).filter(|_| client == Client::Waits);
        // The server notices a client that has left within a third of a second.
        thread::sleep(PAUSE / 4);
        stop();
        assert_eq!(writes.load(SeqCst), 2, "{tool}, {client:?}");
        if let Some(mut connection) = waiting {
            assert_eq!(connection.response().structured(), json!({"result": 1}));
        }
    };
    thread::scope(|scope| {
        for (tool, client) in cases {
            scope.spawn(move || check(tool, client));
        }
    });
}

#[test]
fn on_the_built_in_server() {
    assert_writes_finish(|builder| {
        let mut server = Running::new(builder);
        (server.address, move || {
            server.handle.shutdown();
            server.join();
        })
    });
}

#[cfg(feature = "tokio")]
mod in_a_runtime {
    use tokio::runtime::Builder;
    use tokio::sync::oneshot;

    use super::*;

    type Stopped = oneshot::Receiver<()>;

    /// Runs `main` as `#[tokio::main]` would, so that the runtime ends when it returns.
    fn assert_writes_finish_in(
        runtime: fn() -> Builder,
        main: impl AsyncFn(ServerBuilder, std::net::TcpListener, Stopped) + Copy + Send + Sync + 'static,
    ) {
        assert_writes_finish(|builder| {
            let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            let (address, (stop, stopped)) = (listener.local_addr().unwrap(), oneshot::channel());
            let program = thread::spawn(move || {
                runtime().enable_all().build().unwrap().block_on(main(builder, listener, stopped));
            });
            (address, move || {
                stop.send(()).unwrap();
                program.join().unwrap();
            })
        });
    }

    #[test]
    fn with_serve_async() {
        assert_writes_finish_in(Builder::new_multi_thread, async |builder, listener, stopped| {
            let server = crate::support::in_chosen_form(builder).bind_listener(listener).unwrap();
            server.serve_async(stopped).await.unwrap();
        });
    }

    #[cfg(feature = "tower")]
    async fn in_axum(
        mcp: litemcp::http::Service,
        listener: std::net::TcpListener,
        stopped: Stopped,
    ) {
        listener.set_nonblocking(true).unwrap();
        let app = axum::Router::new().route_service("/mcp", mcp.clone());
        let serving = axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), app);
        let signal = async move {
            stopped.await.unwrap();
            mcp.shutdown();
        };
        serving.with_graceful_shutdown(signal).await.unwrap();
    }

    #[cfg(feature = "tower")]
    #[test]
    fn when_a_service_is_dropped() {
        assert_writes_finish_in(Builder::new_multi_thread, async |builder, listener, stopped| {
            in_axum(builder.into_service().unwrap(), listener, stopped).await;
        });
    }

    #[cfg(feature = "tower")]
    #[test]
    fn when_a_service_is_finished_on_a_single_thread() {
        assert_writes_finish_in(Builder::new_current_thread, async |builder, listener, stopped| {
            let mcp = builder.into_service().unwrap();
            in_axum(mcp.clone(), listener, stopped).await;
            mcp.finish().await;
        });
    }

    #[test]
    fn an_async_write_is_not_dropped_when_calls_are_cancelled() {
        let writes = Writes::default();
        let server = writing_twice(&writes).build().unwrap();
        thread::scope(|scope| {
            let calling =
                scope.spawn(|| crate::support::dispatch(&server, call("awaiting", json!({}))));
            eventually(|| writes.load(SeqCst) > 0);
            server.cancel_calls();
            assert_eq!(calling.join().unwrap()["result"]["structuredContent"]["result"], 1);
        });
    }
}
