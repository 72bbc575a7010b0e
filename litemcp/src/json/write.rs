//! Assembles JSON from parts that are already serialized.

use serde::Serialize;

pub(crate) trait Writer {
    /// Appends text that is already JSON.
    fn raw(&mut self, json: impl AsRef<[u8]>) -> &mut Self;

    /// Appends a value of one of our own types, none of which can fail to serialize.
    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self;

    /// Appends each item, with commas between them.
    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        write: impl FnMut(&mut Self, T),
    ) -> &mut Self;
}

impl Writer for Vec<u8> {
    #[inline]
    fn raw(&mut self, json: impl AsRef<[u8]>) -> &mut Self {
        self.extend_from_slice(json.as_ref());
        self
    }

    fn value(&mut self, value: &(impl Serialize + ?Sized)) -> &mut Self {
        let written = serde_json::to_writer(&mut *self, value);
        debug_assert!(written.is_ok());
        self
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T),
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.push(b',');
            }
            write(self, item);
        }
        self
    }
}
