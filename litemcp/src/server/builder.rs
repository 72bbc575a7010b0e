//! Collects handlers and settings, and makes a server of them.

use std::any::{TypeId, type_name};
use std::net::{TcpListener, ToSocketAddrs};
use std::panic::Location;
use std::sync::Arc;
use std::{fmt, io};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::ServerCore;
use super::install::Extensions;
use crate::access::Caller;
use crate::catalog::{Catalog, Environment};
use crate::dispatch::{self, Dispatcher};
use crate::error::{BuildError, ToolError};
use crate::handler::{CallContext, Definition, Maker, Makers, Shared, States, Tool};
use crate::http::{self, Endpoint, Server};
use crate::schema::Schema;
use crate::threads::tokio::Runtime;

/// They need no descriptors, so the limit on those is not looked up.
const LOCAL_SUBSCRIPTIONS: usize = 256;

/// What a handler that can fail returns. The closure of [`ServerBuilder::tool`] gives a `Value`.
///
/// ```
/// use litemcp::prelude::*;
///
/// fn double(args: &Value) -> ToolResult {
///     let n = args["n"].as_i64().ok_or("`n` must be an integer")?;
///     Ok(json!({"double": n.saturating_mul(2)}))
/// }
/// ```
pub type ToolResult<T = Value> = Result<T, ToolError>;

/// Describes a server. Mistakes are collected, and all reported by [`build`](Self::build) or
/// [`bind`](Self::bind).
///
/// ```
/// use litemcp::prelude::*;
///
/// let server = ServerBuilder::new("clock", "1.0.0")
///     .tool("zone", "Names the time zone", |_args| Ok(json!({"zone": "UTC"})))
///     .bind("127.0.0.1:0")?;
/// # server.handle().shutdown();
/// server.serve()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[must_use = "call `bind(..)` or `build()` to make the server"]
pub struct ServerBuilder {
    pub(super) definitions: Vec<Definition>,
    pub(super) states: States,
    makers: Vec<Maker>,
    secret_variables: Vec<String>,
    pub(super) environment: Environment,
    pub(super) dispatch: dispatch::Settings,
    pub(super) http: http::Settings,
    pub(super) extensions: Extensions,
    pub(super) problems: Vec<String>,
}

/// # Handlers and their state
impl ServerBuilder {
    /// A server with no handlers yet.
    pub fn new(name: impl Into<String>, version: impl Into<String>) -> Self {
        Self {
            definitions: Vec::new(),
            states: States::default(),
            makers: Vec::new(),
            secret_variables: Vec::new(),
            environment: Environment::default(),
            dispatch: dispatch::Settings::new(name.into(), version.into()),
            http: http::Settings::default(),
            extensions: Extensions::default(),
            problems: Vec::new(),
        }
    }

    /// Adds a tool that takes any object as its arguments.
    #[track_caller]
    pub fn tool(
        self,
        name: impl Into<String>,
        description: impl Into<String>,
        handler: impl Fn(&Value) -> ToolResult + Send + Sync + 'static,
    ) -> Self {
        self.register(Tool::new(name, description, move |args: Value, _| handler(&args)))
    }

    /// Adds a tool whose arguments are checked against `schema` and then read as `T`.
    #[track_caller]
    pub fn tool_typed<T: DeserializeOwned>(
        self,
        name: impl Into<String>,
        description: impl Into<String>,
        schema: impl Into<Schema>,
        handler: impl Fn(T) -> ToolResult + Send + Sync + 'static,
    ) -> Self {
        self.register(Tool::new(name, description, move |args, _| handler(args)).input(schema))
    }

    /// Adds a full [`Tool`], [`Resource`](crate::server::Resource) or
    /// [`Prompt`](crate::server::Prompt).
    pub fn register(mut self, definition: impl Into<Definition>) -> Self {
        self.definitions.push(definition.into());
        self
    }

    /// Gives handlers a value to borrow, as a `&T` parameter or through [`CallContext::state`].
    ///
    /// There is one value for each type. An `Arc<T>` also serves `&T`, so the rest of the program
    /// can keep a share of it, and `Arc<dyn Trait>` serves `&dyn Trait`.
    #[track_caller]
    pub fn state<T: Send + Sync + 'static>(mut self, value: T) -> Self {
        self.refuse_second_state::<T>("state");
        self.states.insert(value);
        self
    }

    /// Makes a value for each call that needs one, such as its account or a connection.
    ///
    /// A handler borrows it as `&T` or `&mut T`, and middleware reaches the same one through
    /// [`CallContext::state_per_call`]. It is made at most once, when it is first needed, and dropped
    /// when the middleware has returned. An error fails the call. It need be neither `Send` nor `Sync`.
    ///
    /// ```
    /// use litemcp::prelude::*;
    ///
    /// struct Account(String);
    ///
    /// let builder = ServerBuilder::new("demo", "1.0.0").state_per_call(|ctx| {
    ///     let caller = ctx.caller().ok_or_else(|| ToolError::unauthorized("sign in first"))?;
    ///     Ok(Account(caller.id().to_owned()))
    /// });
    /// ```
    #[track_caller]
    pub fn state_per_call<T: 'static>(
        mut self,
        make: impl Fn(&CallContext) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.refuse_second_state::<T>("state_per_call");
        self.makers.push(Maker::new(make));
        self
    }

    /// Begins a transaction for each call that needs one, and commits it if the call succeeds.
    ///
    /// Handlers borrow it as they do a value of [`state_per_call`](Self::state_per_call). It is committed after
    /// the middleware, once the result has passed every check. After an error, a panic, a cancellation or an
    /// open question it is dropped, which must roll it back.
    ///
    /// ```
    /// use litemcp::prelude::*;
    /// use std::sync::Mutex;
    ///
    /// static SAVED: Mutex<Vec<String>> = Mutex::new(Vec::new());
    ///
    /// #[derive(Default)]
    /// struct Batch(Vec<String>);
    ///
    /// let builder = ServerBuilder::new("demo", "1.0.0").transaction(
    ///     |_ctx| Ok(Batch::default()),
    ///     |batch| Ok(SAVED.lock()?.extend(batch.0)),
    /// );
    /// ```
    #[track_caller]
    pub fn transaction<T: 'static>(
        self,
        begin: impl Fn(&CallContext) -> Result<T, ToolError> + Send + Sync + 'static,
        commit: impl Fn(T) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.add_transaction(begin, move |value, _| commit(value))
    }

    #[track_caller]
    pub(super) fn add_transaction<T: 'static>(
        mut self,
        begin: impl Fn(&CallContext) -> Result<T, ToolError> + Send + Sync + 'static,
        commit: impl Fn(T, &CallContext) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        self.refuse_second_state::<T>("transaction");
        self.makers.push(Maker::new(begin).committed_by(commit));
        self
    }

    /// Names environment variables that hold the server's own secrets. `litemcp-local` keeps them from child
    /// processes, and `litemcp-cli` names those of each `Secret` by itself.
    pub fn secret_variables(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.secret_variables.extend(names.into_iter().map(Into::into));
        self
    }

    #[track_caller]
    fn refuse_second_state<T: 'static>(&mut self, setting: &str) {
        let is_known = self.environment.state_types.contains(&TypeId::of::<T>());
        self.environment.state_types.push(TypeId::of::<T>());
        if is_known {
            let name = type_name::<T>();
            self.refuse(
                setting,
                &format!("was already given a `{name}`; wrap one of them in a type of its own"),
            );
        }
    }
}

/// # The finished server
impl ServerBuilder {
    /// Makes a server without a socket.
    pub fn build(self) -> Result<ServerCore, BuildError> {
        Ok(ServerCore(self.into_parts()?.0))
    }

    /// Makes a server for the user who has started the process, as stdio and a command line need.
    ///
    /// A message that names no caller is from the [`local_caller`](Self::local_caller), so scopes need no
    /// `authenticate`. Unlike [`build`](Self::build), it refuses all that [`bind`](Self::bind) would.
    pub fn build_local(self) -> Result<ServerCore, BuildError> {
        Ok(ServerCore(self.for_local_caller().into_served_parts()?.0))
    }

    /// Like [`build_local`](Self::build_local), for a server that is only asked what it offers. Its state and its
    /// store may be missing, and a call that needs them then fails.
    pub fn build_preview(mut self) -> Result<ServerCore, BuildError> {
        self.environment.is_preview = true;
        self.for_local_caller().build()
    }

    fn for_local_caller(mut self) -> Self {
        self.dispatch.is_local = true;
        self.dispatch.local_caller.get_or_insert_with(Caller::local);
        self.dispatch.max_subscriptions.get_or_insert(LOCAL_SUBSCRIPTIONS);
        self.environment.authenticates = true;
        self
    }

    /// Makes a server and binds it. Mistakes are an error that holds a [`BuildError`].
    ///
    /// A name with several addresses, such as `localhost`, is bound at each that the machine has.
    pub fn bind(self, address: impl ToSocketAddrs) -> io::Result<Server> {
        let endpoint = self.into_served_endpoint()?;
        Server::new(http::listen(address)?, true, endpoint)
    }

    /// Makes a server on a socket of your own: with another backlog, for both IP versions, or from
    /// socket activation.
    pub fn bind_listener(self, listener: TcpListener) -> io::Result<Server> {
        let endpoint = self.into_served_endpoint()?;
        listener.set_nonblocking(false)?;
        Server::new((listener, Vec::new()), false, endpoint)
    }

    /// Makes a server to mount in another web framework.
    #[cfg(feature = "tower")]
    pub fn into_service(self) -> Result<http::Service, BuildError> {
        self.into_served_endpoint().map(http::Service::new)
    }

    fn into_served_endpoint(self) -> Result<Endpoint, BuildError> {
        self.into_served_parts().map(|(dispatcher, http)| Endpoint::new(dispatcher, http))
    }

    /// A server from `build` may be for a test, so no extension objects to it.
    fn into_served_parts(self) -> Result<(Arc<Dispatcher>, http::Settings), BuildError> {
        let (dispatcher, http) = self.into_parts()?;
        match dispatcher.lifecycles().iter().find_map(|extension| extension.objection(&dispatcher))
        {
            Some(objection) => Err(BuildError::new(vec![objection])),
            None => Ok((dispatcher, http)),
        }
    }

    #[cold]
    fn into_parts(mut self) -> Result<(Arc<Dispatcher>, http::Settings), BuildError> {
        self.check_limits();
        let connections = self.http.limits.max_connections;
        self.dispatch
            .max_subscriptions
            .get_or_insert_with(|| http::default_max_subscriptions(connections));
        let built_in =
            [TypeId::of::<Catalog>(), TypeId::of::<CallContext>(), TypeId::of::<Caller>()];
        self.environment.state_types.extend(built_in);
        self.environment.types_per_call = self.makers.iter().map(|maker| maker.made_type).collect();
        let (catalog, mut states) = (Catalog::new(self.environment), self.states);
        if states.get::<Catalog>().is_none() {
            states.insert(catalog.clone());
        }
        if !self.makers.is_empty() {
            states.insert(Makers(self.makers));
        }
        let page_bytes =
            self.dispatch.page_bytes.min(self.dispatch.max_result_bytes.unwrap_or(usize::MAX));
        let shared = Arc::new(Shared {
            states,
            runtime: Runtime::of_this_thread(),
            page_bytes,
            page_size: self.dispatch.page_size,
            is_local: self.dispatch.is_local,
            secret_variables: self.secret_variables,
            ..Shared::default()
        });
        self.problems.extend(catalog.fill(self.definitions, &shared));
        if !self.problems.is_empty() {
            return Err(BuildError::new(self.problems));
        }
        let mut dispatcher = Dispatcher::new(self.dispatch, catalog, shared);
        self.extensions.install(&mut dispatcher, &mut self.http);
        Ok((Arc::new(dispatcher), self.http))
    }

    /// Notes a mistake in the call of the method `setting`.
    #[track_caller]
    pub(super) fn refuse(&mut self, setting: &str, why: &str) {
        let place = Location::caller();
        self.problems.push(format!("{}:{}: `{setting}` {why}", place.file(), place.line()));
    }
}

impl fmt::Debug for ServerBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBuilder")
            .field("name", &self.dispatch.name)
            .field("definitions", &self.definitions)
            .finish_non_exhaustive()
    }
}
