//! The loops behind `net_score`. What cannot be estimated comes back as NULL.

use crate::convert::{Fields, doubles, guarded, labels, watched};
use crate::serde_r::to_r;
use extendr_api::prelude::*;
use survnet_core::error::{Result as CoreResult, require};
use survnet_core::labels::Labels;
use survnet_core::metrics;
use survnet_core::sorting::quantile_places;

fn event_labels(outcome: &Robj) -> CoreResult<Labels> {
    labels(outcome, Fields::of(outcome).numbers("time")?.len())
}

#[extendr]
fn merge_times(time: Robj) -> Robj {
    guarded(|| Ok(metrics::merge_times(Fields::of(&time).numbers("time")?).into()))
}

/// The places, from zero, of the `values` at these `shares` of the `weights`.
#[extendr]
fn weighted_quantiles(values: &[f64], weights: &[f64], shares: &[f64]) -> Robj {
    guarded(|| {
        require(!values.is_empty() && values.len() == weights.len(), "Each value needs a weight.")?;
        let place = quantile_places(values, weights);
        to_r(&shares.iter().copied().map(place).collect::<Vec<_>>())
    })
}

#[extendr]
fn concordances(outcome: Robj, scores: List, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (labels, request) = (event_labels(&outcome)?, Fields::of(&request));
        let held: Vec<Robj> = scores.values().collect();
        let scores: Vec<&[f64]> = held.iter().map(|own| doubles(own).unwrap_or(&[])).collect();
        let aligned = scores.iter().all(|own| own.len() == labels.rows);
        require(aligned, "There must be one score for each row.")?;
        let (tau, uno) = (request.read("tau")?, request.read("uno")?);
        to_r(&metrics::concordances(&labels, &scores, tau, uno, request.read("threads")?))
    })
}

#[extendr]
fn cox_regression(outcome: Robj, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (labels, request) = (event_labels(&outcome)?, Fields::of(&request));
        Ok(metrics::cox_regression(&labels, request.numbers("x")?).map_or(().into(), |fit| {
            list!(estimates = fit.estimates, influence = fit.influence, errors = fit.errors).into()
        }))
    })
}

#[extendr]
fn brier_parts(request: Robj) -> Robj {
    guarded(|| {
        let request = Fields::of(&request);
        let get = |name: &str| request.numbers(name);
        let by_row = [get("time")?, get("case")?, get("weights")?, get("ended")?];
        let by_time = [get("horizons")?, get("shares")?, get("inverse_chance")?];
        let (risk, rows) = (get("risk")?, by_row[0].len());
        let columns: Vec<usize> = request.read("columns")?;
        let risks = columns.iter().map(|column| &risk[column * rows..][..rows]);
        let parts = metrics::brier_parts(by_row, by_time, risks);
        Ok(list!(own = parts.own, settled = parts.settled, surviving = parts.surviving).into())
    })
}

extendr_module! {
    mod metrics;
    fn merge_times;
    fn weighted_quantiles;
    fn concordances;
    fn cox_regression;
    fn brier_parts;
}
