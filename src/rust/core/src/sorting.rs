//! Putting numbers in order, and their weighted quantiles.

use crate::parallel;

/// An integer that sorts as the float does.
pub fn sortable(value: f64) -> u64 {
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 0 { bits | 1 << 63 } else { !bits }
}

pub fn unsortable(bits: u64) -> f64 {
    f64::from_bits(if bits >> 63 == 1 { bits ^ 1 << 63 } else { !bits })
}

/// Sorts places by their keys. Equal keys end in an order that no number of threads changes.
pub fn sort_places(pairs: &mut [(u64, u32)]) {
    const SHARED: usize = 1 << 17;
    if pairs.len() < SHARED {
        return pairs.sort_unstable_by_key(|pair| pair.0);
    }
    if !pairs.is_sorted_by_key(|pair| pair.0) {
        let (low, _, high) = pairs.select_nth_unstable_by_key(pairs.len() / 2, |pair| pair.0);
        parallel::both(|| sort_places(low), || sort_places(high));
    }
}

/// The keys in order, each with its place among them.
pub fn sorted_places(keys: impl Iterator<Item = u64>) -> Vec<(u64, u32)> {
    let mut pairs: Vec<(u64, u32)> = keys.zip(0..).collect();
    sort_places(&mut pairs);
    pairs
}

/// The function from a share to the place of the smallest value that has that share of the weight
/// at or below it. There must be a value, and none may be missing.
pub fn quantile_places(values: &[f64], weights: &[f64]) -> impl Fn(f64) -> usize + use<> {
    let sorted = sorted_places(values.iter().copied().map(sortable));
    let mut below: Vec<f64> = sorted.iter().map(|pair| weights[pair.1 as usize]).collect();
    (1..below.len()).for_each(|at| below[at] += below[at - 1]);
    move |share| {
        let last = below.len() - 1;
        sorted[below.partition_point(|&total| total < share * below[last]).min(last)].1 as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::parallel::Threads;

    #[test]
    fn a_long_list_is_sorted_alike_on_any_threads() {
        let key = |place: u32| u64::from(place.wrapping_mul(2_654_435_761) >> 22);
        let sorted = |threads| Threads::new(threads).run(|| sorted_places((0..300_000).map(key)));
        let mut pairs = sorted(1);
        assert!(pairs.is_sorted_by_key(|pair| pair.0) && pairs == sorted(3));
        pairs.sort_by_key(|pair| pair.1);
        assert!(pairs.into_iter().eq((0..300_000).map(key).zip(0..)));
    }
}
