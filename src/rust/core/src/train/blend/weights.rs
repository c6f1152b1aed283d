//! Chooses the blend's weights, by the loss on rows that no member trained on.

use super::CrossFit;
use crate::optim::weighing::{Point, Sample, Weighing};
use crate::real::add_scaled;

/// Row by row and in the null model's scale, each from fits that did not see the row.
pub struct HeldOut {
    /// The values of A, and of N - A.
    pub additive: Vec<f64>,
    pub excess: Vec<f64>,
    /// The networks' values of the head's own parameters, less those of A.
    pub shared_excess: Vec<f64>,
    /// P (N - A), by score and then by row.
    pub projected: Vec<Vec<f64>>,
}

pub struct Weights {
    /// a - 1.
    pub stretch: f64,
    /// By output: b.
    pub networks: Vec<f64>,
    /// c.
    pub correction: f64,
    /// By output: a constant to add.
    pub shifts: Vec<f64>,
    /// The head's own parameters.
    pub shared: Vec<f64>,
}

/// How many weights there are besides intercepts: a - 1, b for the scores, b - c, and b for outputs
/// that are not scores.
const PARTS: usize = 4;
/// For each, the mean and standard deviation of its prior, which decides while events are few.
const BELIEFS: [[f64; 2]; PARTS] = [[0.0, 0.1], [0.5, 0.25], [0.0, 0.25], [0.8, 0.25]];

impl HeldOut {
    fn projected(&self, row: usize, output: usize) -> f64 {
        self.projected.get(output).map_or(0.0, |values| values[row])
    }

    /// What the blend adds to the null model's output.
    pub fn value(&self, weights: &Weights, row: usize, output: usize) -> f64 {
        let at = row * weights.shifts.len() + output;
        (1.0 + weights.stretch) * self.additive[at] + weights.networks[output] * self.excess[at]
            - weights.correction * self.projected(row, output)
            + weights.shifts[output]
    }

    /// `covered` are the rows that a network held out.
    pub fn weigh(&self, fits: &CrossFit, covered: &[u32]) -> Weights {
        let (problem, width) = (fits.problem, fits.problem.null.centre.len());
        let (null, labels) = (problem.null, problem.labels);
        let level = |output| labels.mean(|row| self.additive[row * width + output]);
        let levels: Vec<f64> = (0..width).map(level).collect();
        let parts = |row: usize, output: usize| -> [f64; PARTS] {
            let (at, projected) = (row * width + output, self.projected(row, output));
            let own = f64::from(output < null.scores) * self.excess[at];
            [self.additive[at] - levels[output], own - projected, projected, self.excess[at] - own]
        };
        let direction = |part: usize| {
            let row = |&row: &u32| {
                (0..width).map(move |at| null.scale[at] * parts(row as usize, at)[part])
            };
            let shared = if part == 1 { self.shared_excess.clone() } else { Vec::new() };
            Point { outputs: covered.iter().flat_map(row).collect(), shared }
        };
        let mut directions: Vec<Point> = (0..PARTS).map(direction).collect();
        directions.extend(problem.intercept_directions(0, covered.len()));

        let dispersion = fits.whole.dispersion.iter().sum::<f64>() / null.scores as f64;
        let mut priors = BELIEFS.map(|[mean, spread]| [mean, dispersion / spread.powi(2)]).to_vec();
        priors.resize(directions.len(), [0.0; 2]);
        let outputs = problem.outputs(covered, |row, output| self.additive[row * width + output]);
        let mut shared = fits.whole.shared.clone();
        let (count, base) = (directions.len(), Point { outputs, shared: shared.clone() });
        let mut head = fits.head.fork();
        if covered.len() < labels.rows {
            head.select(covered);
        }
        let information = labels.information(covered).max(f64::MIN_POSITIVE);
        let sample = Sample { head: &mut *head, base, directions };
        let tolerance = 2e-3 * dispersion / information;
        let found = Weighing::new(sample, priors, information).solve(40, tolerance);

        let (stretch, weight) = (found[0], found[1].max(0.0));
        add_scaled(&mut shared, weight, &self.shared_excess);
        add_scaled(&mut shared, 1.0, &found[count..]);
        let shift = |at: usize| found[PARTS..count].get(at).unwrap_or(&0.0) - stretch * levels[at];
        Weights {
            stretch,
            networks: (0..width)
                .map(|at| if at < null.scores { weight } else { found[3] })
                .collect(),
            correction: weight - found[2].clamp(0.0, weight),
            shifts: (0..width).map(shift).collect(),
            shared,
        }
    }
}
