//! What a saved model can be asked.

use crate::convert::{Data, Fields, guarded, matrix, numbers, watched};
use crate::serde_r::{from_r, from_saved, to_r};
use extendr_api::prelude::*;
use survnet_core::head::SavedHead;
use survnet_core::model::{Member, Model};
use survnet_core::prediction::{self, Paths, Query};

#[extendr]
fn model_outputs(model: Robj, data: Robj, threads: f64, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (model, data): (Model, _) = (from_saved(&model)?, Data::of(&data));
        let (x, offset) = (data.columns()?, data.fields.numbers("offset")?);
        numbers(x.rows() * model.centre.len(), |result| {
            model.outputs(&x, offset, threads as usize, result)
        })
    })
}

#[extendr]
fn member_terms(members: Robj, data: Robj, term_of: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (members, data): (Vec<Member>, _) = (from_saved(&members)?, Data::of(&data));
        let (x, term_of): (_, Vec<usize>) = (data.columns()?, from_r(&term_of)?);
        let width = members.first().map_or(0, |member| member.weight.len());
        numbers(x.rows() * width * term_of.iter().max().unwrap_or(&0), |result| {
            result.fill(0.0);
            members.iter().try_for_each(|member| member.add_terms(&x, &term_of, result))
        })
    })
}

#[extendr]
fn model_layers(model: Robj, index: f64) -> Robj {
    guarded(|| to_r(&from_saved::<Model>(&model)?.layers(index as usize)?))
}

#[extendr]
fn head_predict(head: Robj, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (predictor, request) =
            (from_saved::<SavedHead>(&head)?.restore()?, Fields::of(&request));
        let (strata, bounds): (Vec<u32>, Vec<usize>) =
            (request.read("strata")?, request.read("bounds")?);
        let from: Vec<u32> = request.read("from")?;
        let query = Query {
            kind: request.read("type")?,
            rows: request.read("rows")?,
            at: request.numbers("at")?,
            cause: request.read("cause")?,
            given: request.numbers("given")?,
            until: request.numbers("until")?,
            from: &from,
            strata: &strata,
            paths: (!bounds.is_empty())
                .then_some(Paths { bounds: &bounds, start: request.numbers("start")? }),
        };
        let (outputs, threads) = (request.numbers("outputs")?, request.read("threads")?);
        let shape = [query.subjects(), request.read("columns")?];
        let values = numbers(shape[0] * shape[1], |result| {
            prediction::predict(&*predictor, outputs, &query, threads, result)
        })?;
        matrix(values, shape, request.get("dimnames"))
    })
}

extendr_module! {
    mod predict;
    fn model_outputs;
    fn member_terms;
    fn model_layers;
    fn head_predict;
}
