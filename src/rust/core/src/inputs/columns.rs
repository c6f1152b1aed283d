//! Predictors, borrowed from the caller in the form that it holds them.

use crate::error::{Result, require};
use crate::linalg::prefetch;
use std::borrow::Cow;
use std::ops::Range;

pub const MOST_ROWS: usize = (1 << 30) - 1;

/// One or more whole columns. NaN, or a negative code, means missing.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    /// Column after column.
    Dense(&'a [f64]),
    /// Indicators of `width` levels. Code k is a one in the k-th column, and code 0 is all zeros.
    Codes { codes: &'a [i32], width: usize },
    /// Column j has the entries `starts[j]..starts[j + 1]`, in order of row.
    Sparse { starts: &'a [i32], rows: &'a [i32], values: &'a [f64] },
}

#[derive(Clone, Copy)]
pub enum Column<'a> {
    Dense(&'a [f64]),
    Level { codes: &'a [i32], level: i32 },
    Sparse { rows: &'a [i32], values: &'a [f64] },
}

impl<'a> Column<'a> {
    /// Says that `range` will soon be read.
    #[inline(always)]
    pub fn prefetch(self, range: Range<usize>) {
        if let Self::Dense(values) = self {
            prefetch(&values[range]);
        }
    }

    /// The values of `range`. Only a column that is not dense writes them to `scratch`.
    #[inline(always)]
    pub fn read<'b>(self, range: Range<usize>, scratch: &'b mut [f64]) -> &'b [f64]
    where
        'a: 'b,
    {
        match self {
            Self::Dense(values) => return &values[range],
            Self::Level { codes, level } => {
                for (value, &code) in scratch.iter_mut().zip(&codes[range.clone()]) {
                    *value = if code < 0 { f64::NAN } else { f64::from(code == level) };
                }
            }
            Self::Sparse { rows, values } => {
                scratch[..range.len()].fill(0.0);
                let before = |end: usize| rows.partition_point(|&row| (row as usize) < end);
                for entry in before(range.start)..before(range.end) {
                    scratch[rows[entry] as usize - range.start] = values[entry];
                }
            }
        }
        &scratch[..range.len()]
    }
}

pub struct Columns<'a> {
    rows: usize,
    /// Each with the columns that it holds.
    blocks: Vec<(Range<usize>, Block<'a>)>,
    columns: Vec<Column<'a>>,
}

impl<'a> Columns<'a> {
    pub fn new(rows: usize, blocks: &[Block<'a>]) -> Result<Self> {
        require((1..=MOST_ROWS).contains(&rows), "There must be from 1 to 1,073,741,823 rows.")?;
        let mut all = Self { rows, blocks: Vec::new(), columns: Vec::new() };
        for &block in blocks {
            let first = all.width();
            require(all.push(block).is_some(), "The predictors are not whole columns.")?;
            all.blocks.push((first..all.width(), block));
        }
        Ok(all)
    }

    fn push(&mut self, block: Block<'a>) -> Option<()> {
        match block {
            Block::Dense(values) => {
                values.len().is_multiple_of(self.rows).then_some(())?;
                self.columns.extend(values.chunks_exact(self.rows).map(Column::Dense));
            }
            Block::Codes { codes, width } => {
                let levels = i32::try_from(width).ok()?;
                (codes.len() == self.rows && codes.iter().max()? <= &levels).then_some(())?;
                self.columns.extend((1..=levels).map(|level| Column::Level { codes, level }));
            }
            Block::Sparse { starts, rows, values } => {
                for &[start, end] in starts.array_windows() {
                    let entries = start as usize..end as usize;
                    let (rows, values) = (rows.get(entries.clone())?, values.get(entries)?);
                    let inside = rows.iter().all(|&row| (row as usize) < self.rows);
                    (inside && rows.is_sorted_by(|a, b| a < b)).then_some(())?;
                    self.columns.push(Column::Sparse { rows, values });
                }
            }
        }
        Some(())
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn blocks(&self) -> &[(Range<usize>, Block<'a>)] {
        &self.blocks
    }

    pub fn column(&self, column: usize) -> Column<'a> {
        self.columns[column]
    }

    /// A whole column, copied only if it is not dense.
    pub fn values(&self, column: usize) -> Cow<'a, [f64]> {
        if let Column::Dense(values) = self.columns[column] {
            return Cow::Borrowed(values);
        }
        let mut values = vec![0.0; self.rows];
        self.columns[column].read(0..self.rows, &mut values);
        Cow::Owned(values)
    }

    /// Visits the row, column and value of each entry of the `wanted` columns that is neither zero
    /// nor missing, block by block. A column's entries come in order of row.
    pub fn each_entry(
        &self,
        wanted: impl Fn(usize) -> bool,
        mut visit: impl FnMut(usize, usize, f64),
    ) {
        for (columns, block) in &self.blocks {
            if let Block::Codes { codes, .. } = block {
                for (row, &code) in codes.iter().enumerate().filter(|(_, code)| **code > 0) {
                    let column = columns.start + code as usize - 1;
                    if wanted(column) {
                        visit(row, column, 1.0);
                    }
                }
                continue;
            }
            for column in columns.clone().filter(|&column| wanted(column)) {
                let entry = |(row, &value): (usize, &f64)| {
                    if value.abs() > 0.0 {
                        visit(row, column, value);
                    }
                };
                match self.columns[column] {
                    Column::Sparse { rows, values } => {
                        rows.iter().map(|&row| row as usize).zip(values).for_each(entry);
                    }
                    _ => self.values(column).iter().enumerate().for_each(entry),
                }
            }
        }
    }

    /// The columns that are better stored by their entries: those that are nearly all zero, when
    /// there are many. It depends on the values alone, so their container changes no result.
    pub fn sparse_columns(&self) -> Vec<usize> {
        const FEW: usize = 64;
        if self.width() <= FEW {
            return Vec::new();
        }
        let most = self.rows / 32;
        let mut counts = vec![0; self.width()];
        let is_level = |column: usize| matches!(self.columns[column], Column::Level { .. });
        self.each_entry(is_level, |_, column, _| counts[column] += 1);
        let is_rare = |&column: &usize| match self.columns[column] {
            Column::Level { .. } => counts[column] <= most,
            Column::Dense(values) | Column::Sparse { values, .. } => {
                values.iter().filter(|&&value| value != 0.0).nth(most).is_none()
                    && !values.iter().any(|value| value.is_nan())
            }
        };
        let rare: Vec<usize> = (0..self.width()).filter(is_rare).collect();
        if rare.len() > FEW { rare } else { Vec::new() }
    }
}
