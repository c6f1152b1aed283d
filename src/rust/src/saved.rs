//! A model as the plain R lists that a fit holds. Changing these changes the saved format.

use crate::fields::Fields;
use crate::settings::activation;
use extendr_api::prelude::*;
use survnet_core::error::Result;
use survnet_core::head::Parts;
use survnet_core::inputs::{Encoder, PiecewiseLinear};
use survnet_core::model::{Model, Precision};
use survnet_core::train::Fitted;

fn integers(values: &[usize]) -> Robj {
    values.iter().map(|&value| value as i32).collect_robj()
}

fn write_encoder(encoder: &Encoder) -> List {
    list!(
        centre = &encoder.centre,
        factor = &encoder.factor,
        filler = &encoder.imputed,
        soften = encoder.soften,
        flagged = integers(&encoder.flagged),
        ramp_column = integers(&encoder.bins.column),
        ramp_low = &encoder.bins.low,
        ramp_high = &encoder.bins.high
    )
}

fn read_encoder(encoder: &Fields) -> Result<Encoder> {
    let copy = |name: &str| encoder.numbers(name).map(<[f64]>::to_vec);
    Ok(Encoder {
        centre: copy("centre")?,
        factor: copy("factor")?,
        imputed: copy("filler")?,
        soften: encoder.flag("soften")?,
        flagged: encoder.counts("flagged")?,
        bins: PiecewiseLinear {
            column: encoder.counts("ramp_column")?,
            low: copy("ramp_low")?,
            high: copy("ramp_high")?,
        },
    })
}

/// R adds the names that it gave: those of the head, activation and precision.
pub fn write_fitted(fitted: &Fitted) -> Robj {
    let model = &fitted.model;
    let parts = fitted.head.0.iter().map(|(name, values)| (name.as_str(), values.into()));
    let model = list!(
        encoder = write_encoder(&model.encoder),
        hidden = integers(&model.hidden),
        linear_path = model.linear_path,
        weights = List::from_values(&model.members),
        centre = &model.centre,
        scale = &model.scale,
        scores = model.scores as i32,
        parts = List::from_pairs(parts)
    );
    list!(
        model = model,
        outputs = &fitted.outputs,
        loss = fitted.loss,
        training = &fitted.training,
        validation = &fitted.validation,
        epoch = fitted.epoch as i32,
        stop = format!("{:?}", fitted.stop).to_lowercase(),
        aliased = integers(&fitted.aliased)
    )
    .into()
}

pub fn read_model(model: &Fields) -> Result<Model> {
    let members = model.items("weights");
    Ok(Model {
        encoder: read_encoder(&model.list("encoder"))?,
        hidden: model.counts("hidden")?,
        activation: activation(model)?,
        linear_path: model.flag("linear_path")?,
        precision: model.choice("precision", Precision::from_name)?,
        members: model.slices("weights", &members)?.into_iter().map(<[f64]>::to_vec).collect(),
        centre: model.numbers("centre")?.to_vec(),
        scale: model.numbers("scale")?.to_vec(),
        scores: model.count("scores")?,
    })
}

pub fn read_parts(parts: &Fields) -> Result<Parts> {
    let part = |(name, _): &(&str, Robj)| Ok(((*name).to_owned(), parts.numbers(name)?.to_vec()));
    parts.entries.iter().map(part).collect::<Result<_>>().map(Parts)
}
