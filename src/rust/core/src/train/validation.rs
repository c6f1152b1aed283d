//! Rows from outside the training data, whose loss decides when training stops.

use crate::error::{Result, require};
use crate::head::{self, Head, HeadSpec};
use crate::inputs::Columns;
use crate::labels::Labels;
use crate::model::{Member, Model};
use std::sync::Arc;

pub struct Validation<'a> {
    pub x: &'a Columns<'a>,
    pub labels: Labels,
}

pub struct Scorer<'a> {
    x: &'a Columns<'a>,
    labels: Arc<Labels>,
    head: Box<dyn Head>,
    /// What the networks take as an offset in training.
    pub beside: Option<Member>,
}

impl<'a> Scorer<'a> {
    /// `trained` is the head of the training rows.
    pub fn new(validation: Validation<'a>, spec: &HeadSpec, trained: &dyn Head) -> Result<Self> {
        let Validation { x, mut labels } = validation;
        labels.check()?;
        require(labels.rows == x.rows(), "The predictors and the response differ in length.")?;
        let (entry, mut spec) = (head::find(&spec.name)?, spec.clone());
        if entry.can.cuts {
            spec.grid = trained.fork().save(&[], &trained.null_model().shared).grid;
            let end = spec.grid.iter().flat_map(|grid| grid.cuts.last()).sum::<f64>();
            let late = labels.status.iter_mut().zip(&labels.time).filter(|(_, time)| **time > end);
            late.for_each(|(status, _)| *status = 0);
        }
        let (rows, labels) = (labels.all_rows(), Arc::new(labels));
        require(labels.information(&rows) > 0.0, "`validation` has no events in the fit's time.")?;
        let mut head = (entry.build)(labels.clone(), &spec)?;
        head.select(&rows);
        Ok(Self { x, labels, head, beside: None })
    }

    /// What the loss is divided by, and the number of events that it rests on.
    pub fn weight(&self) -> (f64, f64) {
        let rows = self.labels.all_rows();
        (self.labels.information(&rows), self.labels.events(&rows) as f64)
    }

    /// The summed loss, which is infinite if the model's outputs are.
    pub fn loss(&mut self, mut model: Model, shared: &[f64]) -> f64 {
        model.members.extend(self.beside.clone());
        let mut outputs = vec![0.0; self.labels.rows * model.centre.len()];
        if model.write_outputs(self.x, &self.labels.offset, &mut outputs).is_err() {
            return f64::INFINITY;
        }
        self.head.loss_at(&outputs, shared)
    }
}
