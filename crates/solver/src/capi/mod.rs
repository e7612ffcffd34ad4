//! The functions of `solver.h`, which documents them and states what callers must uphold.
//! They only translate; whatever can fail runs inside `guard`. This file has those that make and
//! describe things, and `solving` the rest.

mod boundary;
mod handle;
mod solving;
mod structs;
mod tensor;

use std::ffi::{c_char, c_int};
use std::ptr;

use rocsmith_target::Target;

use crate::context::Context;
use crate::error::{Error, Status};
use crate::problem::{Layout, Problem};
use crate::registry;
use boundary::{Out, guard, optional_str, read_tagged, required};
use handle::ContextHandle;
use structs::{ConvolutionArgs, GemmArgs, variant};
use tensor::Tensor;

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
unsafe extern "C" fn solver_id_named(name: *const c_char) -> u32 {
    // SAFETY: the header asks for a C string.
    let name = unsafe { optional_str(name, "name") }.ok().flatten();
    name.and_then(registry::named).map_or(0, |entry| entry.id)
}

#[unsafe(no_mangle)]
extern "C" fn solver_name(id: u32) -> *const c_char {
    registry::find(id).map_or(ptr::null(), |entry| entry.c_name().as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn solver_is_tunable(id: u32) -> c_int {
    registry::find(id).is_ok_and(|entry| entry.is_tunable()).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_context_create_for_target(
    target: *const c_char,
    compute_units: u32,
    context: Out<'_, Box<ContextHandle>>,
) -> Status {
    guard(|| {
        let context = required(context, "context")?;
        // SAFETY: the header asks for a C string.
        let target = required(unsafe { optional_str(target, "target") }?, "target")?;
        let target: Target = target.parse().map_err(Error::invalid)?;
        context.write(ContextHandle::new(Context::for_target(target, Some(compute_units))?));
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
extern "C" fn solver_tensor_4d(
    data_type: i32,
    layout: i32,
    n: i64,
    c: i64,
    h: i64,
    w: i64,
    tensor: Out<'_, Tensor>,
) -> Status {
    guard(|| {
        let layout = variant("layout", layout, &[Layout::ChannelsFirst, Layout::ChannelsLast])?;
        required(tensor, "tensor")?.write(Tensor::packed(data_type, layout, [n, c, h, w])?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_problem_create_convolution(
    convolution: *const ConvolutionArgs,
    problem: Out<'_, Box<Problem>>,
) -> Status {
    guard(|| {
        // SAFETY: the header asks for a structure that states its size.
        let convolution = unsafe { read_tagged(convolution, "convolution") }?.convolution()?;
        required(problem, "problem")?.write(Problem::convolution(convolution)?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_problem_create_fused(
    convolution: *const ConvolutionArgs,
    activation: i32,
    problem: Out<'_, Box<Problem>>,
) -> Status {
    guard(|| {
        // SAFETY: the header asks for a structure that states its size.
        let convolution = unsafe { read_tagged(convolution, "convolution") }?.convolution()?;
        let fused = Problem::fused(convolution, structs::activation(activation)?)?;
        required(problem, "problem")?.write(fused.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn solver_problem_create_gemm(
    gemm: *const GemmArgs,
    problem: Out<'_, Box<Problem>>,
) -> Status {
    guard(|| {
        // SAFETY: the header asks for a structure that states its size.
        let gemm = unsafe { read_tagged(gemm, "gemm") }?.gemm()?;
        required(problem, "problem")?.write(Problem::gemm(gemm)?.into());
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn solver_problem_destroy(problem: Option<Box<Problem>>) {
    drop(problem);
}
