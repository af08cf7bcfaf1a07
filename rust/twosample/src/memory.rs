//! Allocation of a call's largest buffers.

use crate::{Error, Result};

/// Zeros, or an error. Failing to allocate any other way aborts the process.
pub(crate) fn zeros<T: bytemuck::Zeroable>(what: &'static str, len: usize) -> Result<Vec<T>> {
    let buffer = bytemuck::allocation::try_zeroed_vec(len)
        .map_err(|()| Error::OutOfMemory { what, bytes: len.saturating_mul(size_of::<T>()) })?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(&buffer);
    Ok(buffer)
}

/// Faulting in small pages takes longer than filling them with kernel values.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(buffer: &[T]) {
    const PAGE: usize = 2 << 20;
    let start = buffer.as_ptr().cast::<u8>();
    let skipped = start.align_offset(PAGE);
    let bytes = size_of_val(buffer).saturating_sub(skipped) / PAGE * PAGE;
    if bytes > 0 {
        // SAFETY: the range lies within the buffer, and this advice changes none of its contents.
        unsafe { libc::madvise(start.add(skipped).cast_mut().cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}
