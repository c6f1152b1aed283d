//! From columns, labels and a specification to a model.

mod batches;
mod gates;
mod job;
mod member;
mod objective;
mod parameters;
mod pass;
mod recalibrate;
mod screening;
mod trainer;
mod weighing;
mod whitening;

pub use recalibrate::{Recalibration, recalibrate};

use crate::error::{Error, Result, check_memory, require};
use crate::head::{self, Head};
use crate::inputs::{Columns, Encoder};
use crate::labels::Labels;
use crate::model::{Model, Precision};
use crate::optim::Stop;
use crate::parallel::{self, Threads};
use crate::spec::Spec;
use job::Job;
use serde::Serialize;
use std::sync::Arc;
use trainer::Trainer;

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
}

/// `allows` is asked once, before the fit takes about that many bytes.
pub fn fit(
    x: &Columns,
    labels: Labels,
    spec: &Spec,
    allows: impl FnOnce(f64) -> bool,
) -> Result<Fitted> {
    spec.check()?;
    labels.check()?;
    require(labels.rows == x.rows(), "The predictors and the response differ in length.")?;
    let (labels, entry) = (Arc::new(labels), head::find(&spec.head.name)?);
    let threads = Threads::for_work(spec.threads, 20.0 * epoch_work(x, spec));
    let (head, encoder) = threads.run(|| {
        parallel::both(
            || (entry.build)(labels.clone(), &spec.head),
            || Encoder::learn(x, spec.encoding, job::sparse_columns(x, spec)),
        )
    });
    let head: Box<dyn Head> = head?;
    let bytes = job::bytes_needed(x, spec, &encoder, &head.null_model())?;
    allows(bytes).then_some(()).ok_or(Error::Memory { bytes })?;
    check_memory(bytes)?;
    threads.run(|| match spec.precision {
        Precision::Single => Trainer::<f32>::new(Job::new(x, labels, spec, encoder, head)?).run(),
        Precision::Double => Trainer::<f64>::new(Job::new(x, labels, spec, encoder, head)?).run(),
    })
}

/// About how many multiplications an epoch takes.
fn epoch_work(x: &Columns, spec: &Spec) -> f64 {
    let hidden = &spec.architecture.hidden;
    let first_layer = (x.width() + 8) as f64 * hidden.first().map_or(20.0, |&units| units as f64);
    let others: f64 = hidden.array_windows().map(|&[from, to]| from as f64 * to as f64).sum();
    (x.rows() * spec.ensemble) as f64 * (first_layer + others)
}
