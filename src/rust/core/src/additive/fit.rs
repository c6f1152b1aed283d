//! Rounds of Newton's method under a head's loss, with the priors learned between them.

use super::design::Design;
use super::prior::{Cavity, Prior};
use super::sweep::Sweep;
use crate::head::{Batch, Capabilities, Head, NullModel};
use crate::labels::Labels;
use crate::optim::weighing::{Point, Sample, Weighing};
use crate::parallel;
use crate::real::add_scaled;

#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub design: &'a Design,
    pub labels: &'a Labels,
    pub null: &'a NullModel,
    pub can: Capabilities,
    /// The case weights times this count independent subjects.
    pub weight_scale: f64,
}

/// Numbers are in the null model's scale. Vectors of vectors go by score.
#[derive(Clone)]
pub struct Fit {
    pub coefficients: Vec<Vec<f64>>,
    /// By output.
    pub intercepts: Vec<f64>,
    pub shared: Vec<f64>,
    /// For every row, with the intercept.
    pub scores: Vec<Vec<f64>>,
    /// What the loss is divided by to be a log-likelihood.
    pub dispersion: Vec<f64>,
    /// The effective number of coefficients.
    pub freedom: Vec<f64>,
    variances: Vec<Vec<f64>>,
    priors: Vec<Prior>,
    /// By row: the loss's curvature in the last round.
    weights: Vec<Vec<f32>>,
}

pub struct Projection {
    pub coefficients: Vec<f64>,
    pub intercept: f64,
    /// By row, with the intercept.
    pub values: Vec<f64>,
}

/// A projection's prior variances, as a share of the fit's. A term that the fit keeps 99% of is then
/// followed almost in full, and one that it halves hardly at all.
const PROJECTED_VARIANCE: f64 = 0.15;

/// A row's curvature counts as at least this share of its gradient. The loss of an unexpected event
/// is nearly straight, and would make it overwhelming evidence for any term that singles it out.
const LEAST_CURVATURE: f64 = 0.3;

/// The loss over some rows, where it was last evaluated.
struct Evaluation<'a> {
    head: &'a mut dyn Head,
    rows: &'a [u32],
    outputs: Vec<f64>,
    gradient: Vec<f64>,
    loss: f64,
}

impl Problem<'_> {
    /// The outputs of `rows`, given what is added to the null model's for each row and output.
    pub fn outputs(&self, rows: &[u32], added: impl Fn(usize, usize) -> f64) -> Vec<f64> {
        let (NullModel { centre, scale, scores, .. }, offset) = (self.null, &self.labels.offset);
        let mut outputs = vec![0.0; rows.len() * centre.len()];
        for output in 0..centre.len() {
            let offset = if output < *scores { &offset[..] } else { &[] };
            for (to, &row) in outputs[output..].iter_mut().step_by(centre.len()).zip(rows) {
                let learned = scale[output] * added(row as usize, output);
                *to = centre[output] + offset.get(row as usize).unwrap_or(&0.0) + learned;
            }
        }
        outputs
    }

    /// For each output from `first` on that has an intercept, a unit change in it.
    pub fn intercept_directions(&self, first: usize, rows: usize) -> Vec<Point> {
        let scale = &self.null.scale;
        let direction = |output: usize| {
            let row = (0..scale.len()).map(|at| f64::from(at == output) * scale[at]);
            Point { outputs: row.collect::<Vec<_>>().repeat(rows), shared: Vec::new() }
        };
        (first..scale.len()).filter(|_| !self.can.baseline).map(direction).collect()
    }

    /// One for a likelihood of independent rows, and otherwise as the residuals say.
    fn dispersion(&self, at: &Evaluation, score: usize, curvature: f64, freedom: f64) -> f64 {
        let Self { labels, can, weight_scale, .. } = *self;
        let gradient =
            || at.rows.iter().zip(at.gradient[score..].iter().step_by(self.null.scale.len()));
        let unit = self.null.scale[score];
        let corrected = |squares: f64, count: f64| {
            squares / curvature.max(1e-300) / (1.0 - freedom / count).max(0.1)
        };
        let mut dispersion = 1.0;
        if can.has_free_scale() || can.counts {
            let (mut squares, mut count) = (0.0, 0.0);
            for (&row, derivative) in gradient() {
                let weight = labels.weight(row as usize);
                squares += (derivative * unit).powi(2) / weight.max(1e-300);
                count += weight * weight_scale;
            }
            dispersion = corrected(squares, count).max(if can.counts { 1.0 } else { 1e-10 });
        }
        let Some(&last) = labels.subjects.iter().max() else { return dispersion / weight_scale };
        let mut totals = vec![0.0; last as usize + 1];
        gradient().for_each(|(&row, g)| totals[labels.subjects[row as usize] as usize] += g * unit);
        let squares = totals.iter().map(|total| total * total).sum();
        (dispersion / weight_scale).max(corrected(squares, totals.len() as f64))
    }
}

impl Fit {
    /// The null model.
    pub fn new(problem: &Problem) -> Self {
        let (design, scores) = (problem.design, problem.null.scores);
        let mut variances = design.shape.clone();
        for kind in &design.kinds {
            kind.terms.iter().cloned().flatten().for_each(|at| variances[at] *= kind.expected);
        }
        design.extremes().for_each(|at| variances[at] = 10.0);
        Self {
            coefficients: vec![vec![0.0; variances.len()]; scores],
            intercepts: vec![0.0; problem.null.centre.len()],
            shared: problem.null.shared.clone(),
            scores: vec![vec![0.0; design.rows]; scores],
            dispersion: vec![1.0; scores],
            freedom: vec![0.0; scores],
            variances: vec![variances; scores],
            priors: design.kinds.iter().map(Prior::new).collect(),
            weights: Vec::new(),
        }
    }

    /// What it adds to the null model's output.
    #[inline]
    pub fn value(&self, row: usize, output: usize) -> f64 {
        self.scores.get(output).map_or(self.intercepts[output], |scores| scores[row])
    }

    /// The additive function of one score's terms that is nearest to `target`, which goes by row.
    /// Only terms that this fit has measured well can follow it.
    pub fn project(
        &self,
        design: &Design,
        score: usize,
        target: impl Fn(usize) -> f64,
    ) -> Projection {
        let variances: Vec<f64> =
            self.variances[score].iter().map(|v| PROJECTED_VARIANCE * v).collect();
        let weights = self.weights[score].clone();
        let residuals = weights.iter().enumerate().map(|(row, w)| w * target(row) as f32).collect();
        let mut sweep = Sweep::new(design, &variances, weights, residuals);
        sweep.run();
        let values = sweep.change.into_iter().map(f64::from).collect();
        Projection { coefficients: sweep.coefficients, intercept: sweep.intercept_change, values }
    }

    /// Improves the fit to `rows`, which must be selected in `head`.
    pub fn run(&mut self, problem: &Problem, head: &mut dyn Head, rows: &[u32], rounds: usize) {
        let mut at =
            Evaluation { head, rows, outputs: Vec::new(), gradient: Vec::new(), loss: 0.0 };
        let information = problem.labels.information(rows) * problem.weight_scale;
        self.evaluate(problem, &mut at);
        for round in 0..rounds {
            let learns = round + 1 < rounds;
            let sweeps = self.sweeps(problem, &mut at, learns);
            let gain = self.search(problem, &mut at, &sweeps);
            self.fit_others(problem, &mut at);
            if !learns {
                continue;
            }
            if round >= 2 && gain < 0.02 + 3e-5 * information {
                break;
            }
            let cavities: Vec<_> = sweeps.into_iter().map(|sweep| sweep.cavities).collect();
            self.learn(problem.design, &cavities, round >= 2);
        }
    }

    fn evaluate(&self, problem: &Problem, at: &mut Evaluation) {
        at.outputs = problem.outputs(at.rows, |row, output| self.value(row, output));
        at.gradient.resize(at.outputs.len(), 0.0);
        at.loss = at.head.loss(Batch {
            outputs: &at.outputs,
            shared: &self.shared,
            gradient: &mut at.gradient,
            shared_gradient: &mut vec![0.0; self.shared.len()],
        });
    }

    fn sweeps(&mut self, problem: &Problem, at: &mut Evaluation, learns: bool) -> Vec<Step> {
        let (design, width) = (problem.design, self.intercepts.len());
        let mut sweeps = Vec::new();
        let floor = if problem.can.has_free_scale() { 1e-3 } else { LEAST_CURVATURE };
        for (score, variances) in self.variances.iter().enumerate() {
            let unit = problem.null.scale[score];
            let mut curvature = at.head.curvature(&at.outputs, &self.shared, &at.gradient, score);
            curvature.iter_mut().for_each(|value| *value = *value * unit * unit);
            let total: f64 = curvature.iter().sum();
            let dispersion = problem.dispersion(at, score, total, self.freedom[score]);
            self.dispersion[score] = dispersion;
            let (mut weights, mut residuals) = (vec![0.0; design.rows], vec![0.0; design.rows]);
            let (gradient, mut squares) = (at.gradient[score..].iter().step_by(width), 0.0);
            for ((&row, derivative), curvature) in at.rows.iter().zip(gradient).zip(curvature) {
                let slope = derivative * unit / dispersion;
                weights[row as usize] = (curvature / dispersion).max(floor * slope.abs()) as f32;
                residuals[row as usize] = -slope as f32;
                squares += (curvature / total).powi(2);
            }
            sweeps.push(Sweep {
                learns,
                unused: (1.0 - self.freedom[score] * squares).max(0.2),
                coefficients: self.coefficients[score].clone(),
                ..Sweep::new(design, variances, weights, residuals)
            });
        }
        let run = |(mut sweep, before): (Sweep, &Vec<f64>)| {
            sweep.run();
            let Sweep { mut coefficients, intercept_change, change, cavities, weights, .. } = sweep;
            add_scaled(&mut coefficients, -1.0, before);
            (Step { coefficients, intercept: intercept_change, scores: change, cavities }, weights)
        };
        let steps;
        (steps, self.weights) =
            parallel::map(sweeps.into_iter().zip(&self.coefficients), run).into_iter().unzip();
        steps
    }

    fn advance(&mut self, steps: &[Step], length: f64) {
        for (score, step) in steps.iter().enumerate() {
            add_scaled(&mut self.coefficients[score], length, &step.coefficients);
            self.intercepts[score] += length * step.intercept;
            let scores = self.scores[score].iter_mut().zip(&step.scores);
            scores.for_each(|(score, &change)| *score += length * f64::from(change));
        }
    }

    /// The penalised loss, and its slope along the steps.
    fn objective(&self, problem: &Problem, at: &Evaluation, steps: &[Step]) -> (f64, f64) {
        let (mut value, mut slope) = (at.loss, 0.0);
        for (score, step) in steps.iter().enumerate() {
            let priors = self.coefficients[score].iter().zip(&self.variances[score]);
            for ((coefficient, variance), change) in priors.zip(&step.coefficients) {
                let pull = self.dispersion[score] * coefficient / variance;
                (value, slope) = (value + 0.5 * pull * coefficient, slope + pull * change);
            }
            let gradient = at.gradient[score..].iter().step_by(self.intercepts.len());
            let along =
                gradient.zip(at.rows).map(|(g, &row)| g * f64::from(step.scores[row as usize]));
            slope += problem.null.scale[score] * along.fold(0.0, f64::algebraic_add);
        }
        (value, slope)
    }

    /// Moves to about the lowest point along the steps, and returns the gain in log-likelihood.
    fn search(&mut self, problem: &Problem, at: &mut Evaluation, steps: &[Step]) -> f64 {
        let (start, first_slope) = self.objective(problem, at, steps);
        if !(first_slope.is_finite() && first_slope < 0.0) {
            return 0.0;
        }
        let (mut length, mut next, mut value) = (0.0, 1.0, start);
        for trial in 0..12 {
            self.advance(steps, next - length);
            self.evaluate(problem, at);
            let slope;
            (length, (value, slope)) = (next, self.objective(problem, at, steps));
            next = if value <= start {
                if trial > 0 || slope.abs() < -0.2 * first_slope {
                    break;
                }
                (first_slope / (first_slope - slope).min(-1e-300)).clamp(0.3, 2.5)
            } else if length > 1.0 {
                1.0
            } else {
                length * f64::from(trial < 10) / 3.0
            };
        }
        (start - value) * self.dispersion.len() as f64 / self.dispersion.iter().sum::<f64>()
    }

    /// Moves the head's own parameters, and the intercepts of outputs that are not scores.
    fn fit_others(&mut self, problem: &Problem, at: &mut Evaluation) {
        let directions = problem.intercept_directions(self.scores.len(), at.rows.len());
        let count = directions.len();
        if count + self.shared.len() == 0 {
            return;
        }
        let base = Point { outputs: std::mem::take(&mut at.outputs), shared: self.shared.clone() };
        let information = problem.labels.information(at.rows).max(f64::MIN_POSITIVE);
        let sample = Sample { head: at.head, base, directions };
        let found = Weighing::new(sample, vec![[0.0; 2]; count], information).solve(3, 1e-7);
        add_scaled(&mut self.intercepts[self.scores.len()..], 1.0, &found[..count]);
        add_scaled(&mut self.shared, 1.0, &found[count..]);
        self.evaluate(problem, at);
    }

    fn learn(&mut self, design: &Design, cavities: &[Vec<Cavity>], damped: bool) {
        let before = self.variances.clone();
        for (prior, kind) in self.priors.iter_mut().zip(&design.kinds) {
            prior.learn(kind, &design.shape, cavities, &mut self.variances);
        }
        for (score, variances) in self.variances.iter_mut().enumerate() {
            // Correlated columns all answer the same evidence, and would swing to and fro.
            let dense = variances.iter_mut().zip(&before[score]).take(design.first_sparse());
            dense.filter(|_| damped).for_each(|(now, before)| *now = (*now * before).sqrt());
            let ratios = cavities[score].iter().zip(&before[score]).map(|(c, v)| c.precision * v);
            self.freedom[score] = ratios.map(|ratio| ratio / (1.0 + ratio)).sum();
        }
    }
}

/// What a sweep proposes for one score.
struct Step {
    coefficients: Vec<f64>,
    intercept: f64,
    scores: Vec<f32>,
    cavities: Vec<Cavity>,
}
