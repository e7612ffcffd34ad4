//! The JSON form of an inventory. Scripts depend on it: add fields, never rename them.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_offload::Resources;
use rocsmith_target::TargetList;
use serde::{Serialize, Serializer};

use crate::{File, Inventory, Package};

#[derive(Serialize)]
struct InventoryJson<'a> {
    files: Vec<FileJson<'a>>,
    targets: TargetList,
    declared: Option<TargetList>,
    packages: &'a [Package],
}

#[derive(Serialize)]
struct FileJson<'a> {
    path: &'a str,
    targets: TargetList,
    unknown_targets: Vec<String>,
    package: Option<&'a str>,
    bundles: usize,
    compressed_bundles: usize,
    code: BTreeMap<String, CodeJson<'a>>,
    kpack_split: bool,
    damage: Vec<String>,
}

/// All of a file's code for one GPU.
#[derive(Default, Serialize)]
struct CodeJson<'a> {
    code_objects: usize,
    size: u64,
    kinds: BTreeSet<String>,
    versions: BTreeSet<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kernels: Option<Vec<KernelJson<'a>>>,
}

#[derive(Serialize)]
struct KernelJson<'a> {
    name: &'a str,
    wavefront_size: u64,
    #[serde(flatten)]
    resources: &'a Resources,
}

impl Serialize for Inventory {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let json = InventoryJson {
            files: self.files().map(|file| FileJson::new(file, self.detail.kernels)).collect(),
            targets: self.targets(),
            declared: self.declared(),
            packages: self.packages(),
        };
        json.serialize(serializer)
    }
}

impl<'a> FileJson<'a> {
    fn new(file: &'a File, with_kernels: bool) -> Self {
        let mut code = BTreeMap::<String, CodeJson>::new();
        for object in file.code.code_objects() {
            let sum = code.entry(object.gpu.to_string()).or_default();
            sum.code_objects += 1;
            sum.size = sum.size.saturating_add(object.size);
            sum.kinds.insert(object.kind.to_string());
            sum.versions.extend(object.version);
            if with_kernels {
                let kernels = object.kernels.iter().map(|kernel| KernelJson {
                    name: &kernel.name,
                    wavefront_size: kernel.wavefront_size,
                    resources: &kernel.resources,
                });
                sum.kernels.get_or_insert_default().extend(kernels);
            }
        }
        FileJson {
            path: &file.path,
            targets: file.code.targets(),
            unknown_targets: file.unknown_gpus(),
            package: file.package.as_deref(),
            bundles: file.code.bundles.len(),
            compressed_bundles: file.code.bundles.iter().filter(|bundle| bundle.compressed).count(),
            code,
            kpack_split: file.code.kpack_split,
            damage: file.code.damage.iter().map(ToString::to_string).collect(),
        }
    }
}
