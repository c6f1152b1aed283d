//! Random data for any head, and settings for a small fit.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use survnet_core::activation::Activation;
use survnet_core::head::{Entry, HeadSpec};
use survnet_core::inputs::{Encoding, Scaling};
use survnet_core::labels::{Labels, Transitions};
use survnet_core::model::Precision;
use survnet_core::network::Architecture;
use survnet_core::optim::{Algorithm, RpropSpec};
use survnet_core::spec::{Gating, Spec, Training};

/// Numbers from -1 to 1.
pub fn noise(count: usize, seed: u64) -> Vec<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| 2.0 * rng.random::<f64>() - 1.0).collect()
}

/// The kinds of data that a head says it fits, its task first.
pub fn fits(entry: &Entry) -> String {
    macro_rules! words {
        ($($word:ident)*) => { [$(entry.can.$word.then_some(stringify!($word))),*] };
    }
    let words = words!(survival means counts quantiles binary classes strata offset entry causes states subdistribution interval zero);
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Labels with everything that `fits` names. Times are tied, and a few weights are zero.
pub fn labels(fits: &str, rows: usize, seed: u64) -> Labels {
    let has = |word: &str| fits.split(' ').any(|other| other == word);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut draw = |wanted: bool, count: usize, choices: u32| -> Vec<u32> {
        (0..if wanted { count } else { 0 }).map(|_| rng.random_range(0..choices)).collect()
    };
    let scaled = |codes: Vec<u32>, step: f64, first: f64| -> Vec<f64> {
        codes.into_iter().map(|code| first + step * f64::from(code)).collect()
    };
    let levels =
        if ["causes", "states", "subdistribution", "classes"].into_iter().any(has) { 3 } else { 1 };
    let targets = [
        scaled(draw(has("means"), 2 * rows, 1000), 0.01, 5.0),
        scaled(draw(has("counts"), 2 * rows, 5), 1.0, 0.0),
        scaled(draw(has("quantiles"), rows, 1000), 0.01, 5.0),
        scaled(draw(has("binary"), 2 * rows, 2), 1.0, 0.0),
        scaled(draw(has("classes"), rows, levels), 1.0, 0.0),
    ];
    let mut labels = Labels {
        rows,
        targets: targets.concat(),
        time: scaled(draw(has("survival"), rows, 12), 1.0, if has("zero") { 0.0 } else { 1.0 }),
        status: draw(has("survival"), rows, levels + 1),
        levels: levels as usize,
        weights: scaled(draw(true, rows, 12), 0.25, 0.0),
        offset: scaled(draw(has("offset"), rows, 10), 0.1, 0.0),
        strata: draw(has("strata"), rows, 3),
        ..Labels::default()
    };
    for (row, kind) in draw(has("interval"), rows, 3).into_iter().enumerate() {
        let end = labels.time[row] + if kind == 0 { 0.0 } else { 2.5 };
        labels.upper.push(if labels.status[row] == 0 { f64::INFINITY } else { end });
        if kind == 2 && labels.status[row] > 0 {
            labels.time[row] = 0.0;
        }
    }
    for (row, quarters) in draw(has("entry"), rows, 4).into_iter().enumerate() {
        labels.start.push((labels.time[row] * f64::from(quarters) / 4.0).floor());
    }
    if has("subdistribution") {
        labels.competing = labels.status.iter().map(|&status| u32::from(status > 1)).collect();
        labels.status.iter_mut().for_each(|status| *status = u32::from(*status == 1));
        labels.levels = 1;
    }
    if has("states") {
        let from = vec![0, 0, 1];
        let state = |(&status, any): (&u32, u32)| match status {
            0 => any,
            _ => from[status as usize - 1] as u32,
        };
        labels.from = labels.status.iter().zip(draw(true, rows, 2)).map(state).collect();
        labels.transitions = Some(Transitions { states: 3, from, to: vec![1, 2, 2] });
    }
    labels
}

pub const SGD: Algorithm = Algorithm::Sgd { learn_rate: 1e-3 };
pub const ADAM: Algorithm = Algorithm::Adam { learn_rate: 1e-3 };

pub fn algorithms(learn_rate: f64) -> [Algorithm; 8] {
    let rprop = RpropSpec { threshold: 0.0, step_factors: [0.5, 1.2], step_limits: [1e-10, 0.1] };
    [
        Algorithm::Adam { learn_rate },
        Algorithm::Sgd { learn_rate },
        Algorithm::Backprop { learn_rate, threshold: 0.0 },
        Algorithm::Lbfgs { threshold: 0.0 },
        Algorithm::RpropPlus(rprop),
        Algorithm::RpropMinus(rprop),
        Algorithm::Sag(rprop),
        Algorithm::Slr(rprop),
    ]
}

pub fn head_spec(flexible: bool) -> HeadSpec {
    HeadSpec { flexible, standardize: true, tau: vec![0.2, 0.7], ..HeadSpec::default() }
}

/// One small network, trained on all rows at once in double precision.
pub fn spec(head: &str, algorithm: Algorithm, hidden: &[usize], epochs: usize) -> Spec {
    let (hidden, flexible) = (hidden.to_vec(), !hidden.is_empty());
    Spec {
        head: HeadSpec { name: head.into(), ..head_spec(flexible) },
        encoding: Encoding { scaling: Scaling::Standard, bins: 0 },
        architecture: Architecture { hidden, activation: Activation::Tanh, linear_path: false },
        intercept: true,
        algorithm,
        training: Training {
            epochs,
            batch_size: usize::MAX,
            dropout: 0.0,
            penalty: 0.0,
            averaging: 0.0,
            init_scale: 1.0,
        },
        ensemble: 1,
        keep_best: false,
        early_stopping: None,
        additive: false,
        weight_scale: 1.0,
        gates: None,
        start: None,
        precision: Precision::Double,
        threads: 1,
        seed: 1,
    }
}

/// Everything that makes a step irregular: mini-batches, dropout, bins, gates and averaging.
pub fn elaborate(plain: Spec, batch_size: usize) -> Spec {
    Spec {
        training: Training {
            batch_size,
            dropout: 0.2,
            penalty: 0.01,
            averaging: 3.0,
            ..plain.training
        },
        encoding: Encoding { scaling: Scaling::Robust, bins: 3 },
        gates: Some(Gating { penalty: 1e-3, screening: false }),
        precision: Precision::Single,
        ..plain
    }
}
