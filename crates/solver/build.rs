//! Gives the shared library its SONAME. Kernels are compiled by gemmgen, in a step of their
//! own, so that a new GPU list recompiles no Rust.

/// Raised only when the C API breaks. The recipe's file names carry it too.
const SONAME_NUMBER: u32 = 0;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=SOLVER_SONAME_NUMBER={SONAME_NUMBER}");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libsolver.so.{SONAME_NUMBER}");
    }
}
