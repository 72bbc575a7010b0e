use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

use serde_json::{Value, json};

use crate::json::to_text;
use crate::threads::TypeMap;

/// Who sent a request, as [`authenticate`](crate::ServerBuilder::authenticate) established.
///
/// ```
/// use litemcp::prelude::*;
///
/// struct Language(&'static str);
///
/// let caller = Caller::new("user-7").with_tenant("acme").with_scopes(["notes:read"]).with_data(Language("fr"));
/// assert!(caller.has_scope("notes:read"));
/// assert_eq!((caller.tenant(), caller.data::<Language>().map(|own| own.0)), (Some("acme"), Some("fr")));
/// ```
#[derive(Clone, Debug)]
pub struct Caller(Arc<Fields>);

#[derive(Clone, Debug)]
struct Fields {
    id: String,
    tenant: Option<String>,
    scopes: Vec<String>,
    has_every_scope: bool,
    data: TypeMap,
    expiry: Option<SystemTime>,
}

impl Caller {
    /// Records, questions, sessions and quotas are bound to `id`, and to the [tenant](Self::with_tenant).
    pub fn new(id: impl Into<String>) -> Self {
        Self(Arc::new(Fields {
            id: id.into(),
            tenant: None,
            scopes: Vec::new(),
            has_every_scope: false,
            data: TypeMap::default(),
            expiry: None,
        }))
    }

    /// Whoever has started the process, and so can do all that it can.
    pub(crate) fn local() -> Self {
        let mut caller = Self::new("local");
        Arc::make_mut(&mut caller.0).has_every_scope = true;
        caller
    }

    /// Names the organization that the caller acts for. The same id in another tenant is another caller.
    #[must_use]
    pub fn with_tenant(mut self, tenant: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.0).tenant = Some(tenant.into());
        self
    }

    /// Grants scopes.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Arc::make_mut(&mut self.0).scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Attaches a value for handlers, which find it by its type. It is no part of the identity.
    #[must_use]
    pub fn with_data(mut self, data: impl Any + Send + Sync) -> Self {
        Arc::make_mut(&mut self.0).data.set(data);
        self
    }

    /// Says when the credential that proved this identity expires. A subscription ends then, so
    /// that its client must show a new one.
    #[must_use]
    pub fn with_expiry(mut self, expiry: SystemTime) -> Self {
        Arc::make_mut(&mut self.0).expiry = Some(expiry);
        self
    }

    pub(crate) fn has_expired(&self) -> bool {
        self.0.expiry.is_some_and(|expiry| SystemTime::now() >= expiry)
    }

    /// The caller's identity.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// The tenant, if it has one.
    pub fn tenant(&self) -> Option<&str> {
        self.0.tenant.as_deref()
    }

    /// The id, or with a tenant both. Stored keys are made from this, so its form must not change.
    pub(crate) fn identity(&self) -> Value {
        self.tenant().map_or_else(|| json!(self.id()), |tenant| json!([self.id(), tenant]))
    }

    /// The identity as text, for quotas.
    pub(crate) fn quota_key(&self) -> String {
        to_text(&self.identity())
    }

    /// The scopes that were granted.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.0.scopes.iter().map(String::as_str)
    }

    /// Whether exactly this scope was granted. The default [local caller](crate::ServerBuilder::local_caller) has every scope.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.0.has_every_scope || self.scopes().any(|granted| granted == scope)
    }

    /// Whether OAuth allows `text` as one scope, which also makes it safe in a challenge.
    pub(crate) fn is_scope(text: &str) -> bool {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic() && c != '"' && c != '\\')
    }

    pub(crate) fn has_data(&self) -> bool {
        !self.0.data.is_empty()
    }

    /// The last attached value of type `T`.
    pub fn data<T: Any>(&self) -> Option<&T> {
        self.0.data.get()
    }
}
