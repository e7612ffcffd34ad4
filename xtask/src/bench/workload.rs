//! What is built, and the working copies of the stack that describe it.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_recipe::{Component, Stack};
use rocsmith_store::{Inputs, hash_file, tree};

/// The headers that most of rocSPARSE's files include.
const PRECOMPILE: [&str; 3] = ["utility.h", "control.h", "common.h"];

const LOCK: &str = "stack.lock";

/// One component of a working copy.
pub struct Workload {
    pub title: String,
    pub name: &'static str,
    pub stack: PathBuf,
    pub component: Component,
    /// The lock, and the text of its recipes and patches.
    pub label: Inputs,
}

/// A copy of `bench/`, completed from `packaging/`.
pub struct WorkingCopy {
    pub dir: PathBuf,
    every: usize,
}

impl WorkingCopy {
    pub fn create(repository: &Path, dir: PathBuf, every: usize) -> Result<Self> {
        let packaging = repository.join("packaging");
        // rocsmith adds the peers to the lock. Those pins last while the lock that they were added
        // to does, or a newer ccache in the archive would invalidate every measurement.
        let (lock, seed) = (dir.join(LOCK), dir.join("seed.lock"));
        let current = fs_err::read(packaging.join(LOCK))?;
        let kept =
            fs_err::read(&lock).ok().filter(|_| fs_err::read(&seed).is_ok_and(|s| s == current));

        tree::remove(&dir)?;
        tree::copy(&repository.join("bench"), &dir)?;
        fs_err::write(lock, kept.as_ref().unwrap_or(&current))?;
        fs_err::write(seed, current)?;
        for name in ["rocprim", "rocrand"] {
            fs_err::copy(recipe(&packaging, name), recipe(&dir, name))?;
        }
        let copy = WorkingCopy { dir, every };
        copy.set("rocsparse", &["build", "options"], "SAMPLE_EVERY", every.to_string().into())?;
        // The peers get no such flags either.
        for key in ["hardening", "debug-info"] {
            copy.set("rocrand", &["build"], key, false.into())?;
        }
        Ok(copy)
    }

    /// A second copy, in which rocSPARSE's recipe has `precompile`.
    pub fn with_precompile(&self) -> Result<Self> {
        let copy = WorkingCopy { dir: self.dir.with_extension("precompile"), every: self.every };
        tree::remove(&copy.dir)?;
        tree::copy(&self.dir, &copy.dir)?;
        copy.set("rocsparse", &["build"], "precompile", PRECOMPILE.to_vec().into())?;
        Ok(copy)
    }

    pub fn rocsparse(&self) -> Result<Workload> {
        self.workload("rocsparse", format!("rocSPARSE, one file in {}", self.every))
    }

    pub fn rocrand(&self) -> Result<Workload> {
        self.workload("rocrand", "rocRAND, whole".into())
    }

    fn workload(&self, name: &'static str, title: String) -> Result<Workload> {
        let component = Stack::load(&self.dir)?.component(name)?.clone();
        let mut label = Inputs::default();
        label.add("workload", name).add("lock", hash_file(&self.dir.join(LOCK))?);
        for name in std::iter::once(name).chain(dependencies(&component)) {
            label.add("recipes", hash_file(&recipe(&self.dir, name))?);
        }
        for patch in &component.patches {
            label.add("patches", hash_file(&patch.file)?);
        }
        Ok(Workload { title, name, stack: self.dir.clone(), component, label })
    }

    fn set(&self, name: &str, tables: &[&str], key: &str, value: toml::Value) -> Result<()> {
        let path = recipe(&self.dir, name);
        let mut recipe: toml::Table =
            fs_err::read_to_string(&path)?.parse().context(path.display())?;
        let table =
            tables.iter().try_fold(&mut recipe, |table, name| table.get_mut(*name)?.as_table_mut());
        table
            .ok_or_else(|| Error::failed(format!("{} lacks {}", path.display(), tables.join("."))))?
            .insert(key.into(), value);
        Ok(fs_err::write(path, recipe.to_string())?)
    }
}

pub fn dependencies(component: &Component) -> impl Iterator<Item = &str> {
    component.depends.iter().map(|dependency| dependency.name.as_str())
}

fn recipe(stack: &Path, name: &str) -> PathBuf {
    stack.join(format!("components/{name}.toml"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_size_and_the_lock_are_part_of_the_label_and_added_pins_last() {
        let dir = tempfile::tempdir().unwrap();
        let stack = dir.path().join("stack");
        let labels = |every| {
            let copy = WorkingCopy::create(super::super::repository(), stack.clone(), every);
            let copy = copy.unwrap();
            (copy.rocsparse().unwrap().label, copy.rocrand().unwrap().label)
        };
        let (first, smaller) = (labels(7), labels(70));
        assert_eq!(smaller.0.changed_since(&first.0), ["recipes"]);
        assert_eq!(smaller.1, first.1);

        fs_err::write(stack.join(LOCK), "with the peers").unwrap();
        assert_eq!(labels(7).0.changed_since(&first.0), ["lock"]);
        fs_err::write(stack.join("seed.lock"), "outdated").unwrap();
        assert_eq!(labels(7), first);
    }
}
