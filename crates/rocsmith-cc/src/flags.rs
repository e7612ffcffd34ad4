//! Decides from a compiler's arguments whether the launcher may handle the call.
//! What each flag means for each pass is left to the driver: see `driver`.

use Role::*;
use Shape::*;
use rocsmith_os::IS_WINDOWS;

#[derive(Clone, Copy)]
enum Shape {
    Bare,
    /// Any argument that starts like this.
    Joined,
    /// Its value is joined to it, or is the next argument.
    Valued,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Reads no file that a depfile leaves out, and writes none but the output.
    Safe,
    Compile,
    Output,
    Cuid,
    /// Its value is itself a flag, for some of the passes.
    Forward,
    /// Its value is a flag of the frontend.
    Frontend,
    /// Its value is an option of LLVM.
    Backend,
    Unsafe,
}

/// The first row that matches counts.
#[rustfmt::skip]
const FLAGS: &[(&str, Shape, Role)] = &[
    ("-c", Bare, Compile), ("-cuid=", Joined, Cuid), ("-fuse-cuid=", Joined, Cuid),
    ("-Xarch_", Joined, Forward), ("-mllvm", Bare, Backend), ("-mllvm=", Joined, Unsafe),
    ("-Xclang", Bare, Frontend), ("--rsp-quoting=", Joined, Safe),
    ("-Wp,-D", Joined, Safe), ("-Wp,-U", Joined, Safe), ("-Wp,", Joined, Unsafe), ("-Wa,", Joined, Unsafe),
    ("-gsplit-dwarf", Joined, Unsafe), ("-grecord-", Joined, Unsafe), ("-gmodules", Bare, Unsafe),
    ("-gen-", Joined, Unsafe), ("-include-pch", Joined, Unsafe), ("-module-", Joined, Unsafe),
    ("-o", Valued, Output), ("-x", Valued, Safe), ("-D", Valued, Safe), ("-U", Valued, Safe),
    ("-I", Valued, Safe), ("-isystem", Valued, Safe), ("-iquote", Valued, Safe),
    ("-idirafter", Valued, Safe), ("-include", Valued, Safe), ("-target", Valued, Safe),
    ("-MD", Bare, Safe), ("-MMD", Bare, Safe), ("-MP", Bare, Safe),
    ("-MF", Valued, Safe), ("-MT", Valued, Safe), ("-MQ", Valued, Safe),
    ("-O", Joined, Safe), ("-W", Joined, Safe), ("-g", Joined, Safe), ("-m", Joined, Safe),
    ("-Rpass", Joined, Safe), ("-w", Bare, Safe), ("-pedantic", Joined, Safe), ("-ansi", Bare, Safe),
    ("-std=", Joined, Safe), ("--std=", Joined, Safe), ("-stdlib=", Joined, Safe),
    ("-pthread", Bare, Safe), ("-pipe", Bare, Safe), ("-Qunused-arguments", Bare, Safe),
    ("-nostdinc", Joined, Safe), ("-nogpuinc", Bare, Safe), ("-nogpulib", Bare, Safe),
    ("--target=", Joined, Safe), ("--sysroot=", Joined, Safe), ("--gcc-", Joined, Safe),
    ("--config=", Joined, Safe), ("--driver-mode=g", Joined, Safe), ("--no-default-config", Bare, Safe),
    ("--offload-arch=", Joined, Safe), ("--no-offload-arch=", Joined, Safe),
    ("--cuda-gpu-arch=", Joined, Safe), ("--amdgpu-target=", Joined, Safe),
    ("--offload-compress", Joined, Safe), ("--no-offload-compress", Bare, Safe),
    ("--offload-device-only", Bare, Safe), ("--cuda-device-only", Bare, Safe),
    ("--offload-host-only", Bare, Safe), ("--cuda-host-only", Bare, Safe),
    ("--gpu-bundle-output", Bare, Safe), ("--no-gpu-bundle-output", Bare, Safe),
    ("--no-offload-new-driver", Bare, Safe), ("--genco", Bare, Compile),
    ("--gpu-max-threads-per-block=", Joined, Safe), ("-parallel-jobs=", Joined, Safe),
    ("--rocm-path=", Joined, Safe), ("--rocm-device-lib-path=", Joined, Safe),
    ("--hip-path=", Joined, Safe), ("--hip-device-lib-path=", Joined, Safe),
    ("--hip-version=", Joined, Safe), ("-fno-gpu-rdc", Bare, Safe), ("-fno-lto", Bare, Safe),
];

/// Safe as `-fNAME…` and as `-fno-NAME…`.
const SAFE_FEATURES: &str = "PIC PIE pic pie plt semantic-interposition visibility common \
    exceptions cxx-exceptions rtti threadsafe-statics unwind-tables asynchronous-unwind-tables \
    omit-frame-pointer optimize-sibling-calls inline unroll-loops vectorize slp-vectorize \
    function-sections data-sections addrsig ident builtin freestanding strict- wrapv trapv \
    signed- unsigned- short- char8_t sized-deallocation aligned- delete-null-pointer-checks \
    fast-math finite-math-only unsafe-math-optimizations math-errno honor- approx-func \
    associative-math reciprocal-math rounding-math trapping-math fp-contract= fp-model= \
    denormal-fp-math stack-protector stack-clash-protection cf-protection trivial-auto-var-init= \
    zero-call-used-regs= file-prefix-map= debug-prefix-map= macro-prefix-map= \
    debug-compilation-dir= debug-default-version= standalone-debug limit-debug-info \
    color-diagnostics diagnostics-color diagnostics-show- caret-diagnostics show-column \
    message-length= error-limit= template- constexpr- bracket-depth= permissive ms-extensions \
    ms-compatibility ms-runtime-lib= msc-version= declspec delayed-template-parsing ansi-escape-codes \
    gnu elide- operator-names offload-uniform-block hip-new-launch-api hip-fp32- hip-kernel-arg-name \
    gpu-flush-denormals-to-zero gpu-approx-transcendentals gpu-default-stream= gpu-defer-diag \
    gpu-allow-device-init gpu-exclude-wrong-side-overloads cuda-flush-denormals-to-zero";

/// How CMake chooses the runtime library and the debug format for Windows.
const SAFE_FRONTEND_FLAGS: [&str; 2] = ["--dependent-lib=", "-gcodeview"];

const SAFE_BACKEND_OPTIONS: [&str; 5] =
    ["amdgpu-", "inline-", "unroll-", "enable-post-misched", "lsr-"];

/// A compile of one file to one output.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Call {
    pub(crate) source: String,
    /// The user chose the `cuid`, or how it is made.
    pub(crate) has_cuid: bool,
}

/// An error is the reason for leaving the call to the compiler.
pub(crate) fn parse(args: &[String]) -> Result<Call, String> {
    let args = crate::response::expand(args).ok_or("an unreadable response file")?;
    let mut args = args.iter().map(String::as_str);
    let (mut sources, mut compiles, mut has_cuid, mut objection) = (Vec::new(), false, false, None);
    while let Some(arg) = args.next() {
        if !arg.starts_with('-') {
            sources.push(arg);
            continue;
        }
        match classify(arg, &mut args) {
            Ok(role) => {
                compiles |= role == Compile;
                has_cuid |= role == Cuid;
            }
            Err(reason) => objection = objection.or(Some(reason)),
        }
    }
    match (objection, &sources[..]) {
        _ if !compiles => Err("not a compile to an object".into()),
        (Some(reason), _) => Err(reason),
        (None, [source]) => Ok(Call { source: source.to_string(), has_cuid }),
        (None, _) => Err("not exactly one source file".into()),
    }
}

fn classify<'a>(flag: &str, rest: &mut impl Iterator<Item = &'a str>) -> Result<Role, String> {
    let refusal = |flag: &str| format!("the flag {}", flag.split('=').next().unwrap_or(flag));
    let matches = |(name, shape, _): &&(&str, Shape, Role)| match shape {
        Bare => flag == *name,
        Joined | Valued => flag.starts_with(name),
    };
    let Some(&(name, shape, role)) = FLAGS.iter().find(matches) else {
        let feature =
            flag.strip_prefix("-fno-").or_else(|| flag.strip_prefix("-f")).unwrap_or_default();
        let is_safe = SAFE_FEATURES.split_whitespace().any(|safe| feature.starts_with(safe));
        return if is_safe { Ok(Safe) } else { Err(refusal(flag)) };
    };
    let value = match (shape, role) {
        (Valued, _) if flag != name => &flag[name.len()..],
        (Valued, _) | (_, Forward | Frontend | Backend) => {
            rest.next().ok_or_else(|| refusal(flag))?
        }
        _ => "",
    };
    match role {
        Forward => classify(value, &mut std::iter::empty()),
        Frontend if SAFE_FRONTEND_FLAGS.iter().any(|safe| value.starts_with(safe)) => Ok(Safe),
        Frontend => Err(refusal(flag)),
        Backend
            if SAFE_BACKEND_OPTIONS
                .iter()
                .any(|safe| value.trim_start_matches('-').starts_with(safe)) =>
        {
            Ok(Safe)
        }
        Backend => Err(refusal(&format!("-mllvm {value}"))),
        Output if value == "-" || is_device(value) => Err("the output is not a file".into()),
        Unsafe => Err(refusal(flag)),
        role => Ok(role),
    }
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") || (IS_WINDOWS && path.eq_ignore_ascii_case("nul"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Call, String> {
        super::parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn a_cmake_compile_is_accepted() {
        let line = "-DA=1 -D B -I inc -isystem /x -O3 -std=gnu++17 -fPIC -fno-gpu-rdc -x hip \
            --offload-arch=gfx90a -mllvm -amdgpu-early-inline-all=true -Xarch_host -fstack-protector-strong \
            -mcode-object-version=5 -MD -MT k.o -MF k.o.d -o k.o -c k.cpp";
        assert_eq!(parse(line), Ok(Call { source: "k.cpp".into(), has_cuid: false }));
        let for_msvc = "-D_DLL -D_MT -Xclang --dependent-lib=msvcrt -g -Xclang -gcodeview \
            -fms-extensions -fms-compatibility -fansi-escape-codes -c k.hip";
        assert_eq!(parse(for_msvc).unwrap().source, "k.hip");
        assert!(parse("-c k.hip -cuid=x").unwrap().has_cuid);
    }

    #[test]
    fn what_cannot_be_proved_safe_has_a_reason() {
        for (flags, reason) in [
            ("-fgpu-rdc", "the flag -fgpu-rdc"),
            ("-save-temps=obj", "the flag -save-temps"),
            ("-fbrand-new", "the flag -fbrand-new"),
            ("-Xarch_host -flto=thin", "the flag -flto"),
            ("-gsplit-dwarf", "the flag -gsplit-dwarf"),
            ("-Wp,-MD,k.d", "the flag -Wp,-MD,k.d"),
            ("-mllvm -stats", "the flag -mllvm -stats"),
            ("-Xclang -load -Xclang plugin", "the flag -Xclang"),
            ("-o -", "the output is not a file"),
            ("other.hip", "not exactly one source file"),
            ("@/nowhere", "an unreadable response file"),
        ] {
            assert_eq!(parse(&format!("-c k.hip {flags}")), Err(reason.into()));
        }
        assert_eq!(parse("k.o -lm -o k"), Err("not a compile to an object".into()));
    }

    #[test]
    fn flags_in_a_response_file_count() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "-c 'a b.hip'\n-DX #y -save-temps").unwrap();
        assert_eq!(
            super::parse(&[format!("@{}", file.path().display())]),
            Err("the flag -save-temps".into())
        );
    }
}
