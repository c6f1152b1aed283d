//! One network in training.

use super::batches::Batches;
use super::objective::BatchObjective;
use super::parameters::Parametrization;
use super::pass::{Inputs, Pass};
use super::{Job, screening};
use crate::activation::Dropout;
use crate::head::{Comparisons, Head};
use crate::interrupt::{self, Progress};
use crate::linalg::Buffer;
use crate::optim::{Optimizer, Stop};
use crate::real::{Real, vectorised};
use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Member<T> {
    rng: Xoshiro256PlusPlus,
    parameters: Buffer<T>,
    average: Option<Buffer<T>>,
    /// The parameters at the start of this epoch, and the best so far.
    opening: Vec<T>,
    best: Vec<T>,
    map: Parametrization<T>,
    optimizer: Box<dyn Optimizer<T>>,
    batches: Batches,
    pub training: Pass<T>,
    pub held_out: Option<Pass<T>>,
    weight: f64,
    steps: f64,
    lowest_loss: f64,
    /// The mean training loss of each epoch.
    pub history: Vec<f64>,
    /// The summed held-out loss after the last epoch, and its weight.
    pub held_out_loss: f64,
    pub held_out_weight: f64,
    pub stop: Option<Stop>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Which {
    Current,
    Best,
}

/// What sets one member apart from the others.
pub struct Assignment<'a> {
    pub rng: Xoshiro256PlusPlus,
    pub head: Box<dyn Head>,
    /// By row: whether to train on it rather than hold it out.
    pub trains: Vec<bool>,
    /// Starting weights, or none to draw them.
    pub start: &'a [f64],
}

/// Whether a loss has run away from where it began.
pub fn has_diverged(loss: f64, first: f64) -> bool {
    !loss.is_finite() || loss > 100.0 * (first.abs() + 1.0)
}

impl<T: Real> Member<T> {
    pub fn new(job: &Job<T>, assignment: Assignment, comparisons: Option<&Comparisons>) -> Self {
        let Assignment { mut rng, mut head, trains, start } = assignment;
        let settings = &job.spec.training;
        let mut weights = vec![0.0; job.size()];
        match start {
            [] => job.network.initialise(&mut weights, settings.init_scale, &mut rng),
            given if job.spec.free().is_none() => weights[..given.len()].copy_from_slice(given),
            given => job
                .network
                .places_by_unit()
                .into_iter()
                .zip(given)
                .for_each(|(at, &value)| weights[at] = value),
        }
        let batches = Batches::new(&trains, settings.batch_size, comparisons);
        let relevance = screening::relevance(job, &mut *head, batches.rows());
        let (map, parameters) = Parametrization::new(job, weights, &relevance);
        let held_rows: Vec<u32> =
            (0..trains.len() as u32).filter(|&row| !trains[row as usize]).collect();
        let held_row = held_rows.first().map_or(0, |&row| row as usize);
        let held_out = (!held_rows.is_empty()).then(|| {
            let mut pass = Pass::new(job, head.fork(), held_rows.len(), 0);
            pass.select(&held_rows);
            pass.held_row = held_row;
            pass
        });
        let most_rows = batches.rows().len().min(settings.batch_size);
        let mut training = Pass::new(job, head, most_rows, parameters.len().max(job.size()));
        training.held_row = held_row;
        if batches.is_whole() {
            training.select(batches.rows());
        }
        Self {
            rng,
            average: (settings.averaging > 0.0).then(|| Buffer::zeros(parameters.len())),
            opening: parameters.to_vec(),
            best: parameters.to_vec(),
            optimizer: job.spec.algorithm.build(map.groups(job, parameters.len())),
            weight: job.labels.information(batches.rows()).max(f64::MIN_POSITIVE),
            held_out_weight: job.labels.information(&held_rows),
            parameters,
            map,
            batches,
            training,
            held_out,
            steps: 0.0,
            lowest_loss: f64::INFINITY,
            history: Vec::new(),
            held_out_loss: 0.0,
            stop: None,
        }
    }

    pub fn has_finished(&self, epochs: usize) -> bool {
        self.stop.is_some() || self.history.len() >= epochs
    }

    /// Trains until `epochs` epochs are done. If it is `judged`, the caller says which are best.
    pub fn train(&mut self, job: &Job<T>, epochs: usize, threads: usize, judged: bool) {
        while !self.has_finished(epochs) {
            self.batches.shuffle(&mut self.rng);
            let average = self.average.as_deref().filter(|_| self.steps > 0.0);
            self.opening.copy_from_slice(average.unwrap_or(&self.parameters));
            let mut loss = 0.0;
            for batch in 0..self.batches.count() {
                loss += self.step(job, batch, threads);
                if self.stop.is_some() {
                    break;
                }
            }
            self.close_epoch(job, loss, threads, judged);
            interrupt::report(Progress { epochs: self.history.len() as f64, loss });
        }
    }

    /// Returns the batch's share of the epoch's loss.
    fn step(&mut self, job: &Job<T>, batch: usize, threads: usize) -> f64 {
        let rows = self.batches.get(batch);
        if !self.batches.is_whole() {
            self.training.select(rows);
        }
        let share = rows.len() as f64 / self.batches.rows().len() as f64;
        let mut objective = BatchObjective {
            job,
            pass: &mut self.training,
            map: &mut self.map,
            parameters: self.parameters.len(),
            dropout: Dropout { rate: job.spec.training.dropout, key: self.rng.random() },
            weight: self.weight * share,
            threads,
        };
        let step = self.optimizer.step(&mut self.parameters, &mut objective);
        self.stop = if step.loss.is_finite() { step.stop } else { Some(Stop::Diverged) };
        self.steps += 1.0;
        if let Some(average) = &mut self.average {
            let recency = job.spec.training.averaging;
            let rate = T::of((recency + 1.0) / (recency + self.steps));
            vectorised!({
                let share = rate;
                for (mean, &value) in average.iter_mut().zip(self.parameters.iter()) {
                    *mean += share * (value - *mean);
                }
            });
        }
        step.loss * share
    }

    fn close_epoch(&mut self, job: &Job<T>, loss: f64, threads: usize, judged: bool) {
        if has_diverged(loss, *self.history.first().unwrap_or(&loss)) {
            self.stop = Some(Stop::Diverged);
            return;
        }
        self.history.push(loss);
        if judged {
            self.held_out_loss = self.score(job, Which::Current, threads);
        } else if loss < self.lowest_loss {
            self.lowest_loss = loss;
            std::mem::swap(&mut self.best, &mut self.opening);
        }
    }

    /// The summed held-out loss.
    pub fn score(&mut self, job: &Job<T>, which: Which, threads: usize) -> f64 {
        let current: &[T] = self.average.as_ref().unwrap_or(&self.parameters);
        let weights =
            self.map.weights(job, if which == Which::Best { &self.best } else { current });
        let inputs = Inputs { job, weights, dropout: Dropout::default(), threads };
        self.held_out.as_mut().map_or(0.0, |pass| pass.forward(inputs))
    }

    pub fn keep_current(&mut self) {
        self.best.copy_from_slice(self.average.as_ref().unwrap_or(&self.parameters));
    }

    /// The network's weights and then the head's, as they are now or were at their best.
    pub fn weights(&mut self, job: &Job<T>, which: Which) -> Vec<f64> {
        let best =
            which == Which::Best || self.history.is_empty() || self.stop == Some(Stop::Diverged);
        let current: &[T] = self.average.as_ref().unwrap_or(&self.parameters);
        let weights = self.map.weights(job, if best { &self.best } else { current });
        weights.iter().map(|weight| weight.wide()).collect()
    }
}
