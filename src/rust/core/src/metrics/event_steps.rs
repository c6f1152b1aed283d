//! The distinct event times of each stratum, and at which of them each row is at risk.

use crate::labels::Labels;
use std::ops::Range;

/// The status of the event that is scored.
pub const EVENT: u32 = 1;
/// The status of a competing event after which a row stays at risk, as in Fine and Gray's model.
pub const COMPETING: u32 = 2;

pub struct Step {
    pub time: f64,
    /// The chance of being uncensored just before `time`.
    pub uncensored: f64,
    /// Whether this is the last step of its stratum.
    pub last: bool,
}

#[derive(Clone, Default)]
pub struct Span {
    /// The steps at which the row is at risk. An event happens at the last of them.
    pub at_risk: Range<usize>,
    /// The first step of the row's stratum, and the first of the next.
    pub stratum: Range<usize>,
    /// The chance of being uncensored just before the row's own time.
    pub uncensored: f64,
}

pub struct EventSteps {
    pub steps: Vec<Step>,
    pub spans: Vec<Span>,
}

impl EventSteps {
    pub fn new(labels: &Labels) -> Self {
        let time = &labels.time;
        let mut order: Vec<usize> = (0..labels.rows).collect();
        order.sort_by(|&a, &b| {
            labels.stratum(a).cmp(&labels.stratum(b)).then(time[a].total_cmp(&time[b]))
        });
        let mut all = Self { steps: Vec::new(), spans: vec![Span::default(); labels.rows] };
        for rows in order.chunk_by(|&a, &b| labels.stratum(a) == labels.stratum(b)) {
            all.add_stratum(labels, rows);
        }
        all
    }

    fn add_stratum(&mut self, labels: &Labels, rows: &[usize]) {
        let first = self.steps.len();
        let mut remaining: f64 = rows.iter().map(|&row| labels.weight(row)).sum();
        let mut uncensored = 1.0;
        for tied in rows.chunk_by(|&a, &b| labels.time[a] == labels.time[b]) {
            if tied.iter().any(|&row| labels.status[row] == EVENT) {
                self.steps.push(Step { time: labels.time[tied[0]], uncensored, last: false });
            }
            let mut lost = 0.0;
            for &row in tied {
                self.spans[row].at_risk = first..self.steps.len();
                self.spans[row].uncensored = uncensored;
                remaining -= labels.weight(row);
                lost += if labels.status[row] == 0 { labels.weight(row) } else { 0.0 };
            }
            // An event comes before a censoring at the same time.
            if lost > 0.0 {
                uncensored *= remaining / (remaining + lost);
            }
        }
        if let Some(step) = self.steps[first..].last_mut() {
            step.last = true;
        }
        for &row in rows {
            let span = &mut self.spans[row];
            span.stratum = first..self.steps.len();
            if let Some(&start) = labels.start.get(row) {
                let missed = self.steps[first..].partition_point(|step| step.time <= start);
                // An event is in its own risk set even if its start merged with its stop.
                let latest = span.at_risk.end - usize::from(labels.status[row] == EVENT);
                span.at_risk.start = latest.min(first + missed);
            }
        }
    }
}
