//! Runs the emitted source on the CPU, and compares it with a reference in f64.

use std::process::Command;
use std::ptr;

use gemmgen::{Arguments, Description, Tiling, emit, kernel_name};
use libloading::Library;
use rocsmith_diagnostic::SourceFile;

/// Nothing in it is a power of two, and its threads do not divide its tiles' loads evenly.
const ODD_DESCRIPTION: &str =
    "kernel = [{ tile-m = 15, tile-n = 14, depth = 5, thread-m = 5, thread-n = 2 }]";

/// Sizes are m, n and k.
#[derive(Debug, Clone, Copy)]
struct Case {
    sizes: [usize; 3],
    batch: usize,
    alpha: f32,
    beta: f32,
    groups: u32,
}

const CASES: [Case; 7] = [
    Case { sizes: [1, 1, 1], batch: 1, alpha: 1.0, beta: 0.0, groups: 1 },
    // Several tiles each way, and fewer groups than tiles.
    Case { sizes: [131, 67, 19], batch: 1, alpha: 1.5, beta: -0.5, groups: 3 },
    Case { sizes: [17, 33, 35], batch: 3, alpha: -2.0, beta: 0.0, groups: 2 },
    Case { sizes: [16, 16, 16], batch: 1, alpha: 1.0, beta: 1.0, groups: 9 },
    Case { sizes: [5, 7, 3], batch: 1, alpha: 0.0, beta: 2.0, groups: 1 },
    Case { sizes: [5, 7, 0], batch: 1, alpha: 1.0, beta: 3.0, groups: 1 },
    Case { sizes: [0, 7, 3], batch: 1, alpha: 1.0, beta: 0.0, groups: 1 },
];

/// Matrices with gaps after each row and each matrix. NaN fills whatever must not be read.
struct Matrices {
    values: Vec<f32>,
    leading: usize,
    stride: usize,
}

impl Matrices {
    fn new(batch: usize, [rows, columns]: [usize; 2], gap: usize, is_read: bool) -> Matrices {
        let leading = columns + gap;
        let stride = (rows + 1) * leading + 1;
        let value = |at: usize| {
            let is_inside = at % stride / leading < rows && at % stride % leading < columns;
            if is_read && is_inside { ((at * gap) as f32).sin() } else { f32::NAN }
        };
        Matrices { values: (0..batch * stride).map(value).collect(), leading, stride }
    }

    fn at(&self, matrix: usize, row: usize, column: usize) -> f64 {
        self.values[matrix * self.stride + row * self.leading + column].into()
    }
}

fn check(library: &Library, tiling: Tiling, case: Case) {
    /// In the gaps of C, where a stray write of NaN would otherwise go unseen.
    const UNTOUCHED: f32 = 77.0;
    let Case { sizes: [m, n, k], batch, alpha, beta, groups } = case;
    let a = Matrices::new(batch, [m, k], 1, alpha != 0.0);
    let b = Matrices::new(batch, [k, n], 2, alpha != 0.0);
    let c = Matrices::new(batch, [m, n], 3, beta != 0.0);
    let place = |at: usize| {
        let (matrix, i, j) = (at / c.stride, at % c.stride / c.leading, at % c.stride % c.leading);
        (i < m && j < n).then_some((matrix, i, j))
    };
    let before = |at| place(at).map_or(UNTOUCHED, |_| c.values[at]);
    let mut result: Vec<f32> = (0..c.values.len()).map(before).collect();

    let arguments = Arguments {
        a: a.values.as_ptr(),
        b: b.values.as_ptr(),
        c: result.as_mut_ptr(),
        m: m as u64,
        n: n as u64,
        k: k as u64,
        batch: batch as u64,
        lda: a.leading as u64,
        ldb: b.leading as u64,
        ldc: c.leading as u64,
        stride_a: a.stride as u64,
        stride_b: b.stride as u64,
        stride_c: c.stride as u64,
        alpha,
        beta,
    };
    // SAFETY: this is the type that `RUN_ON_CPU` gives it, and the matrices are as described.
    unsafe {
        let name = format!("{}_on_cpu", kernel_name(tiling));
        let run = library.get::<unsafe extern "C" fn(u32, u32, *const Arguments)>(name).unwrap();
        run(groups, tiling.threads(), ptr::from_ref(&arguments));
    }

    let scaled =
        |factor: f32, value: f64| if factor == 0.0 { 0.0 } else { f64::from(factor) * value };
    for (at, &found) in result.iter().enumerate() {
        let wanted = place(at).map_or(UNTOUCHED.into(), |(matrix, i, j)| {
            let dot = (0..k).map(|p| a.at(matrix, i, p) * b.at(matrix, p, j)).sum();
            scaled(alpha, dot) + scaled(beta, c.at(matrix, i, j))
        });
        let is_close = (f64::from(found) - wanted).abs() < 1e-4;
        assert!(is_close, "{tiling} on {case:?}: element {at} is {found}, not {wanted}");
    }
}

fn check_every_kernel(description: &Description) {
    let dir = tempfile::tempdir().unwrap();
    let (source, object) = (dir.path().join("gemm.cpp"), dir.path().join("gemm.so"));
    let export = |&tiling: &Tiling| format!("RUN_ON_CPU({})\n", kernel_name(tiling));
    let exports: String = description.tilings().iter().map(export).collect();
    std::fs::write(&source, emit(description) + &exports).unwrap();
    let status = Command::new("c++")
        .args(["-std=c++20", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-pthread"])
        .arg("-Wno-unknown-pragmas")
        .arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/tests/stand_in"))
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .status()
        .expect("this test needs `c++`");
    assert!(status.success());
    // SAFETY: it was just built from our own source.
    let library = unsafe { Library::new(&object) }.unwrap();
    for &tiling in description.tilings() {
        CASES.into_iter().for_each(|case| check(&library, tiling, case));
    }
}

#[test]
fn the_built_in_kernels_are_correct() {
    check_every_kernel(&Description::built_in());
}

#[test]
fn a_kernel_with_odd_tiles_is_correct() {
    check_every_kernel(&Description::parse(&SourceFile::new("odd.toml", ODD_DESCRIPTION)).unwrap());
}
