//! Outputs of changed rows, and Shapley values. Indexes count from zero.

use crate::convert::{Data, Fields, numbers, watched};
use crate::serde_r::from_saved;
use extendr_api::prelude::*;
use survnet_core::error::Result;
use survnet_core::explain::{Design, Replacement, Scale, Shapley};
use survnet_core::model::Model;
use survnet_core::prediction::Query;

/// What a [`Design`] borrows.
struct Held {
    data: Data,
    strata: Vec<u32>,
}

impl Held {
    fn of(data: &Robj) -> Result<Self> {
        let data = Data::of(data);
        Ok(Self { strata: data.fields.read("strata")?, data })
    }

    fn design(&self) -> Result<Design<'_>> {
        let (x, offset) = (self.data.columns()?, self.data.fields.numbers("offset")?);
        Ok(Design { x, offset, strata: &self.strata })
    }
}

#[extendr]
fn replaced_outputs(model: Robj, rows: Robj, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (model, request): (Model, _) = (from_saved(&model)?, Fields::of(&request));
        let (rows, donors) = (Held::of(&rows)?, request.get("donors").map(Held::of).transpose()?);
        let donors = donors.as_ref().map(Held::design).transpose()?;
        let job = Replacement {
            rows: &rows.design()?,
            donors: donors.as_ref(),
            parts: &request.read("parts")?,
            replaced: request.read("replaced")?,
            from: &request.read::<Vec<_>>("from")?,
        };
        let size = job.replaced as usize * job.from.len() * model.centre.len();
        numbers(size, |result| job.outputs(&model, request.read("threads")?, result))
    })
}

#[extendr]
fn shapley_values(model: Robj, designs: List, request: Robj, watcher: Robj) -> Robj {
    watched(&watcher, || {
        let (model, request): (Model, _) = (from_saved(&model)?, Fields::of(&request));
        let held = designs.values().map(|data| Held::of(&data)).collect::<Result<Vec<_>>>()?;
        let designs = held.iter().map(Held::design).collect::<Result<Vec<_>>>()?;
        let predictor = model.head.restore()?;
        let query = |kind| -> Result<_> {
            Ok(Query {
                kind,
                at: request.numbers("at")?,
                cause: request.read("cause")?,
                ..Query::default()
            })
        };
        let query = request.read::<Option<_>>("type")?.map(query).transpose()?;
        let job = Shapley {
            rows: &designs[0],
            background: &designs[1],
            blends: &designs[2..],
            predicted: request.numbers("predicted")?,
            reference: request.numbers("reference")?,
            parts: &request.read("parts")?,
            variables: &request.read::<Vec<_>>("variables")?,
            blend_of: &request.read::<Vec<_>>("blend_of")?,
            scale: Scale {
                prediction: query.map(|query| (&*predictor, query)),
                columns: request.read("columns")?,
                column: request.read("column")?,
            },
            orders: request.read("orders")?,
            exact: request.read("exact")?,
            seed: request.read("seed")?,
        };
        let size = job.predicted.len() * request.read::<usize>("width")?;
        numbers(size, |result| job.values(&model, request.read("threads")?, result))
    })
}

extendr_module! {
    mod explain;
    fn replaced_outputs;
    fn shapley_values;
}
