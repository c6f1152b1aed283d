//! From columns, labels and a specification to a model.

mod batches;
mod blend;
mod gates;
mod job;
mod member;
mod objective;
mod parameters;
mod pass;
mod recalibrate;
mod screening;
mod trainer;
mod validation;
mod whitening;

pub use blend::Learned;
pub use recalibrate::{Recalibration, recalibrate};
pub use validation::Validation;

use crate::additive::{Design, Problem};
use crate::error::{Error, Result, check_memory, require};
use crate::head::{self, Head};
use crate::inputs::{Columns, Encoder};
use crate::labels::Labels;
use crate::model::{Model, Precision};
use crate::optim::Stop;
use crate::parallel::{self, Threads};
use crate::spec::Spec;
use blend::{CrossFit, Offsets};
use job::Job;
use serde::Serialize;
use std::sync::Arc;
use trainer::{Trained, Trainer};
use validation::Scorer;

#[derive(Serialize)]
pub struct Fitted {
    pub model: Model,
    /// The training rows' outputs, row by row, and their summed loss.
    pub outputs: Vec<f64>,
    pub loss: f64,
    /// The mean loss of each epoch.
    pub training: Vec<f64>,
    /// Empty unless rows were held out.
    pub validation: Vec<f64>,
    /// The epoch whose weights were kept.
    pub epoch: usize,
    pub stop: Stop,
    /// Inputs of a linear model that add nothing to those before them.
    pub aliased: Vec<usize>,
    /// With an additive model: each row's outputs from members that did not train on it.
    pub out_of_fold: Vec<f64>,
    /// The rows that a network held out. For others, `out_of_fold` has the mean of all networks.
    pub covered: Vec<u32>,
    pub learned: Option<Learned>,
}

/// `allows` is asked once, before the fit takes about that many bytes.
pub fn fit(
    x: &Columns,
    labels: Labels,
    validation: Option<Validation>,
    spec: &Spec,
    allows: impl FnOnce(f64) -> bool,
) -> Result<Fitted> {
    spec.check()?;
    labels.check()?;
    require(labels.rows == x.rows(), "The predictors and the response differ in length.")?;
    let (labels, entry) = (Arc::new(labels), head::find(&spec.head.name)?);
    let threads = Threads::for_work(spec.threads, 20.0 * epoch_work(x, spec));
    let (rare, blends) = (job::sparse_columns(x, spec), spec.additive && spec.validation() > 0.0);
    let (head, mut encoder) = threads.run(|| {
        parallel::both(
            || (entry.build)(labels.clone(), &spec.head),
            || Encoder::learn(x, spec.encoding, rare.clone()),
        )
    });
    if blends {
        encoder.sparse = encoder.sparse.and_then(|inputs| inputs.keep_common(x));
    }
    let head: Box<dyn Head> = head?;
    let null = head.null_model();
    let bytes = job::bytes_needed(x, spec, &encoder, &null)?;
    allows(bytes).then_some(()).ok_or(Error::Memory { bytes })?;
    check_memory(bytes)?;
    let mut scorer = validation.map(|rows| Scorer::new(rows, &spec.head, &*head)).transpose()?;
    let train = |head, offsets: &Offsets, scorer| -> Result<Trained> {
        let labels = labels.clone();
        match spec.precision {
            Precision::Single => {
                let job = Job::<f32>::new(x, labels, spec, encoder, head, offsets)?;
                Trainer::new(job, scorer).run(blends)
            }
            Precision::Double => {
                let job = Job::<f64>::new(x, labels, spec, encoder, head, offsets)?;
                Trainer::new(job, scorer).run(blends)
            }
        }
    };
    let none = Offsets::default();
    threads.run(|| {
        if !blends {
            return Ok(train(head, &none, scorer)?.fitted);
        }
        let (weight_scale, own_head) = (spec.weight_scale, head.fork());
        let design = Design::new(x, &rare, labels.information(&labels.all_rows()) * weight_scale);
        let (design, labels, null, can) = (&design, &*labels, &null, entry.can);
        let problem = Problem { design, labels, null, can, weight_scale };
        let additive = || CrossFit::new(problem, spec, own_head, design.coefficients_of(&rare));
        if rare.is_empty() {
            let (trained, additive) = parallel::both(|| train(head, &none, scorer), additive);
            return additive.blend(x, trained?, &none);
        }
        let additive = additive();
        let offsets = additive.offsets();
        scorer.iter_mut().for_each(|scorer| scorer.beside = Some(additive.offset_member()));
        additive.blend(x, train(head, &offsets, scorer)?, &offsets)
    })
}

/// About how many multiplications an epoch takes.
fn epoch_work(x: &Columns, spec: &Spec) -> f64 {
    let hidden = &spec.architecture.hidden;
    let first_layer = (x.width() + 8) as f64 * hidden.first().map_or(20.0, |&units| units as f64);
    let others: f64 = hidden.array_windows().map(|&[from, to]| from as f64 * to as f64).sum();
    (x.rows() * spec.ensemble) as f64 * (first_layer + others)
}
