//! `inspect` and `verify` on what the real compiler, linkers and packers write.

use serde_json::json;

use crate::harness::Project;

const MAKE: &str = r#"
cat > k.hip <<'END'
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long long, void *);
static __attribute__((global, used)) void kernel(float *x) { *x = 1; }
END
compile() { clang++ -x hip -nogpuinc -nogpulib -O2 -c k.hip --offload-arch=gfx1100 "$@"; }
both=--offload-arch=gfx90a:xnack-
compile $both -fPIC -o plain.o
compile $both -fPIC --offload-compress -o compressed.o
compile $both -fgpu-rdc -o rdc.o
compile $both -fgpu-rdc --offload-new-driver -o new-driver.o
compile $both --offload-device-only -o bundle
compile $both --target=x86_64-pc-windows-msvc -o windows.obj
lld-link /dll /noentry /force:unresolved /nodefaultlib windows.obj /out:windows.dll > /dev/null 2>&1
ar rc static.a plain.o
compile -fPIC --offload-compress -o narrow.o
clang++ -shared plain.o compressed.o narrow.o -o mixed.so
compile --offload-device-only --no-gpu-bundle-output -o kernel.hsaco
llvm-objcopy --strip-all kernel.hsaco stripped.hsaco
"#;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn every_container_gives_the_same_answer() {
    let project = Project::empty();
    project.in_shell(&[], MAKE);
    let both = ["gfx1100", "gfx90a:xnack-"];
    assert_eq!(project.gpus_by_llvm("plain.o"), both);
    for file in [
        "plain.o",
        "compressed.o",
        "rdc.o",
        "new-driver.o",
        "bundle",
        "windows.dll",
        "static.a",
        "mixed.so",
    ] {
        assert_eq!(
            project.run(&["inspect", file, "--json"]).succeeds().json()["targets"],
            json!(both),
            "{file}"
        );
    }
    project.run(&["verify", "mixed.so", "--gpu", "gfx1100"]).succeeds();
    project
        .run(&["verify", "mixed.so", "--gpu", "gfx90a:xnack-"])
        .exits(1)
        .says(&["2 of 3 bundles"]);
    project.run(&["verify", "plain.o", "--gpu", "gfx90a:xnack+"]).exits(1);
    project.run(&["verify", "kernel.hsaco", "--gpu", "gfx1100"]).succeeds();
    let verdict =
        project.run(&["verify", "stripped.hsaco", "--gpu", "gfx1100", "--json"]).exits(1).json();
    assert_eq!(verdict["faults"][0]["kind"], "damaged");
}
