//! What a source file depends on that its depfile does not show.

use memchr::memmem;

#[derive(Default, Debug, PartialEq)]
pub(crate) struct Findings {
    /// The names in `__has_include`, and in macros that wrap it, such as `FMT_HAS_INCLUDE`.
    pub(crate) probed: Vec<String>,
    pub(crate) uses_the_clock: bool,
    /// It declares a variable on the GPU, or reaches one from the host.
    pub(crate) names_device_variables: bool,
    /// Why a pass that reads this file cannot be cached.
    pub(crate) obstacle: Option<&'static str>,
}

impl Findings {
    pub(crate) fn of(text: &[u8]) -> Findings {
        let mut findings = Findings::default();
        let in_code = |word: &'static str| {
            memmem::find_iter(text, word).filter(|at| !is_in_comment(text, *at))
        };
        findings.uses_the_clock = ["__DATE__", "__TIME__", "__TIMESTAMP__"]
            .into_iter()
            .any(|word| in_code(word).next().is_some());
        let words = ["__constant__", "HIP_SYMBOL", "ToSymbol", "FromSymbol", "GetSymbol"];
        findings.names_device_variables = words.into_iter().flat_map(in_code).next().is_some()
            || in_code("__device__").any(|at| is_variable(text, at));
        findings.obstacle = in_code(".incbin").next().map(|_| "`.incbin` in assembly");
        for at in ["has_include", "HAS_INCLUDE", "__has_embed"].into_iter().flat_map(in_code) {
            let rest = String::from_utf8_lossy(&text[at..text.len().min(at + 512)]);
            let rest =
                rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').trim_start();
            let Some(argument) = rest
                .strip_prefix('(')
                .map(|rest| rest.trim_start_matches([' ', '\t', '\\', '\r', '\n']))
            else {
                continue;
            };
            match argument.strip_prefix(['<', '"']).and_then(|rest| rest.split_once(['>', '"'])) {
                Some((name, _)) => findings.probed.push(name.into()),
                None if is_in_definition(text, at) => {}
                None => findings.obstacle = Some("`__has_include` of a macro"),
            }
        }
        findings
    }
}

/// Whether the declaration that goes on at `at` ends before any list of parameters.
fn is_variable(text: &[u8], at: usize) -> bool {
    let length = text[at..].iter().position(|byte| b"(;=[{".contains(byte));
    length.is_some_and(|length| {
        text[at + length] != b'('
            && memmem::find(&text[at..at + length], b"operator").is_none()
            && !is_in_definition(text, at)
    })
}

fn line_start(text: &[u8], at: usize) -> usize {
    memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1)
}

/// Only whole lines of comment are recognised. Anything else counts as code, which is safe.
fn is_in_comment(text: &[u8], at: usize) -> bool {
    let before = text[line_start(text, at)..at].trim_ascii_start();
    before.starts_with(b"//")
        || (before.starts_with(b"/*") && memmem::find(before, b"*/").is_none())
}

fn is_in_definition(text: &[u8], at: usize) -> bool {
    let mut start = line_start(text, at);
    while text[..start].trim_ascii_end().ends_with(b"\\") {
        start = line_start(text, start - 1);
    }
    let directive = text[start..].trim_ascii_start().strip_prefix(b"#");
    directive.is_some_and(|rest| rest.trim_ascii_start().starts_with(b"define"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_probes_through_wrappers() {
        let text = "#if defined(__has_include)\n# define MY_HAS_INCLUDE(x) \\\n  __has_include(x)\n\
            #if __has_include_next ( <a/b.h>) && MY_HAS_INCLUDE(\"c.h\")\n// __has_include(NAME) __DATE__\n";
        let probed = vec!["a/b.h".into(), "c.h".into()];
        assert_eq!(Findings::of(text.as_bytes()), Findings { probed, ..Findings::default() });
    }

    #[test]
    fn tells_device_variables_from_device_functions() {
        let finds = |text: &str| Findings::of(text.as_bytes()).names_device_variables;
        assert!(finds("static __device__ int calls;") && finds("inline __constant__ int t[4];"));
        assert!(finds("hipMemcpyToSymbol(table, from, 16);"));
        assert!(!finds("__device__ int f(int x);\n__device__ T &operator[](int i);"));
        assert!(!finds("#define DEVICE __device__\nint x;"));
    }

    #[test]
    fn finds_what_cannot_be_tracked() {
        assert!(Findings::of(b"#if __has_include(CONFIG)\n").obstacle.is_some());
        assert!(Findings::of(b"asm(\".incbin \\\"table\\\"\");").obstacle.is_some());
        assert!(Findings::of(b"/* built */ puts(__TIME__);").uses_the_clock);
    }
}
