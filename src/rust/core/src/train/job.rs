//! What all members of a fit share, set up once.

use super::Settings;
use super::pass::Plan;
use super::whitening::{self, Whitening};
use crate::error::{Error, Result, check_memory, require};
use crate::head::NullModel;
use crate::inputs::{Columns, Encoder, Features};
use crate::labels::Labels;
use crate::model::widths;
use crate::network::Network;
use crate::optim::{self, Algorithm};
use crate::real::Real;
use std::sync::Arc;

/// Far above any network that trains on a processor.
const MOST_WEIGHTS: f64 = 5e8;

pub struct Job<T> {
    pub settings: Settings,
    pub labels: Arc<Labels>,
    pub null: NullModel,
    pub network: Network,
    pub features: Features<T>,
    pub algorithm: Algorithm<T>,
    pub whitening: Option<Whitening>,
}

impl<T: Real> Job<T> {
    pub fn new(
        x: &Columns,
        labels: Arc<Labels>,
        settings: Settings,
        encoder: Encoder,
        mut null: NullModel,
    ) -> Result<Self> {
        let widths = widths(encoder.width(), &settings.hidden, null.centre.len());
        if Network::size_for(&widths) * settings.members as f64 > MOST_WEIGHTS {
            return Err(Error::TooLarge { limit: MOST_WEIGHTS });
        }
        let network = Network::new(&widths, settings.activation, settings.linear_path);
        let sized =
            settings.start.is_empty() || settings.start.len() == network.size() * settings.members;
        require(sized, "The number of starting weights does not suit the network.")?;
        let known = settings.free.iter().flatten().all(|&weight| weight < network.size());
        require(known, "A weight to hold fixed is not in the network.")?;
        let algorithm = optim::find(&settings.algorithm)?;
        let shuffled = settings.batch_size < x.rows() || settings.validation > 0.0;
        let copy = if shuffled { x.rows() as f64 * encoder.base_width() as f64 } else { 0.0 };
        let numbers = copy
            + settings.members as f64
                * numbers_per_member(&network, &settings, x.rows(), algorithm);
        let bytes = numbers * size_of::<T>() as f64 + bytes_by_row(&settings, &null, x.rows());
        if bytes > settings.memory {
            return Err(Error::Memory { bytes });
        }
        check_memory(bytes)?;

        let features =
            if shuffled { Features::copied(encoder, x) } else { Features::streamed(encoder) };
        let whitened = settings.hidden.is_empty()
            && settings.algorithm == "lbfgs"
            && settings.free.is_none()
            && network.inputs() <= whitening::MOST_INPUTS;
        let whitening = whitened.then(|| Whitening::new(&features, x, &labels, settings.penalty));
        if !settings.intercept {
            null.centre.fill(0.0);
        }
        Ok(Self { settings, labels, null, network, features, algorithm, whitening })
    }

    /// The network's weights and the head's parameters.
    pub fn size(&self) -> usize {
        self.network.size() + self.null.shared.len()
    }
}

fn numbers_per_member<T>(
    network: &Network,
    settings: &Settings,
    rows: usize,
    algorithm: Algorithm<T>,
) -> f64 {
    let held_out = (rows as f64 * settings.validation).ceil() as usize;
    let scoring =
        if held_out > 0 { Plan::new(network, held_out, false).numbers(network) } else { 0.0 };
    let copies = (algorithm.memory + 9) as f64;
    copies * network.size() as f64
        + Plan::new(network, rows.min(settings.batch_size), true).numbers(network)
        + scoring
}

/// Labels, batches, and the heads' work space.
fn bytes_by_row(settings: &Settings, null: &NullModel, rows: usize) -> f64 {
    let evaluated = rows.min(settings.batch_size) as f64 + rows as f64 * settings.validation;
    let per_evaluated = 100.0 + 16.0 * (null.centre.len() + null.shared.len()) as f64;
    let members = settings.members as f64;
    members * (20.0 * rows as f64 + evaluated * per_evaluated)
        + rows as f64 * (per_evaluated + 40.0)
}
