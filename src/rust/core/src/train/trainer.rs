//! Runs the members side by side, stops them together, and turns them into a model.

use super::member::{Assignment, Member, Which, has_diverged};
use super::validation::Scorer;
use super::{Fitted, Job};
use crate::error::Result;
use crate::head::SavedHead;
use crate::model::{self, Kind, Model, Networks};
use crate::optim::Stop;
use crate::parallel;
use crate::real::Real;
use crate::sampling::Holdout;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Trainer<'a, T> {
    job: Job<'a, T>,
    members: Vec<Member<T>>,
    /// It takes the place of the held-out rows in saying when to stop.
    scorer: Option<Scorer<'a>>,
    /// The pooled held-out loss of each epoch.
    validation: Vec<f64>,
    /// The last epoch that gained enough to go on.
    gainful_epoch: usize,
    kept_epoch: usize,
    stop: Option<Stop>,
}

/// The vectors after `shared` are filled only for a blend.
pub struct Trained {
    pub fitted: Fitted,
    /// The head's own parameters.
    pub shared: Vec<f64>,
    /// Row by row, in the null model's scale: the mean output of all networks, and of those that
    /// held the row out. A row that is not `covered` by any has the former in both.
    pub values: Vec<f64>,
    pub held_out: Vec<f64>,
    pub covered: Vec<u32>,
}

fn build_members<T: Real>(job: &Job<T>) -> Vec<Member<T>> {
    let Job { spec, labels, head, .. } = job;
    let (batch_size, share) = (spec.training.batch_size, spec.validation());
    let comparisons = (batch_size < labels.rows).then(|| head.comparisons(batch_size)).flatten();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(spec.seed);
    let turns = ((1.0 / share).round() as usize).max(1);
    let mut starts = spec.start.iter().flat_map(|start| start.weights().chunks(job.network.size()));
    let mut holdout = None;
    let assign = |index: usize| {
        if share > 0.0 && index.is_multiple_of(turns) {
            holdout = Some(Holdout::new(labels, share, &mut rng));
        }
        let trains = holdout
            .as_ref()
            .map_or_else(|| vec![true; labels.rows], |split| split.trains(index % turns, labels));
        let own = rng.clone();
        rng.jump();
        Assignment { rng: own, head: head.fork(), trains, start: starts.next().unwrap_or(&[]) }
    };
    let assignments: Vec<Assignment> = (0..spec.ensemble).map(assign).collect();
    parallel::map(assignments, |assignment| Member::new(job, assignment, comparisons.as_ref()))
}

impl<'a, T: Real> Trainer<'a, T> {
    pub fn new(job: Job<'a, T>, scorer: Option<Scorer<'a>>) -> Self {
        let (members, stop) =
            (build_members(&job), (job.spec.training.epochs == 0).then_some(Stop::Limit));
        Self { job, members, scorer, validation: Vec::new(), gainful_epoch: 0, kept_epoch: 0, stop }
    }

    pub fn run(mut self, blends: bool) -> Result<Trained> {
        self.train();
        self.finish(blends)
    }

    fn validates(&self) -> bool {
        self.scorer.is_some() || self.members.iter().any(|member| member.held_out_weight > 0.0)
    }

    /// The mean loss on rows that were not trained on, and the events that they are worth.
    fn validation_loss(&mut self) -> (f64, f64) {
        let model = self.scorer.is_some().then(|| self.model(Which::Current));
        if let (Some(scorer), Some((model, shared))) = (&mut self.scorer, model) {
            let (weight, events) = scorer.weight();
            return (scorer.loss(model, &shared) / weight, events);
        }
        let total = |part: fn(&Member<T>) -> f64| self.members.iter().map(part).sum::<f64>();
        let weight = total(|member| member.held_out_weight);
        (total(|member| member.held_out_loss) / weight, weight * self.job.spec.weight_scale)
    }

    /// Says whether to stop after the epoch just ended.
    fn judge(&mut self) -> Option<Stop> {
        let stopping = self.job.spec.early_stopping?;
        let (loss, events) = self.validation_loss();
        let tolerance = stopping.tolerance / events;
        if !loss.is_finite()
            || self.members.iter().any(|member| member.stop == Some(Stop::Diverged))
        {
            return Some(Stop::Diverged);
        }
        self.validation.push(loss);
        let epoch = self.validation.len();
        // Half a mean square is a log-likelihood once it is divided by the errors' variance.
        let unit = if self.job.can.has_free_scale() { 2.0 * loss } else { 1.0 };
        if epoch == 1 || loss < self.validation[self.gainful_epoch - 1] - unit * stopping.least_gain
        {
            self.gainful_epoch = epoch;
        }
        if loss <= self.validation.iter().copied().fold(loss, f64::min) + tolerance {
            self.kept_epoch = epoch;
            self.members.iter_mut().for_each(Member::keep_current);
        }
        (epoch - self.gainful_epoch >= stopping.patience).then_some(Stop::Early)
    }

    /// The gravest reason for which a member stopped.
    fn members_stop(&self) -> Stop {
        let stops = || self.members.iter().map(|member| member.stop.unwrap_or(Stop::Limit));
        let gravest = [Stop::Diverged, Stop::Limit, Stop::Unbounded];
        gravest
            .into_iter()
            .find(|&stop| stops().any(|other| other == stop))
            .unwrap_or(Stop::Converged)
    }

    fn train(&mut self) {
        let (available, epochs) = (parallel::available(), self.job.spec.training.epochs);
        let inner = if self.members.len() >= available { 1 } else { available };
        while self.stop.is_none() {
            let (job, judged) = (&self.job, self.validates());
            let goal = if judged { self.validation.len() + 1 } else { epochs };
            let train = |member: &mut Member<T>| member.train(job, goal, inner, judged);
            parallel::each(self.members.iter_mut(), train);
            let finished = self.members.iter().all(|member| member.has_finished(epochs));
            let last = finished.then(|| self.members_stop());
            self.stop = self.validates().then(|| self.judge()).flatten().or(last);
        }
    }

    /// Takes from the outputs all but the networks' part, and puts that in the null model's scale.
    fn own_part(&self, row: usize, output: usize, value: f64) -> f64 {
        let Job { null, labels, .. } = &self.job;
        let offset = labels.offset.get(row).filter(|_| output < null.scores).unwrap_or(&0.0);
        (value - offset - null.centre[output]) / null.scale[output]
    }

    /// The ensemble's `values`, replaced for each row by those of the members that held it out.
    /// Also lists those rows.
    fn held_out(&mut self, values: &[f64]) -> (Vec<f64>, Vec<u32>) {
        let (job, width) = (&self.job, self.job.network.outputs());
        parallel::each(self.members.iter_mut(), |member| _ = member.score(job, Which::Best, 1));
        let (mut means, mut counts) = (values.to_vec(), vec![0.0; job.labels.rows]);
        for pass in self.members.iter().filter_map(|member| member.held_out.as_ref()) {
            pass.outputs().for_each(|(row, _)| counts[row] += 1.0);
            for output in 0..width {
                let own = pass.outputs().map(|(row, outputs)| {
                    let at = row * width + output;
                    let offset = job.offsets.beside(pass.held_row).get(at).unwrap_or(&0.0);
                    (row, at, self.own_part(row, output, outputs[output]) - offset)
                });
                // Beside a baseline hazard of its own, a member's level is arbitrary.
                let excess = own.clone().map(|(_, at, value)| value - values[at]).sum::<f64>();
                let level = f64::from(job.can.baseline) * excess / pass.outputs().count() as f64;
                for (row, at, value) in own.filter(|own| (own.2 - level).is_finite()) {
                    means[at] += (value - level - means[at]) / counts[row];
                }
            }
        }
        let mut covered = job.labels.all_rows();
        covered.retain(|&row| counts[row as usize] > 0.0);
        (means, covered)
    }

    fn keep_best_member(&mut self) {
        let rank = |member: &Member<T>| match (member.stop, member.history.last()) {
            (Some(Stop::Diverged), _) | (_, None) => f64::INFINITY,
            (_, Some(&loss)) => loss,
        };
        self.members.sort_by(|a, b| rank(a).total_cmp(&rank(b)));
        self.members.truncate(1);
        if self.validation.is_empty() {
            self.stop = Some(self.members_stop());
        }
    }

    /// The members' model, and the mean of their parameters for the head.
    fn model(&mut self, which: Which) -> (Model, Vec<f64>) {
        let (job, share) = (&self.job, 1.0 / self.members.len() as f64);
        let mut shared = job.null.shared.clone();
        let network_weights = |member: &mut Member<T>| {
            let mut weights = member.weights(job, which);
            let learned = weights.split_off(job.network.size());
            crate::real::add_scaled(&mut shared, share, &learned);
            weights
        };
        let networks = Networks {
            encoder: job.features.encoder.clone(),
            architecture: job.spec.architecture.clone(),
            precision: job.spec.precision,
            weights: self.members.iter_mut().map(network_weights).collect(),
        };
        let weight = job.null.scale.clone();
        let model = Model {
            head: SavedHead::default(),
            columns: job.x.width(),
            centre: job.null.centre.clone(),
            scores: job.null.scores,
            members: vec![model::Member { weight, kind: Kind::Networks(networks) }],
        };
        (model, shared)
    }

    fn mean_history(&self) -> Vec<f64> {
        let epochs = self.members.iter().map(|member| member.history.len()).max().unwrap_or(0);
        let mean = |epoch: usize| {
            let losses = self
                .members
                .iter()
                .filter_map(|member| member.history.get(epoch).or(member.history.last()));
            losses.clone().sum::<f64>() / losses.count() as f64
        };
        (0..epochs).map(mean).collect()
    }

    fn finish(mut self, blends: bool) -> Result<Trained> {
        let mut which = if self.validates() { Which::Best } else { Which::Current };
        if self.job.spec.keep_best {
            self.keep_best_member();
        }
        let (labels, training) = (self.job.labels.clone(), self.mean_history());
        let (rows, first_loss) = (labels.all_rows(), *training.first().unwrap_or(&f64::INFINITY));
        self.members[0].training.select_labels(&rows);
        let mut outputs = vec![0.0; labels.rows * self.job.network.outputs()];
        // No step has yet been judged by the last weights, which may be the first bad ones.
        let (mut model, shared, loss) = loop {
            let (model, shared) = self.model(which);
            let computed = model.write_outputs(self.job.x, &labels.offset, &mut outputs);
            let loss = self.members[0].training.head.loss_at(&outputs, &shared);
            let sound = computed.is_ok() && outputs.iter().all(|output| output.is_finite());
            if which == Which::Best
                || (sound
                    && !has_diverged(
                        loss / labels.information(&rows).max(f64::MIN_POSITIVE),
                        first_loss,
                    ))
            {
                computed?;
                break (model, shared, loss);
            }
            (which, self.stop) = (Which::Best, Some(Stop::Diverged));
        };
        model.head.name.clone_from(&self.job.spec.head.name);
        let (mut values, mut held_out, mut covered) = (Vec::new(), Vec::new(), Vec::new());
        if blends {
            let places =
                (0..labels.rows).flat_map(|row| (0..model.centre.len()).map(move |at| (row, at)));
            values =
                places.zip(&outputs).map(|((row, at), &x)| self.own_part(row, at, x)).collect();
            (held_out, covered) = self.held_out(&values);
        } else {
            model.head =
                self.members[0].training.head.save(&outputs, &shared).named(&model.head.name);
        }
        let fitted = Fitted {
            epoch: if self.validation.is_empty() { training.len() } else { self.kept_epoch },
            stop: self.stop.unwrap_or(Stop::Limit),
            aliased: self
                .job
                .whitening
                .as_ref()
                .map_or_else(Vec::new, |whitening| whitening.aliased()),
            validation: self.validation,
            model,
            outputs,
            loss,
            training,
            out_of_fold: Vec::new(),
            covered: Vec::new(),
            learned: None,
        };
        Ok(Trained { fitted, shared, values, held_out, covered })
    }
}
