//! The results of `test` and `sweep` as plain data, and their forms for people and CI systems.
//! Building and testing are the job of `rocsmith-engine`.

mod model;

pub use model::*;
