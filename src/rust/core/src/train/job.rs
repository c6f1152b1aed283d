//! What all networks of a fit share, set up once, and the memory that they need.

use super::Offsets;
use super::pass::Plan;
use super::whitening::{self, Whitening};
use crate::error::{Error, Result, require};
use crate::head::{self, Capabilities, Head, NullModel};
use crate::inputs::{Columns, Encoder, Features};
use crate::labels::Labels;
use crate::model::Precision;
use crate::network::Network;
use crate::optim::Algorithm;
use crate::real::Real;
use crate::spec::Spec;
use std::sync::Arc;

/// Far above any network that trains on a processor.
const MOST_WEIGHTS: f64 = 5e8;

pub struct Job<'a, T> {
    pub x: &'a Columns<'a>,
    pub spec: &'a Spec,
    pub labels: Arc<Labels>,
    /// Each network takes a fork of it.
    pub head: Box<dyn Head>,
    pub can: Capabilities,
    pub null: NullModel,
    pub offsets: &'a Offsets,
    pub network: Network,
    pub features: Features<T>,
    pub whitening: Option<Whitening>,
}

/// Whether this is a linear model that is solved with the covariance of its inputs.
fn is_whitened(spec: &Spec, inputs: usize) -> bool {
    spec.is_linear()
        && matches!(spec.algorithm, Algorithm::Lbfgs { .. })
        && spec.free().is_none()
        && inputs <= whitening::MOST_INPUTS
}

/// Weights numbered by unit and the covariance both need every column as a dense input.
pub fn sparse_columns(x: &Columns, spec: &Spec) -> Vec<usize> {
    let dense = spec.free().is_some() || is_whitened(spec, x.width());
    if dense { Vec::new() } else { x.sparse_columns() }
}

fn is_shuffled(spec: &Spec, rows: usize) -> bool {
    spec.training.batch_size < rows || spec.early_stopping.is_some()
}

impl<'a, T: Real> Job<'a, T> {
    pub fn new(
        x: &'a Columns<'a>,
        labels: Arc<Labels>,
        spec: &'a Spec,
        encoder: Encoder,
        head: Box<dyn Head>,
        offsets: &'a Offsets,
    ) -> Result<Self> {
        let mut null = head.null_model();
        let network = Network::new(&spec.architecture, &encoder, null.centre.len());
        if let Some(start) = &spec.start {
            let sized = start.weights().len() == network.size() * spec.ensemble;
            require(sized, "The number of starting weights does not suit the network.")?;
            let known = spec.free().into_iter().flatten().all(|&weight| weight < network.size());
            require(known, "A weight to hold fixed is not in the network.")?;
        }
        let features = match is_shuffled(spec, x.rows()) {
            true => Features::copied(encoder, x),
            false => Features::streamed(encoder, x),
        };
        let whitening =
            (network.lookup.is_none() && is_whitened(spec, network.inputs())).then(|| {
                Whitening::new(&features, x, &*head, null.centre.len(), spec.training.penalty)
            });
        if !spec.intercept {
            null.centre.fill(0.0);
        }
        let can = head::find(&spec.head.name)?.can;
        Ok(Self { x, spec, labels, head, can, null, offsets, network, features, whitening })
    }

    /// The network's weights and the head's parameters.
    pub fn size(&self) -> usize {
        self.network.size() + self.null.shared.len()
    }
}

pub fn bytes_needed(x: &Columns, spec: &Spec, encoder: &Encoder, null: &NullModel) -> Result<f64> {
    let (rows, members, outputs) = (x.rows() as f64, spec.ensemble as f64, null.centre.len());
    if spec.architecture.size(encoder, outputs) * members > MOST_WEIGHTS {
        return Err(Error::TooLarge { limit: MOST_WEIGHTS });
    }
    let network = Network::new(&spec.architecture, encoder, outputs);
    let (batch, held_out) = (x.rows().min(spec.training.batch_size), rows * spec.validation());
    let scoring = Plan::new(&network, (held_out.ceil() as usize).max(1), spec.ensemble, false);
    let per_member = ((spec.algorithm.memory() + 9) * network.size()) as f64
        + Plan::new(&network, batch, spec.ensemble, true).numbers(&network)
        + f64::from(held_out > 0.0) * scoring.numbers(&network);
    let copy = f64::from(is_shuffled(spec, x.rows())) * rows * encoder.base_width() as f64;
    let number = if spec.precision == Precision::Single { 4.0 } else { 8.0 };
    // Labels, batches, and the heads' work space.
    let per_evaluated = 100.0 + 16.0 * (outputs + null.shared.len()) as f64;
    // The additive model's columns, and the scores of its folds.
    let additive = 6.0 * encoder.base_width() as f64 + 200.0 + 150.0 * outputs as f64;
    Ok(f64::from(spec.additive) * rows * additive
        + number * (copy + members * per_member)
        + members * (20.0 * rows + (batch as f64 + held_out) * per_evaluated)
        + rows * (per_evaluated + 40.0))
}
