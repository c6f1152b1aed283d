//! A loss's first two derivatives in each row's scores.

use crate::error::{Result, intact};
use crate::head::{self, Batch, HeadSpec, SavedHead};
use crate::labels::Labels;
use serde::Serialize;
use std::sync::Arc;

/// Both go score by score.
#[derive(Serialize)]
pub struct Derivatives {
    pub gradient: Vec<f64>,
    pub curvature: Vec<f64>,
}

/// `outputs` go row by row.
pub fn derivatives(
    labels: Labels,
    saved: &SavedHead,
    spec: HeadSpec,
    outputs: &[f64],
) -> Result<Derivatives> {
    labels.check()?;
    let (rows, spec) = (labels.all_rows(), HeadSpec { grid: saved.grid.clone(), ..spec });
    let mut head = (head::find(&spec.name)?.build)(Arc::new(labels), &spec)?;
    let (null, shared) = (head.null_model(), &saved.shared());
    let width = null.centre.len();
    intact(outputs.len() == width * rows.len() && shared.len() == null.shared.len(), "head")?;
    head.select(&rows);
    let (mut gradient, shared_gradient) = (vec![0.0; outputs.len()], &mut vec![0.0; shared.len()]);
    head.loss(Batch { outputs, shared, gradient: &mut gradient, shared_gradient });
    let scores = 0..null.scores;
    let of_score = |score: usize| gradient.iter().skip(score).step_by(width).copied();
    Ok(Derivatives {
        gradient: scores.clone().flat_map(of_score).collect(),
        curvature: scores.flat_map(|at| head.curvature(outputs, shared, &gradient, at)).collect(),
    })
}
