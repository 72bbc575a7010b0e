use std::any::{Any, TypeId};
use std::sync::{Arc, OnceLock};

type Value = Arc<dyn Any + Send + Sync>;

/// One value for each type: the state of a server, the data of a caller, or that of extensions.
///
/// It is a list that only grows, so any thread can add to it and borrow from it without a lock. An empty
/// map allocates nothing, and a clone shares the values.
#[derive(Clone, Default)]
pub(crate) struct TypeMap(OnceLock<Box<(TypeId, Value, TypeMap)>>);

impl std::fmt::Debug for TypeMap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

impl TypeMap {
    pub(crate) fn get<T: Any>(&self) -> Option<&T> {
        self.find(TypeId::of::<T>())?.downcast_ref()
    }

    fn find(&self, wanted: TypeId) -> Option<&Value> {
        let (id, value, rest) = &**self.0.get()?;
        if *id == wanted { Some(value) } else { rest.find(wanted) }
    }

    pub(crate) fn get_or_insert_with<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> &T {
        self.get().unwrap_or_else(|| self.insert(make()))
    }

    /// The first value of a type stays.
    pub(crate) fn insert<T: Any + Send + Sync>(&self, value: T) -> &T {
        let (new, mut map): (Value, _) = (Arc::new(value), self);
        loop {
            let node = || Box::new((TypeId::of::<T>(), new.clone(), Self::default()));
            let (_, value, rest) = &**map.0.get_or_init(node);
            match value.downcast_ref() {
                Some(found) => return found,
                None => map = rest,
            }
        }
    }

    /// Changes the value of type `T`, or its default. Clones of the map keep theirs.
    pub(crate) fn edit<T: Any + Clone + Default + Send + Sync>(
        &mut self,
        edit: impl FnOnce(&mut T),
    ) {
        let mut value = self.get().cloned().unwrap_or_default();
        edit(&mut value);
        self.set(value);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.get().is_none()
    }

    /// Replaces the value of type `T`. Clones of the map keep theirs.
    pub(crate) fn set<T: Any + Send + Sync>(&mut self, value: T) {
        // The new value comes first, and so hides the old one.
        let rest = std::mem::take(self);
        self.0 = Box::new((TypeId::of::<T>(), Arc::new(value) as Value, rest)).into();
    }
}
