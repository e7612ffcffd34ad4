//! Answers a tuner's JSON jobs. What is true of a solver is asked of `solver::private`;
//! this crate only reads questions and writes answers.

mod batch;
mod config;
mod fields;
mod job;

pub use batch::{Answers, answer};
