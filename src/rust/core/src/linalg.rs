//! Matrices in memory and every product of them. The package's only `unsafe` is here.

use crate::real::{Real, vectorised};
use ndarray::{ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2};
use std::ops::{Deref, DerefMut};

#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Replace,
    Add,
}

/// Row and column strides. That of an axis of length one is arbitrary, and 1 lets `gemm` choose
/// its matrix-vector kernels.
fn strides(shape: &[usize], strides: &[isize]) -> [isize; 2] {
    [0, 1].map(|axis| if shape[axis] == 1 { 1 } else { strides[axis] })
}

/// Writes `left * right` to `target`, on the calling thread.
#[allow(unsafe_code)]
pub fn multiply<T: Real>(
    mut target: ArrayViewMut2<T>,
    write: Write,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
) {
    let ((rows, columns), depth) = (target.dim(), left.ncols());
    assert!(left.nrows() == rows && right.dim() == (depth, columns));
    let [target_row, target_column] = strides(target.shape(), target.strides());
    let [left_row, left_column] = strides(left.shape(), left.strides());
    let [right_row, right_column] = strides(right.shape(), right.strides());
    // SAFETY: gemm offers only a pointer interface. Each pointer comes with the shape and strides
    // of its own view, which the assertion shows to conform, so every access is within that view.
    // `target` is borrowed uniquely and so overlaps neither factor. T is f32 or f64.
    unsafe {
        gemm::gemm(
            rows,
            columns,
            depth,
            target.as_mut_ptr(),
            target_column,
            target_row,
            write == Write::Add,
            left.as_ptr(),
            left_column,
            left_row,
            right.as_ptr(),
            right_column,
            right_row,
            T::one(),
            T::one(),
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}

/// Converts each value of `source` into `target`.
#[inline(always)]
pub fn convert<A: Copy, B>(
    source: ArrayView1<A>,
    mut target: ArrayViewMut1<B>,
    f: impl Fn(A) -> B,
) {
    match (source.as_slice(), target.as_slice_mut()) {
        (Some(source), Some(target)) => {
            vectorised!(for (to, &from) in target.iter_mut().zip(source) {
                *to = f(from);
            })
        }
        _ => target.zip_mut_with(&source, |to, &from| *to = f(from)),
    }
}

/// Asks Linux to back a large, fresh array with huge pages. Touching it for the first time then
/// costs a fraction, and so does reading rows from it at random.
#[allow(unsafe_code)]
pub fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 1 << 21;
    let skipped = values.as_ptr().addr().wrapping_neg() % HUGE_PAGE;
    let length = size_of_val(values).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range is whole pages inside `values`, and the advice changes no contents.
        // If the kernel declines, nothing happens.
        #[cfg(target_os = "linux")]
        unsafe {
            libc::madvise(
                values.as_mut_ptr().byte_add(skipped).cast(),
                length,
                libc::MADV_HUGEPAGE,
            );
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
        const LINE: usize = 64;
        let mut storage = vec![T::zero(); len + LINE / size_of::<T>()];
        let start = storage.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        storage.truncate(start + len);
        prefer_huge_pages(&mut storage);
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

/// The order of a rows x units matrix in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A row's units are adjacent.
    ByRow,
    /// A unit's rows are adjacent, which fills vector registers however narrow the layer.
    ByUnit,
}

impl Layout {
    fn shape(self, rows: usize, units: usize) -> ndarray::Shape<ndarray::Ix2> {
        ndarray::ShapeBuilder::set_f((rows, units), self == Self::ByUnit)
    }

    /// Fills a matrix with copies of one row.
    pub fn repeat_row<T: Copy>(self, row: &[T], matrix: &mut [T]) {
        if self == Self::ByUnit || row.len() == 1 {
            let units = matrix.chunks_exact_mut(matrix.len() / row.len());
            return units.zip(row).for_each(|(unit, &value)| unit.fill(value));
        }
        matrix[..row.len()].copy_from_slice(row);
        let mut filled = row.len();
        while filled < matrix.len() {
            // A short source stays in the first cache level.
            let more = filled.min(matrix.len() - filled).min(row.len() * 16);
            matrix.copy_within(..more, filled);
            filled += more;
        }
    }

    pub fn view<T>(self, values: &[T], rows: usize, units: usize) -> ArrayView2<'_, T> {
        ArrayView2::from_shape(self.shape(rows, units), values).expect("the buffer holds the view")
    }

    pub fn view_mut<T>(self, values: &mut [T], rows: usize, units: usize) -> ArrayViewMut2<'_, T> {
        ArrayViewMut2::from_shape(self.shape(rows, units), values)
            .expect("the buffer holds the view")
    }
}
