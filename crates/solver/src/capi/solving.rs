//! The functions of `solver.h` that take a context and a problem.

use std::ffi::{c_char, c_int, c_void};
use std::ptr;

use super::boundary::{Out, SizeTagged, guard, optional_str, read_tagged, required};
use super::handle::{ContextHandle, Request};
use crate::error::{Error, Result, Status};
use crate::find::{self, Choice, Configs};
use crate::problem::Problem;
use crate::solution::Operands;
use crate::{registry, tuning};

const WORKSPACE_ALIGNMENT: usize = 16;

/// `solver_config`.
#[repr(C)]
struct ConfigText([u8; 128]);

impl ConfigText {
    fn new(config: &str) -> ConfigText {
        let mut text = [0; 128];
        text[..127][..config.len()].copy_from_slice(config.as_bytes());
        ConfigText(text)
    }
}

/// `solver_operands`.
#[repr(C)]
struct OperandArgs {
    size: usize,
    tensors: [*mut c_void; 4],
    alpha: f32,
    beta: f32,
    workspace: *mut u8,
    workspace_size: usize,
    stream: *mut c_void,
}

// SAFETY: it starts with its size, and holds only numbers and raw pointers.
unsafe impl SizeTagged for OperandArgs {
    const FIRST_SIZE: usize = 72;
}

/// # Safety
/// `given` must be null, or a structure that states its size.
unsafe fn read_operands(given: *const OperandArgs, problem: &Problem) -> Result<Operands> {
    // SAFETY: left to the caller.
    let OperandArgs { tensors, alpha, beta, workspace, workspace_size, stream, .. } =
        unsafe { read_tagged(given, "operands") }?;
    let check = |name: &str, pointer: *mut c_void, bytes: usize, alignment: usize| {
        let fault = match pointer.addr() {
            _ if bytes == 0 => return Ok(()),
            0 => "is NULL".into(),
            address if address % alignment != 0 => format!("is not aligned to {alignment} bytes"),
            _ => return Ok(()),
        };
        Err(Error::invalid(format!("`operands->{name}` {fault}")))
    };
    let named = ["x", "w", "y", "bias"].into_iter().zip(tensors);
    for ((name, pointer), bytes) in named.zip(problem.tensor_bytes()) {
        check(name, pointer, bytes, problem.data_type().size())?;
    }
    check("workspace", workspace.cast(), workspace_size, WORKSPACE_ALIGNMENT)?;
    let ([x, w, y, bias], stream) = (tensors, hip::Stream(stream));
    let workspace = ptr::slice_from_raw_parts_mut(workspace, workspace_size);
    Ok(Operands { x, w, y, bias, alpha, beta, workspace, stream })
}

/// Guards a question, and writes its answer to the parameter `name`.
fn answer<T>(
    (context, problem): (Option<&ContextHandle>, Option<&Problem>),
    (result, name): (Out<'_, T>, &str),
    question: impl FnOnce(&ContextHandle, &Problem) -> Result<T>,
) -> Status {
    guard(|| {
        let (handle, problem) = (required(context, "context")?, required(problem, "problem")?);
        required(result, name)?.write(question(handle, problem)?);
        Ok(())
    })
}

/// Copies what `rank` gives to the caller's array, and counts it.
///
/// # Safety
/// `choices` must be null, or have room for `capacity`.
unsafe fn write_choices(
    choices: *mut Choice,
    capacity: usize,
    rank: impl FnOnce() -> Result<Vec<Choice>>,
) -> Result<usize> {
    if choices.is_null() && capacity > 0 {
        return Err(Error::invalid("`choices` is NULL"));
    }
    let ranked = rank()?;
    for (at, &choice) in ranked.iter().take(capacity).enumerate() {
        // SAFETY: left to the caller.
        unsafe { choices.add(at).write(choice) };
    }
    Ok(ranked.len().min(capacity))
}

#[unsafe(no_mangle)]
extern "C" fn solver_is_applicable(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    applicable: Out<'_, c_int>,
) -> Status {
    answer((context, problem), (applicable, "applicable"), |handle, problem| {
        Ok(registry::find(id)?.is_applicable(&handle.context, problem).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_workspace_size(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    bytes: Out<'_, usize>,
) -> Status {
    answer((context, problem), (bytes, "bytes"), |handle, problem| {
        registry::find(id)?.workspace_size(&handle.context, problem)
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_current_config(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    config: Out<'_, ConfigText>,
) -> Status {
    answer((context, problem), (config, "config"), |handle, problem| {
        Ok(ConfigText::new(&handle.solution(problem, Request::Solver { id, config: None })?.config))
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_config_at(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    index: usize,
    config: Out<'_, ConfigText>,
) -> Status {
    answer((context, problem), (config, "config"), |handle, problem| {
        let configs = registry::find(id)?.configs(&handle.context, problem)?;
        Ok(ConfigText::new(configs.get(index).map_or("", String::as_str)))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_run(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    config: *const c_char,
    operands: *const OperandArgs,
) -> Status {
    guard(|| {
        let (handle, problem) = (required(context, "context")?, required(problem, "problem")?);
        // SAFETY: the header asks for a C string, and a structure that states its size.
        let (config, operands) =
            unsafe { (optional_str(config, "config")?, read_operands(operands, problem)?) };
        let request = match (id, config.filter(|text| !text.is_empty())) {
            (0, None) => Request::Fastest { workspace: operands.workspace.len() },
            (0, Some(_)) => return Err(Error::invalid("a config needs the ID of its solver")),
            (id, config) => Request::Solver { id, config: config.map(String::from) },
        };
        // SAFETY: the header asks for a live stream and the problem's tensors.
        unsafe { handle.solution(problem, request)?.launch(&handle.context, &operands) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_choose(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    choices: *mut Choice,
    capacity: usize,
    count: Out<'_, usize>,
) -> Status {
    answer((context, problem), (count, "count"), |handle, problem| {
        let rank = || find::choose(&handle.context, problem, usize::MAX);
        // SAFETY: the header asks for room for that many.
        unsafe { write_choices(choices, capacity, rank) }
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_find(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    operands: *const OperandArgs,
    flags: u32,
    choices: *mut Choice,
    capacity: usize,
    count: Out<'_, usize>,
) -> Status {
    answer((context, problem), (count, "count"), |handle, problem| {
        let configs = match flags {
            0 => Configs::Stored,
            1 => Configs::Search,
            2 | 3 => Configs::Retune,
            4 => Configs::Simple,
            _ => return Err(Error::invalid(format!("{flags} is no set of flags of solver_find"))),
        };
        // SAFETY: the header asks for a structure that states its size, with a live stream and the
        // problem's tensors in it, and for room for that many choices.
        unsafe {
            let operands = read_operands(operands, problem)?;
            let rank = || find::find(&handle.context, problem, &operands, configs);
            let count = write_choices(choices, capacity, rank);
            handle.forget_solutions();
            count
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_find_workspace_size(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    bytes: Out<'_, usize>,
) -> Status {
    answer((context, problem), (bytes, "bytes"), |handle, problem| {
        find::workspace_size(&handle.context, problem)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_search(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    operands: *const OperandArgs,
    fastest: Out<'_, ConfigText>,
) -> Status {
    answer((context, problem), (fastest, "fastest"), |handle, problem| {
        // SAFETY: the header asks for a structure that states its size, with a live stream and the
        // problem's tensors in it.
        let solution = unsafe {
            let operands = read_operands(operands, problem)?;
            tuning::search(&handle.context, problem, registry::find(id)?, &operands)
        }?;
        handle.forget_solutions();
        Ok(ConfigText::new(&solution.config))
    })
}
