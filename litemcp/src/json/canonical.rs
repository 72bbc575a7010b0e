//! One spelling for each JSON value, so that equality is a comparison of bytes.

use super::{Json, Shape, Writer};

impl Json<'_> {
    /// The value as JSON with sorted keys and with `1.0` spelled `1`.
    pub(crate) fn canonical(self) -> Vec<u8> {
        let mut out = Vec::new();
        self.write_canonical(&mut out);
        out
    }

    fn write_canonical(self, out: &mut Vec<u8>) {
        match self.shape() {
            Shape::Null | Shape::Bool(_) | Shape::String(_) => {
                out.value(&self);
            }
            Shape::Number(number) => {
                out.raw(number.to_string());
            }
            Shape::Array(items) => {
                out.raw("[").separated(items, |out, item| item.write_canonical(out)).raw("]");
            }
            Shape::Object(entries) => {
                let mut entries: Vec<_> = entries.collect();
                entries.sort_unstable_by_key(|&(key, _)| key);
                out.raw("{").separated(entries, |out, (key, value)| {
                    value.write_canonical(out.value(key).raw(":"));
                });
                out.raw("}");
            }
        }
    }
}
