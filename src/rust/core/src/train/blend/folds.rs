//! The additive model, fitted to all rows and again without each fold of them.

use crate::additive::{Fit, Problem};
use crate::head::Head;
use crate::model::{Kind, Member};
use crate::parallel;
use crate::sampling::Holdout;
use crate::spec::Spec;
use rand::SeedableRng;
use std::slice::from_ref;

const FOLDS: usize = 5;
/// With fewer effective coefficients than this for each event, a fit does as well on new rows as on
/// its own.
const NEGLIGIBLE_OPTIMISM: f64 = 0.005;

pub struct CrossFit<'a> {
    pub(super) problem: Problem<'a>,
    /// With all rows selected.
    pub(super) head: Box<dyn Head>,
    pub(super) whole: Fit,
    /// Fits without each fold, and each row's fold. Both are empty if they would tell nothing new.
    parts: Vec<Fit>,
    fold_of: Vec<u32>,
    /// The coefficients of rare columns, in rising order. The networks take their terms as an offset.
    pub(super) rare: Vec<usize>,
}

/// What is added to the networks' outputs in training, row by row and in the null model's scale.
///
/// A network takes them all from the fit that left out the rows which it holds out. From any other
/// fit they would tell it those rows' outcomes.
#[derive(Default)]
pub struct Offsets {
    by_fold: Vec<Vec<f64>>,
    fold_of: Vec<u32>,
}

impl Offsets {
    /// For a network that holds out this row. It may be empty.
    pub fn beside(&self, held_out: usize) -> &[f64] {
        let fold = self.fold_of.get(held_out).map_or(0, |&fold| fold as usize);
        self.by_fold.get(fold).map_or(&[], Vec::as_slice)
    }
}

impl<'a> CrossFit<'a> {
    pub fn new(
        problem: Problem<'a>,
        spec: &Spec,
        mut head: Box<dyn Head>,
        rare: Vec<usize>,
    ) -> Self {
        let (labels, all) = (problem.labels, problem.labels.all_rows());
        let events = labels.information(&all) * problem.weight_scale;
        // With more columns than rows a round costs most, and later ones change least.
        let (rounds, fold_rounds) = if problem.design.outnumbers_rows() { (6, 2) } else { (12, 3) };
        let mut whole = Fit::new(&problem);
        head.select(&all);
        whole.run(&problem, &mut *head, &all, rounds);
        let optimism = whole.freedom.iter().copied().fold(0.0, f64::max) / events;
        let (mut parts, mut fold_of) = (Vec::new(), Vec::new());
        if optimism > NEGLIGIBLE_OPTIMISM || events < 2000.0 {
            // From the networks' seed and share, so that their held-out rows lie within these.
            let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(spec.seed);
            fold_of = Holdout::new(labels, spec.validation(), rng).folds(FOLDS);
            parts = parallel::map(0..FOLDS as u32, |fold| {
                let trains = |&row: &u32| fold_of[row as usize] != fold;
                let rows: Vec<u32> = all.iter().copied().filter(trains).collect();
                let (mut head, mut part) = (head.fork(), whole.clone());
                if labels.information(&rows) > 0.0 {
                    head.select(&rows);
                    part.run(&problem, &mut *head, &rows, fold_rounds);
                }
                part
            });
        }
        Self { problem, head, whole, parts, fold_of, rare }
    }

    /// Row by row, in the null model's scale: each row's values from the fit that did not see it.
    pub(super) fn held_out_values(&self) -> Vec<f64> {
        let (rows, width) = (self.problem.labels.rows, self.problem.null.centre.len());
        let mut all = vec![0.0; rows * width];
        for output in 0..width {
            let limited = limiter((0..rows).map(|row| self.whole.value(row, output)));
            for (row, to) in all[output..].iter_mut().step_by(width).enumerate() {
                let part = self.fold_of.get(row).map(|&fold| &self.parts[fold as usize]);
                *to = limited(part.unwrap_or(&self.whole).value(row, output));
            }
        }
        all
    }

    pub fn offsets(&self) -> Offsets {
        let (design, width) = (self.problem.design, self.problem.null.centre.len());
        let fits = if self.parts.is_empty() { from_ref(&self.whole) } else { &self.parts };
        let by_fold = parallel::map(fits, |fit| {
            let mut all = vec![0.0; self.problem.labels.rows * width];
            for (score, coefficients) in fit.coefficients.iter().enumerate() {
                let sums = design.sum_of(&self.rare, coefficients);
                all[score..].iter_mut().step_by(width).zip(sums).for_each(|(to, sum)| *to = sum);
            }
            all
        });
        Offsets { by_fold, fold_of: self.fold_of.clone() }
    }

    /// The networks' offset for new rows.
    pub fn offset_member(&self) -> Member {
        let rare = |all: &Vec<f64>| {
            let mut kept = vec![0.0; all.len()];
            self.rare.iter().for_each(|&at| kept[at] = all[at]);
            kept
        };
        let coefficients: Vec<Vec<f64>> = self.whole.coefficients.iter().map(rare).collect();
        let kind = Kind::Additive(self.problem.design.member(&coefficients));
        Member { weight: self.problem.null.scale.clone(), kind }
    }
}

/// Keeps a value near the range of these. A line may run far out to one that its fold never saw.
fn limiter(values: impl Iterator<Item = f64>) -> impl Fn(f64) -> f64 {
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(a, b), x| (a.min(x), b.max(x)));
    let margin = 0.25 * (high - low) + 0.5;
    move |value| value.max(low - margin).min(high + margin)
}
