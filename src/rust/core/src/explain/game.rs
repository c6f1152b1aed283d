//! The states between a background row and an explained row, for coalitions of variables.

use super::entries::{Entry, Rows};
use super::evaluator::Evaluator;
use super::unfolded::{State, Unfolded};
use crate::real::Real;

/// A row's parts that have entries, in order, and the term that each adds to a state.
#[derive(Default)]
pub struct Terms<'a, T> {
    parts: Vec<&'a [Entry]>,
    terms: Vec<State<T>>,
}

impl<'a, T: Real> Terms<'a, T> {
    #[inline(always)]
    pub fn set(&mut self, model: &Unfolded<T>, entries: &'a [Entry]) {
        self.parts.clear();
        self.parts.extend(entries.chunk_by(|a, b| a.part == b.part));
        self.terms.resize_with(self.terms.len().max(self.parts.len()), || model.zero());
        for (entries, term) in self.parts.iter().zip(&mut self.terms) {
            model.write_term(entries, term);
        }
    }

    #[inline(always)]
    fn part_at(&self, at: usize) -> usize {
        self.parts.get(at).map_or(usize::MAX, |entries| entries[0].part as usize)
    }

    /// The entries and the term at `at`, which moves on, if they are those of `part`.
    #[inline(always)]
    fn take<'b>(&'b self, at: &mut usize, part: usize, zero: &'b State<T>) -> Taken<'b, T> {
        if self.part_at(*at) != part {
            return (&[], zero);
        }
        *at += 1;
        (self.parts[*at - 1], &self.terms[*at - 1])
    }
}

type Taken<'a, T> = (&'a [Entry], &'a State<T>);

pub struct Game<'a, T> {
    model: &'a Unfolded<'a, T>,
    variables: &'a [Vec<usize>],
    blend_of: &'a [Vec<usize>],
    /// The parts of several variables.
    shared: Vec<usize>,
    /// For each part that can change, and each subset of its variables but the empty one: how the
    /// state changes when those take the explained row's values.
    changes: Vec<State<T>>,
    /// By variable: each of its parts that can change, with its first place in `changes`.
    moves: Vec<Vec<(usize, usize)>>,
    players: Vec<usize>,
    /// By variable: its place in the order of play.
    place: Vec<usize>,
    /// The background row's state, and then that of the latest coalition of each size.
    states: Vec<State<T>>,
    background: Terms<'a, T>,
    zero: State<T>,
}

impl<'a, T: Real> Game<'a, T> {
    pub fn new(
        model: &'a Unfolded<'a, T>,
        variables: &'a [Vec<usize>],
        blend_of: &'a [Vec<usize>],
        width: usize,
    ) -> Self {
        Self {
            model,
            variables,
            blend_of,
            shared: (0..variables.len()).filter(|&part| variables[part].len() > 1).collect(),
            changes: Vec::new(),
            moves: vec![Vec::new(); width],
            players: Vec::new(),
            place: vec![0; width],
            states: vec![model.zero(), model.zero()],
            background: Terms::default(),
            zero: model.zero(),
        }
    }

    #[inline(always)]
    pub fn set_background(&mut self, entries: &'a [Entry]) {
        self.background.set(self.model, entries);
        self.states[0].copy(&self.model.origin);
        for term in &self.background.terms[..self.background.parts.len()] {
            self.states[0].add(1.0, term);
        }
    }

    /// Gives the players: the variables that can change the state on the way to `row`. The two
    /// rows' blends are row `pair` of each of `blends`.
    #[inline(always)]
    pub fn set_row(&mut self, row: &Terms<T>, blends: &[Rows], pair: usize) -> Vec<usize> {
        self.players.drain(..).for_each(|player| self.moves[player].clear());
        let [mut in_row, mut in_background, mut in_shared, mut used] = [0; 4];
        loop {
            // A product can be zero in both rows, and yet not in their blends.
            let shared = self.shared.get(in_shared).copied().unwrap_or(usize::MAX);
            let part = shared.min(row.part_at(in_row)).min(self.background.part_at(in_background));
            let Some(blend_of) = self.blend_of.get(part) else { return self.players.clone() };
            in_shared += usize::from(part == shared);
            let (new, new_term) = row.take(&mut in_row, part, &self.zero);
            let (old, old_term) = self.background.take(&mut in_background, part, &self.zero);
            let blended = blend_of.iter().map(|&blend| blends[blend].part(pair, part as u32));
            if new == old && blended.clone().all(|entries| entries == old) {
                continue;
            }
            for &variable in &self.variables[part] {
                if self.moves[variable].is_empty() {
                    self.players.push(variable);
                }
                self.moves[variable].push((part, used));
            }
            let last = used + blend_of.len();
            self.changes.resize_with(self.changes.len().max(last + 1), || self.model.zero());
            for (entries, change) in blended.zip(&mut self.changes[used..]) {
                self.model.write_term(entries, change);
                change.add(-1.0, old_term);
            }
            self.changes[last].combine(new_term, -1.0, old_term);
            used = last + 1;
        }
    }

    /// Adds `player` to the coalition of state `to`, whose members' places pass `is_in`.
    #[inline(always)]
    fn join(&mut self, to: usize, player: usize, is_in: impl Fn(usize) -> bool) {
        for &(part, first) in &self.moves[player] {
            let (mut before, mut own) = (0, 0);
            for (bit, &variable) in self.variables[part].iter().enumerate() {
                before |= usize::from(is_in(self.place[variable])) << bit;
                own |= usize::from(variable == player) << bit;
            }
            if before > 0 {
                self.states[to].add(-1.0, &self.changes[first + before - 1]);
            }
            self.states[to].add(1.0, &self.changes[first + (before | own) - 1]);
        }
    }

    #[inline(always)]
    fn extend(&mut self, size: usize) {
        let (smaller, larger) = self.states.split_at_mut(size);
        larger[0].copy(&smaller[size - 1]);
    }

    /// Evaluates the coalitions as the players join in turn, but not the full one.
    #[inline(always)]
    pub fn play_in_order(&mut self, players: &[usize], evaluator: &mut Evaluator<T>) {
        players.iter().enumerate().for_each(|(place, &player)| self.place[player] = place);
        self.extend(1);
        for (joined, &player) in players[..players.len() - 1].iter().enumerate() {
            self.join(1, player, |place| place < joined);
            evaluator.push(&self.states[1]);
        }
    }

    /// Evaluates every coalition but the empty and the full one, in order of bit mask.
    #[inline(always)]
    pub fn play_all(&mut self, players: &[usize], evaluator: &mut Evaluator<T>) {
        players.iter().enumerate().for_each(|(place, &player)| self.place[player] = place);
        self.states.resize_with(self.states.len().max(players.len()), || self.model.zero());
        for mask in 1..(1_usize << players.len()) - 1 {
            // Without its lowest bit, it is the latest coalition that is smaller by one.
            let (size, before) = (mask.count_ones() as usize, mask & (mask - 1));
            self.extend(size);
            self.join(size, players[mask.trailing_zeros() as usize], |at| before >> at & 1 == 1);
            evaluator.push(&self.states[size]);
        }
    }
}
