//! The AMD GPUs of this machine, as the kernel's compute driver lists them.

use std::fs::File;
use std::path::{Path, PathBuf};

use rocsmith_target::{Processor, Target};

const TOPOLOGY: &str = "/sys/class/kfd/kfd/topology/nodes";

/// Every compute job goes through this, whichever GPU it is for.
pub const COMPUTE_NODE: &str = "/dev/kfd";

/// The variables by which a scheduler or a user hands out GPUs. The first that is set counts.
pub const VISIBILITY_VARIABLES: [&str; 4] =
    ["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Gpu {
    /// Without features: only the runtime knows their settings.
    pub target: Target,
    pub render_node: PathBuf,
    /// The number by which the runtime knows it.
    pub index: usize,
    unique_id: u64,
}

/// The GPUs that this program may use, and those that it may not open.
#[derive(Debug, Clone, Default)]
pub struct Gpus {
    pub usable: Vec<Gpu>,
    pub forbidden: Vec<Gpu>,
}

/// Empty where there is no driver or no GPU. Needs no part of ROCm.
pub fn local_gpus() -> Vec<Target> {
    gpus_in(Path::new(TOPOLOGY)).into_iter().map(|gpu| gpu.target).collect()
}

impl Gpus {
    pub fn find() -> Gpus {
        let opens = |node: &Path| File::options().read(true).write(true).open(node).is_ok();
        let (mut usable, forbidden): (Vec<_>, _) = (gpus_in(Path::new(TOPOLOGY)).into_iter())
            .partition(|gpu| opens(Path::new(COMPUTE_NODE)) && opens(&gpu.render_node));
        // The runtime does not count a GPU that it cannot open.
        usable.iter_mut().enumerate().for_each(|(index, gpu)| gpu.index = index);
        if let Some(list) = VISIBILITY_VARIABLES.iter().find_map(|name| std::env::var(name).ok()) {
            usable.retain(|gpu| list.split(',').any(|word| gpu.is_called(word.trim())));
        }
        Gpus { usable, forbidden }
    }
}

impl Gpu {
    fn is_called(&self, word: &str) -> bool {
        match word.strip_prefix("GPU-") {
            Some(id) => u64::from_str_radix(id, 16) == Ok(self.unique_id),
            None => word.parse() == Ok(self.index),
        }
    }

    /// Such as `renderD128`.
    pub fn node_name(&self) -> String {
        self.render_node.file_name().unwrap_or_default().to_string_lossy().into()
    }
}

/// Only AMD's separate driver has a version. The kernel's own goes by that of the kernel.
pub fn driver_version() -> String {
    let read = |file| std::fs::read_to_string(file).map(|text| text.trim().to_string());
    match (read("/sys/module/amdgpu/version"), read("/proc/sys/kernel/osrelease")) {
        (Ok(version), _) => format!("amdgpu {version}"),
        (_, release) => format!("amdgpu of Linux {}", release.unwrap_or_default()),
    }
}

pub fn host_name() -> String {
    std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default().trim().into()
}

fn gpus_in(nodes: &Path) -> Vec<Gpu> {
    let mut nodes = Vec::from_iter(std::fs::read_dir(nodes).into_iter().flatten().flatten());
    nodes.sort_by_key(|node| node.file_name().to_string_lossy().parse::<u32>().ok());
    let gpu = |node: &std::fs::DirEntry| {
        let properties = std::fs::read_to_string(node.path().join("properties")).ok()?;
        let property = |name: &str| {
            let mut pairs = properties.lines().filter_map(|line| line.split_once(' '));
            pairs.find(|(key, _)| *key == name)?.1.trim().parse::<u64>().ok()
        };
        // Two decimal digits each for minor and stepping, which the name writes in hex.
        let version = property("gfx_target_version")?;
        let name = format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
        Some(Gpu {
            target: Target::new(Processor::named(&name)?, None, None),
            render_node: format!("/dev/dri/renderD{}", property("drm_render_minor").unwrap_or(0))
                .into(),
            index: 0,
            unique_id: property("unique_id").unwrap_or(0),
        })
    };
    nodes.iter().filter_map(gpu).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_gpu_nodes_and_skips_the_cpu() {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [(0, 0), (10, 90010), (2, 110501)] {
            let dir = nodes.path().join(node.to_string());
            std::fs::create_dir(&dir).unwrap();
            let properties = format!("unique_id 255\ngfx_target_version {version}\n");
            std::fs::write(dir.join("properties"), properties).unwrap();
        }
        let gpus = gpus_in(nodes.path());
        assert_eq!(
            Vec::from_iter(gpus.iter().map(|it| it.target.to_string())),
            ["gfx1151", "gfx90a"]
        );
        assert!(gpus[0].is_called("GPU-00000000000000ff") && !gpus[0].is_called("GPU-fe"));
    }
}
