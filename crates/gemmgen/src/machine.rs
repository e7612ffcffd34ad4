//! What a GPU offers a GEMM kernel: matrix instructions, LDS and registers.

use std::fmt;

use rocsmith_target::Target;

use crate::DataType;

/// A family of 16 × 16 matrix instructions. Each is a struct of this name in `hip/`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Unit {
    FirstMfma,
    Mfma,
    Wmma11,
    Wmma12,
}

impl Unit {
    pub fn is_mfma(self) -> bool {
        matches!(self, Unit::FirstMfma | Unit::Mfma)
    }

    pub fn lanes(self) -> u32 {
        if self.is_mfma() { 64 } else { 32 }
    }

    /// The elements of one block of A or B that a lane holds.
    pub fn inputs(self) -> u32 {
        match self {
            Unit::FirstMfma | Unit::Mfma => 4,
            Unit::Wmma11 => 16,
            Unit::Wmma12 => 8,
        }
    }
}

/// The GPU that kernels are written for. Any [`Target`] converts to one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Machine(Option<Target>);

impl Machine {
    /// No matrix unit, and limits that every GPU meets, NVIDIA's too.
    pub const PORTABLE: Machine = Machine(None);

    pub(crate) fn target(self) -> Option<Target> {
        self.0
    }

    /// The processor's generic target, or else its own name.
    fn family(self) -> &'static str {
        let processor = self.0.map(Target::processor);
        processor.map_or("", |processor| processor.generic().unwrap_or(processor).name)
    }

    /// Families after RDNA 4 have other instructions, and get FMA.
    pub(crate) fn unit_for(self, data_type: DataType) -> Option<Unit> {
        let unit = match self.family() {
            "gfx908" => Unit::FirstMfma,
            "gfx90a" | "gfx940" | "gfx941" | "gfx9-4-generic" => Unit::Mfma,
            "gfx11-generic" => Unit::Wmma11,
            "gfx12-generic" => Unit::Wmma12,
            _ => return None,
        };
        (unit.is_mfma() || data_type != DataType::F32).then_some(unit)
    }

    /// For one work-group.
    pub(crate) fn lds_bytes(self) -> u32 {
        1024 * match self.0.map(|target| target.processor().name) {
            Some("gfx950") => 160,
            Some(_) => 64,
            None => 48,
        }
    }

    /// The vector registers of each of a group's `threads`, which one compute unit must hold.
    /// CDNA has a second file, for the sums of its matrix unit.
    pub(crate) fn registers(self, threads: u32, unit: Option<Unit>) -> u32 {
        let is_rdna = self.0.is_some_and(|target| target.processor().wave_size == 32);
        let (each, all) = match unit {
            Some(unit) if unit.is_mfma() => (512, 128 * 1024),
            _ if is_rdna => (256, 128 * 1024),
            _ => (256, 64 * 1024),
        };
        (all / threads).min(each)
    }
}

impl From<Target> for Machine {
    fn from(target: Target) -> Machine {
        Machine(Some(target))
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(target) => target.fmt(f),
            None => f.write_str("a GPU of any kind"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_family_gets_its_own_instructions() {
        for (gpus, for_f32, for_bf16) in [
            ("gfx908", Some(Unit::FirstMfma), Some(Unit::FirstMfma)),
            ("gfx90a:xnack- gfx942 gfx950 gfx9-4-generic", Some(Unit::Mfma), Some(Unit::Mfma)),
            ("gfx1100 gfx1151 gfx11-generic", None, Some(Unit::Wmma11)),
            ("gfx1201 gfx12-generic", None, Some(Unit::Wmma12)),
            ("gfx803 gfx906 gfx90c gfx1030 gfx1170 gfx1250 amdgcnspirv", None, None),
        ] {
            for gpu in gpus.split(' ') {
                let machine = Machine::from(gpu.parse::<Target>().unwrap());
                let units = [DataType::F32, DataType::Bf16].map(|of| machine.unit_for(of));
                assert_eq!(units, [for_f32, for_bf16], "{gpu}");
            }
        }
    }
}
