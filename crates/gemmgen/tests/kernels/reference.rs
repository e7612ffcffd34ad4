//! The problems that every kernel must solve, and their f64 reference, for any device.

use std::ffi::c_void;
use std::num::NonZero;

use gemmgen::{DataType, Kernel, Launch, Operands, Operation, Shape};

/// The bytes of A, B, C and the workspace.
pub type Memory = [Vec<u8>; 4];

/// Or what went wrong.
pub type Outcome = Result<(), String>;

pub trait Device {
    /// Copies `memory` to addresses that are multiples of 16, runs the launches that `plan` gives
    /// for those, and copies it back.
    fn run(&self, memory: &mut Memory, plan: &dyn Fn([*mut c_void; 4]) -> Vec<Launch>) -> Outcome;
}

#[derive(Debug, Clone, Copy)]
pub struct Case {
    shape: Shape,
    /// The elements between an aligned address and each matrix.
    skew: u64,
    alpha: f32,
    beta: f32,
    split_k: u32,
    most_groups: NonZero<u32>,
}

/// Panics unless `kernel` solves all cases.
pub fn check(device: &dyn Device, kernel: Kernel) {
    for case in cases(kernel) {
        if let Err(fault) = case.solve(device, kernel) {
            panic!("{}: {fault}\n{case:?}", kernel.name());
        }
    }
}

/// Their sizes follow the kernel's tile, so that each takes the path that it is meant for.
pub fn cases(Kernel { operation, config }: Kernel) -> Vec<Case> {
    let [m, n, k] = [config.tile_m, config.tile_n, config.depth].map(u64::from);
    let packed = |m, n, k, batch| Case::of(Shape::packed(operation, m, n, k, batch));
    let scaled = |case| Case { alpha: 0.75, beta: -1.5, ..case };
    let odd = |size| (size + 2) | 1;
    let aligned = |size: u64| size.next_multiple_of(8);
    let whole = packed(m, n, k, 2);
    let mut cases = vec![
        // Vector loads alone, through both buffers and back.
        packed(m, n, 4 * k, 1),
        // Every edge, with vector loads away from them and without.
        packed(m + 5, n + 3, 3 * k + 3, 1).padded(operation, aligned),
        scaled(packed(m + 1, n - 1, k + 1, 2).padded(operation, odd)),
        // Only the pointers are unaligned, or only those of the second product.
        Case { skew: 1, ..packed(m, n, k, 1) },
        Case { shape: Shape { stride_a: 0, stride_b: k * n + 1, ..whole.shape }, ..whole },
        packed(1, 1, 1, 1),
        packed(3, 2, 20 * k, 1),
        Case { split_k: 3, ..packed(m, n, 5 * k, 1) },
        Case { split_k: 4, ..scaled(packed(19, n + 1, 4 * k + 7, 2).padded(operation, odd)) },
        Case { split_k: 2, alpha: 0.0, ..scaled(packed(5, 7, 2 * k, 1)) },
        Case { alpha: 0.0, ..packed(5, 7, 9, 1) },
        scaled(packed(5, 7, 0, 2)),
        packed(5, 7, 0, 1),
        packed(0, 7, 9, 1),
        packed(5, 0, 9, 1),
        packed(5, 7, 9, 0),
    ];
    if m * n <= 32 * 32 {
        // More than one band of tiles, and the last is not full.
        cases.push(scaled(packed(10 * m + 1, 2 * n + 1, 2, 1)));
        // As if it were huge: tiles and products take several grids, and the reduction loops.
        let most_groups = NonZero::new(2).unwrap();
        cases.push(Case { most_groups, split_k: 2, ..scaled(packed(2 * m + 1, 16, k + 1, 3)) });
    }
    cases
}

impl Case {
    pub fn of(shape: Shape) -> Case {
        Case { shape, skew: 0, alpha: 1.0, beta: 0.0, split_k: 1, most_groups: NonZero::<u32>::MAX }
    }

    fn padded(self, operation: Operation, pad: impl Fn(u64) -> u64) -> Case {
        let Shape { lda, ldb, ldc, .. } = self.shape;
        let one = Shape { lda: pad(lda), ldb: pad(ldb), ldc: pad(ldc), batch: 1, ..self.shape };
        let [stride_a, stride_b, stride_c] = one.spans(operation).map(pad);
        Case {
            shape: Shape { stride_a, stride_b, stride_c, batch: self.shape.batch, ..one },
            ..self
        }
    }

    /// All that a kernel must not use is NaN: gaps, the workspace, C if β = 0, A and B if α = 0.
    pub fn solve(&self, device: &dyn Device, kernel: Kernel) -> Outcome {
        let kernel = Kernel { config: kernel.config.with_split_k(self.split_k), ..kernel };
        let (data_type, Case { shape, alpha, beta, .. }) = (kernel.operation.data_type, *self);
        let places = self.places(kernel.operation);
        let spans = shape.spans(kernel.operation);
        let [a, b, c] = [(0, alpha), (1, alpha), (2, beta)].map(|(which, factor)| {
            let mut values = vec![f32::NAN; (self.skew + spans[which]) as usize];
            for &at in places[which].iter().filter(|_| factor != 0.0) {
                values[at] = data_type.decode(data_type.encode(noise(3 * at + which)));
            }
            values
        });
        let workspace = vec![0xff; kernel.workspace_bytes(&shape) as usize];
        let before =
            [encode(data_type, &a), encode(data_type, &b), encode(data_type, &c), workspace];

        let mut memory = before.clone();
        device.run(&mut memory, &|[a, b, c, workspace]| {
            let skew = (self.skew * u64::from(data_type.bytes())) as usize;
            let [a, b, c] = [a, b, c].map(|start| start.wrapping_byte_add(skew));
            let operands = Operands { a, b, c, workspace, alpha, beta };
            kernel.launches_within(&shape, &operands, self.most_groups).unwrap()
        })?;
        if memory[..2] != before[..2] {
            return Err("it wrote to A or B".into());
        }
        let gather = |values: &[f32], which: usize| -> Vec<f64> {
            places[which].iter().map(|&at| values[at].into()).collect()
        };
        let mut result = decode(data_type, &memory[2]);
        self.compare(
            data_type,
            [gather(&a, 0), gather(&b, 1), gather(&c, 2)],
            &gather(&result, 2),
        )?;
        places[2].iter().for_each(|&at| result[at] = f32::NAN);
        match result.iter().position(|value| !value.is_nan()) {
            Some(at) => Err(format!("it wrote to element {at}, in a gap of C")),
            None => Ok(()),
        }
    }

    /// Where the elements are stored: those of op(A) and of C by rows, those of op(B) by columns.
    fn places(&self, operation: Operation) -> [Vec<usize>; 3] {
        let Shape { m, n, k, batch, lda, ldb, ldc, stride_a, stride_b, stride_c } = self.shape;
        let list = |lines: u64, length: u64, ld: u64, stride: u64, is_across: bool| {
            let (line_step, step) = if is_across { (1, ld) } else { (ld, 1) };
            let place = |at: u64| {
                at / length / lines * stride + at / length % lines * line_step + at % length * step
            };
            (0..batch * lines * length).map(|at| (self.skew + place(at)) as usize).collect()
        };
        [
            list(m, k, lda, stride_a, operation.trans_a),
            list(n, k, ldb, stride_b, !operation.trans_b),
            list(m, n, ldc, stride_c, false),
        ]
    }

    /// Allows the worst error of an f32 sum, and one rounding to the type.
    fn compare(&self, of: DataType, [a, b, c]: [Vec<f64>; 3], got: &[f64]) -> Outcome {
        let [m, n, k] = [self.shape.m, self.shape.n, self.shape.k].map(|size| size as usize);
        let (rounding, least) = match of {
            DataType::F32 => (0.0, 0.0),
            DataType::F16 => (0.5f64.powi(11), 0.5f64.powi(25)),
            DataType::Bf16 => (0.5f64.powi(8), 0.0),
        };
        let terms = if self.alpha == 0.0 { 0 } else { k };
        for (at, &got) in got.iter().enumerate() {
            let (product, row, column) = (at / n / m, at / n % m, at % n);
            let (a, b) = (&a[at / n * k..], &b[(product * n + column) * k..]);
            let (mut sum, mut magnitude, mut p) = (0.0, 0.0, 0);
            // An iterator is several times slower in a debug build.
            while p < terms {
                let term = a[p] * b[p];
                sum += term;
                magnitude += if term < 0.0 { -term } else { term };
                p += 1;
            }
            let kept = if self.beta == 0.0 { 0.0 } else { f64::from(self.beta) * c[at] };
            let wanted = f64::from(self.alpha) * sum + kept;
            let summing = (k + 4) as f64 * f64::from(f32::EPSILON / 2.0) * (magnitude + kept.abs());
            if got.is_nan() || (got - wanted).abs() > summing + rounding * wanted.abs() + least {
                return Err(format!("C[{product}][{row}][{column}] is {got}, not {wanted}"));
            }
        }
        Ok(())
    }
}

/// From -1 to 1, with all the bits of an f32. None is subnormal in f16, which gfx90a would flush.
pub fn noise(seed: usize) -> f32 {
    let mixed = (seed as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = (mixed ^ (mixed >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (mixed >> 32) as i32 as f32 / -(i32::MIN as f32);
    value.abs().max(1.0 / 16384.0).copysign(value)
}

pub fn encode(data_type: DataType, values: &[f32]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for &value in values {
        bytes.extend_from_slice(
            &data_type.encode(value).to_le_bytes()[..data_type.bytes() as usize],
        );
    }
    bytes
}

pub fn decode(data_type: DataType, bytes: &[u8]) -> Vec<f32> {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    bytes.chunks(data_type.bytes() as usize).map(|one| data_type.decode(bits(one))).collect()
}
