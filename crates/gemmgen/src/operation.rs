//! What a kernel computes: the element type, and which inputs are transposed.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};
use serde::{Deserialize, Serialize};

/// The type of A, B and C. Sums are always f32.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DataType {
    F32,
    F16,
    Bf16,
}

impl DataType {
    pub const ALL: [DataType; 3] = [DataType::F32, DataType::F16, DataType::Bf16];

    pub fn bytes(self) -> u32 {
        if self == DataType::F32 { 4 } else { 2 }
    }

    /// The bits of the nearest value, ties to even.
    pub fn encode(self, value: f32) -> u32 {
        match self {
            DataType::F32 => value.to_bits(),
            DataType::F16 => half::f16::from_f32(value).to_bits().into(),
            DataType::Bf16 => half::bf16::from_f32(value).to_bits().into(),
        }
    }

    /// Bits beyond the type's width are ignored.
    pub fn decode(self, bits: u32) -> f32 {
        match self {
            DataType::F32 => f32::from_bits(bits),
            DataType::F16 => half::f16::from_bits(bits as u16).into(),
            DataType::Bf16 => half::bf16::from_bits(bits as u16).into(),
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            DataType::F32 => "f32",
            DataType::F16 => "f16",
            DataType::Bf16 => "bf16",
        })
    }
}

impl FromStr for DataType {
    type Err = Error;

    fn from_str(text: &str) -> Result<DataType> {
        let known = DataType::ALL.into_iter().find(|known| known.to_string() == text);
        known.ok_or_else(|| {
            Error::bad_input(format!("unknown data type `{text}`")).help("use f32, f16 or bf16")
        })
    }
}

/// C = α · op(A) · op(B) + β · C for row-major matrices. Its text form is like `gemm_f16_nt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Operation {
    pub data_type: DataType,
    pub trans_a: bool,
    pub trans_b: bool,
}

impl Operation {
    pub fn all() -> impl Iterator<Item = Operation> {
        DataType::ALL.into_iter().flat_map(|data_type| {
            [(false, false), (false, true), (true, false), (true, true)]
                .map(|(trans_a, trans_b)| Operation { data_type, trans_a, trans_b })
        })
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [a, b] = [self.trans_a, self.trans_b].map(|is| if is { 't' } else { 'n' });
        write!(f, "gemm_{}_{a}{b}", self.data_type)
    }
}
