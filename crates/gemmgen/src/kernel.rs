//! One kernel, and the HIP source of several. The algorithm is in `hip/`.

use std::collections::BTreeSet;

use rocsmith_diagnostic::Result;

use crate::layout::Layout;
use crate::machine::Unit;
use crate::{Config, DataType, Machine, Operation};

/// HIP source for the structs `gemmgen::F32`, `F16` and `Bf16`, which other kernels may use too.
pub const ELEMENTS: &str = include_str!("hip/elements.hip");

pub(crate) const REDUCTION_THREADS: u32 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Kernel {
    pub operation: Operation,
    pub config: Config,
}

impl Kernel {
    /// Its symbol in a code object: the same on every GPU, and for every `split_k`.
    pub fn name(self) -> String {
        format!("{}_{}", self.operation, self.config.spell(""))
    }

    /// The symbol of the kernel that adds up the splits, which is in the same code object.
    pub fn reduction_name(self) -> String {
        format!("gemm_{}_reduce", self.operation.data_type)
    }

    /// Refuses, with the reason, what cannot be divided among the threads or does not fit.
    pub fn check(self, machine: impl Into<Machine>) -> Result<()> {
        self.layout(machine.into()).map(drop)
    }

    /// Whether the built-in library has its code.
    pub fn is_shipped(self, machine: impl Into<Machine>) -> bool {
        Config::shipped(self.operation, machine).contains(&self.config.with_split_k(1))
    }

    pub fn uses_matrix_unit(self, machine: impl Into<Machine>) -> bool {
        self.unit(machine.into()).is_some()
    }

    /// A HIP file with this kernel and its reduction.
    pub fn source(self, machine: impl Into<Machine>) -> Result<String> {
        let machine = machine.into();
        self.check(machine)?;
        Ok(emit(&[self], machine))
    }

    pub(crate) fn unit(self, machine: Machine) -> Option<Unit> {
        machine.unit_for(self.operation.data_type).filter(|_| self.config.matrix_unit)
    }

    fn layout(self, machine: Machine) -> Result<Layout> {
        Layout::new(self, machine).map_err(|error| error.prefixed(self.name()))
    }
}

/// One HIP file with the kernels and their reductions. One that fails [`Kernel::check`] becomes
/// an `#error` with the reason.
pub fn emit(kernels: &[Kernel], machine: impl Into<Machine>) -> String {
    let machine = machine.into();
    let mut parts = vec![
        format!("// Written by gemmgen for {machine}. Do not edit.\n"),
        ELEMENTS.into(),
        include_str!("hip/arguments.h").into(),
        include_str!("hip/staging.hip").into(),
        include_str!("hip/gemm.hip").into(),
    ];
    let units: BTreeSet<_> = kernels.iter().map(|kernel| kernel.unit(machine)).collect();
    parts.extend(units.into_iter().flat_map(engine_sources).map(|&source| source.into()));
    let mut written = BTreeSet::new();
    for &kernel in kernels {
        if written.insert(kernel.reduction_name()) {
            let call = format!("reduce<{}>", element(kernel.operation.data_type));
            parts.push(entry_point(&kernel.reduction_name(), REDUCTION_THREADS, 1, &call));
        }
        if written.insert(kernel.name()) {
            let source = kernel.layout(machine).map(|layout| instance(kernel, layout));
            parts.push(source.unwrap_or_else(|error| format!("#error {:?}\n", error.message())));
        }
    }
    parts.join("\n")
}

fn engine_sources(unit: Option<Unit>) -> &'static [&'static str] {
    const MATRIX: &str = include_str!("hip/matrix.hip");
    match unit {
        None => &[include_str!("hip/fma.hip")],
        Some(Unit::FirstMfma | Unit::Mfma) => &[MATRIX, include_str!("hip/mfma.hip")],
        Some(Unit::Wmma11) => &[MATRIX, include_str!("hip/wmma11.hip")],
        Some(Unit::Wmma12) => &[MATRIX, include_str!("hip/wmma12.hip")],
    }
}

fn instance(kernel: Kernel, layout: Layout) -> String {
    let Operation { data_type, trans_a, trans_b } = kernel.operation;
    let Config { tile_m, tile_n, depth, threads, vector, .. } = kernel.config;
    let (name, element, buffers) = (kernel.name(), element(data_type), kernel.config.buffers());
    let ([rows, _], lds) = (layout.workers, layout.lds_bytes());
    let plan = format!("{name}_plan");
    let engine = match layout.unit {
        Some(unit) => format!("MatrixEngine<{plan}, gemmgen::{unit:?}>"),
        None => format!("FmaEngine<{plan}>"),
    };
    let entry_point =
        entry_point(&name, threads, tile_m * tile_n / threads, &format!("gemm<{plan}>"));
    format!(
        "\
struct {plan} {{
    using Element = {element};
    using Engine = gemmgen::{engine};
    static constexpr bool TransA = {trans_a}, TransB = {trans_b};
    static constexpr unsigned TileM = {tile_m}, TileN = {tile_n}, Depth = {depth}, VectorWidth = {vector};
    static constexpr unsigned Threads = {threads}, WorkerRows = {rows}, Buffers = {buffers}, LdsBytes = {lds};
}};

{entry_point}"
    )
}

fn entry_point(name: &str, threads: u32, sums_per_thread: u32, function: &str) -> String {
    format!(
        r#"extern "C" __global__ void GEMMGEN_BOUNDS({threads}, {sums_per_thread})
{name}(GemmArguments arguments) {{
    gemmgen::{function}(arguments);
}}
"#
    )
}

fn element(data_type: DataType) -> String {
    format!("gemmgen::{data_type:?}")
}
