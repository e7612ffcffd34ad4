//! Reads the keys of a JSON object, with errors that name the key and what it should hold.
//! Keys that nobody asks for are ignored, as the protocol requires.

use rocsmith_diagnostic::{Error, Result};
use serde_json::{Map, Value};

pub(crate) struct Fields<'a> {
    object: &'a Map<String, Value>,
    /// The way here from the job, such as `config.`.
    prefix: String,
}

impl<'a> Fields<'a> {
    pub fn of_job(job: &'a Value) -> Result<Self> {
        let object = job.as_object().ok_or_else(|| Error::bad_input("a job must be an object"))?;
        Ok(Fields { object, prefix: String::new() })
    }

    pub fn of_entry(entry: &'a Map<String, Value>) -> Self {
        Fields { object: entry, prefix: String::new() }
    }

    /// Null counts as absent.
    pub fn has(&self, key: &str) -> bool {
        self.object.get(key).is_some_and(|value| !value.is_null())
    }

    /// `read` gives `None` for a value that is not what `expected` describes.
    pub fn get<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<T> {
        let prefix = &self.prefix;
        let Some(value) = self.object.get(key) else {
            return Err(Error::bad_input(format!("`{prefix}{key}` is missing")));
        };
        read(value).ok_or_else(|| {
            // A value may hold megabytes of kernels.
            let shown = value.to_string();
            let more = if shown.len() > 60 { "..." } else { "" };
            Error::bad_input(format!("`{prefix}{key}` must be {expected}, not {shown:.60}{more}"))
        })
    }

    pub fn optional<T>(
        &self,
        key: &str,
        expected: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>> {
        self.has(key).then(|| self.get(key, expected, read)).transpose()
    }

    pub fn object(&self, key: &str) -> Result<Fields<'a>> {
        let object = self.get(key, "an object", Value::as_object)?;
        Ok(Fields { object, prefix: format!("{}{key}.", self.prefix) })
    }

    pub fn objects(&self, key: &str) -> Result<Vec<Fields<'a>>> {
        let objects: Vec<_> = self.get(key, "an array of objects", |array| {
            array.as_array()?.iter().map(Value::as_object).collect()
        })?;
        let prefix = |index| format!("{}{key}[{index}].", self.prefix);
        Ok((0..)
            .zip(objects)
            .map(|(index, object)| Fields { object, prefix: prefix(index) })
            .collect())
    }

    pub fn string(&self, key: &str) -> Result<&'a str> {
        self.get(key, "a string", Value::as_str)
    }

    pub fn strings(&self, key: &str) -> Result<Vec<&'a str>> {
        self.get(key, "an array of strings", |array| {
            array.as_array()?.iter().map(Value::as_str).collect()
        })
    }

    pub fn integer(&self, key: &str) -> Result<i64> {
        self.get(key, "an integer", Value::as_i64)
    }

    /// The meaning of the one of `choices` that the key holds.
    pub fn choice<K: Copy + Into<Value>, T: Copy>(
        &self,
        key: &str,
        choices: &[(K, T)],
    ) -> Result<T> {
        // Spelled as JSON, so that the message tells 2 from "2".
        let spellings: Vec<_> = choices.iter().map(|&(word, _)| word.into().to_string()).collect();
        self.get(key, &format!("one of {}", spellings.join(", ")), |value| {
            choices.iter().find(|&&(word, _)| *value == word.into()).map(|&(_, meaning)| meaning)
        })
    }
}
