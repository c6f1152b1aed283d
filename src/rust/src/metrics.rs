//! The loops behind `net_score`. What cannot be estimated comes back as NULL.

use crate::convert::{Fields, guarded, labels, watched};
use extendr_api::prelude::*;
use survnet_core::error::{Result as CoreResult, require};
use survnet_core::labels::Labels;
use survnet_core::metrics;

fn event_labels(outcome: &Robj) -> CoreResult<Labels> {
    labels(outcome, Fields::of(outcome).numbers("time")?.len())
}

#[extendr]
fn merge_times(time: Robj) -> Robj {
    guarded(|| Ok(metrics::merge_times(Fields::of(&time).numbers("time")?).into()))
}

#[extendr]
fn concordance_index(outcome: Robj, scores: &[f64], tau: f64, uno: bool, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let labels = event_labels(&outcome)?;
        require(scores.len() == labels.rows, "There must be one score for each row.")?;
        Ok(metrics::concordance(&labels, scores, tau, uno)
            .map_or(().into(), |found| list!(estimate = found.0, influence = found.1).into()))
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
    fn concordance_index;
    fn cox_regression;
    fn brier_parts;
}
