//! Large arrays: how they are allocated, aligned and fetched.

use crate::parallel;
use crate::real::Real;
use std::alloc::{GlobalAlloc, Layout, System};
use std::ops::{Deref, DerefMut};

const LINE: usize = 64;
const PAGE: usize = 1 << 12;
const HUGE_PAGE: usize = 1 << 21;

/// Asks Linux to back the whole huge pages within `bytes` of `start` as such. They cost a fraction
/// of small ones to map, and to read at random.
#[allow(unsafe_code)]
fn advise(start: *mut u8, bytes: usize) -> *mut u8 {
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let length = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 && !start.is_null() {
        // SAFETY: this advice changes no contents, at any address. The kernel may decline it.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(start.wrapping_add(skipped).cast(), length, libc::MADV_HUGEPAGE);
        }
    }
    start
}

/// The system's allocator, with huge pages for large arrays.
pub struct HugePages;

// SAFETY: every call goes to the system's allocator unchanged, and its answer comes back unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        advise(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, start: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        advise(unsafe { System.realloc(start, layout, bytes) }, bytes)
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        unsafe { System.dealloc(start, layout) }
    }
}

/// Readies a large, fresh array, whose contents do not matter yet. Threads map their own parts
/// here: if two met at a new page later, both would clear it.
pub fn map_pages<T: Real>(values: &mut [T]) {
    if size_of_val(values) < 2 * HUGE_PAGE {
        return;
    }
    let skipped = advise(values.as_mut_ptr().cast(), size_of_val(values)).align_offset(HUGE_PAGE);
    let (start, pages) = values.split_at_mut(skipped / size_of::<T>());
    let parts = pages.chunks_mut(HUGE_PAGE / size_of::<T>());
    let touch = |part: &mut [T]| {
        part.iter_mut().step_by(PAGE / size_of::<T>()).for_each(|value| *value = T::zero());
    };
    parallel::both(|| touch(start), || parallel::each(parts, touch));
}

/// Starts to fetch `values` into cache. The processor foresees a long run, but not a jump.
#[allow(unsafe_code)]
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    for _value in values.iter().step_by(LINE / size_of::<T>()) {
        // SAFETY: every x86-64 processor has this hint, which reads nothing and cannot fault.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(_value).cast());
        }
    }
}

/// Zeros that start on a cache line, so that no vector load straddles two.
pub struct Buffer<T> {
    storage: Vec<T>,
    start: usize,
}

impl<T: Real> Buffer<T> {
    pub fn zeros(len: usize) -> Self {
        let mut storage = vec![T::zero(); len + LINE / size_of::<T>()];
        let start = storage.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        storage.truncate(start + len);
        map_pages(&mut storage);
        Self { storage, start }
    }

    pub fn from_wide(values: &[f64]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer.iter_mut().zip(values).for_each(|(to, &from)| *to = T::of(from));
        buffer
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..]
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..]
    }
}
