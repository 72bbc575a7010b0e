use std::any::Any;

type Hook = &'static (dyn Any + Send + Sync);

/// Implementations of the traits through which the core calls an extension. Each is a `static` that holds a
/// `&'static dyn Trait`, and is added by the code that needs it. So a program links only those that it uses.
#[derive(Clone, Default)]
pub(crate) struct Hooks(Vec<Hook>);

impl Hooks {
    /// A hook that is there already keeps its place.
    pub(crate) fn add(&mut self, hook: Hook) {
        if !self.0.iter().any(|known| std::ptr::addr_eq(*known, hook)) {
            self.0.push(hook);
        }
    }

    pub(crate) fn add_all(&mut self, others: &Self) {
        others.0.iter().for_each(|&hook| self.add(hook));
    }

    pub(crate) fn all<T: ?Sized + 'static>(&self) -> impl Iterator<Item = &'static T> {
        self.0.iter().filter_map(|&hook| (hook as &dyn Any).downcast_ref().copied())
    }

    pub(crate) fn first<T: ?Sized + 'static>(&self) -> Option<&'static T> {
        self.all().next()
    }
}
