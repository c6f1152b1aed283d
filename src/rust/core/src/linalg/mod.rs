//! Matrices in memory and every product of them. The package's only `unsafe` is here.

mod memory;
mod sparse;
mod thin;

pub use memory::{Buffer, HugePages, map_pages, prefetch};

use crate::real::{Real, vectorised};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut1, ArrayViewMut2, s};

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

/// The AVX-512 kernels read four whole cache lines at a time, so a packed copy gains them nothing.
#[cfg(target_arch = "x86_64")]
fn skip_needless_packing() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| {
        if pulp::x86::V4::is_available() {
            gemm::set_lhs_packing_threshold_single_thread(usize::MAX);
        }
    });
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
    if thin::multiply(target.view_mut(), write, left, right).is_some() {
        return;
    }
    #[cfg(target_arch = "x86_64")]
    skip_needless_packing();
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

/// As [`multiply`], in little over half the time, for a product that is known to be symmetric.
pub fn multiply_symmetric<T: Real>(
    mut target: ArrayViewMut2<T>,
    write: Write,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
) {
    let size = target.nrows();
    let band = (size / 8).next_power_of_two().clamp(64 / size_of::<T>(), 64);
    for first in (0..size).step_by(band) {
        let (rows, columns) = (first..size, first..size.min(first + band));
        let part = target.slice_mut(s![rows.clone(), columns.clone()]);
        multiply(part, write, left.slice(s![rows, ..]), right.slice(s![.., columns]));
    }
    mirror_lower(target);
}

pub fn mirror_lower<T: Copy>(mut matrix: ArrayViewMut2<T>) {
    for row in 0..matrix.nrows() {
        (0..row).for_each(|column| matrix[(column, row)] = matrix[(row, column)]);
    }
}

/// How many of a left factor's values are zero.
#[derive(Clone, Copy, PartialEq)]
pub enum Zeros {
    Few,
    /// About half, or more.
    Many,
}

impl Zeros {
    /// As [`multiply`], skipping the zeros where that is faster.
    pub fn multiply<T: Real>(
        self,
        mut target: ArrayViewMut2<T>,
        write: Write,
        left: ArrayView2<T>,
        right: ArrayView2<T>,
    ) {
        assert!(left.nrows() == target.nrows() && right.dim() == (left.ncols(), target.ncols()));
        let skipped = self == Self::Many
            && sparse::Product::new(target.view_mut(), write, left.view(), right.view())
                .and_then(|product| pulp::Arch::new().dispatch(product))
                .is_some();
        if !skipped {
            multiply(target, write, left, right);
        }
    }
}

/// The inverse of the lower Cholesky factor of a symmetric matrix, if that is positive definite.
pub fn inverse_root(matrix: ArrayView2<f64>) -> Option<Array2<f64>> {
    let size = matrix.nrows();
    let cholesky =
        faer::MatRef::from_column_major_slice(matrix.as_slice_memory_order()?, size, size)
            .llt(faer::Side::Lower)
            .ok()?;
    let mut root = vec![0.0; size * size];
    let target = faer::MatMut::from_column_major_slice_mut(&mut root, size, size);
    faer::linalg::triangular_inverse::invert_lower_triangular(target, cholesky.L(), faer::Par::Seq);
    Array2::from_shape_vec(Layout::ColumnMajor.shape(size, size), root).ok()
}

/// Writes the transpose of `source`, whose rows have `width` values, from its column `first` on.
pub fn transpose<T: Copy>(source: &[T], width: usize, first: usize, target: &mut [T]) {
    // A few rows at a time stay in cache, even when their stride maps them to one set.
    const ROWS: usize = 8;
    let height = source.len() / width;
    let bands = source.chunks_exact(ROWS * width);
    let (rest, done) = (bands.remainder(), bands.len() * ROWS);
    for (band, rows) in bands.enumerate() {
        let rows: [&[T]; ROWS] = std::array::from_fn(|row| &rows[row * width..][..width]);
        for (line, column) in target.chunks_exact_mut(height).zip(first..width) {
            line[band * ROWS..][..ROWS].copy_from_slice(&rows.map(|row| row[column]));
        }
    }
    for (row, values) in (done..).zip(rest.chunks_exact(width)) {
        for (line, &value) in target.chunks_exact_mut(height).zip(&values[first..]) {
            line[row] = value;
        }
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

/// The order of a rows x units matrix in memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// A row's units are adjacent.
    RowMajor,
    /// A unit's rows are adjacent, which fills vector registers however narrow the layer.
    ColumnMajor,
}

impl Layout {
    fn shape(self, rows: usize, units: usize) -> ndarray::Shape<ndarray::Ix2> {
        ndarray::ShapeBuilder::set_f((rows, units), self == Self::ColumnMajor)
    }

    /// Fills a matrix with copies of one row.
    pub fn repeat_row<T: Copy>(self, row: &[T], matrix: &mut [T]) {
        if self == Self::ColumnMajor || row.len() == 1 {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Small whole numbers, whose products add up exactly in any order.
    fn numbers(len: usize, seed: usize) -> Vec<f32> {
        (0..len).map(|at| ((at * 7919 + seed) % 13) as f32 - 6.0).collect()
    }

    #[test]
    fn products_of_every_shape_and_layout_match_ndarray() {
        const SIZES: [usize; 6] = [1, 3, 16, 37, 64, 257];
        for case in 0..SIZES.len().pow(3) {
            let [rows, depth, columns] = [1, 6, 36].map(|step| SIZES[case / step % 6]);
            for choice in (0..16).filter(|_| rows * depth * columns < 200_000) {
                let layout =
                    |bit: usize| [Layout::RowMajor, Layout::ColumnMajor][(choice >> bit) & 1];
                let write = [Write::Replace, Write::Add][choice >> 3];
                let (left, right) = (numbers(rows * depth, 1), numbers(depth * columns, 2));
                let left = layout(0).view(&left, rows, depth);
                let right = layout(1).view(&right, depth, columns);
                let mut target = numbers(rows * columns, 3);
                let mut target = layout(2).view_mut(&mut target, rows, columns);
                let expected = left.dot(&right) + &target * f32::from(write == Write::Add);
                multiply(target.view_mut(), write, left, right);
                assert_eq!(target, expected, "{rows} x {depth} x {columns}, choice {choice}");
            }
        }
    }

    #[test]
    fn symmetric_products_match_ndarray() {
        for (rows, size) in [(1, 1), (5, 16), (40, 17), (1, 70), (9, 300)] {
            let values = numbers(rows * size, 1);
            let x = Layout::ColumnMajor.view(&values, rows, size);
            let mut target = Array2::ones((size, size));
            multiply_symmetric(target.view_mut(), Write::Add, x.t(), x);
            assert_eq!(target, x.t().dot(&x) + 1.0);
        }
    }

    #[test]
    fn a_transpose_can_be_written_in_bands() {
        for (height, width) in [(1, 5), (8, 1), (19, 7), (32, 33)] {
            let (source, mut target) = (numbers(height * width, 4), vec![0.0; height * width]);
            for (band, target) in target.chunks_mut(3 * height).enumerate() {
                transpose(&source, width, 3 * band, target);
            }
            let expected = Layout::RowMajor.view(&source, height, width);
            assert_eq!(Layout::ColumnMajor.view(&target, height, width), expected);
        }
    }
}
