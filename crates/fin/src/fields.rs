//! Reads the keys of a JSON object, with errors that name the key and what it should hold.
//! Keys that nobody asks for are ignored, as the protocol requires.

use rocsmith_diagnostic::{Error, Result, quoted_list};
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
            Error::bad_input(format!("`{prefix}{key}` must be {expected}, not {value}"))
        })
    }

    pub fn object(&self, key: &str) -> Result<Fields<'a>> {
        let object = self.get(key, "an object", Value::as_object)?;
        Ok(Fields { object, prefix: format!("{}{key}.", self.prefix) })
    }

    pub fn integer(&self, key: &str) -> Result<i64> {
        self.get(key, "an integer", Value::as_i64)
    }

    /// The meaning of the one of `choices` that the key holds.
    pub fn choice<K, T>(&self, key: &str, choices: &[(K, T)]) -> Result<T>
    where
        K: std::fmt::Display,
        T: Copy,
        Value: PartialEq<K>,
    {
        let expected = format!("one of {}", quoted_list(choices.iter().map(|(word, _)| word)));
        self.get(key, &expected, |value| {
            choices.iter().find(|(word, _)| value == word).map(|(_, meaning)| *meaning)
        })
    }
}
