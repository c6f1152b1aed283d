//! Fits a model's head to other rows, leaving what its members learned as it is.

use crate::error::{Result, intact, require};
use crate::head::{self, HeadSpec};
use crate::inputs::Columns;
use crate::labels::Labels;
use crate::model::Model;
use crate::optim::weighing::{Point, Sample, Weighing};
use crate::real::add_scaled;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recalibration {
    /// Only what has a closed form, which is Cox's baseline hazard.
    Nothing,
    /// Also the intercepts and the head's own parameters.
    Baseline,
    /// Also one factor on all members.
    Slope,
}

#[derive(Serialize)]
pub struct Recalibrated {
    pub model: Model,
    /// These rows' outputs, row by row, and their summed loss.
    pub outputs: Vec<f64>,
    pub loss: f64,
    pub slope: f64,
}

pub fn recalibrate(
    mut model: Model,
    x: &Columns,
    labels: Labels,
    spec: HeadSpec,
    what: Recalibration,
) -> Result<Recalibrated> {
    labels.check()?;
    require(labels.rows == x.rows(), "The predictors and the response differ in length.")?;
    let (labels, entry) = (Arc::new(labels), head::find(&model.head.name)?);
    let spec = HeadSpec { grid: model.head.grid.clone(), ..spec };
    let mut head = (entry.build)(labels.clone(), &spec)?;
    let (null, rows, mut shared) = (head.null_model(), labels.all_rows(), model.head.shared());
    let width = model.centre.len();
    intact(null.centre.len() == width && null.shared.len() == shared.len(), "head")?;
    head.select(&rows);
    let mut outputs = vec![0.0; labels.rows * width];
    model.outputs(x, &labels.offset, 1, &mut outputs)?;

    let mut slope = 1.0;
    if what != Recalibration::Nothing {
        let along = |outputs: Vec<f64>| Point { outputs, shared: Vec::new() };
        // A baseline hazard is the intercept of the heads that have one.
        let intercepts = if entry.can.baseline { 0 } else { model.scores };
        let intercept = |score: usize| {
            let row: Vec<f64> =
                (0..width).map(|at| f64::from(at == score) * null.scale[at]).collect();
            along(row.repeat(labels.rows))
        };
        let mut directions: Vec<Point> = (0..intercepts).map(intercept).collect();
        if what == Recalibration::Slope {
            let mut learned = vec![0.0; outputs.len()];
            model.members.iter().try_for_each(|member| member.add_to(x, &mut learned))?;
            directions.push(along(learned));
        }
        let (count, base) = (directions.len(), Point { outputs, shared: shared.clone() });
        let sample = Sample { head: &mut *head, base, directions };
        let information = labels.information(&rows).max(f64::MIN_POSITIVE);
        let found = Weighing::new(sample, vec![[0.0; 2]; count], information).solve(500, 1e-18);
        for (score, change) in found[..intercepts].iter().enumerate() {
            model.centre[score] += change * null.scale[score];
        }
        slope += found[intercepts..count].iter().sum::<f64>();
        model.members.iter_mut().flat_map(|member| &mut member.weight).for_each(|w| *w *= slope);
        add_scaled(&mut shared, 1.0, &found[count..]);
        outputs = vec![0.0; labels.rows * width];
        model.outputs(x, &labels.offset, 1, &mut outputs)?;
    }
    let loss = head.loss_at(&outputs, &shared);
    model.head = head.save(&outputs, &shared).named(&model.head.name);
    Ok(Recalibrated { model, outputs, loss, slope })
}
