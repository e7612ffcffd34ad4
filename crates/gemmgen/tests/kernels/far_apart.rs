//! Offsets past 2^32: small matrices whose rows lie that far apart, with no memory between them.

use std::slice;

use gemmgen::{Config, DataType, Kernel, Machine, Operands, Operation, Shape};

use crate::emulator::Emulator;
use crate::reference::noise;

const FAR: u64 = (1 << 32) + 1024;

/// Two products, with whole tiles and panels and with edges. No matrix has more rows than `k`.
fn shape(ld: u64) -> Shape {
    let (m, n, k, batch, stride) = (19, 18, 50, 2, 50 * ld);
    let ([lda, ldb, ldc], [stride_a, stride_b, stride_c]) = ([ld; 3], [stride; 3]);
    Shape { m, n, k, batch, lda, ldb, ldc, stride_a, stride_b, stride_c }
}

/// The rows of C afterwards, one after the other.
fn solve(emulator: &Emulator, kernel: Kernel, ld: u64) -> Vec<f32> {
    let shape = shape(ld);
    let [rows, columns, ld] = [shape.batch * shape.k, shape.k, ld].map(|size| size as usize);
    let bytes = 4 * rows * ld;
    let mut workspace = vec![f32::NAN; kernel.workspace_bytes(&shape) as usize / 4];
    // SAFETY: these are the signatures in `guarded_memory.h`. Only opened rows are touched, and
    // they hold all of the shape's matrices.
    unsafe {
        let reserve: extern "C" fn(usize) -> *mut f32 = emulator.function("sparse_reserve");
        let open: extern "C" fn(*mut f32, usize) -> bool = emulator.function("sparse_open");
        let free: extern "C" fn(*mut f32, usize) = emulator.function("guarded_free");
        let matrices = [0, 1, 2].map(|which| {
            let start = reserve(bytes);
            for row in 0..rows {
                assert!(!start.is_null() && open(start.add(row * ld), 4 * columns));
                for column in 0..columns {
                    start.add(row * ld + column).write(noise(3 * (row * columns + column) + which));
                }
            }
            start
        });
        let ([a, b, c], workspace) =
            (matrices.map(<*mut f32>::cast), workspace.as_mut_ptr().cast());
        let operands = Operands { a, b, c, workspace, alpha: 0.75, beta: -1.5 };
        for it in kernel.launches(&shape, &operands).unwrap() {
            emulator.launch(&it.kernel, it.groups, it.threads, &it.arguments).unwrap();
        }
        let row = |row| slice::from_raw_parts(matrices[2].add(row * ld), columns);
        let result = (0..rows).flat_map(row).copied().collect();
        matrices.into_iter().for_each(|start| free(start, bytes));
        result
    }
}

#[test]
fn rows_that_are_far_apart_give_the_same_result() {
    let kernels = [false, true].map(|transposed| Kernel {
        operation: Operation { data_type: DataType::F32, trans_a: transposed, trans_b: transposed },
        config: Config::new([16, 16, 16], 64, 2),
    });
    let emulator = Emulator::of(&gemmgen::emit(&kernels, Machine::PORTABLE));
    for kernel in kernels {
        for split_k in [1, 2] {
            let kernel = Kernel { config: kernel.config.with_split_k(split_k), ..kernel };
            assert!(solve(&emulator, kernel, FAR) == solve(&emulator, kernel, 64), "{kernel:?}");
        }
    }
}
