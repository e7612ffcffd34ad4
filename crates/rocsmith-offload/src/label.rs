//! What a container says about a payload. Checking that claim is the job of `code_object`.

use rocsmith_target::Target;

use crate::Gpu;

/// The label of a payload for an AMD GPU.
pub(crate) struct Label {
    /// `None` if only the vendor is named.
    pub gpu: Option<Gpu>,
}

impl Label {
    /// Reads an entry ID such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    /// `None` for the host's entry and those of other vendors.
    pub fn parse(id: &str) -> Option<Label> {
        // The triple has three or four fields, so counting dashes does not find the target.
        let start = id.find("-gfx").or_else(|| id.find("-amdgcnspirv"));
        let gpu = start.map(|dash| gpu_named(&id[dash + 1..]));
        (gpu.is_some() || id.contains("-amd-amdhsa")).then_some(Label { gpu })
    }
}

fn gpu_named(name: &str) -> Gpu {
    match Target::find_in(name) {
        Some((target, span)) if span.len() == name.len() => Gpu::Known(target),
        _ => Gpu::Unknown(name.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_gives_its_target() {
        for (id, target) in [
            ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", "gfx90a:xnack-"),
            ("hip-amdgcn-amd-amdhsa-gfx90a", "gfx90a"),
            ("hip-amdgpu9.0a-amd-amdhsa--gfx90a", "gfx90a"),
            ("openmp-amdgcn-amd-amdhsa--gfx11-generic", "gfx11-generic"),
            ("hip-spirv64-amd-amdhsa-unknown-amdgcnspirv", "amdgcnspirv"),
        ] {
            assert_eq!(Label::parse(id).unwrap().gpu, Some(Gpu::Known(target.parse().unwrap())));
        }
    }

    #[test]
    fn a_longer_name_is_not_cut_to_a_known_one() {
        let label = Label::parse("hipv4-amdgcn-amd-amdhsa--gfx1250-strict").unwrap();
        assert_eq!(label.gpu, Some(Gpu::Unknown("gfx1250-strict".into())));
    }

    #[test]
    fn the_host_and_other_vendors_have_no_label() {
        assert!(Label::parse("host-x86_64-unknown-linux-gnu-").is_none());
        assert!(Label::parse("openmp-nvptx64-nvidia-cuda--sm_80").is_none());
    }
}
