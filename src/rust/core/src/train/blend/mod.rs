//! Joins the additive model A and the networks N, by what each predicts for rows that it never saw.
//!
//! The result is a A + b (N - A) - c P (N - A). P projects onto the effects that A has measured
//! well, so the last term takes back whatever the networks changed in those.

mod folds;
mod learned;
mod weights;

pub use folds::{CrossFit, Offsets};
pub use learned::Learned;

use super::Fitted;
use super::trainer::Trained;
use crate::additive::Projection;
use crate::error::Result;
use crate::inputs::Columns;
use crate::model::{Kind, Member};
use crate::parallel;
use crate::real::add_scaled;
use weights::{HeldOut, Weights};

impl CrossFit<'_> {
    /// `offsets` are those that the networks were trained with.
    pub fn blend(mut self, x: &Columns, trained: Trained, offsets: &Offsets) -> Result<Fitted> {
        let Trained { mut fitted, mut shared, values, held_out: mut excess, covered } = trained;
        let (problem, width) = (self.problem, self.problem.null.centre.len());
        let (null, labels, rows) = (problem.null, problem.labels, problem.labels.all_rows());
        let additive = self.held_out_values();
        for (row, excess) in excess.chunks_exact_mut(width).enumerate() {
            add_scaled(excess, 1.0, offsets.beside(row).get(row * width..).unwrap_or_default());
        }
        add_scaled(&mut excess, -1.0, &additive);
        add_scaled(&mut shared, -1.0, &self.whole.shared);
        let (projected, correction) = self.projections(&values, &excess);
        let held_out = HeldOut { additive, excess, shared_excess: shared, projected };
        let weights = held_out.weigh(&self, &covered);
        let out_of_fold = problem.outputs(&rows, |row, at| held_out.value(&weights, row, at));
        drop(held_out);

        let (coefficients, constants) = self.additive_part(&weights, &correction);
        let kind = Kind::Additive(problem.design.member(&coefficients));
        let (member, model) = (Member { weight: vec![1.0; width], kind }, &mut fitted.model);
        for (at, constant) in constants.iter().enumerate() {
            model.centre[at] += null.scale[at] * constant;
            model.members[0].weight[at] *= weights.networks[at];
        }
        let networks = |row: usize, at: usize| weights.networks[at] * values[row * width + at];
        let mut outputs = problem.outputs(&rows, |row, at| constants[at] + networks(row, at));
        member.add_to(x, &mut outputs)?;
        model.members.push(member);
        fitted.loss = self.head.loss_at(&outputs, &weights.shared);
        model.head = self.head.save(&outputs, &weights.shared).named(&model.head.name);

        let level = |at: usize| {
            let offset = if at < null.scores { labels.mean_offset() } else { 0.0 };
            labels.mean(|row| outputs[row * width + at]) - offset - model.centre[at]
        };
        let scores = (0..null.scores)
            .flat_map(|at| (0..labels.rows).map(move |row| null.scale[at] * networks(row, at)));
        let levels = (0..width).map(level).collect();
        let learned = Some(Learned::new(&problem, coefficients, scores.collect(), levels)?);
        Ok(Fitted { outputs, out_of_fold, covered, learned, ..fitted })
    }

    /// P (N - A) by score: its values where N - A is the held-out `excess`, and the terms where N
    /// has these `values`.
    fn projections(&self, values: &[f64], excess: &[f64]) -> (Vec<Vec<f64>>, Vec<Projection>) {
        let (design, width) = (self.problem.design, self.problem.null.centre.len());
        let both = |score: usize| {
            let rare = design.sum_of(&self.rare, &self.whole.coefficients[score]);
            let own = |row| values[row * width + score] + rare[row] - self.whole.value(row, score);
            let (held_out, own) = parallel::both(
                || self.whole.project(design, score, |row| excess[row * width + score]),
                || self.whole.project(design, score, own),
            );
            (held_out.values, own)
        };
        parallel::map(0..self.problem.null.scores, both).into_iter().unzip()
    }

    /// All of the blend but b N: its coefficients by score, and in the null model's scale its
    /// constants by output.
    fn additive_part(&self, by: &Weights, correction: &[Projection]) -> (Vec<Vec<f64>>, Vec<f64>) {
        let factor = |output: usize| 1.0 + by.stretch - by.networks[output];
        let constant = |(at, intercept): (usize, &f64)| factor(at) * intercept + by.shifts[at];
        let mut constants: Vec<_> =
            self.whole.intercepts.iter().enumerate().map(constant).collect();
        let mut coefficients = Vec::new();
        for (score, (own, projection)) in self.whole.coefficients.iter().zip(correction).enumerate()
        {
            let mut all: Vec<f64> = own.iter().map(|value| factor(score) * value).collect();
            // N includes its offset.
            self.rare.iter().for_each(|&at| all[at] += by.networks[score] * own[at]);
            add_scaled(&mut all, -by.correction, &projection.coefficients);
            constants[score] -= by.correction * projection.intercept;
            all.iter_mut().for_each(|value| *value *= self.problem.null.scale[score]);
            coefficients.push(all);
        }
        (coefficients, constants)
    }
}
