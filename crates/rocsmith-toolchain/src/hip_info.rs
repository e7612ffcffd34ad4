//! The GPUs of a Windows machine, which only the HIP SDK's `hipInfo.exe` can list.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rocsmith_target::Target;

use crate::{Compiler, Sandbox, find_program};

const NAME: &str = "hipInfo.exe";

/// A GPU, as the runtime describes it.
#[derive(Debug, Default, PartialEq)]
pub struct Listed {
    /// `None` for a kind that is unknown here.
    pub target: Option<Target>,
    pub product: Option<String>,
}

/// The SDK's installer leaves `PATH` alone.
pub fn find() -> Option<&'static Path> {
    static PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let sdk = || Compiler::find(&Sandbox::host(), None).ok().map(|compiler| compiler.rocm);
        find_program(NAME).or_else(|| Some(sdk()?.join("bin").join(NAME))).filter(|it| it.is_file())
    });
    PROGRAM.as_deref()
}

/// In the order in which the runtime numbers them.
pub fn parse(listing: &str) -> Vec<Listed> {
    let mut gpus = Vec::new();
    for line in listing.lines() {
        gpus.extend(line.starts_with("device#").then(Listed::default));
        let Some((gpu, (key, value))) = gpus.last_mut().zip(line.split_once(':')) else { continue };
        match (key, value.trim()) {
            (_, "") => {}
            ("Name", product) => gpu.product = Some(product.into()),
            ("gcnArchName", target) => gpu.target = target.parse().ok(),
            _ => {}
        }
    }
    gpus
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_of_an_unknown_kind_keeps_its_number() {
        let listing = "\r\n--------\r\ndevice#    0\r\nName:      Future\r\ngcnArchName:  gfx9999\r\n\
            non-peers:   device#0 device#1\r\n--------\r\ndevice#    1\r\nName:      AMD Radeon RX 5700\r\n\
            gcnArchName:  gfx1010:xnack-\r\n";
        let known = Listed {
            target: Some("gfx1010:xnack-".parse().unwrap()),
            product: Some("AMD Radeon RX 5700".into()),
        };
        assert_eq!(
            parse(listing),
            [Listed { target: None, product: Some("Future".into()) }, known]
        );
        assert_eq!(
            parse("checkHipErrors() HIP API error = 0100 \"no ROCm-capable device\"\r\n"),
            []
        );
    }
}
