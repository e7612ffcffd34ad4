//! What crosses between C and Rust: failures on the way out, pointers on the way in.

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char};
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Error, Result, Status};

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Where a C caller wants a result. It may be null, and what it holds is never read.
pub(super) type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// Turns a failure or a panic into a status, and keeps its message.
pub(super) fn guard(work: impl FnOnce() -> Result<()>) -> Status {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let reason = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error::new(Status::InternalError, format!("a bug in solver: {reason}")))
    });
    let Err(error) = result else { return Status::Success };
    // A thread that is ending may have lost its slot already.
    let _ = LAST_ERROR.try_with(|slot| slot.replace(c_string(&error.to_string())));
    error.status
}

pub(super) fn last_error() -> *const c_char {
    LAST_ERROR.try_with(|slot| slot.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}

pub(super) fn required<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Error::invalid(format!("`{name}` is NULL")))
}

/// # Safety
/// `text` must be null, or a C string that lives for `'a`.
pub(super) unsafe fn optional_str<'a>(text: *const c_char, name: &str) -> Result<Option<&'a str>> {
    // SAFETY: left to the caller.
    let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
    text.transpose().map_err(|_| Error::invalid(format!("`{name}` is not UTF-8")))
}

/// A C structure that starts with its own size.
///
/// # Safety
/// The first field must be a `usize`, and any bytes must be a valid value.
pub(super) unsafe trait SizeTagged: Sized {
    /// Its size in the first version of the header.
    const FIRST_SIZE: usize;
}

/// Copies a structure from a caller with an older or a newer header. Fields that the caller
/// lacks become zero; fields that this version lacks must be zero.
///
/// # Safety
/// `given` must be null, or readable for as many bytes as its first field says.
pub(super) unsafe fn read_tagged<T: SizeTagged>(given: *const T, name: &str) -> Result<T> {
    // SAFETY: the structure starts with its size.
    let size = *required(unsafe { given.cast::<usize>().as_ref() }, name)?;
    // The upper bound catches a size that was never set.
    if !(T::FIRST_SIZE..=4096).contains(&size) {
        return Err(Error::invalid(format!("`{name}->size` is {size}, not the structure's size")));
    }
    // SAFETY: the caller vouches for `size` bytes.
    let bytes = unsafe { std::slice::from_raw_parts(given.cast::<u8>(), size) };
    let (known, unknown) = bytes.split_at(size.min(size_of::<T>()));
    if unknown.iter().any(|&byte| byte != 0) {
        return Err(Error::invalid(format!("`{name}` sets fields that need a newer libsolver")));
    }
    let mut value = MaybeUninit::<T>::zeroed();
    // SAFETY: `known` is no longer than a `T`, and any bytes are a valid one.
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
        Ok(value.assume_init())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_status_and_a_message() {
        assert_eq!(guard(|| panic!("lost\0thread")), Status::InternalError);
        // SAFETY: the message lives until this thread's next failure.
        assert_eq!(unsafe { CStr::from_ptr(last_error()) }, c"a bug in solver: lost thread");
    }

    // SAFETY: it starts with a `usize`, and holds only numbers.
    unsafe impl SizeTagged for [usize; 3] {
        const FIRST_SIZE: usize = 16;
    }

    #[test]
    fn older_and_newer_structures_are_read() {
        // SAFETY: no size below is larger than the array.
        let read = |given: [usize; 4]| unsafe {
            read_tagged::<[usize; 3]>(given.as_ptr().cast(), "s").ok()
        };
        assert_eq!(read([16, 1, 2, 3]), Some([16, 1, 0]));
        assert_eq!(read([32, 1, 2, 0]), Some([32, 1, 2]));
        assert_eq!(read([32, 1, 2, 3]), None);
        assert_eq!(read([8, 1, 2, 3]), None);
    }
}
