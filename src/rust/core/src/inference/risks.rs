//! The derivatives of one cause's partial likelihood in the coefficients of a linear score.

use super::add_product;
use super::design::{Design, scale_rows, sum_over_blocks};
use super::risk_sums::RiskSums;
use crate::labels::Labels;
use crate::linalg::{Buffer, Layout::ColumnMajor};
use crate::parallel;
use crate::real::{Real, vectorised};
use crate::survival::risk_sets::RiskSets;
use ndarray::{Array2, s};
use std::ops::Range;

/// About how many of the risk sets' means are held at once.
pub const MOST_MEANS: usize = 1 << 24;

/// One cause's risk sets at given scores.
pub struct Risks<'a> {
    sums: RiskSums<'a>,
    /// By stratum: the score whose risk is one.
    pub units: Vec<f64>,
    /// By row: its weighted risk.
    risks: Vec<f64>,
    /// By term: one over the risk of its set.
    pub inverses: Vec<f64>,
}

impl<'a> Risks<'a> {
    pub fn new(sets: &'a RiskSets, labels: &Labels, scores: &[f64]) -> Self {
        let strata = labels.strata.iter().max().map_or(1, |&last| last as usize + 1);
        let mut units = vec![f64::MIN; strata];
        for (row, &score) in scores.iter().enumerate() {
            let unit = &mut units[labels.stratum(row) as usize];
            *unit = if score > *unit { score } else { *unit };
        }
        let relative = |(row, score): (usize, &f64)| score - units[labels.stratum(row) as usize];
        let mut risks: Vec<f64> = scores.iter().enumerate().map(relative).collect();
        vectorised!(for (risk, weight) in risks.iter_mut().zip(&sets.weight) {
            *risk = weight * risk.fast_exp();
        });
        let (sums, mut totals) = (RiskSums::new(sets, &risks), Vec::new());
        sums.over_rows(risks.iter().copied(), &mut totals);
        let inverse = |(&slot, share): (&u32, &f64)| {
            let [survivors, events] = totals[slot as usize];
            (survivors + share * events).recip()
        };
        let inverses = sets.term_slot.iter().zip(&sets.term_share).map(inverse).collect();
        Self { sums, units, risks, inverses }
    }

    /// By slot: the weighted sum over its terms of `value(share, inverse risk)`.
    pub fn by_slot<const N: usize>(&self, value: impl Fn(f64, f64) -> [f64; N]) -> Vec<[f64; N]> {
        let sets = self.sums.sets;
        let mut sums = vec![[0.0; N]; sets.keys.len()];
        for (term, &slot) in sets.term_slot.iter().enumerate() {
            let values = value(sets.term_share[term], self.inverses[term]);
            for (sum, value) in sums[slot as usize].iter_mut().zip(values) {
                *sum += sets.term_weight[term] * value;
            }
        }
        sums
    }

    /// By slot: what turns a column's [`Self::moments`] into the mean of its risk set.
    pub fn mean_factors(&self) -> Vec<[f64; 2]> {
        let sums = self.by_slot(|share, inverse| [inverse, share * inverse, 1.0]);
        let mean = |[a, b, weight]: [f64; 3]| [a, b].map(|sum| sum / weight.max(f64::MIN_POSITIVE));
        sums.into_iter().map(mean).collect()
    }

    /// By slot: the sums of risk times one column.
    pub fn moments(&self, design: &Design, column: usize, sums: &mut Vec<[f64; 2]>) {
        let (x, centre) = design.column(column);
        self.sums.over_rows(x.iter().zip(&self.risks).map(|(x, risk)| (x - centre) * risk), sums);
    }

    /// By row: its expected events, with those of each slot counted `emphasis` times.
    fn expected(&self, emphasis: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut hazard = self.by_slot(|share, inverse| [inverse, share * inverse]);
        for (slot, hazard) in hazard.iter_mut().enumerate() {
            *hazard = hazard.map(|jump| jump * emphasis(slot));
        }
        let mut expected = vec![0.0; self.risks.len()];
        self.sums.over_slots(&mut hazard, |row, sum| expected[row] = self.risks[row] * sum);
        expected
    }

    /// By slot: the sum of its terms' squared means, as a quadratic form in its two moments.
    pub fn squares(&self) -> Vec<[f64; 3]> {
        self.by_slot(|share, inverse| [1.0, share, share * share].map(|by| by * inverse * inverse))
    }

    /// The Cholesky factors of [`Self::squares`]: one for a slot, or two with Efron's ties.
    fn roots(&self) -> Vec<(usize, [f64; 2])> {
        let (squares, mut roots) = (self.squares(), Vec::new());
        for terms in self.sums.sets.term_slot.chunk_by(|a, b| a == b) {
            let slot = terms[0] as usize;
            let [a, b, c] = squares[slot];
            let mixed = b / a.sqrt();
            roots.push((slot, [a.sqrt(), mixed]));
            if terms.len() > 1 {
                roots.push((slot, [0.0, (c - mixed * mixed).max(0.0).sqrt()]));
            }
        }
        roots
    }

    /// The lower triangle of the information, with each slot counted `emphasis` times, and the size
    /// of the sums behind its diagonal. It is the rows' squares less those of the risk sets' means.
    pub fn information(
        &self,
        design: &Design,
        emphasis: impl Fn(usize) -> f64,
    ) -> (Array2<f64>, Vec<f64>) {
        let (width, roots) = (design.width(), self.roots());
        let mut information = design.weighted_squares(&self.expected(&emphasis));
        let size = information.diag().to_vec();
        let (count, weights) = (roots.len(), roots.iter().map(|root| emphasis(root.0)));
        if count == 0 {
            return (information, size);
        }
        let means = |columns: Range<usize>| {
            let mut panel = Buffer::<f64>::zeros(count * columns.len());
            let jobs = panel.chunks_exact_mut(count).zip(columns);
            parallel::each_with(parallel::available(), jobs, Vec::new, |sums, (means, column)| {
                self.moments(design, column, sums);
                for (mean, &(slot, [a, b])) in means.iter_mut().zip(&roots) {
                    *mean = a * sums[slot][0] + b * sums[slot][1];
                }
            });
            panel
        };
        let (most, weights) = ((MOST_MEANS / count).max(16), weights.collect::<Vec<_>>());
        let panel = |first: usize| first..width.min(first + most);
        for own in (0..width).step_by(most).map(panel) {
            let left = means(own.clone());
            for other in (0..own.end).step_by(most).map(panel) {
                let earlier = (other != own).then(|| means(other.clone()));
                let right = earlier.as_ref().unwrap_or(&left);
                let shape = (own.len(), other.len());
                let part = sum_over_blocks(count, shape, Vec::new, |scaled, rows, total| {
                    let columns = right.chunks_exact(count).map(|all| &all[rows.clone()]);
                    scale_rows(columns, &weights[rows.clone()], scaled);
                    let (left, scaled) = (
                        ColumnMajor.view(&left, count, shape.0),
                        ColumnMajor.view(scaled, rows.len(), shape.1),
                    );
                    add_product(total.view_mut(), left.slice(s![rows, ..]).t(), scaled);
                });
                information.slice_mut(s![own.clone(), other]).scaled_add(-1.0, &part);
            }
        }
        (information, size)
    }

    /// Adds each row's weighted score residual to its cluster's, column by column.
    pub fn add_scores(&self, design: &Design, clusters: &[u32], scores: &mut [f64]) {
        let (sets, expected) = (self.sums.sets, self.expected(|_| 1.0));
        let (means, squares) = (self.mean_factors(), self.squares());
        let jobs = scores.chunks_exact_mut(scores.len() / design.width()).enumerate();
        parallel::each_with(parallel::available(), jobs, Vec::new, |sums, (column, scores)| {
            self.moments(design, column, sums);
            let (x, centre) = design.column(column);
            for (row, &cluster) in clusters.iter().enumerate() {
                let (slot, x) = (sets.cell[row] as usize / 2, x[row] - centre);
                let mean = means[slot][0] * sums[slot][0] + means[slot][1] * sums[slot][1];
                scores[cluster as usize - 1] +=
                    sets.event_weight[row] * (x - mean) - expected[row] * x;
            }
            for (sum, [a, b, c]) in sums.iter_mut().zip(&squares) {
                *sum = [a * sum[0] + b * sum[1], b * sum[0] + c * sum[1]];
            }
            self.sums.over_slots(sums, |row, sum| {
                scores[clusters[row] as usize - 1] += self.risks[row] * sum;
            });
        });
    }
}
