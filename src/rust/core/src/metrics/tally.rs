//! Weights by rank, and the total below any rank.
//!
//! A node holds the running totals of its children. Adding is then a few whole vectors for each
//! level, and asking one number, where a Fenwick tree would mispredict a branch for each.

use crate::real::add_scaled;

const BITS: usize = 4;
const CHILDREN: usize = 1 << BITS;

/// Any `CHILDREN` of these in a row say which children follow one of them.
const FOLLOWS: [f64; 2 * CHILDREN] = {
    let mut marks = [0.0; 2 * CHILDREN];
    let mut at = CHILDREN + 1;
    while at < marks.len() {
        (marks[at], at) = (1.0, at + 1);
    }
    marks
};

pub struct Tally {
    /// From the leaves up. Each place has the weight of its earlier siblings.
    levels: Vec<Vec<[f64; CHILDREN]>>,
    tied: Vec<f64>,
    pub total: f64,
}

impl Tally {
    pub fn new(ranks: usize) -> Self {
        let above = |&nodes: &usize| (nodes > 1).then(|| nodes.div_ceil(CHILDREN));
        let sizes = std::iter::successors(Some(ranks.div_ceil(CHILDREN)), above);
        let levels = sizes.map(|nodes| vec![[0.0; CHILDREN]; nodes]).collect();
        Self { levels, tied: vec![0.0; ranks], total: 0.0 }
    }

    #[inline(always)]
    pub fn add(&mut self, mut rank: usize, weight: f64) {
        self.tied[rank] += weight;
        self.total += weight;
        for nodes in &mut self.levels {
            let follows = &FOLLOWS[CHILDREN - rank % CHILDREN..][..CHILDREN];
            rank >>= BITS;
            // The compiler vectorises this only on a copy, which cannot overlap anything.
            let mut node = nodes[rank];
            add_scaled(&mut node, weight, follows);
            nodes[rank] = node;
        }
    }

    /// The weight of lower ranks, and half that of this one.
    #[inline(always)]
    pub fn below(&self, rank: usize) -> f64 {
        let levels = self.levels.iter().zip(0..);
        let earlier = levels.map(|(nodes, level)| nodes.as_flattened()[rank >> (BITS * level)]);
        earlier.fold(self.tied[rank] / 2.0, |total, weight| total + weight)
    }
}
