//! What counts as a subject, on rows whose origin is known.

use crate::common::noise;
use survnet_core::inputs::{Block, Columns};
use survnet_core::labels::Labels;
use survnet_core::sampling::{Units, folds};

/// The `rows` of a table of 300 with four predictors and an outcome, each of `levels` values.
fn units(levels: f64, rows: &[usize], weights: Vec<f64>) -> Units {
    let table: Vec<f64> = noise(5 * 300, 1).iter().map(|x| (x * levels / 2.0).floor()).collect();
    let mut x: Vec<f64> =
        table.chunks(300).flat_map(|all| rows.iter().map(|&row| all[row])).collect();
    let targets = x.split_off(4 * rows.len());
    let labels = Labels { rows: rows.len(), targets, weights, ..Labels::default() };
    Units::new(&Columns::new(rows.len(), &[Block::Dense(&x)]).unwrap(), &labels)
}

fn subjects(units: &Units) -> u32 {
    units.unit.iter().max().unwrap() + 1
}

#[test]
fn identical_rows_are_copies_unless_chance_explains_them() {
    let thrice: Vec<usize> = (0..900).map(|row| row % 300).collect();
    let fine = units(1000.0, &thrice, Vec::new());
    assert!(fine.unit.iter().zip(&thrice).all(|(&unit, &row)| unit as usize == row));
    assert!((fine.weight_scale - 1.0 / 3.0).abs() < 1e-12);
    let coarse = units(2.0, &thrice[..300], Vec::new());
    assert!(subjects(&coarse) == 300 && coarse.weight_scale == 1.0);
}

#[test]
fn whole_weights_are_counts_only_in_a_table() {
    let (all, weights) = ((0..300).collect::<Vec<_>>(), [20.0, 50.0].repeat(150));
    for levels in [2.0, 1000.0] {
        let survey = units(levels, &all, weights.clone());
        assert!(!survey.counts && (survey.weight_scale - 35.0 / 1450.0).abs() < 1e-12);
    }
    let cells: Vec<f64> =
        (0..5).flat_map(|bit| (0..32).map(move |at| f64::from(at >> bit & 1))).collect();
    let (x, targets) = cells.split_at(4 * 32);
    let weights = (1..=32).map(f64::from).collect();
    let labels = Labels { rows: 32, targets: targets.to_vec(), weights, ..Labels::default() };
    assert!(Units::new(&Columns::new(32, &[Block::Dense(x)]).unwrap(), &labels).counts);
}

#[test]
fn folds_keep_subjects_whole_and_share_out_the_classes() {
    let targets = (0..200).map(|row| f64::from(row < 40)).collect();
    let subjects = (0..200).map(|row| row / 2).collect();
    let fold = folds(&Labels { rows: 200, targets, subjects, ..Labels::default() }, 5, 1);
    assert!(fold.chunks(2).all(|subject| subject[0] == subject[1]));
    for own in 0..5 {
        let count = |rows: &[u32]| rows.iter().filter(|&&fold| fold == own).count();
        assert_eq!((count(&fold[..40]), count(&fold)), (8, 40));
    }
}
