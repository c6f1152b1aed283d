//! The bridge to R. It converts vectors, and returns every error and panic as a value: an R error
//! raised from here would skip Rust's destructors.

mod convert;
mod fields;
mod saved;
mod settings;

use convert::{columns, guarded, labels, matrix, numbers};
use extendr_api::prelude::*;
use fields::Fields;
use std::time::Duration;
use survnet_core::activation::Activation;
use survnet_core::error::{Error as CoreError, require};
use survnet_core::head::{self, HEADS, Kind, Paths, Query};
use survnet_core::network::{Layer, Step};
use survnet_core::survival::Ties;
use survnet_core::{inputs, train};

/// R holds a session only while it trains, and empties it on the way out.
type Slot = Option<Box<dyn train::Session>>;

fn slot(session: Robj) -> Result<ExternalPtr<Slot>, CoreError> {
    session.try_into().map_err(|_| closed())
}

fn closed() -> CoreError {
    CoreError::Invalid("Training has already ended.".into())
}

#[extendr]
fn head_table() -> Robj {
    List::from_pairs(HEADS.iter().map(|(name, entry)| (*name, entry.fits.into()))).into()
}

#[extendr]
fn train_start(data: Robj, outcome: Robj, options: Robj) -> Robj {
    guarded(|| {
        let (data, settings) = (Fields::of(&data), settings::read(&Fields::of(&options))?);
        let blocks = data.items("x");
        let x = columns(&data, &blocks)?;
        let session = train::start(&x, labels(&Fields::of(&outcome), x.rows())?, settings)?;
        Ok(ExternalPtr::<Slot>::new(Some(session)).into())
    })
}

#[extendr]
fn train_advance(session: Robj, data: Robj, seconds: f64) -> Robj {
    guarded(|| {
        let (data, mut slot) = (Fields::of(&data), slot(session)?);
        let (blocks, session) = (data.items("x"), slot.addr_mut().as_mut().ok_or_else(closed)?);
        let progress = session.advance(&columns(&data, &blocks)?, Duration::from_secs_f64(seconds));
        Ok(list!(epochs = progress.epochs, loss = progress.loss, done = progress.done).into())
    })
}

#[extendr]
fn train_finish(session: Robj, data: Robj) -> Robj {
    guarded(|| {
        let data = Fields::of(&data);
        let (blocks, session) =
            (data.items("x"), slot(session)?.addr_mut().take().ok_or_else(closed)?);
        Ok(saved::write_fitted(&session.finish(&columns(&data, &blocks)?)?))
    })
}

#[extendr]
fn train_close(session: Robj) -> Robj {
    guarded(|| {
        *slot(session)?.addr_mut() = None;
        Ok(().into())
    })
}

#[extendr]
fn model_outputs(model: Robj, data: Robj, threads: f64) -> Robj {
    guarded(|| {
        let (data, model) = (Fields::of(&data), saved::read_model(&Fields::saved(&model))?);
        let blocks = data.items("x");
        let (x, offset) = (columns(&data, &blocks)?, data.numbers("offset")?);
        numbers(x.rows() * model.centre.len(), |result| {
            model.outputs(&x, offset, threads as usize, result)
        })
    })
}

#[extendr]
fn head_predict(model: Robj, request: Robj) -> Robj {
    guarded(|| {
        let (model, request) = (Fields::saved(&model), Fields::of(&request));
        let entry =
            head::find(model.text("head")?).map_err(|_| CoreError::Damaged("head".into()))?;
        let predictor = (entry.restore)(&saved::read_parts(&model.list("parts"))?)?;
        let (strata, bounds) = (request.codes("strata")?, request.counts("bounds")?);
        let query = Query {
            kind: Kind::from_name(request.text("type")?)?,
            rows: request.count("rows")?,
            at: request.numbers("at")?,
            cause: request.count("cause")?,
            given: request.numbers("given")?,
            until: request.numbers("until")?,
            strata: &strata,
            paths: (!bounds.is_empty())
                .then_some(Paths { bounds: &bounds, start: request.numbers("start")? }),
        };
        let (outputs, threads) = (request.numbers("outputs")?, request.count("threads")?);
        let shape = [query.subjects(), request.count("columns")?];
        let values = numbers(shape[0] * shape[1], |result| {
            head::predict(&*predictor, outputs, &query, threads, result)
        })?;
        matrix(values, shape, request.get("dimnames"))
    })
}

#[extendr]
fn cox_log_likelihood(outcome: Robj, scores: &[f64], ties: &str) -> Robj {
    guarded(|| {
        let labels = labels(&Fields::of(&outcome), scores.len())?;
        let (value, gradient) = head::cox_log_likelihood(labels, Ties::from_name(ties)?, scores)?;
        Ok(list!(value = value, gradient = gradient).into())
    })
}

#[extendr]
fn reference_point(data: Robj) -> Robj {
    guarded(|| {
        let data = Fields::of(&data);
        let weights = Some(data.numbers("weights")?).filter(|weights| !weights.is_empty());
        Ok(inputs::reference_point(&columns(&data, &data.items("x"))?, weights).into())
    })
}

/// For each item, whether it holds a missing value and an infinite one: NA unless it is doubles.
#[extendr]
fn survey_numbers(items: List) -> Robj {
    guarded(|| {
        let survey = |item: Robj| fields::doubles(&item).map(inputs::survey);
        let found: Vec<_> = items.values().map(survey).collect();
        let answers = |at: usize| {
            found.iter().map(|found| Rbool::from(found.map(|both| both[at]))).collect::<Logicals>()
        };
        Ok(list!(missing = answers(0), infinite = answers(1)).into())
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
        let (inputs, units, rows) =
            (request.count("inputs")?, request.count("units")?, request.count("rows")?);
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
        let activation = Activation::LeakyRelu(request.number("leak")?);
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
    mod survnet;
    fn head_table;
    fn train_start;
    fn train_advance;
    fn train_finish;
    fn train_close;
    fn model_outputs;
    fn head_predict;
    fn cox_log_likelihood;
    fn reference_point;
    fn survey_numbers;
    fn layer_step;
}
