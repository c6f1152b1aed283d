//! Weights by rank, and the total below any rank.
//!
//! A node holds the running totals of its children. Adding is then a few whole vectors for each
//! level, and asking one number, where a Fenwick tree would mispredict a branch for each.

use crate::real::add_scaled;

const BITS: usize = 4;
const CHILDREN: usize = 1 << BITS;

/// Any `CHILDREN` of these in a row are the shares of one child's weight that each child counts:
/// none before it, `own` for itself, and all after it.
const fn shares(own: f64) -> [f64; 2 * CHILDREN] {
    let (mut shares, mut at) = ([0.0; 2 * CHILDREN], CHILDREN + 1);
    shares[CHILDREN] = own;
    while at < shares.len() {
        (shares[at], at) = (1.0, at + 1);
    }
    shares
}

pub struct Tally {
    /// From the leaves up. Each place has the weight of its earlier siblings.
    levels: Vec<Vec<[f64; CHILDREN]>>,
    pub total: f64,
}

impl Tally {
    pub fn new(ranks: usize) -> Self {
        let above = |&nodes: &usize| (nodes > 1).then(|| nodes.div_ceil(CHILDREN));
        let sizes = std::iter::successors(Some(ranks.div_ceil(CHILDREN)), above);
        Self { levels: sizes.map(|nodes| vec![[0.0; CHILDREN]; nodes]).collect(), total: 0.0 }
    }

    #[inline(always)]
    pub fn add(&mut self, mut rank: usize, weight: f64) {
        self.total += weight;
        let mut counted = &const { shares(0.5) };
        for nodes in &mut self.levels {
            let (parent, child) = (rank >> BITS, rank % CHILDREN);
            // The compiler vectorises this only on a copy, which cannot overlap anything.
            let mut node = nodes[parent];
            add_scaled(&mut node, weight, &counted[CHILDREN - child..][..CHILDREN]);
            nodes[parent] = node;
            (rank, counted) = (parent, &const { shares(0.0) });
        }
    }

    /// The weight of lower ranks, and half that of this one.
    #[inline(always)]
    pub fn below(&self, rank: usize) -> f64 {
        let levels = self.levels.iter().zip(0..);
        levels.map(|(nodes, level)| nodes.as_flattened()[rank >> (BITS * level)]).sum()
    }
}
