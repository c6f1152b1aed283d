//! The states between a background row and an explained row, for coalitions of variables.

use super::entries::{Entry, Rows, take_part};
use super::unfolded::{Evaluator, State, Unfolded};
use crate::real::Real;

pub struct Pair<'a> {
    pub row: &'a [Entry],
    pub background: &'a [Entry],
    /// See [`super::Shapley::blends`]. The pair is their row `at`.
    pub blends: &'a [Rows],
    pub at: usize,
}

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
            states: vec![model.zero(); 2],
        }
    }

    /// Gives the players: the variables that can change the state of this pair.
    #[inline(always)]
    pub fn set_up(&mut self, pair: &Pair) -> Vec<usize> {
        self.players.drain(..).for_each(|player| self.moves[player].clear());
        self.states[0].copy(&self.model.origin);
        self.model.add_entries(pair.background, &mut self.states[0]);
        let (mut row, mut background, mut used) = (pair.row, pair.background, 0);
        // A product can be zero in both rows, and yet not in their blends.
        let mut shared = 0;
        loop {
            let next = row.first().into_iter().chain(background.first()).map(|entry| entry.part);
            let next_shared = self.shared.get(shared).map(|&part| part as u32);
            let Some(part) = next.chain(next_shared).min() else { break };
            shared += usize::from(next_shared == Some(part));
            let (new, old) = (take_part(&mut row, part), take_part(&mut background, part));
            let blends = self.blend_of[part as usize].iter();
            let versions = blends.map(|&blend| pair.blends[blend].part(pair.at, part)).chain([new]);
            if versions.clone().all(|version| version == old) {
                continue;
            }
            for &variable in &self.variables[part as usize] {
                if self.moves[variable].is_empty() {
                    self.players.push(variable);
                }
                self.moves[variable].push((part as usize, used));
            }
            for version in versions {
                if used == self.changes.len() {
                    self.changes.push(self.model.zero());
                }
                write_difference(self.model, version, old, &mut self.changes[used]);
                used += 1;
            }
        }
        self.players.clone()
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

/// Both lists are in order of input. Bins that agree, as most do, cost nothing.
#[inline(always)]
fn write_difference<T: Real>(model: &Unfolded<T>, new: &[Entry], old: &[Entry], to: &mut State<T>) {
    to.clear();
    let (mut new, mut old) = (new.iter().peekable(), old.iter().peekable());
    while let Some(input) = new.peek().into_iter().chain(old.peek()).map(|at| at.input).min() {
        let [new, old] = [&mut new, &mut old]
            .map(|entries| entries.next_if(|at| at.input == input).map_or(0.0, |at| at.value));
        if new != old {
            model.add_entry(input, new - old, to);
        }
    }
}
