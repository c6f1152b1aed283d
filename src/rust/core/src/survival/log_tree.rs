//! A segment tree of logarithms. It only ever adds, so no sum loses digits to cancellation.

use crate::real::log_add;
use std::ops::Range;

#[derive(Clone, Default)]
pub struct LogTree {
    /// Node i has children 2i and 2i + 1. The second half is the leaves.
    nodes: Vec<f64>,
}

/// Visits the nodes that exactly cover `range`.
fn cover(leaves: usize, range: Range<usize>, mut visit: impl FnMut(usize)) {
    let (mut low, mut high) = (range.start + leaves, range.end + leaves);
    while low < high {
        if low % 2 == 1 {
            visit(low);
        }
        if high % 2 == 1 {
            visit(high - 1);
        }
        (low, high) = (low.div_ceil(2), high / 2);
    }
}

impl LogTree {
    pub fn reset(&mut self, leaves: usize) {
        self.nodes.clear();
        self.nodes.resize(2 * leaves, f64::NEG_INFINITY);
    }

    pub fn leaves(&mut self) -> &mut [f64] {
        let first = self.nodes.len() / 2;
        &mut self.nodes[first..]
    }

    /// Adds to every leaf of `range`, once [`Self::push_down`] is called.
    pub fn add(&mut self, range: Range<usize>, value: f64) {
        cover(self.nodes.len() / 2, range, |node| {
            self.nodes[node] = log_add(self.nodes[node], value)
        });
    }

    pub fn push_down(&mut self) {
        for node in 2..self.nodes.len() {
            self.nodes[node] = log_add(self.nodes[node], self.nodes[node / 2]);
        }
    }

    /// Prepares [`Self::sum`] from the leaves.
    pub fn pull_up(&mut self) {
        for node in (1..self.nodes.len() / 2).rev() {
            self.nodes[node] = log_add(self.nodes[2 * node], self.nodes[2 * node + 1]);
        }
    }

    pub fn sum(&self, range: Range<usize>) -> f64 {
        let mut total = f64::NEG_INFINITY;
        cover(self.nodes.len() / 2, range, |node| total = log_add(total, self.nodes[node]));
        total
    }
}
