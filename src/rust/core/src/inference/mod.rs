//! The covariance of a linear model's coefficients, from the curvature of its loss.
//!
//! Parameters come in this order: those that the head shares among all rows, then for each output
//! its intercept and its columns. An intercept is the output at the centre of the columns.

mod cox;
mod derivatives;
mod design;
mod inverse;
mod risk_sums;
mod risks;
mod rows;

pub use cox::{RiskSetTable, risk_set_table};
pub use derivatives::{Derivatives, derivatives};

use crate::error::{Result, check_memory, require};
use crate::head::{self, HeadSpec, SavedHead};
use crate::inputs::Columns;
use crate::labels::Labels;
use crate::linalg::{Layout, Write, mirror_lower, multiply, multiply_symmetric};
use crate::parallel::{self, Threads};
use design::{Design, sum_over_blocks};
use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Request {
    pub head: HeadSpec,
    /// The columns that have a coefficient.
    pub columns: Vec<usize>,
    /// What is taken from each of all columns. Empty for their means.
    #[serde(default)]
    pub centre: Vec<f64>,
    pub intercept: bool,
    /// By row, from one: groups that are independent. Empty unless the sandwich is wanted.
    #[serde(default)]
    pub clusters: Vec<u32>,
    pub threads: usize,
}

/// Matrices go column by column.
#[derive(Serialize)]
pub struct Covariance {
    pub centre: Vec<f64>,
    /// The inverse of the information, with zeros for the `singular` parameters.
    pub naive: Vec<f64>,
    pub robust: Option<Vec<f64>>,
    /// Parameters that add no information to those before them.
    pub singular: Vec<usize>,
    /// For each of those, the values of the others that have the same effect as its unit.
    pub aliases: Vec<f64>,
    /// For a partial likelihood, the loss with all coefficients zero.
    pub null_loss: Option<f64>,
}

struct Curvature {
    /// Only its lower triangle need be filled.
    information: Array2<f64>,
    /// By parameter: the size of the sums that its information is a difference of.
    size: Vec<f64>,
    /// Clusters x parameters: each cluster's gradient.
    scores: Vec<f64>,
    null_loss: Option<f64>,
}

/// `outputs` are the fit's, row by row. The result is `None` if the curvature overflows.
pub fn covariance(
    x: &Columns,
    labels: Labels,
    saved: &SavedHead,
    outputs: &[f64],
    request: &Request,
) -> Result<Option<Covariance>> {
    let entry = head::find(&request.head.name)?;
    require(entry.can.likelihood, "The loss of this head is no likelihood.")?;
    request.check(x, &labels, outputs)?;
    let size = outputs.len() / x.rows() * (request.columns.len() + 1) + saved.shared().len();
    let clusters = request.cluster_count();
    check_memory(8.0 * size as f64 * (6 * size + clusters) as f64)?;
    Threads::for_work(request.threads, (x.rows() * size * (size + 40)) as f64).run(|| {
        let design = Design::new(x, request);
        let curvature = match entry.can.proportional {
            true => cox::curvature(&design, &labels, outputs, request)?,
            false => rows::curvature(&design, labels, saved, outputs, request)?,
        };
        let Curvature { mut information, size, scores, null_loss } = curvature;
        mirror_lower(information.view_mut());
        let Some((naive, singular)) = inverse::generalised(&information, &size) else {
            return Ok(None);
        };
        let robust = (clusters > 0).then(|| sandwich(&naive, &scores, clusters));
        let aliased = information.select(ndarray::Axis(1), &singular);
        Ok(Some(Covariance {
            centre: design.centre,
            aliases: by_column(&product(naive.view(), aliased.view())),
            naive: by_column(&naive),
            robust: robust.as_ref().map(by_column),
            singular,
            null_loss,
        }))
    })
}

impl Request {
    fn check(&self, x: &Columns, labels: &Labels, outputs: &[f64]) -> Result<()> {
        let aligned = labels.rows == x.rows()
            && !outputs.is_empty()
            && outputs.len().is_multiple_of(x.rows())
            && [0, x.rows()].contains(&self.clusters.len())
            && [0, x.width()].contains(&self.centre.len())
            && self.columns.iter().all(|&column| column < x.width())
            && self.clusters.iter().all(|&cluster| (1..=x.rows()).contains(&(cluster as usize)));
        require(aligned, "These are not the rows and columns of the fit.")
    }

    fn cluster_count(&self) -> usize {
        self.clusters.iter().max().map_or(0, |&last| last as usize)
    }
}

fn sandwich(bread: &Array2<f64>, scores: &[f64], clusters: usize) -> Array2<f64> {
    let size = bread.nrows();
    let scores = Layout::ColumnMajor.view(scores, clusters, size);
    let meat = sum_over_blocks(
        clusters,
        (size, size),
        || (),
        |(), rows, total| {
            let part = scores.slice_axis(ndarray::Axis(0), rows.into());
            multiply_symmetric(total.view_mut(), Write::Add, part.t(), part);
        },
    );
    let mut result = product(product(bread.view(), meat.view()).view(), bread.view());
    mirror_lower(result.view_mut());
    result
}

fn add_product(target: ndarray::ArrayViewMut2<f64>, left: ArrayView2<f64>, right: ArrayView2<f64>) {
    if !target.is_empty() && !left.is_empty() {
        multiply(target, Write::Add, left, right);
    }
}

fn product(left: ArrayView2<f64>, right: ArrayView2<f64>) -> Array2<f64> {
    const BAND: usize = 128;
    let mut result = Array2::zeros((left.nrows(), right.ncols()));
    let rows = ndarray::Axis(0);
    let bands = result.axis_chunks_iter_mut(rows, BAND).zip(left.axis_chunks_iter(rows, BAND));
    parallel::each(bands, |(target, left)| add_product(target, left, right));
    result
}

fn by_column(matrix: &Array2<f64>) -> Vec<f64> {
    matrix.t().iter().copied().collect()
}
