//! Training options, from the list that R has resolved.

use crate::fields::Fields;
use survnet_core::activation::Activation;
use survnet_core::error::{Error, Result};
use survnet_core::head::HeadOptions;
use survnet_core::inputs::Scaling;
use survnet_core::model::Precision;
use survnet_core::optim::Hyperparameters;
use survnet_core::survival::Ties;
use survnet_core::train::Settings;

pub fn activation(fields: &Fields) -> Result<Activation> {
    match fields.choice("activation", Activation::from_name)? {
        Activation::LeakyRelu(_) if fields.has("leak") => {
            fields.number("leak").map(Activation::LeakyRelu)
        }
        other => Ok(other),
    }
}

pub fn read(options: &Fields) -> Result<Settings> {
    let pair = |name: &str| {
        let pair = options.numbers(name)?.try_into();
        pair.map_err(|_| Error::Invalid(format!("`{name}` must be two numbers.")))
    };
    let hidden = options.counts("hidden")?;
    Ok(Settings {
        head: options.text("head")?.into(),
        head_options: HeadOptions {
            ties: options.choice("ties", Ties::from_name)?,
            cuts: options.numbers("cuts")?.to_vec(),
            intervals: options.count("intervals")?,
            flexible: !hidden.is_empty(),
            standardize: options.flag("standardize")?,
            output: options.choice("output", Activation::from_name)?,
        },
        hidden,
        activation: activation(options)?,
        linear_path: options.flag("linear_path")?,
        intercept: options.flag("intercept")?,
        scaling: options.choice("scaling", Scaling::from_name)?,
        bins: options.count("bins")?,
        gate_penalty: options.numbers("gate_penalty")?.first().copied(),
        algorithm: options.text("algorithm")?.into(),
        hyper: Hyperparameters {
            learn_rate: options.number("learn_rate")?,
            threshold: options.number("threshold")?,
            step_factors: pair("step_factors")?,
            step_limits: pair("step_limits")?,
        },
        epochs: options.count("epochs")?,
        batch_size: options.count("batch_size")?,
        dropout: options.number("dropout")?,
        penalty: options.number("penalty")?,
        averaging: options.number("averaging")?,
        members: options.count("ensemble")?,
        keep_best: options.flag("keep_best")?,
        validation: options.number("validation")?,
        patience: options.count("patience")?,
        screening: options.flag("screening")?,
        init_scale: options.number("init_scale")?,
        tolerance: options.number("tolerance")?,
        start: options.numbers("start")?.to_vec(),
        free: options.has("free").then(|| options.counts("free")).transpose()?,
        precision: options.choice("precision", Precision::from_name)?,
        threads: options.count("threads")?,
        memory: options.number("memory")?,
        seed: options.count("seed")? as u64,
    })
}
