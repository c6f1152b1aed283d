//! Every matrix product, and the only `unsafe` in the package.

use crate::real::Real;
use ndarray::{ArrayView2, ArrayViewMut2};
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

    pub fn view<T>(self, values: &[T], rows: usize, units: usize) -> ArrayView2<'_, T> {
        ArrayView2::from_shape(self.shape(rows, units), values).expect("the buffer holds the view")
    }

    pub fn view_mut<T>(self, values: &mut [T], rows: usize, units: usize) -> ArrayViewMut2<'_, T> {
        ArrayViewMut2::from_shape(self.shape(rows, units), values)
            .expect("the buffer holds the view")
    }
}
