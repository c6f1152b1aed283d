//! Serves encoded rows to a network, from a copy made for random access or straight from the
//! caller's columns.

use super::encoder::Expansion;
use super::{Columns, Encoder, Entries, SparseRows};
use crate::linalg::{Buffer, Layout};
use crate::parallel;
use crate::real::Real;
use std::ops::Range;

pub struct Features<T> {
    pub encoder: Encoder,
    expansion: Expansion<T>,
    /// The base inputs, row by row.
    copy: Option<Buffer<T>>,
    sparse: Option<SparseRows<T>>,
}

impl<T: Real> Features<T> {
    /// Copies no dense column, and serves only runs of consecutive rows.
    pub fn streamed(encoder: Encoder, x: &Columns) -> Self {
        let sparse = encoder.sparse.as_ref().map(|inputs| SparseRows::new(inputs, x));
        Self { expansion: Expansion::new(&encoder), encoder, copy: None, sparse }
    }

    /// The sparse inputs of `rows`, if there are any.
    pub fn entries<'a>(&'a self, rows: &'a [u32]) -> Option<Entries<'a, T>> {
        self.sparse.as_ref().map(|all| Entries { all, rows })
    }

    pub fn copied(encoder: Encoder, x: &Columns) -> Self {
        // A tile of this size is transposed within the first cache level.
        const ROWS: usize = 256;
        const INPUTS: usize = 16;
        let width = encoder.base_width();
        let mut copy = Buffer::zeros(x.rows() * width);
        parallel::each(copy.chunks_mut(ROWS * width.max(1)).enumerate(), |(index, target)| {
            let mut tile = [T::zero(); ROWS * INPUTS];
            let rows = index * ROWS..index * ROWS + target.len() / width;
            for first in (0..width).step_by(INPUTS) {
                let inputs = first..width.min(first + INPUTS);
                encoder.encode(x, rows.clone(), inputs.clone(), ROWS, &mut tile);
                for (row, target) in target.chunks_exact_mut(width).enumerate() {
                    for (target, source) in
                        target[inputs.clone()].iter_mut().zip(tile.as_chunks::<ROWS>().0)
                    {
                        *target = source[row];
                    }
                }
            }
        });
        Self { copy: Some(copy), ..Self::streamed(encoder, x) }
    }

    pub fn layout(&self) -> Layout {
        if self.copy.is_some() { Layout::RowMajor } else { Layout::ColumnMajor }
    }

    /// Writes the inputs of `rows` in this source's layout.
    pub fn fill(&self, x: &Columns, rows: &[u32], inputs: &mut [T]) {
        let Some(copy) = &self.copy else {
            let first = rows[0] as usize;
            return self.fill_run(x, first..first + rows.len(), rows.len(), inputs);
        };
        let base = self.encoder.base_width();
        let values = |row: u32| &copy[row as usize * base..][..base];
        // Touching every row first lets their cache misses overlap, which copying them does not.
        let lines = rows.iter().flat_map(|&row| values(row).iter().step_by(16).take(4));
        std::hint::black_box(lines.fold(T::zero(), |total, &value| total + value));
        for (target, &row) in inputs.chunks_exact_mut(self.encoder.width().max(1)).zip(rows) {
            target[..base].copy_from_slice(values(row));
        }
        self.expansion.apply(inputs, Layout::RowMajor);
    }

    /// Writes each input of `rows` at the start of its own run of `stride` values.
    pub fn fill_run(&self, x: &Columns, rows: Range<usize>, stride: usize, inputs: &mut [T]) {
        self.encoder.encode(x, rows, 0..self.encoder.base_width(), stride, inputs);
        self.expansion.apply(inputs, Layout::ColumnMajor);
    }
}
