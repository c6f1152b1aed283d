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
use std::cell::RefCell;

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
    /// Room for a tile and the sums, with registers of up to 64 bytes.
    static SCRATCH: RefCell<Buffer<f64>> =
        RefCell::new(Buffer::zeros((MASK_BITS + ROWS) * WIDTHS[3] * 8));
}

/// Writes the product if its shape and layout suit. No value decides that, and no row's result
/// depends on another row.
pub fn multiply<T: Real>(
    target: ArrayViewMut2<T>,
    write: Write,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
) -> Option<()> {
    let ((rows, depth), by_row) = (left.dim(), left.is_standard_layout());
    target.as_slice_memory_order().filter(|_| rows.min(depth) >= LEAST)?;
    let steps = if by_row { [depth, 1] } else { [1, rows] };
    let left = Left { values: left.to_slice_memory_order()?, steps };
    let right = right.to_slice()?;
    SCRATCH.with_borrow_mut(|scratch| {
        let scratch = cast_slice_mut(scratch);
        pulp::Arch::new().dispatch(Product { target, write, left, right, depth, scratch })
    })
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
        let mut halves = [[0u32; ROWS]; 2];
        for (halves, start) in halves.iter_mut().zip((0..count).step_by(32)) {
            let (halves, count) = (&mut halves[..masks.len()], 32.min(count - start));
            for at in 0..if self.steps[1] == 1 { 0 } else { count } {
                let column = self.starting_at(0, start + at).values;
                halves.iter_mut().zip(column).for_each(|(half, &value)| *half |= bit(value, at));
            }
            for (row, half) in halves.iter_mut().enumerate().filter(|_| self.steps[1] == 1) {
                let values = self.starting_at(row, start).values;
                let bits =
                    |values: &[T]| values.iter().zip(0..).fold(0, |all, (&x, at)| all | bit(x, at));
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

struct Product<'a, 'b, T> {
    target: ArrayViewMut2<'a, T>,
    write: Write,
    left: Left<'b, T>,
    right: &'b [T],
    depth: usize,
    scratch: &'b mut [T],
}

impl<T: Real> WithSimd for Product<'_, '_, T> {
    type Output = Option<()>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Option<()> {
        let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
        let needed = self.target.ncols().div_ceil(lanes);
        (lanes > 1 && needed >= WIDTHS[0]).then_some(())?;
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

impl<T: Real> Product<'_, '_, T> {
    #[inline(always)]
    fn run<S: Simd, const WIDTH: usize>(mut self, simd: S) {
        let ((rows, columns), line) = (self.target.dim(), size_of::<[T::Vector<S>; WIDTH]>());
        let (height, width) = (MASK_BITS.min(TILE_BYTES / line), line / size_of::<T>());
        let (tile, sums) = self.scratch.split_at_mut(MASK_BITS * width);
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
