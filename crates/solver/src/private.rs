//! All that fin may use of solver. It changes with fin, and promises nothing to anyone else.

pub use crate::context::Context;
pub use crate::error::Error;
pub use crate::problem::{Axis, Convolution, DataType, Direction, Layout, Mode, Padding, Problem};
use crate::registry::{self, Entry};

/// One registered solver.
#[derive(Clone, Copy)]
pub struct Solver(&'static Entry);

/// Every solver, in the order of their IDs.
pub fn solvers() -> impl Iterator<Item = Solver> {
    registry::all().iter().map(Solver)
}

impl Solver {
    pub fn id(self) -> u32 {
        self.0.id
    }

    /// Its name in JSON and in databases.
    pub fn db_id(self) -> String {
        self.0.db_id().into()
    }

    pub fn is_tunable(self) -> bool {
        self.0.is_tunable()
    }

    pub fn is_dynamic(self) -> bool {
        self.0.is_dynamic()
    }

    pub fn is_applicable(self, context: &Context, problem: &Problem) -> bool {
        self.0.is_applicable(context, problem)
    }
}
