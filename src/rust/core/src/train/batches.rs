//! Deals a member's rows into mini-batches, afresh each epoch.

use crate::head::Comparisons;
use rand::Rng;
use rand::seq::SliceRandom;
use std::ops::Range;

#[derive(Default)]
pub struct Batches {
    size: usize,
    /// The rows in the order that each batch should have.
    ordered: Vec<u32>,
    /// Places in `ordered`, group by group.
    places: Vec<u32>,
    groups: Vec<Range<usize>>,
    /// Near-equal parts of groups, none larger than a batch, with the batch that each is in.
    pieces: Vec<Range<usize>>,
    batch_of: Vec<u32>,
    ends: Vec<usize>,
    dealt: Vec<u32>,
}

impl Batches {
    /// `trains[row]` says whether this member trains on the row.
    pub fn new(trains: &[bool], size: usize, comparisons: Option<&Comparisons>) -> Self {
        let keep = |row: &u32| trains[*row as usize];
        let ordered: Vec<u32> = match comparisons {
            Some(comparisons) => comparisons.order.iter().copied().filter(keep).collect(),
            None => (0..trains.len() as u32).filter(keep).collect(),
        };
        let count = ordered.len();
        if size >= count {
            return Self { size, ends: vec![count], dealt: ordered, ..Self::default() };
        }
        let group =
            |place: &u32| comparisons.map_or(0, |all| all.group[ordered[*place as usize] as usize]);
        let mut places: Vec<u32> = (0..count as u32).collect();
        places.sort_by_key(group);
        let (mut groups, mut pieces, mut start) = (Vec::new(), Vec::new(), 0);
        for length in places.chunk_by(|a, b| group(a) == group(b)).map(<[u32]>::len) {
            let parts = length.div_ceil(size);
            pieces
                .extend((0..parts).map(|part| {
                    start + part * length / parts..start + (part + 1) * length / parts
                }));
            groups.push(start..start + length);
            start += length;
        }
        let (batch_of, dealt) = (vec![0; count], ordered.clone());
        Self {
            size,
            ordered,
            places,
            groups,
            ends: Vec::with_capacity(pieces.len()),
            pieces,
            batch_of,
            dealt,
        }
    }

    /// Whether there is one batch that never changes.
    pub fn is_whole(&self) -> bool {
        self.pieces.is_empty()
    }

    pub fn rows(&self) -> &[u32] {
        &self.dealt
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, batch: usize) -> &[u32] {
        &self.dealt[if batch == 0 { 0 } else { self.ends[batch - 1] }..self.ends[batch]]
    }

    pub fn shuffle(&mut self, rng: &mut impl Rng) {
        if self.is_whole() {
            return;
        }
        for group in &self.groups {
            self.places[group.clone()].shuffle(rng);
        }
        self.pieces.shuffle(rng);
        // `ends` first holds where each batch starts, and dealing moves it along.
        self.ends.clear();
        let (mut total, mut filled) = (0, self.size);
        for piece in &self.pieces {
            if filled + piece.len() > self.size {
                self.ends.push(total);
                filled = 0;
            }
            for &place in &self.places[piece.clone()] {
                self.batch_of[place as usize] = self.ends.len() as u32 - 1;
            }
            (total, filled) = (total + piece.len(), filled + piece.len());
        }
        // Dealing in order leaves every batch sorted, at no cost.
        for (&row, &batch) in self.ordered.iter().zip(&self.batch_of) {
            self.dealt[self.ends[batch as usize]] = row;
            self.ends[batch as usize] += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::SeedableRng;

    #[test]
    fn each_row_comes_once_in_order_and_small_groups_stay_whole() {
        let group = (0..1000).map(|row| if row < 400 { row / 4 } else { 100 }).collect();
        let comparisons = Comparisons { group, order: (0..1000).rev().collect() };
        let mut batches = Batches::new(&[true; 1000], 64, Some(&comparisons));
        batches.shuffle(&mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
        let mut seen = Vec::new();
        for batch in (0..batches.count()).map(|batch| batches.get(batch)) {
            assert!(batch.len() <= 64 && batch.is_sorted_by(|a, b| a > b));
            assert!(batch.iter().all(|row| *row >= 400 || batch.contains(&(row ^ 3))));
            seen.extend_from_slice(batch);
        }
        seen.sort_unstable();
        assert_eq!(seen, (0..1000).collect::<Vec<u32>>());
    }
}
