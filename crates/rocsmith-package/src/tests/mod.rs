//! Tests on small installed trees. They need a C compiler, as cargo does, but no ROCm.

mod fixture;
mod gpu_files;
mod model;
mod overlay;
mod results;
mod sources;
mod tools;
