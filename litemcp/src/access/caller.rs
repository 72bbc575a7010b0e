use std::any::Any;
use std::sync::Arc;
use std::time::SystemTime;

/// Who sent a request, as [`authenticate`](crate::ServerBuilder::authenticate) established.
///
/// ```
/// use litemcp::prelude::*;
///
/// struct Tenant(u32);
///
/// let caller = Caller::new("user-7").with_scopes(["notes:read"]).with_data(Tenant(3));
/// assert!(caller.has_scope("notes:read"));
/// assert_eq!(caller.data::<Tenant>().map(|tenant| tenant.0), Some(3));
/// ```
#[derive(Clone, Debug)]
pub struct Caller(Arc<Fields>);

#[derive(Clone, Debug)]
struct Fields {
    id: String,
    scopes: Vec<String>,
    data: Vec<Arc<dyn Any + Send + Sync>>,
    expiry: Option<SystemTime>,
}

impl Caller {
    /// `id` is what rate limits and sealed request state are tied to.
    pub fn new(id: impl Into<String>) -> Self {
        Self(Arc::new(Fields { id: id.into(), scopes: Vec::new(), data: Vec::new(), expiry: None }))
    }

    /// Grants scopes.
    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Arc::make_mut(&mut self.0).scopes.extend(scopes.into_iter().map(Into::into));
        self
    }

    /// Attaches a value for handlers, which find it by its type.
    #[must_use]
    pub fn with_data(mut self, data: impl Any + Send + Sync) -> Self {
        Arc::make_mut(&mut self.0).data.push(Arc::new(data));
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

    /// What quotas and records are bound to.
    pub(crate) fn identity(&self) -> &str {
        &self.0.id
    }

    /// The scopes that were granted.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.0.scopes.iter().map(String::as_str)
    }

    /// Whether exactly this scope was granted.
    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes().any(|granted| granted == scope)
    }

    /// Whether OAuth allows `text` as one scope, which also makes it safe in a challenge.
    pub(crate) fn is_scope(text: &str) -> bool {
        !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic() && c != '"' && c != '\\')
    }

    /// The last attached value of type `T`.
    pub fn data<T: Any>(&self) -> Option<&T> {
        self.0.data.iter().rev().find_map(|data| data.downcast_ref())
    }
}
