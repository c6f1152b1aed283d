//! Each head's loss and predictions, on each kind of data that it says it fits.

use crate::common::{fits, head_spec, labels, noise};
use crate::{assert_close, slopes};
use std::sync::Arc;
use survnet_core::head::{Batch, Entry, HEADS, Head, HeadSpec};
use survnet_core::labels::Labels;
use survnet_core::prediction::{self, Kind, Query};
use survnet_core::survival::Ties;

const ROWS: usize = 41;

struct Case {
    name: String,
    entry: Entry,
    labels: Arc<Labels>,
    head: Box<dyn Head>,
    /// Row by row, near those of the null model.
    outputs: Vec<f64>,
    shared: Vec<f64>,
}

struct Evaluation {
    loss: f64,
    gradient: Vec<f64>,
    shared_gradient: Vec<f64>,
}

impl Evaluation {
    fn all(&self) -> Vec<f64> {
        [&[self.loss][..], &self.gradient, &self.shared_gradient].concat()
    }
}

/// Every head with none, each and all of its features, with and without hidden layers.
fn cases(rows: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for &(name, entry) in HEADS {
        let all = fits(&entry);
        let kind = all.split(' ').next().unwrap();
        let each = all.split(' ').map(|feature| format!("{kind} {feature}"));
        let single_state = all.replace(" states", "");
        for fits in each.chain([single_state, all.clone()]) {
            if entry.can.subdistribution && fits == "survival causes" {
                continue;
            }
            for (flexible, ties) in [(true, Ties::Efron), (false, Ties::Breslow)] {
                let seed = cases.len() as u64;
                let labels = Arc::new(labels(&fits, rows, seed));
                let spec = HeadSpec { ties, ..head_spec(flexible) };
                let head = (entry.build)(labels.clone(), &spec).unwrap();
                let near = |centre: &[f64], count: usize| -> Vec<f64> {
                    let moves = noise(count * centre.len(), seed);
                    moves.iter().zip(centre.iter().cycle()).map(|(a, b)| a + b).collect()
                };
                let null = head.null_model();
                let (outputs, shared) = (near(&null.centre, rows), near(&null.shared, 1));
                let name = format!("{name} on {fits}, flexible: {flexible}");
                cases.push(Case { name, entry, labels, head, outputs, shared });
            }
        }
    }
    cases
}

fn evaluate(head: &mut dyn Head, outputs: &[f64], shared: &[f64]) -> Evaluation {
    // The gradient arrives holding anything at all.
    let mut gradient = vec![f64::NAN; outputs.len()];
    let mut shared_gradient = vec![0.0; shared.len()];
    let batch =
        Batch { outputs, shared, gradient: &mut gradient, shared_gradient: &mut shared_gradient };
    Evaluation { loss: head.loss(batch), gradient, shared_gradient }
}

impl Case {
    fn pick(&self, values: &[f64], rows: &[u32]) -> Vec<f64> {
        let width = values.len() / self.labels.rows;
        rows.iter().flat_map(|&row| &values[row as usize * width..][..width]).copied().collect()
    }

    fn on(&mut self, rows: &[u32]) -> Evaluation {
        let outputs = self.pick(&self.outputs, rows);
        self.head.select(rows);
        evaluate(&mut *self.head, &outputs, &self.shared)
    }

    fn on_all(&mut self) -> Evaluation {
        self.on(&self.labels.all_rows())
    }
}

#[test]
fn gradients_match_finite_differences() {
    for mut case in cases(ROWS) {
        let found = case.on_all();
        let Case { head, outputs, shared, name, .. } = &mut case;
        let in_outputs = slopes(|outputs| evaluate(&mut **head, outputs, shared).loss, outputs);
        assert_close(&found.gradient, &in_outputs, 1e-5, name);
        let in_shared = slopes(|shared| evaluate(&mut **head, outputs, shared).loss, shared);
        assert_close(&found.shared_gradient, &in_shared, 1e-5, name);
    }
}

#[test]
fn curvatures_of_means_and_classes_match_finite_differences() {
    let smooth = |case: &Case| !case.entry.can.survival && !case.entry.can.quantiles;
    for mut case in cases(ROWS).into_iter().filter(smooth) {
        let gradient = case.on_all().gradient;
        let Case { head, outputs, name, .. } = &mut case;
        let width = outputs.len() / ROWS;
        for output in 0..width {
            let found = head.curvature(outputs, &[], &gradient, output);
            let mut bend = |at: usize| {
                slopes(|outputs| evaluate(&mut **head, outputs, &[]).gradient[at], outputs)[at]
            };
            let expected: Vec<f64> = (0..ROWS).map(|row| bend(row * width + output)).collect();
            assert_close(&found, &expected, 1e-5, name);
        }
    }
}

#[test]
fn the_order_of_rows_does_not_matter() {
    // Enough rows to cross the chunks in which some heads work.
    let shuffled: Vec<u32> = (0..601).map(|row| row * 233 % 601).collect();
    for mut case in cases(601) {
        let mut expected = case.on_all();
        expected.gradient = case.pick(&expected.gradient, &shuffled);
        assert_close(&case.on(&shuffled).all(), &expected.all(), 1e-10, &case.name);
    }
}

#[test]
fn a_batch_does_not_depend_on_those_before_it() {
    for rows in [&[40, 3, 17, 5, 22, 9, 30][..], &[8]] {
        for (mut fresh, mut used) in cases(ROWS).into_iter().zip(cases(ROWS)) {
            used.on_all();
            assert_eq!(used.on(rows).all(), fresh.on(rows).all(), "{}", used.name);
        }
    }
}

#[test]
fn a_row_of_zero_weight_counts_for_nothing() {
    for mut case in cases(ROWS) {
        let mut kept = case.labels.all_rows();
        kept.retain(|&row| case.labels.weight(row as usize) > 0.0);
        let mut expected = case.on_all();
        expected.gradient = case.pick(&expected.gradient, &kept);
        assert_close(&case.on(&kept).all(), &expected.all(), 1e-10, &case.name);
    }
}

#[test]
fn extreme_outputs_give_a_finite_loss_and_gradient() {
    for mut case in cases(ROWS) {
        for size in [30.0, 800.0, 1e6, 1e30] {
            case.outputs = noise(case.outputs.len(), 7).iter().map(|x| size * x).collect();
            let finite = case.on_all().all().iter().all(|value| value.is_finite());
            assert!(finite, "{} at {size}", case.name);
        }
    }
}

#[test]
fn a_batch_without_events_asks_for_no_more_hazard() {
    for mut case in cases(ROWS).into_iter().filter(|case| !case.labels.status.is_empty()) {
        let mut censored = case.labels.all_rows();
        censored.retain(|&row| case.labels.status[row as usize] == 0);
        let found = case.on(&censored);
        assert!(found.all().iter().all(|value| value.is_finite()), "{}", case.name);
        assert!(found.loss >= 0.0, "{}", case.name);
        if case.head.comparisons(ROWS).is_some() {
            assert!(found.all().iter().all(|&value| value == 0.0), "{}", case.name);
        }
    }
}

#[test]
fn curves_are_monotone_and_sum_to_one_at_any_outputs() {
    let at = [0.0, 0.5, 1.0, 3.0, 3.5, 11.0, 40.0];
    for mut case in cases(ROWS).into_iter().filter(|case| !case.labels.status.is_empty()) {
        case.on_all();
        let predictor = (case.entry.restore)(&case.head.save(&case.outputs, &case.shared)).unwrap();
        for size in [1.0, 30.0, 800.0, 1e30] {
            let outputs: Vec<f64> = case.outputs.iter().map(|x| size * x).collect();
            let curves = |kind: Kind, cause: usize| {
                let (strata, mut result) = (&case.labels.strata, vec![0.0; ROWS * at.len()]);
                let query = Query { kind, rows: ROWS, at: &at, cause, strata, ..Query::default() };
                prediction::predict(&*predictor, &outputs, &query, 1, &mut result).unwrap();
                let sign = if kind == Kind::Survival { -1.0 } else { 1.0 };
                let mut steps = result.iter().zip(&result[ROWS..]);
                let monotone = steps.all(|(before, after)| sign * (after - before) >= 0.0);
                let bounded = result.iter().all(|value| (0.0..=f64::MAX).contains(value));
                assert!(monotone && bounded, "{kind:?} of {} at {size}", case.name);
                result
            };
            curves(Kind::Rmst, 0);
            if case.labels.transitions.is_some() {
                // A state that can be left again has no monotone curve.
                continue;
            }
            let mut total = curves(Kind::Survival, 0);
            for cause in 0..case.labels.levels {
                curves(Kind::Cumhaz, cause);
                total.iter_mut().zip(curves(Kind::Cif, cause)).for_each(|(sum, cif)| *sum += cif);
            }
            assert_close(&total, &vec![1.0; total.len()], 1e-12, &case.name);
        }
    }
}
