//! A product that skips the zeros in its left factor. ReLU zeroes half or more of a layer's values
//! and gradients, in new places at every step. No library's sparse format can be built that often.
//!
//! A tile of the right factor stays in the first cache level. Each row of the left has a bit mask
//! of where it is not zero, and adds up those lines of the tile in registers.

use super::{Buffer, Write};
use crate::real::Real;
use ndarray::{ArrayView2, ArrayViewMut2, s};
use pulp::bytemuck::{Zeroable, cast_slice_mut};
use pulp::{Simd, WithSimd};
use std::cell::Cell;

/// The registers that a tile's line may fill. With fewer, each sum would wait for its last
/// addition, and the dense product would win. With more, they would not all fit.
const WIDTHS: [usize; 4] = [7, 8, 10, 13];
const TILE_BYTES: usize = 26 << 10;
const MASK_BITS: usize = u64::BITS as usize;
/// The left factor is taken this many rows, and this many tiles deep, at a time.
const ROWS: usize = 256;
const TILES: usize = 8;
/// Fewer rows would not repay copying the tiles, nor a smaller depth storing the sums.
const LEAST: usize = 32;

thread_local! {
    /// Room for a tile and the sums, which is too large to clear for each product.
    static SCRATCH: Cell<Option<Buffer<f64>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy)]
struct Left<'a, T> {
    values: &'a [T],
    /// To the next row, and to the next column.
    steps: [usize; 2],
}

impl<T: Real> Left<'_, T> {
    #[inline(always)]
    fn starting_at(self, row: usize, column: usize) -> Self {
        Self { values: &self.values[row * self.steps[0] + column * self.steps[1]..], ..self }
    }

    /// Marks which of each row's first `count` values are not zero. Halves of 32 bits fill the
    /// same lanes as the values, which lets these loops be vectorised.
    #[inline(always)]
    fn mask(self, count: usize, masks: &mut [u64]) {
        let bit = |value: T, at: usize| if value != T::zero() { 1u32 << at } else { 0 };
        let bits = |run: &[T]| run.iter().zip(0..).fold(0, |all, (&x, at)| all | bit(x, at));
        let mut halves = [[0u32; ROWS]; 2];
        for (halves, start) in halves.iter_mut().zip((0..count).step_by(32)) {
            let (halves, count) = (&mut halves[..masks.len()], 32.min(count - start));
            if self.steps[1] > 1 {
                for at in 0..count {
                    let column = self.starting_at(0, start + at).values;
                    halves.iter_mut().zip(column).for_each(|(half, &x)| *half |= bit(x, at));
                }
                continue;
            }
            for (row, half) in halves.iter_mut().enumerate() {
                let values = self.starting_at(row, start).values;
                *half = match values.first_chunk::<32>() {
                    Some(run) => bits(run) & (u32::MAX >> (32 - count)),
                    None => bits(&values[..count]),
                };
            }
        }
        for ((mask, &low), &high) in masks.iter_mut().zip(&halves[0]).zip(&halves[1]) {
            *mask = u64::from(low) | u64::from(high) << 32;
        }
    }
}

/// Running it gives `None` if the dense product would be faster. Only the shape decides that, and
/// no row's result depends on another row.
pub struct Product<'a, T> {
    target: ArrayViewMut2<'a, T>,
    write: Write,
    left: Left<'a, T>,
    right: &'a [T],
    depth: usize,
}

impl<T: Real> WithSimd for Product<'_, T> {
    type Output = Option<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<()> {
        let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
        let needed = self.target.ncols().div_ceil(lanes);
        // Processors with narrower registers multiply faster than they load, and would lose here.
        (size_of::<T::Vector<S>>() >= 32 && needed >= WIDTHS[0]).then_some(())?;
        // A line costs a load for each register, and about two more.
        let width = WIDTHS.into_iter().min_by_key(|&width| needed.div_ceil(width) * (width + 2))?;
        match WIDTHS.binary_search(&width) {
            Ok(0) => self.run::<S, { WIDTHS[0] }>(simd),
            Ok(1) => self.run::<S, { WIDTHS[1] }>(simd),
            Ok(2) => self.run::<S, { WIDTHS[2] }>(simd),
            _ => self.run::<S, { WIDTHS[3] }>(simd),
        }
        Some(())
    }
}

impl<'a, T: Real> Product<'a, T> {
    /// All three matrices must be contiguous, and `right` row-major.
    pub fn new(
        target: ArrayViewMut2<'a, T>,
        write: Write,
        left: ArrayView2<'a, T>,
        right: ArrayView2<'a, T>,
    ) -> Option<Self> {
        let (rows, depth) = left.dim();
        target.as_slice_memory_order().filter(|_| rows.min(depth) >= LEAST)?;
        let steps = if left.is_standard_layout() { [depth, 1] } else { [1, rows] };
        let left = Left { values: left.to_slice_memory_order()?, steps };
        Some(Self { target, write, left, right: right.to_slice()?, depth })
    }

    #[inline(always)]
    fn run<S: Simd, const WIDTH: usize>(mut self, simd: S) {
        let ((rows, columns), line) = (self.target.dim(), size_of::<[T::Vector<S>; WIDTH]>());
        let (height, width) = (MASK_BITS.min(TILE_BYTES / line), line / size_of::<T>());
        let room = || Buffer::zeros((MASK_BITS + ROWS) * size_of::<[S::f64s; WIDTHS[3]]>() / 8);
        let mut scratch = SCRATCH.take().unwrap_or_else(room);
        let (tile, sums) = cast_slice_mut(&mut scratch).split_at_mut(MASK_BITS * width);
        let mut masks = [[0; ROWS]; TILES];
        for first_row in (0..rows).step_by(ROWS) {
            let band = first_row..rows.min(first_row + ROWS);
            let sums = &mut sums[..band.len() * width];
            for first in (0..self.depth).step_by(TILES * height) {
                let starts = (first..self.depth).step_by(height);
                for (masks, start) in masks.iter_mut().zip(starts.clone()) {
                    let left = self.left.starting_at(first_row, start);
                    left.mask(height.min(self.depth - start), &mut masks[..band.len()]);
                }
                for column in (0..columns).step_by(width) {
                    let part = column..columns.min(column + width);
                    for (masks, start) in masks.iter().zip(starts.clone()) {
                        let lines = self.right[start * columns..].chunks(columns).take(height);
                        for (line, source) in tile.chunks_exact_mut(width).zip(lines) {
                            match part.len() == width {
                                true => line.copy_from_slice(&source[column..][..width]),
                                false => line[..part.len()].copy_from_slice(&source[column..]),
                            }
                        }
                        let left = self.left.starting_at(first_row, start);
                        add_tile::<T, S, WIDTH>(simd, left, masks, tile, start == first, sums);
                    }
                    let target = self.target.slice_mut(s![band.clone(), part]);
                    store(sums, width, if first == 0 { self.write } else { Write::Add }, target);
                }
            }
        }
        SCRATCH.set(Some(scratch));
    }
}

#[inline(always)]
fn add_tile<T: Real, S: Simd, const WIDTH: usize>(
    simd: S,
    left: Left<T>,
    masks: &[u64],
    tile: &mut [T],
    is_first: bool,
    sums: &mut [T],
) {
    let lines = |values| cast_slice_mut::<T, T::Vector<S>>(values).as_chunks_mut::<WIDTH>().0;
    let tile = &lines(tile)[..MASK_BITS];
    for (row, (sums, &(mut mask))) in lines(sums).iter_mut().zip(masks).enumerate() {
        let values = left.starting_at(row, 0).values;
        let mut totals = if is_first { [Zeroable::zeroed(); WIDTH] } else { *sums };
        while mask != 0 {
            let at = mask.trailing_zeros() as usize;
            let factor = values[at * left.steps[1]].splat(simd);
            for (total, &line) in totals.iter_mut().zip(&tile[at]) {
                *total = T::mul_add_lanes(simd, factor, line, *total);
            }
            mask &= mask - 1;
        }
        *sums = totals;
    }
}

/// `sums` has rows of `width` values, of which `target` takes the first.
#[inline(always)]
fn store<T: Real>(sums: &[T], width: usize, write: Write, mut target: ArrayViewMut2<T>) {
    let (rows, by_row) = (sums.chunks_exact(width), target.strides()[1] == 1);
    let lanes = if by_row { target.rows_mut() } else { target.columns_mut() };
    for (at, lane) in lanes.into_iter().enumerate() {
        let lane = lane.into_slice().expect("the target is contiguous").iter_mut();
        match (by_row, write) {
            (true, Write::Add) => lane.zip(&sums[at * width..]).for_each(|(to, &sum)| *to += sum),
            (true, _) => lane.zip(&sums[at * width..]).for_each(|(to, &sum)| *to = sum),
            (false, Write::Add) => lane.zip(rows.clone()).for_each(|(to, row)| *to += row[at]),
            (false, _) => lane.zip(rows.clone()).for_each(|(to, row)| *to = row[at]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::linalg::Layout::{ColumnMajor, RowMajor};
    use rand::{RngExt, SeedableRng};

    /// Returns how many of the random shapes the product took on.
    fn agrees_with_ndarray<T: Real>(run: impl Fn(Product<T>) -> Option<()>) -> usize {
        // Another instruction set may have left less room.
        SCRATCH.take();
        let mut rng = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let mut case = |index: usize| {
            let mut sizes = [(); 3].map(|()| rng.random_range(LEAST..120));
            sizes[index % 3] = rng.random_range(LEAST..600);
            let [rows, depth, columns] = sizes;
            // Small whole numbers add up exactly in any order.
            let mut draw = |len: usize, share: f64| -> Vec<T> {
                let mut one = || rng.random_range(-6..7) * i32::from(rng.random_bool(share));
                (0..len).map(|_| T::of(one().into())).collect()
            };
            let left = draw(rows * depth, [0.0, 0.05, 0.5, 0.5, 1.0][index % 5]);
            let (right, mut target) = (draw(depth * columns, 1.0), draw(rows * columns, 1.0));
            let layout = |bit: usize| [RowMajor, ColumnMajor][(index >> bit) & 1];
            let (left, right) =
                (layout(0).view(&left, rows, depth), RowMajor.view(&right, depth, columns));
            let mut target = layout(1).view_mut(&mut target, rows, columns);
            let (write, kept) = [(Write::Replace, 0.0), (Write::Add, 1.0)][(index >> 2) & 1];
            let expected = left.dot(&right) + &target * T::of(kept);
            run(Product::new(target.view_mut(), write, left, right)?)?;
            assert!(target == expected, "{rows} x {depth} x {columns}, case {index}");
            Some(())
        };
        (0..48).filter_map(&mut case).count()
    }

    #[test]
    fn products_are_exact_in_registers_of_every_size() {
        assert!(agrees_with_ndarray::<f32>(|product| pulp::Scalar256b.vectorize(product)) > 30);
        assert!(agrees_with_ndarray::<f32>(|product| pulp::Scalar512b.vectorize(product)) > 15);
        assert!(agrees_with_ndarray::<f64>(|product| pulp::Scalar512b.vectorize(product)) > 30);
        agrees_with_ndarray::<f32>(|product| pulp::Arch::new().dispatch(product));
        agrees_with_ndarray::<f64>(|product| pulp::Arch::new().dispatch(product));
    }
}
