//! Two products with a vector, for the biases and for a single output. `gemm` has loops for them
//! that suit long rows, and on a layer's short ones take as long as its full products.

use super::Write;
use crate::real::{Real, vectorised};
use ndarray::{ArrayView2, ArrayViewMut2};

const LANES: usize = 16;
const SHORT: usize = 256;

/// Where each run of `LANES` values of a row starts. The last may overlap the one before.
#[inline(always)]
fn runs(width: usize) -> impl Iterator<Item = usize> {
    (0..width.div_ceil(LANES)).map(move |run| (run * LANES).min(width - LANES))
}

/// Writes the product if it is one of the two, and its parts are contiguous.
pub fn multiply<T: Real>(
    target: ArrayViewMut2<T>,
    write: Write,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
) -> Option<()> {
    let by_column = target.nrows() > 1 && target.t().is_standard_layout();
    let (target, left, right) = match by_column {
        true => (target.reversed_axes(), right.t(), left.t()),
        false => (target, left.view(), right.view()),
    };
    let ((rows, depth), width) = (left.dim(), right.ncols());
    if width < LANES || rows.min(depth) != 1 {
        return None;
    }
    let (target, left, right) = (target.into_slice()?, left.to_slice()?, right.to_slice()?);
    match (rows, write) {
        (1, _) if width <= SHORT => vectorised!(weighted_rows(target, write, left, right)),
        (2.., Write::Replace) => vectorised!(outer(target, left, right)),
        _ => return None,
    }
    Some(())
}

#[inline(always)]
fn weighted_rows<T: Real>(target: &mut [T], write: Write, weights: &[T], matrix: &[T]) {
    let (width, mut done) = (target.len(), 0);
    for start in runs(width) {
        let mut totals = [T::zero(); LANES];
        for (row, &weight) in matrix.chunks_exact(width).zip(weights) {
            let row = &row[start..][..LANES];
            for lane in 0..LANES {
                totals[lane] += weight * row[lane];
            }
        }
        for (value, &total) in target[done..].iter_mut().zip(&totals[done - start..]) {
            *value = if write == Write::Add { *value + total } else { total };
        }
        done = start + LANES;
    }
}

#[inline(always)]
fn outer<T: Real>(target: &mut [T], column: &[T], row: &[T]) {
    for (line, &factor) in target.chunks_exact_mut(row.len()).zip(column) {
        for start in runs(row.len()) {
            let run = &row[start..][..LANES];
            let products: [T; LANES] = std::array::from_fn(|lane| factor * run[lane]);
            line[start..][..LANES].copy_from_slice(&products);
        }
    }
}
