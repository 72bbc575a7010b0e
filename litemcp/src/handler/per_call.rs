//! The values that are made for one call, and the transactions among them.
//!
//! They need not be `Sync`, and a context is, so they live with the thread that runs the call.

use std::any::{Any, TypeId, type_name};
use std::cell::RefCell;
use std::ptr;
use std::rc::Rc;
use std::sync::atomic::Ordering::Relaxed;

use super::CallContext;
use crate::error::ToolError;
use crate::threads::catch;

/// It holds an `Rc<T>`, since `Any` cannot be cast to an unsized `T`.
type Erased = Box<dyn Any>;
type Made = Result<Erased, ToolError>;
type Commit = Box<dyn Fn(Erased, &CallContext) -> Result<(), ToolError> + Send + Sync>;

/// The makers of a server, as a part of its state.
pub(crate) struct Makers(pub(crate) Vec<Maker>);

pub(crate) struct Maker {
    pub(crate) made_type: TypeId,
    make: Box<dyn Fn(&CallContext) -> Made + Send + Sync>,
    /// Present for a transaction.
    commit: Option<Commit>,
}

impl Maker {
    pub(crate) fn new<T: 'static>(
        make: impl Fn(&CallContext) -> Result<T, ToolError> + Send + Sync + 'static,
    ) -> Self {
        let make = Box::new(move |ctx: &CallContext| Ok(Box::new(Rc::new(make(ctx)?)) as Erased));
        Self { made_type: TypeId::of::<T>(), make, commit: None }
    }

    pub(crate) fn committed_by<T: 'static>(
        self,
        commit: impl Fn(T, &CallContext) -> Result<(), ToolError> + Send + Sync + 'static,
    ) -> Self {
        let commit: Commit = Box::new(move |value, ctx| {
            let owned = value.downcast::<Rc<T>>().ok().and_then(|value| Rc::into_inner(*value));
            commit(
                owned.ok_or_else(|| mistake::<T>("cannot be committed, since it is still held"))?,
                ctx,
            )
        });
        Self { commit: Some(commit), ..self }
    }

    pub(crate) fn is_transaction(&self) -> bool {
        self.commit.is_some()
    }
}

fn mistake<T: ?Sized>(why: &str) -> ToolError {
    ToolError::opaque(format!("the state `{}` {why}", type_name::<T>()))
}

#[derive(Default)]
struct Scope {
    /// The address of the call's context.
    owner: usize,
    /// In the order in which they were finished.
    made: Vec<(TypeId, Made)>,
    being_made: Vec<TypeId>,
    /// The transactions, and the values whose makers have taken one.
    with_transaction: Vec<TypeId>,
    used_by_middleware: Vec<TypeId>,
}

thread_local! {
    static SCOPE: RefCell<Scope> = RefCell::default();
}

impl CallContext {
    /// The value that [`state_per_call`](crate::ServerBuilder::state_per_call) or
    /// [`transaction`](crate::ServerBuilder::transaction) makes for this call, for middleware, closures and completions. An annotated function takes a `&T` instead.
    ///
    /// It is made now if it has not been, and belongs to the thread that runs the call.
    pub fn state_per_call<T: ?Sized + 'static>(&self) -> Result<Rc<T>, ToolError> {
        let id = TypeId::of::<T>();
        let mistake = mistake::<T>;
        if let Some(made) = self.take_made() {
            return made;
        }
        let maker = self.maker(id).ok_or_else(|| mistake("was not given to `state_per_call`"))?;
        SCOPE.with_borrow_mut(|scope| match scope {
            _ if scope.owner != self.address() => Err(mistake("is only on its call's own thread")),
            _ if scope.being_made.contains(&id) => Err(mistake("is needed to make itself")),
            _ => {
                scope.being_made.push(id);
                Ok(())
            }
        })?;
        let made = catch(|| (maker.make)(self)).flatten();
        let is_transaction = made.is_ok() && maker.is_transaction();
        self.per_call.has_transaction.fetch_or(is_transaction, Relaxed);
        SCOPE.with_borrow_mut(|scope| {
            scope.being_made.pop();
            scope.made.push((id, made));
            scope.with_transaction.extend(is_transaction.then_some(id));
        });
        self.take_made().unwrap_or_else(|| Err(mistake("is lost")))
    }

    /// The same value if this call has needed it.
    pub fn state_if_made<T: ?Sized + 'static>(&self) -> Option<Rc<T>> {
        self.take_made()?.ok()
    }

    /// Whether the code that is running, be it the handler or middleware, can write to a transaction.
    pub(crate) fn is_in_transaction(&self) -> bool {
        let is_middleware = self.per_call.is_in_middleware.load(Relaxed)
            && SCOPE.with_borrow(|scope| scope.owner == self.address());
        let flag = if is_middleware {
            &self.per_call.has_transaction
        } else {
            &self.acts.holds_transaction
        };
        flag.load(Relaxed)
    }

    /// Takes the value out, so that it can be borrowed as `&mut T` until it is given back.
    pub(crate) fn lend<T: ?Sized + 'static>(&self) -> Result<Rc<T>, ToolError> {
        let value = self.state_per_call()?;
        Self::replace::<T>(Err(mistake::<T>("is borrowed as `&mut` by the handler")));
        Ok(value)
    }

    pub(crate) fn give_back<T: ?Sized + 'static>(value: Rc<T>) {
        Self::replace::<T>(Ok(Box::new(value)));
    }

    fn replace<T: ?Sized + 'static>(value: Made) {
        SCOPE.with_borrow_mut(|scope| {
            if let Some((_, own)) = scope.made.iter_mut().find(|(id, _)| *id == TypeId::of::<T>()) {
                *own = value;
            }
        });
    }

    /// Drops its transactions, and the values that were made after the first, which may hold them.
    pub(crate) fn roll_back(&self) {
        if self.per_call.has_transaction.swap(false, Relaxed) {
            let is_transaction =
                |(id, _): &(TypeId, Made)| self.maker(*id).is_some_and(Maker::is_transaction);
            self.acts.holds_transaction.store(false, Relaxed);
            let dropped = SCOPE.with_borrow_mut(|scope| {
                let Scope { made, used_by_middleware, with_transaction, .. } = scope;
                with_transaction.clear();
                let dropped =
                    made.split_off(made.iter().position(is_transaction).unwrap_or(made.len()));
                // A second transaction would lack what middleware has written to the first.
                for (id, _) in dropped
                    .iter()
                    .filter(|one| is_transaction(one) && used_by_middleware.contains(&one.0))
                {
                    let why =
                        "the transaction was rolled back with what middleware had written to it";
                    made.push((*id, Err(ToolError::opaque(why))));
                }
                dropped
            });
            dropped.into_iter().rev().for_each(|value| drop(catch(move || drop(value))));
            self.per_call.rollbacks.fetch_add(1, Relaxed);
        }
    }

    fn take_made<T: ?Sized + 'static>(&self) -> Option<Result<Rc<T>, ToolError>> {
        SCOPE.with_borrow_mut(|scope| {
            let own = Some(scope).filter(|scope| scope.owner == self.address())?;
            self.note_use(own, TypeId::of::<T>());
            match &own.made.iter().find(|(id, _)| *id == TypeId::of::<T>())?.1 {
                Ok(value) => value.downcast_ref().cloned().map(Ok),
                Err(error) => Some(Err(error.clone())),
            }
        })
    }

    /// Notes who takes a transaction, directly or within another value.
    fn note_use(&self, scope: &mut Scope, id: TypeId) {
        if !scope.with_transaction.contains(&id) {
            return;
        }
        scope.with_transaction.extend(&scope.being_made);
        if !self.per_call.is_in_middleware.load(Relaxed) {
            self.acts.holds_transaction.store(true, Relaxed);
        } else if !scope.used_by_middleware.contains(&id) {
            scope.used_by_middleware.push(id);
        }
    }

    pub(crate) fn makers(&self) -> &[Maker] {
        let found = self.shared.as_ref().and_then(|shared| shared.states.get());
        found.map_or(&[], |Makers(all)| all)
    }

    pub(crate) fn maker(&self, id: TypeId) -> Option<&Maker> {
        self.makers().iter().find(|maker| maker.made_type == id)
    }

    fn address(&self) -> usize {
        ptr::from_ref(self).addr()
    }

    /// Runs `work` safe from its panics, and then commits or drops what it has had made, the latest first.
    pub(crate) fn in_scope<T>(
        &self,
        work: impl FnOnce() -> Result<T, ToolError>,
    ) -> Result<T, ToolError> {
        if self.makers().is_empty() {
            return catch(work).flatten();
        }
        // A handler may call into a server itself.
        let outer = SCOPE.replace(Scope { owner: self.address(), ..Scope::default() });
        let result = catch(work).flatten();
        let ended = self.end_scope(outer, result.is_ok());
        result.and_then(|output| ended.map(|()| output))
    }

    fn end_scope(&self, outer: Scope, has_succeeded: bool) -> Result<(), ToolError> {
        let made = SCOPE.replace(outer).made;
        let wants_commit = has_succeeded && self.per_call.has_transaction.load(Relaxed);
        let commits = if wants_commit { self.may_commit() } else { Ok(false) };
        let ended = made.into_iter().rev().fold(commits, |commits, (id, value)| {
            let commit = self.maker(id).and_then(|maker| maker.commit.as_ref());
            let ended = match (commit, value) {
                (Some(commit), Ok(value)) if matches!(commits, Ok(true)) => {
                    let committed = catch(|| commit(value, self)).flatten();
                    self.acts.note_commit(committed.as_ref().err());
                    committed
                }
                (_, value) => catch(move || drop(value)),
            };
            commits.and_then(|commits| ended.map(|()| commits))
        });
        ended.map(drop)
    }

    /// Work that was cut short fails afterwards, and work that is suspended runs again.
    fn may_commit(&self) -> Result<bool, ToolError> {
        if self.is_suspended.load(Relaxed) || self.is_cut_short() {
            return Ok(false);
        }
        self.owner.get().map_or(Ok(()), |owner| owner.before_commit(self))?;
        Ok(!self.is_cut_short())
    }
}
