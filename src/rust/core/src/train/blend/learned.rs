//! A model's scores as a sum of effects of single columns, and what that leaves out.

use crate::additive::{Fit, Problem};
use crate::error::Result;
use crate::head::{self, HeadSpec};
use crate::labels::Labels;
use crate::model::Additive;
use crate::real::add_scaled;
use serde::Serialize;
use std::sync::Arc;

/// Fits keep this, so it is part of the saved format.
#[derive(Serialize)]
pub struct Learned {
    pub effects: Additive,
    /// By score, then by column: of its effect over the training rows. A factor's are at its first.
    pub means: Vec<f64>,
    pub variances: Vec<f64>,
    /// By column: its lowest value, its quantiles at 2.5, 25, 75 and 97.5%, and its highest.
    pub quantiles: Vec<f64>,
    /// By output: the mean of what all members add.
    pub levels: Vec<f64>,
    /// By score: the standard deviation of the rest.
    pub interactions: Vec<f64>,
}

/// The values of all classes can rise together and change no probability.
fn centre_on_average_class(mut by_class: Vec<&mut [f64]>) {
    for at in 0..by_class[0].len() {
        let mean = by_class.iter().map(|values| values[at]).sum::<f64>() / by_class.len() as f64;
        by_class.iter_mut().for_each(|values| values[at] -= mean);
    }
}

impl Learned {
    /// Adds to the additive member's `coefficients` the additive part of the `networks`' scores,
    /// which go score by score.
    pub fn new(
        problem: &Problem,
        mut coefficients: Vec<Vec<f64>>,
        mut networks: Vec<f64>,
        mut levels: Vec<f64>,
    ) -> Result<Self> {
        let (design, rows) = (problem.design, problem.labels.rows);
        if problem.can.classes {
            centre_on_average_class(coefficients.iter_mut().map(Vec::as_mut_slice).collect());
            centre_on_average_class(networks.chunks_mut(rows).collect());
            centre_on_average_class(levels.chunks_mut(1).collect());
        }
        let weights = problem.labels.weights.clone();
        let labels = Arc::new(Labels { rows, targets: networks, weights, ..Labels::default() });
        let (entry, spec) = (head::find("gaussian")?, HeadSpec::default());
        let mut head = (entry.build)(labels.clone(), &HeadSpec { standardize: true, ..spec })?;
        let (null, all) = (head.null_model(), labels.all_rows());
        let problem = Problem { labels: &labels, null: &null, can: entry.can, ..*problem };
        let mut fit = Fit::new(&problem);
        head.select(&all);
        fit.run(&problem, &mut *head, &all, 3);
        let mut interactions = Vec::new();
        for (score, targets) in labels.target_columns().enumerate() {
            let (centre, scale) = (null.centre[score], null.scale[score]);
            add_scaled(&mut coefficients[score], scale, &fit.coefficients[score]);
            let left = |row: usize| (targets[row] - centre) / scale - fit.scores[score][row];
            interactions.push(scale * labels.mean(|row| left(row).powi(2)).sqrt());
        }
        let moments = coefficients.iter().flat_map(|all| design.moments(all));
        let (means, variances) = moments.map(<(f64, f64)>::from).unzip();
        let (effects, quantiles) = (design.member(&coefficients), design.quantiles());
        Ok(Self { effects, means, variances, quantiles, levels, interactions })
    }
}
