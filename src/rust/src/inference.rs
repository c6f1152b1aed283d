//! The curvature of a linear model's likelihood.

use crate::convert::{Data, Fields, labels, watched};
use crate::serde_r::{from_r, from_saved, to_r};
use extendr_api::prelude::*;
use survnet_core::inference;

/// `data` also holds the fit's `outputs`.
#[extendr]
fn linear_covariance(data: Robj, outcome: Robj, head: Robj, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (data, head, request) = (Data::of(&data), from_saved(&head)?, from_r(&request)?);
        let (x, outputs) = (data.columns()?, data.fields.numbers("outputs")?);
        to_r(&inference::covariance(&x, labels(&outcome, x.rows())?, &head, outputs, &request)?)
    })
}

/// `data` also holds the fit's `outputs`, the `cause` and any `emphasis`.
#[extendr]
fn risk_set_table(data: Robj, outcome: Robj, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (data, request) = (Data::of(&data), from_r(&request)?);
        let (x, fields) = (data.columns()?, &data.fields);
        let (outputs, emphasis) = (fields.numbers("outputs")?, fields.numbers("emphasis")?);
        let (labels, cause) = (labels(&outcome, x.rows())?, fields.read("cause")?);
        to_r(&inference::risk_set_table(&x, &labels, outputs, &request, cause, emphasis)?)
    })
}

/// `data` holds the fit's `outputs` and their number of rows `n`.
#[extendr]
fn loss_derivatives(data: Robj, outcome: Robj, head: Robj, spec: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (fields, head, spec) = (Fields::of(&data), from_saved(&head)?, from_r(&spec)?);
        let labels = labels(&outcome, fields.read("n")?)?;
        to_r(&inference::derivatives(labels, &head, spec, fields.numbers("outputs")?)?)
    })
}

extendr_module! {
    mod inference;
    fn linear_covariance;
    fn loss_derivatives;
    fn risk_set_table;
}
