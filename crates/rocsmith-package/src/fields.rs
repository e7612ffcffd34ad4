//! The fields of a control paragraph, a spec's preamble or an ebuild, before they become text.
//! A recipe's overrides are applied to this, in the same way for every distro.

use rocsmith_recipe::FieldEdit;

/// In the order in which they are written. Names compare without regard to case.
#[derive(Debug, Default)]
pub(crate) struct Fields(Vec<(String, Vec<String>)>);

impl Fields {
    /// A field without values is not written, but keeps its place for an override.
    pub fn add(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<String>>,
    ) -> &mut Self {
        self.entry(name).extend(values.into_iter().map(Into::into));
        self
    }

    pub fn add_one(&mut self, name: &str, value: impl Into<String>) -> &mut Self {
        self.add(name, [value])
    }

    pub fn apply<'e>(&mut self, edits: impl IntoIterator<Item = &'e FieldEdit>) {
        for FieldEdit { field, values, adds, .. } in edits {
            let own = self.entry(field);
            if !adds {
                own.clear();
            }
            own.extend(values.iter().cloned());
        }
    }

    /// Removes a field, and returns its values.
    pub fn take(&mut self, name: &str) -> Vec<String> {
        std::mem::take(self.entry(name))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &[String])> {
        let written = self.0.iter().filter(|(_, values)| !values.is_empty());
        written.map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    fn entry(&mut self, name: &str) -> &mut Vec<String> {
        let found = self.0.iter().position(|(known, _)| known.eq_ignore_ascii_case(name));
        let index = found.unwrap_or_else(|| {
            self.0.push((name.into(), Vec::new()));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }
}
