//! The single steps that the tutorial's functions and `cox_loglik` show.

use crate::convert::{Fields, guarded, labels};
use crate::serde_r::from_r;
use extendr_api::prelude::*;
use survnet_core::activation::Activation;
use survnet_core::error::require;
use survnet_core::head;
use survnet_core::network::{Layer, Step};

#[extendr]
fn cox_log_likelihood(outcome: Robj, scores: &[f64], ties: Robj) -> Robj {
    guarded(|| {
        let labels = labels(&outcome, scores.len())?;
        let (value, gradient) = head::cox_log_likelihood(labels, from_r(&ties)?, scores)?;
        Ok(list!(value = value, gradient = gradient).into())
    })
}

/// One leaky ReLU layer, forwards and, given `grad_output`, backwards. Matrices are units x rows.
#[extendr]
fn layer_step(request: Robj) -> Robj {
    guarded(|| {
        let request = Fields::of(&request);
        let (weights, input) = (request.numbers("weights")?, request.numbers("input")?);
        let (grad_output, below) =
            (request.numbers("grad_output")?, request.numbers("sums_below")?);
        let (inputs, units, rows) = (
            request.read::<usize>("inputs")?,
            request.read::<usize>("units")?,
            request.read::<usize>("rows")?,
        );
        let conform = weights.len() == (inputs + 1) * units
            && input.len() == inputs * rows
            && [0, units * rows].contains(&grad_output.len())
            && [0, input.len()].contains(&below.len());
        require(
            conform && units * rows > 0,
            "The sizes of the weights and values do not conform.",
        )?;
        let step =
            Step { layer: Layer { inputs, units, bias: true, start: 0 }, weights, input, rows };
        let activation = Activation::LeakyRelu(request.read("leak")?);
        if grad_output.is_empty() {
            let (sums, values) = step.forward(activation);
            return Ok(list!(sums = sums, values = values).into());
        }
        let below = if below.is_empty() {
            Vec::new()
        } else {
            step.backward(grad_output, below, activation)
        };
        Ok(list!(gradient = step.gradient(grad_output), grad_input = below).into())
    })
}

extendr_module! {
    mod tutorial;
    fn cox_log_likelihood;
    fn layer_step;
}
