//! Fitting, and the questions about data that come before it.

use crate::convert::{Data, agrees, doubles, guarded, labels, watched};
use crate::serde_r::{from_r, from_saved, to_r};
use extendr_api::prelude::*;
use survnet_core::head::HEADS;
use survnet_core::sampling::{self, Units};
use survnet_core::train::Validation;
use survnet_core::{inputs, train};

#[extendr]
fn head_table() -> Robj {
    guarded(|| {
        let entries = HEADS.iter().map(|(name, entry)| Ok((*name, to_r(&entry.can)?)));
        Ok(List::from_pairs(entries.collect::<Result<Vec<_>, _>>()?).into())
    })
}

#[extendr]
fn train_model(data: Robj, outcome: Robj, validation: Robj, spec: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (data, other) =
            (Data::of(&data), (!validation.is_null()).then(|| Data::of(&validation)));
        let (x, other_x) = (data.columns()?, other.as_ref().map(Data::columns).transpose()?);
        let validation = other.as_ref().zip(other_x.as_ref()).map(|(other, x)| {
            let outcome = other.fields.get("labels").cloned().unwrap_or_default();
            labels(&outcome, x.rows()).map(|labels| Validation { x, labels })
        });
        let allows = |bytes: f64| agrees(&watcher, pairlist!(bytes = bytes));
        let (labels, spec) = (labels(&outcome, x.rows())?, from_r(&spec)?);
        to_r(&train::fit(&x, labels, validation.transpose()?, &spec, allows)?)
    })
}

#[extendr]
fn recalibrate(
    model: Robj,
    data: Robj,
    outcome: Robj,
    spec: Robj,
    what: Robj,
    watcher: Robj,
) -> Robj {
    watched(&watcher, || {
        let (model, data) = (from_saved(&model)?, Data::of(&data));
        let x = data.columns()?;
        let labels = labels(&outcome, x.rows())?;
        to_r(&train::recalibrate(model, &x, labels, from_r(&spec)?, from_r(&what)?)?)
    })
}

#[extendr]
fn sampling_units(data: Robj, outcome: Robj) -> Robj {
    guarded(|| {
        let data = Data::of(&data);
        let x = data.columns()?;
        to_r(&Units::new(&x, &labels(&outcome, x.rows())?))
    })
}

#[extendr]
fn draw_folds(outcome: Robj, rows: f64, count: f64, seed: f64) -> Robj {
    guarded(|| {
        to_r(&sampling::folds(&labels(&outcome, rows as usize)?, count as usize, seed as u64))
    })
}

#[extendr]
fn reference_point(data: Robj) -> Robj {
    guarded(|| {
        let data = Data::of(&data);
        let weights = Some(data.fields.numbers("weights")?).filter(|weights| !weights.is_empty());
        Ok(inputs::reference_point(&data.columns()?, weights).into())
    })
}

/// For each item, whether it holds a missing value and an infinite one: NA unless it is doubles.
#[extendr]
fn survey_numbers(items: List) -> Robj {
    guarded(|| {
        let survey = |item: Robj| doubles(&item).map(inputs::survey);
        let found: Vec<_> = items.values().map(survey).collect();
        let answers = |at: usize| {
            found.iter().map(|found| Rbool::from(found.map(|both| both[at]))).collect::<Logicals>()
        };
        Ok(list!(missing = answers(0), infinite = answers(1)).into())
    })
}

extendr_module! {
    mod fit;
    fn head_table;
    fn train_model;
    fn recalibrate;
    fn sampling_units;
    fn draw_folds;
    fn reference_point;
    fn survey_numbers;
}
