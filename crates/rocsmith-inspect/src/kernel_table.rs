//! Every kernel with its registers, LDS and spills, as a table for people.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::fmt::{self, Formatter};

use cpp_demangle::{DemangleOptions, Symbol};
use rocsmith_diagnostic::counted;
use rocsmith_offload::{Kernel, Resources};

use crate::Inventory;

const HEADINGS: &str = "VGPR  AGPR  SGPR     LDS  SCRATCH  VGPR SPILLS  SGPR SPILLS  KERNEL";

/// One table for each file and GPU, each after an empty line. Kernels that spill come first.
pub(crate) fn write(f: &mut Formatter<'_>, inventory: &Inventory) -> fmt::Result {
    for file in inventory.files() {
        let mut by_gpu = BTreeMap::<String, Vec<&Kernel>>::new();
        for object in file.code.code_objects() {
            by_gpu.entry(object.gpu.to_string()).or_default().extend(&object.kernels);
        }
        let mut shown_names = HashMap::new();
        for (gpu, mut kernels) in by_gpu {
            write!(f, "\n\n{} for {gpu}: ", file.path)?;
            if kernels.is_empty() {
                f.write_str("no kernels are listed")?;
                continue;
            }
            kernels.sort_by_key(|kernel| (Reverse(kernel.resources.spills()), &kernel.name));
            let spilling = kernels.partition_point(|kernel| kernel.resources.spills() > 0);
            write!(f, "{}, {spilling} with spills\n{HEADINGS}", counted(kernels.len(), "kernel"))?;
            for Kernel { name, resources, .. } in kernels {
                let name = shown_names.entry(name).or_insert_with(|| readable(name));
                let Resources { vgprs, agprs, sgprs, lds, scratch, vgpr_spills, sgpr_spills } =
                    resources;
                write!(f, "\n{vgprs:4}  {agprs:4}  {sgprs:4}  {lds:6}  {scratch:7}  ")?;
                write!(f, "{vgpr_spills:11}  {sgpr_spills:11}  {name}")?;
            }
        }
    }
    Ok(())
}

/// A symbol as its source spells it. It is never shortened: two instances of a template may
/// differ anywhere.
pub(crate) fn readable(symbol: &str) -> String {
    let (name, version) = symbol.split_at(symbol.find('@').unwrap_or(symbol.len()));
    let demangled = Some(name).filter(|name| name.starts_with("_Z")).and_then(|name| {
        let options = DemangleOptions::new().no_return_type();
        Symbol::new(name).ok()?.demangle_with_options(&options).ok()
    });
    demangled.unwrap_or_else(|| name.into()) + version
}
