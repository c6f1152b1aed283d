//! The Brier score summed over times, split by how each part depends on the censoring curve.

pub struct BrierParts {
    /// Each row's weighted errors at all the times.
    pub own: Vec<f64>,
    /// The part of `own` from the times at or after the row's event.
    pub settled: Vec<f64>,
    /// At each time, the weighted errors of the rows that are still free of events.
    pub surviving: Vec<f64>,
}

/// `risks` has a column for each of `horizons`. At a horizon, a row that has ended weighs `ended`
/// (0 if it was censored), and any other `weights` times that horizon's `inverse_chance`. `shares`
/// weighs the horizons.
pub fn brier_parts<'a>(
    [time, case, weights, ended]: [&[f64]; 4],
    [horizons, shares, inverse_chance]: [&[f64]; 3],
    risks: impl Iterator<Item = &'a [f64]>,
) -> BrierParts {
    let rows = time.len();
    let (case, weights, ended) = (&case[..rows], &weights[..rows], &ended[..rows]);
    let (mut own, mut settled, mut surviving) = (vec![0.0; rows], vec![0.0; rows], Vec::new());
    for (column, risk) in risks.enumerate() {
        let (share, mut total) = (shares[column], 0.0);
        for (row, &risk) in risk[..rows].iter().enumerate() {
            if time[row] <= horizons[column] {
                settled[row] += share * ended[row] * (case[row] - risk).powi(2);
            } else {
                let part = share * inverse_chance[column] * weights[row] * risk * risk;
                own[row] += part;
                total += part;
            }
        }
        surviving.push(total);
    }
    own.iter_mut().zip(&settled).for_each(|(own, settled)| *own += settled);
    BrierParts { own, settled, surviving }
}
