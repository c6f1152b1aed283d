//! Joins the additive model A and the networks N, by what each predicts for rows that it never saw.
//!
//! The result is a A + b (N - A) + c C. The correction C refits the additive model with N - A as an
//! offset, and so takes back whatever the networks changed in effects that A had measured well.

use super::trainer::Trained;
use super::{Fitted, Learned};
use crate::additive::{Fit, Problem, Schedule};
use crate::error::Result;
use crate::head::{Batch, Head};
use crate::inputs::Columns;
use crate::model::{Kind, Member};
use crate::optim::weighing::{Point, Sample, Weighing};
use crate::parallel;
use crate::real::add_scaled;
use crate::sampling::Holdout;
use crate::spec::Spec;
use rand::SeedableRng;

const FOLDS: usize = 5;
/// With fewer effective coefficients than this for each event, A fits new rows as well as its own.
const NEGLIGIBLE_OPTIMISM: f64 = 0.005;
/// The networks' weight in the offset from which C is found.
const TRIAL_WEIGHT: f64 = 0.75;

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).ok().and_then(|value| value.parse().ok()).unwrap_or(default)
}

/// A fit to some rows, with a head that has them selected.
struct Part {
    head: Box<dyn Head>,
    rows: Vec<u32>,
    fit: Fit,
}

pub struct Blend<'a> {
    problem: Problem<'a>,
    whole: Part,
    /// Fits without each fold, and each row's fold. Both are empty if they would tell nothing new.
    parts: Vec<Part>,
    fold_of: Vec<u32>,
    /// The coefficients of rare columns, whose sum the networks take as an offset.
    rare: Vec<usize>,
    /// Whether they take all of A instead.
    residual: bool,
}

impl Part {
    fn improve(&mut self, problem: &Problem, rounds: usize, learns: bool) {
        self.fit.run(problem, &mut *self.head, &self.rows, Schedule { rounds, learns });
    }
}

impl<'a> Blend<'a> {
    pub fn new(problem: Problem<'a>, spec: &Spec, mut head: Box<dyn Head>, rare: &[usize]) -> Self {
        let (labels, rows) = (problem.labels, problem.labels.all_rows());
        head.select(&rows);
        let events = labels.information(&rows) * problem.weight_scale;
        let mut whole = Part { head, rows, fit: Fit::new(&problem) };
        whole.improve(&problem, knob("ROUNDS", 12.0) as usize, true);
        let optimism = whole.fit.freedom.iter().copied().fold(0.0, f64::max) / events;
        let (mut parts, mut fold_of) = (Vec::new(), Vec::new());
        if optimism > NEGLIGIBLE_OPTIMISM || events < 2000.0 {
            // From the networks' seed and share, so that their held-out rows lie within these.
            let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(spec.seed);
            fold_of = Holdout::new(labels, spec.validation(), rng).folds(FOLDS);
            parts = parallel::map(0..FOLDS as u32, |fold| {
                let trains = |&row: &u32| fold_of[row as usize] != fold;
                let rows: Vec<u32> = whole.rows.iter().copied().filter(trains).collect();
                let mut part = Part { head: whole.head.fork(), rows, fit: whole.fit.clone() };
                if labels.information(&part.rows) > 0.0 {
                    part.head.select(&part.rows);
                    part.improve(&problem, knob("FROUNDS", 3.0) as usize, true);
                } else {
                    part.rows.clear();
                }
                part
            });
        }
        Self { problem, whole, parts, fold_of, residual: spec.residual, rare: problem.design.coefficients_of(rare) }
    }

    /// Row by row: what `values` gives for each output, from the fit that did not see the row.
    fn held_out(&self, values: impl Fn(&Fit, usize) -> Vec<f64>) -> Vec<f64> {
        let width = self.problem.null.centre.len();
        let mut all = vec![0.0; self.problem.labels.rows * width];
        for output in 0..width {
            let own = values(&self.whole.fit, output);
            // A line may run far out to a value that its fold never saw.
            let (low, high) =
                own.iter().fold((f64::MAX, f64::MIN), |(a, b), &x| (a.min(x), b.max(x)));
            let margin = 0.25 * (high - low) + 0.5;
            let parts: Vec<_> = self.parts.iter().map(|part| values(&part.fit, output)).collect();
            for (row, to) in all[output..].iter_mut().step_by(width).enumerate() {
                let value =
                    self.fold_of.get(row).map_or(own[row], |&fold| parts[fold as usize][row]);
                *to = value.max(low - margin).min(high + margin);
            }
        }
        all
    }

    fn held_out_values(&self) -> Vec<f64> {
        let rows = 0..self.problem.labels.rows;
        self.held_out(|fit, output| rows.clone().map(|row| fit.value(row, output)).collect())
    }

    /// Row by row, in the null model's scale. Empty if there are no rare columns.
    pub fn network_offsets(&self) -> Vec<f64> {
        if self.residual {
            return self.held_out_values();
        }
        if self.rare.is_empty() {
            return Vec::new();
        }
        let design = self.problem.design;
        self.held_out(|fit, output| match fit.coefficients.get(output) {
            Some(coefficients) => design.sum_of(&self.rare, coefficients),
            None => vec![0.0; self.problem.labels.rows],
        })
    }

    /// The same for rows that are new to every fit: a member, and a constant for each output.
    pub fn offset_member(&self) -> (Member, Vec<f64>) {
        let (fit, scale) = (&self.whole.fit, &self.problem.null.scale);
        let taken = |at: usize| f64::from(self.residual || self.rare.binary_search(&at).is_ok());
        let part = |all: &Vec<f64>| all.iter().enumerate().map(|(at, x)| x * taken(at)).collect();
        let coefficients: Vec<Vec<f64>> = fit.coefficients.iter().map(part).collect();
        let kind = Kind::Additive(self.problem.design.member(&coefficients));
        let constant = |(x, scale)| f64::from(self.residual) * x * scale;
        let constants = fit.intercepts.iter().zip(scale).map(constant).collect();
        (Member { weight: scale.clone(), kind }, constants)
    }

    /// Refits every part with these offsets, and returns the change in the whole fit.
    fn correct(&mut self, offsets: &[f64], shared_change: &[f64]) -> Fit {
        let (problem, before) = (Problem { offsets, ..self.problem }, self.whole.fit.clone());
        add_scaled(&mut self.whole.fit.shared, 1.0, shared_change);
        self.whole.improve(&problem, knob("CROUNDS", 2.0) as usize, false);
        let mut change = self.whole.fit.clone();
        change.add(-1.0, &before);
        parallel::each(self.parts.iter_mut(), |part| {
            part.fit.add(1.0, &change);
            part.improve(
                &problem,
                if part.rows.is_empty() { 0 } else { knob("CFROUNDS", 1.0) as usize },
                false,
            );
        });
        add_scaled(&mut change.shared, -1.0, shared_change);
        change
    }

    pub fn finish(mut self, x: &Columns, trained: Trained, offsets: &[f64]) -> Result<Fitted> {
        let Trained { mut fitted, shared, values, held_out, covered } = trained;
        let (problem, mut fit) = (self.problem, self.whole.fit.clone());
        let (null, labels, width) = (problem.null, problem.labels, problem.null.centre.len());
        let additive = self.held_out_values();
        let (mut excess, mut shared_excess) = (held_out, shared);
        add_scaled(&mut excess, 1.0, offsets);
        add_scaled(&mut excess, -1.0, &additive);
        add_scaled(&mut shared_excess, -1.0, &fit.shared);
        let trial = |all: &[f64]| all.iter().map(|value| TRIAL_WEIGHT * value).collect::<Vec<_>>();
        let change = self.correct(&trial(&excess), &trial(&shared_excess));
        let mut correction = self.held_out_values();
        add_scaled(&mut correction, -1.0, &additive);

        // What each weight multiplies: for the scores or the other outputs, and the head's own.
        let is_score = |output: usize| f64::from(output < null.scores);
        let levels: Vec<f64> =
            (0..width).map(|output| labels.mean(|row| additive[row * width + output])).collect();
        let parts = |at: usize, output: usize| {
            let (score, taken_back) = (is_score(output), correction[at] / TRIAL_WEIGHT);
            [
                additive[at] - levels[output],
                score * excess[at] + taken_back,
                -taken_back,
                (1.0 - score) * excess[at],
            ]
        };
        let taken_back: Vec<f64> = change.shared.iter().map(|value| value / TRIAL_WEIGHT).collect();
        add_scaled(&mut shared_excess, 1.0, &taken_back);
        let mut shared_parts =
            [vec![], shared_excess, taken_back.iter().map(|x| -x).collect(), vec![]];
        let mut directions: Vec<Point> = (0..4)
            .map(|part| {
                let row = |&row: &u32| {
                    (0..width)
                        .map(move |at| null.scale[at] * parts(row as usize * width + at, at)[part])
                };
                let shared = std::mem::take(&mut shared_parts[part]);
                Point { outputs: covered.iter().flat_map(row).collect(), shared }
            })
            .collect();
        let shared_parts: Vec<Vec<f64>> = directions.iter().map(|to| to.shared.clone()).collect();
        directions.extend(problem.intercept_directions(0, covered.len()));
        let dispersion = change.dispersion.iter().sum::<f64>() / null.scores as f64;
        let priors = [
            [0.0, knob("SA", 0.1)],
            [knob("MB", 0.5), knob("SB", 0.25)],
            [knob("ME", 0.0), knob("SE", 0.25)],
            [knob("MO", 0.8), 0.25],
        ];
        let mut priors =
            priors.map(|[mean, spread]| [mean, dispersion / (spread * spread)]).to_vec();
        priors.resize(directions.len(), [0.0; 2]);
        let base = Point {
            outputs: problem.outputs(&covered, |row, output| additive[row * width + output]),
            shared: fit.shared.clone(),
        };
        let mut head = self.whole.head.fork();
        if covered.len() < labels.rows {
            head.select(&covered);
        }
        let information = labels.information(&covered).max(f64::MIN_POSITIVE);
        let count = directions.len();
        let mut weighing =
            Weighing::new(Sample { head: &mut *head, base, directions }, priors, information);
        let mut found = weighing.solve(40, 2e-3 * dispersion / information);
        found[1] = found[1].max(0.0);
        found[2] = found[2].clamp(0.0, found[1]);
        let [stretch, weight, undone, other_weight] = [0, 1, 2, 3].map(|at| found[at]);
        if knob("SHOW", 0.0) > 0.0 {
            eprintln!(
                "a {stretch:.2} b {weight:.2} e {undone:.2} o {other_weight:.2} df {:?} phi {dispersion:.3} epochs {}",
                fit.freedom, fitted.epoch
            );
        }
        let lift = 1.0 + knob("LIFT", 0.0) * (1.0 - weight).max(0.0);
        let (weight, undone) = (weight * lift, undone * lift);
        let mut shared = fit.shared.clone();
        shared_parts.iter().zip(&found).for_each(|(part, &by)| add_scaled(&mut shared, by, part));
        add_scaled(&mut shared, 1.0, &found[count..]);
        let moved = |output: usize| *found[4..count].get(output).unwrap_or(&0.0);
        fitted.out_of_fold = problem.outputs(&self.whole.rows, |row, output| {
            let parts = parts(row * width + output, output).into_iter().zip(&found);
            additive[row * width + output]
                + moved(output)
                + parts.map(|(x, by)| x * by).sum::<f64>()
        });

        let weights: Vec<f64> =
            (0..width).map(|at| if at < null.scores { weight } else { other_weight }).collect();
        let corrected = (weight - undone) / TRIAL_WEIGHT;
        let (model, replaced) = (&mut fitted.model, f64::from(!self.residual));
        for output in 0..width {
            let intercept = (1.0 + stretch - replaced * weights[output]) * fit.intercepts[output]
                + corrected * change.intercepts[output]
                + (moved(output) - stretch * levels[output]);
            model.centre[output] += null.scale[output] * intercept;
            model.members[0].weight[output] *= weights[output];
        }
        for (score, coefficients) in fit.coefficients.iter_mut().enumerate() {
            let rare: Vec<f64> = self.rare.iter().map(|&at| replaced * weight * coefficients[at]).collect();
            coefficients.iter_mut().for_each(|value| *value *= 1.0 + stretch - replaced * weight);
            self.rare.iter().zip(rare).for_each(|(&at, kept)| coefficients[at] += kept);
            add_scaled(coefficients, corrected, &change.coefficients[score]);
            coefficients.iter_mut().for_each(|value| *value *= null.scale[score]);
        }
        let kind = Kind::Additive(problem.design.member(&fit.coefficients));
        let member = Member { weight: vec![1.0; width], kind };
        let mut outputs = problem.outputs(&self.whole.rows, |row, output| {
            weights[output] * values[row * width + output]
        });
        for (to, output) in outputs.iter_mut().zip((0..width).cycle()) {
            *to += model.centre[output] - null.centre[output];
        }
        member.add_to(x, &mut outputs)?;
        model.members.push(member);
        fitted.loss = self.whole.head.loss(Batch {
            outputs: &outputs,
            shared: &shared,
            gradient: &mut vec![0.0; outputs.len()],
            shared_gradient: &mut vec![0.0; shared.len()],
        });
        model.head = self.whole.head.save(&outputs, &shared).named(&model.head.name);
        let level = |output: usize| {
            let offset = if output < null.scores { labels.mean_offset() } else { 0.0 };
            labels.mean(|row| outputs[row * width + output]) - offset - model.centre[output]
        };
        let levels = (0..width).map(level).collect();
        fitted.outputs = outputs;
        let scores = (0..null.scores).flat_map(|score| {
            values[score..]
                .iter()
                .step_by(width)
                .map(move |value| weight * null.scale[score] * value)
        });
        fitted.learned = Some(Learned::new(&problem, fit.coefficients, scores.collect(), levels)?);
        fitted.covered = covered;
        Ok(fitted)
    }
}

