//! Weighted quantiles.

use crate::survival::timeline::sortable;

/// The function from a share to the place of the smallest value that has that share of the weight
/// at or below it. There must be a value, and none may be missing.
pub fn quantile_places(values: &[f64], weights: &[f64]) -> impl Fn(f64) -> usize + use<> {
    let mut sorted: Vec<(u64, usize)> = values.iter().map(|&x| sortable(x)).zip(0..).collect();
    sorted.sort_unstable_by_key(|pair| pair.0);
    let mut below: Vec<f64> = sorted.iter().map(|pair| weights[pair.1]).collect();
    (1..below.len()).for_each(|at| below[at] += below[at - 1]);
    move |share| {
        let last = below.len() - 1;
        sorted[below.partition_point(|&total| total < share * below[last]).min(last)].1
    }
}
