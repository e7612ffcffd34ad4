//! The AMD GPUs of this machine, as the kernel's compute driver lists them.

use std::path::Path;

use rocsmith_target::{Processor, Target};

/// Empty where there is no driver or no GPU. Needs no part of ROCm.
pub fn local_gpus() -> Vec<Target> {
    gpus_in(Path::new("/sys/class/kfd/kfd/topology/nodes"))
}

fn gpus_in(nodes: &Path) -> Vec<Target> {
    let nodes = std::fs::read_dir(nodes).into_iter().flatten().flatten();
    nodes
        .filter_map(|node| {
            let properties = std::fs::read_to_string(node.path().join("properties")).ok()?;
            let line = properties.lines().find_map(|line| line.strip_prefix("gfx_target_version "));
            // Two decimal digits each for minor and stepping, which the name writes in hex.
            let version: u32 = line?.trim().parse().ok()?;
            let name =
                format!("gfx{}{:x}{:x}", version / 10000, version / 100 % 100, version % 100);
            Some(Target::new(Processor::named(&name)?, None, None))
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_gpu_nodes_and_skips_the_cpu() {
        let nodes = tempfile::tempdir().unwrap();
        for (node, version) in [0, 90010, 110501].into_iter().enumerate() {
            let dir = nodes.path().join(node.to_string());
            std::fs::create_dir(&dir).unwrap();
            let properties = format!("simd_count 4\ngfx_target_version {version}\n");
            std::fs::write(dir.join("properties"), properties).unwrap();
        }
        let mut names: Vec<_> = gpus_in(nodes.path()).iter().map(Target::to_string).collect();
        names.sort();
        assert_eq!(names, ["gfx1151", "gfx90a"]);
    }
}
