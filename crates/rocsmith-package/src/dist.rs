//! One run of packaging.

use std::path::Path;

use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_recipe::Stack;
use rocsmith_store::Store;

use crate::{Built, BuiltOn, Format, Manifest, Workshop};

pub struct Dist<'a> {
    pub stack: &'a Stack,
    /// In build order, dependencies included.
    pub built: &'a [Built<'a>],
    pub formats: &'a [Format],
    pub out: &'a Path,
    pub built_on: BuiltOn,
    pub source_date_epoch: u64,
    pub jobs: usize,
    pub store: &'a Store,
    pub workshop: &'a dyn Workshop,
    pub reporter: &'a dyn Reporter,
}

impl Dist<'_> {
    pub fn write(&self) -> Result<Manifest> {
        Err(Error::failed("this build of rocsmith has no package formats"))
    }
}
