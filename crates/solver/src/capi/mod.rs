//! The functions of `solver.h`, which documents them and states what callers must uphold.
//! They only translate; whatever can fail runs inside `guard`.

mod boundary;
mod structs;

use std::ffi::{CString, c_char, c_int};
use std::ptr;

use rocsmith_target::Target;

use crate::context::Context;
use crate::error::{Error, Status};
use crate::interface::Problem;
use crate::registry;
use boundary::{Out, c_string, guard, optional_str, read_tagged, required};
use structs::{ConvolutionArgs, RunArgs};

/// `solver_context`.
struct ContextHandle {
    context: Context,
    target: CString,
}

impl ContextHandle {
    fn new(context: Context) -> Box<ContextHandle> {
        Box::new(ContextHandle { target: c_string(&context.target().to_string()), context })
    }
}

// The header lets threads share handles.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(ContextHandle, Problem)>();
};

#[unsafe(no_mangle)]
extern "C" fn solver_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn solver_last_error() -> *const c_char {
    boundary::last_error()
}

#[unsafe(no_mangle)]
extern "C" fn solver_id_at(index: usize) -> u32 {
    registry::all().get(index).map_or(0, |entry| entry.id)
}

#[unsafe(no_mangle)]
extern "C" fn solver_name(id: u32) -> *const c_char {
    registry::find(id).map_or(ptr::null(), |entry| entry.name.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn solver_is_tunable(id: u32) -> c_int {
    registry::find(id).is_ok_and(|entry| entry.solver.is_tunable()).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_context_create_for_target(
    target: *const c_char,
    context: Out<'_, Box<ContextHandle>>,
) -> Status {
    guard(|| {
        let context = required(context, "context")?;
        // SAFETY: the header asks for a C string.
        let target = required(unsafe { optional_str(target, "target") }?, "target")?;
        let target: Target = target.parse().map_err(Error::invalid)?;
        context.write(ContextHandle::new(Context::for_target(target)));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_context_create_for_device(context: Out<'_, Box<ContextHandle>>) -> Status {
    guard(|| {
        required(context, "context")?.write(ContextHandle::new(Context::for_current_device()?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_context_target(context: Option<&ContextHandle>) -> *const c_char {
    context.map_or(ptr::null(), |handle| handle.target.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn solver_context_destroy(context: Option<Box<ContextHandle>>) {
    drop(context);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_problem_create_convolution(
    convolution: *const ConvolutionArgs,
    problem: Out<'_, Box<Problem>>,
) -> Status {
    guard(|| {
        // SAFETY: the header asks for a structure that states its size.
        let convolution = unsafe { read_tagged(convolution, "convolution") }?;
        required(problem, "problem")?.write(Problem::convolution(convolution.into())?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_problem_destroy(problem: Option<Box<Problem>>) {
    drop(problem);
}

#[unsafe(no_mangle)]
extern "C" fn solver_is_applicable(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    applicable: Out<'_, c_int>,
) -> Status {
    guard(|| {
        let (handle, problem) = (required(context, "context")?, required(problem, "problem")?);
        let answer = registry::find(id)?.solver.common().is_applicable(&handle.context, problem);
        required(applicable, "applicable")?.write(answer.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_workspace_size(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    bytes: Out<'_, usize>,
) -> Status {
    guard(|| {
        let (handle, problem) = (required(context, "context")?, required(problem, "problem")?);
        let answer = registry::find(id)?.workspace_size(&handle.context, problem)?;
        required(bytes, "bytes")?.write(answer);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_run(
    context: Option<&ContextHandle>,
    problem: Option<&Problem>,
    id: u32,
    args: *const RunArgs,
) -> Status {
    guard(|| {
        let (handle, problem) = (required(context, "context")?, required(problem, "problem")?);
        // SAFETY: the header asks for a structure that states its size, with a C string, a live
        // stream and the problem's tensors in it.
        unsafe {
            let args = read_tagged(args, "args")?;
            let config = optional_str(args.config, "args->config")?.filter(|text| !text.is_empty());
            registry::find(id)?.run(&handle.context, problem, config, &args.operands()?)
        }
    })
}
