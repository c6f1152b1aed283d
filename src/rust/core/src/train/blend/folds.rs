//! The additive model, fitted to all rows and again without each fold of them.

use crate::additive::{Fit, Problem};
use crate::head::Head;
use crate::model::{Kind, Member};
use crate::parallel;
use crate::sampling::Holdout;
use crate::spec::Spec;
use crate::train::knob;
use rand::SeedableRng;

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
    pub(super) offset: Offset,
}

/// What the networks take from the additive model as an offset, and so need not learn.
pub enum Offset {
    Whole,
    /// These coefficients' terms, which are of rare columns.
    Terms(Vec<usize>),
}

impl Offset {
    pub fn has(&self, coefficient: usize) -> bool {
        match self {
            Self::Whole => true,
            Self::Terms(chosen) => chosen.binary_search(&coefficient).is_ok(),
        }
    }
}

impl<'a> CrossFit<'a> {
    pub fn new(problem: Problem<'a>, spec: &Spec, mut head: Box<dyn Head>, offset: Offset) -> Self {
        let (labels, all) = (problem.labels, problem.labels.all_rows());
        let events = labels.information(&all) * problem.weight_scale;
        let mut whole = Fit::new(&problem);
        head.select(&all);
        whole.run(&problem, &mut *head, &all, knob("ROUNDS", 12.0) as usize);
        let optimism = whole.freedom.iter().copied().fold(0.0, f64::max) / events;
        let (mut parts, mut fold_of) = (Vec::new(), Vec::new());
        if optimism > knob("OPT", NEGLIGIBLE_OPTIMISM) || events < 2000.0 {
            // From the networks' seed and share, so that their held-out rows lie within these.
            let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(spec.seed);
            fold_of = Holdout::new(labels, spec.validation(), rng).folds(FOLDS);
            parts = parallel::map(0..FOLDS as u32, |fold| {
                let trains = |&row: &u32| fold_of[row as usize] != fold;
                let rows: Vec<u32> = all.iter().copied().filter(trains).collect();
                let (mut head, mut part) = (head.fork(), whole.clone());
                if labels.information(&rows) > 0.0 {
                    head.select(&rows);
                    part.run(&problem, &mut *head, &rows, knob("FROUNDS", 3.0) as usize);
                }
                part
            });
        }
        Self { problem, head, whole, parts, fold_of, offset }
    }

    /// Row by row: what `values` gives for each output, from the fit that did not see the row.
    fn held_out(&self, values: impl Fn(&Fit, usize) -> Vec<f64>) -> Vec<f64> {
        let width = self.problem.null.centre.len();
        let mut all = vec![0.0; self.problem.labels.rows * width];
        for output in 0..width {
            let own = values(&self.whole, output);
            // A line may run far out to a value that its fold never saw.
            let (low, high) =
                own.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
            let margin = 0.25 * (high - low) + 0.5;
            let parts: Vec<_> = self.parts.iter().map(|part| values(part, output)).collect();
            for (row, to) in all[output..].iter_mut().step_by(width).enumerate() {
                let value =
                    self.fold_of.get(row).map_or(own[row], |&fold| parts[fold as usize][row]);
                *to = value.max(low - margin).min(high + margin);
            }
        }
        all
    }

    /// Row by row, in the null model's scale.
    pub(super) fn held_out_values(&self) -> Vec<f64> {
        let rows = 0..self.problem.labels.rows;
        self.held_out(|fit, output| rows.clone().map(|row| fit.value(row, output)).collect())
    }

    /// The networks' offset for the training rows, likewise.
    pub fn offsets(&self) -> Vec<f64> {
        let Offset::Terms(chosen) = &self.offset else { return self.held_out_values() };
        self.held_out(|fit, output| match fit.coefficients.get(output) {
            Some(coefficients) => self.problem.design.sum_of(chosen, coefficients),
            None => vec![0.0; self.problem.labels.rows],
        })
    }

    /// Their offset for new rows: a member, and a constant for each output.
    pub fn offset_member(&self) -> (Member, Vec<f64>) {
        let scale = &self.problem.null.scale;
        let taken = |(at, value): (usize, &f64)| if self.offset.has(at) { *value } else { 0.0 };
        let part = |all: &Vec<f64>| all.iter().enumerate().map(taken).collect();
        let coefficients: Vec<Vec<f64>> = self.whole.coefficients.iter().map(part).collect();
        let kind = Kind::Additive(self.problem.design.member(&coefficients));
        let whole = f64::from(matches!(self.offset, Offset::Whole));
        let constants = self.whole.intercepts.iter().zip(scale).map(|(x, by)| whole * x * by);
        (Member { weight: scale.clone(), kind }, constants.collect())
    }
}
