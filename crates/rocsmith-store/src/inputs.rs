//! Everything that a result depends on. Its key, and the reason for a rebuild, both come from here.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

/// Named values. The order in which they are added does not matter.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inputs(BTreeMap<String, Vec<String>>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(String);

impl Inputs {
    /// Values under one name keep their order.
    pub fn add(&mut self, name: impl Into<String>, value: impl fmt::Display) -> &mut Self {
        self.0.entry(name.into()).or_default().push(value.to_string());
        self
    }

    pub fn add_each(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = impl fmt::Display>,
    ) -> &mut Self {
        values.into_iter().fold(self, |inputs, value| inputs.add(name, value))
    }

    pub fn key(&self) -> Key {
        let mut hasher = blake3::Hasher::new();
        for (name, values) in &self.0 {
            for text in values.iter().flat_map(|value| [name, value]) {
                hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
            }
        }
        Key(hasher.finalize().to_hex()[..32].into())
    }

    pub fn get(&self, name: &str) -> Option<&[String]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// The names whose values differ from those of `earlier`.
    pub fn changed_since<'a>(&'a self, earlier: &'a Inputs) -> Vec<&'a str> {
        let names: BTreeSet<&String> = self.0.keys().chain(earlier.0.keys()).collect();
        names
            .into_iter()
            .filter(|name| self.0.get(*name) != earlier.0.get(*name))
            .map(String::as_str)
            .collect()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_slide_between_values() {
        let key = |values: &[&str]| Inputs::default().add_each("flags", values).key();
        assert_ne!(key(&["ab", "c"]), key(&["a", "bc"]));
        assert_ne!(key(&["a", "b"]), key(&["b", "a"]));
    }

    #[test]
    fn names_what_was_changed_added_or_removed() {
        let (mut before, mut after) = (Inputs::default(), Inputs::default());
        before.add("GPUs", "gfx90a").add("source", "1").add("patch", "x");
        after.add("source", "1").add("GPUs", "gfx942").add("option", "y");
        assert_eq!(after.changed_since(&before), ["GPUs", "option", "patch"]);
    }
}
