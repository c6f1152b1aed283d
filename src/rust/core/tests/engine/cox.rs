//! The partial likelihood against its definition.

use crate::assert_close;
use crate::common::{labels, noise};
use survnet_core::head::cox_log_likelihood;
use survnet_core::labels::Labels;
use survnet_core::survival::Ties;

/// One term for each event, each summed over its own risk set.
fn slow(labels: &Labels, ties: Ties, scores: &[f64]) -> (f64, Vec<f64>) {
    let rows = || (0..labels.rows).filter(|&row| labels.weight(row) > 0.0);
    let (mut value, mut gradient) = (0.0, vec![0.0; labels.rows]);
    for event in rows().filter(|&row| labels.status[row] == 1) {
        let now = labels.time[event];
        let at_risk = rows().filter(|&row| {
            let entered = labels.start.get(row).is_none_or(|&start| start < now);
            entered && now <= labels.time[row] && labels.stratum(row) == labels.stratum(event)
        });
        let is_tied = |row: &usize| labels.time[*row] == now && labels.status[*row] == 1;
        let tied: Vec<usize> = at_risk.clone().filter(is_tied).collect();
        let count = tied.len() as f64;
        let earlier = tied.iter().filter(|&&row| row < event).count() as f64;
        let gone = if ties == Ties::Efron { earlier / count } else { 0.0 };
        let top = at_risk.clone().map(|row| scores[row]).fold(f64::MIN, f64::max);
        let risk = |row: usize| {
            labels.weight(row) * (scores[row] - top).exp() * (1.0 - gone * f64::from(is_tied(&row)))
        };
        let total: f64 = at_risk.clone().map(risk).sum();
        let mean_weight = tied.iter().map(|&row| labels.weight(row)).sum::<f64>() / count;
        value += labels.weight(event) * scores[event] - mean_weight * (top + total.ln());
        gradient[event] += labels.weight(event);
        at_risk.for_each(|row| gradient[row] -= mean_weight * risk(row) / total);
    }
    (value, gradient)
}

#[test]
fn the_likelihood_and_gradient_are_the_slow_definition_at_any_spread() {
    let kinds = ["survival zero", "survival strata", "survival entry", "survival strata entry"];
    for seed in 0..600 {
        let (fits, rows) = (kinds[seed % 4], 1 + seed % 61);
        let labels = labels(fits, rows, seed as u64);
        for spread in [0.0, 1.0, 6.0, 12.0, 25.0, 200.0, 400.0, 1e4] {
            let scores: Vec<f64> = noise(rows, seed as u64).iter().map(|x| spread * x).collect();
            for ties in [Ties::Efron, Ties::Breslow] {
                let case = format!("seed {seed}, {fits}, spread {spread}, {ties:?}");
                let found = cox_log_likelihood(labels.clone(), ties, &scores).unwrap();
                let expected = slow(&labels, ties, &scores);
                assert_close(&[found.0], &[expected.0], 1e-8, &case);
                assert_close(&found.1, &expected.1, 1e-8, &case);
            }
        }
    }
}
