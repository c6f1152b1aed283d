//! Chooses the rows that each member holds out.
//!
//! Subjects are lined up by outcome and dealt out in turn, so every share has the same mix of
//! events or classes. With a share of 1/k, k members hold out each subject exactly once.

use crate::labels::Labels;
use crate::sorting::sortable;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};

pub struct Holdout {
    share: f64,
    /// By row: its subject.
    subjects: Vec<u32>,
    /// By subject: its place in the line.
    places: Vec<u32>,
}

/// Strata under this mean size, such as matched sets, are held out whole. Split, they would leave
/// held-out rows nobody to be compared with.
const SMALL_STRATUM: usize = 20;

impl Holdout {
    pub fn new(labels: &Labels, share: f64, rng: &mut impl Rng) -> Self {
        let strata = labels.strata.iter().max().map_or(0, |&last| last as usize + 1);
        let subjects = match &labels.subjects {
            subjects if !subjects.is_empty() => subjects.clone(),
            _ if strata * SMALL_STRATUM > labels.rows && strata as f64 * share >= 2.0 => {
                labels.strata.clone()
            }
            _ => labels.all_rows(),
        };
        let mut outcomes = vec![None; subjects.iter().max().map_or(0, |&last| last as usize + 1)];
        for (row, &subject) in subjects.iter().enumerate() {
            let value = labels.time.get(row).or(labels.targets.get(row)).copied().unwrap_or(0.0);
            let outcome = &mut outcomes[subject as usize];
            *outcome = (*outcome).max(Some((labels.status.get(row).copied(), sortable(value))));
        }
        let mut line: Vec<usize> =
            (0..outcomes.len()).filter(|&subject| outcomes[subject].is_some()).collect();
        line.shuffle(rng);
        line.sort_by_cached_key(|&subject| outcomes[subject]);
        for round in line.chunks_mut((1.0 / share).round() as usize) {
            round.shuffle(rng);
        }
        let mut places = vec![0; outcomes.len()];
        line.into_iter().zip(0..).for_each(|(subject, place)| places[subject] = place);
        Self { share, subjects, places }
    }

    /// By row: its fold, counted from zero.
    pub fn folds(&self, count: usize) -> Vec<u32> {
        let fold = |&subject: &u32| (self.places[subject as usize] as usize % count) as u32;
        self.subjects.iter().map(fold).collect()
    }

    /// By row: whether the member with this turn trains on it. If holding out would leave nothing
    /// to learn from, it trains on all.
    pub fn trains(&self, turn: usize, labels: &Labels) -> Vec<bool> {
        let held_before = |place: usize| (place as f64 * self.share + 1e-7).floor();
        let trains = |&subject: &u32| {
            let place = self.places[subject as usize] as usize + turn;
            held_before(place + 1) == held_before(place)
        };
        let trains: Vec<bool> = self.subjects.iter().map(trains).collect();
        let informed =
            (0..labels.rows).any(|row| trains[row] && labels.information(&[row as u32]) > 0.0);
        if informed { trains } else { vec![true; labels.rows] }
    }
}

/// By row: its fold, counted from zero. With fewer subjects than folds, each is a fold.
pub fn folds(labels: &Labels, count: usize, seed: u64) -> Vec<u32> {
    let rng = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    Holdout::new(labels, 1.0 / count.max(1) as f64, rng).folds(count.max(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn five_members_hold_out_each_subject_once_with_equal_events() {
        let labels = Labels {
            rows: 300,
            time: (0..300).map(f64::from).collect(),
            status: (0..300).map(|row| u32::from(row % 30 == 2)).collect(),
            subjects: (0..300).map(|row| row / 3).collect(),
            ..Labels::default()
        };
        let holdout =
            Holdout::new(&labels, 0.2, &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
        let members: Vec<Vec<bool>> = (0..5).map(|turn| holdout.trains(turn, &labels)).collect();
        assert!((0..300).all(|row| members.iter().filter(|trains| !trains[row]).count() == 1));
        for trains in members {
            assert!(trains.chunks(3).all(|subject| subject.iter().all(|&row| row == subject[0])));
            assert_eq!((0..300).filter(|&row| !trains[row] && labels.status[row] == 1).count(), 2);
        }
    }
}
