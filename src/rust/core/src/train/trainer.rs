//! Runs the members side by side, stops them together, and turns them into a model.

use super::holdout::Holdout;
use super::member::{Assignment, Member, Which, has_diverged};
use super::pass::Plan;
use super::{Fitted, Job, Progress, Session, Settings};
use crate::error::Result;
use crate::head::{self, Batch, Head};
use crate::inputs::{Columns, Encoder};
use crate::labels::Labels;
use crate::model::Model;
use crate::optim::Stop;
use crate::parallel::{self, Threads};
use crate::real::Real;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use std::sync::Arc;
use std::time::{Duration, Instant};

pub struct Trainer<T> {
    job: Job<T>,
    threads: Threads,
    members: Vec<Member<T>>,
    /// The pooled held-out loss of each epoch.
    validation: Vec<f64>,
    best_epoch: usize,
    kept_epoch: usize,
    stop: Option<Stop>,
}

fn build_members<T: Real>(job: &Job<T>, x: &Columns, head: Box<dyn Head>) -> Vec<Member<T>> {
    let (settings, labels) = (&job.settings, &job.labels);
    let comparisons = (settings.batch_size < labels.rows)
        .then(|| head.comparisons(settings.batch_size))
        .flatten();
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let turns = ((1.0 / settings.validation).round() as usize).max(1);
    let mut starts = settings.start.chunks(job.network.size());
    let mut holdout = None;
    let assign = |index: usize| {
        if settings.validation > 0.0 && index.is_multiple_of(turns) {
            holdout = Some(Holdout::new(labels, settings.validation, &mut rng));
        }
        let trains = holdout
            .as_ref()
            .map_or_else(|| vec![true; labels.rows], |split| split.trains(index % turns, labels));
        let own = rng.clone();
        rng.jump();
        Assignment { rng: own, head: head.fork(), trains, start: starts.next().unwrap_or(&[]) }
    };
    let assignments: Vec<Assignment> = (0..settings.members).map(assign).collect();
    let mut members: Vec<Option<Member<T>>> = assignments.iter().map(|_| None).collect();
    parallel::each(members.iter_mut().zip(assignments), |(member, assignment)| {
        *member = Some(Member::new(job, x, assignment, comparisons.as_ref()));
    });
    members.into_iter().flatten().collect()
}

impl<T: Real> Trainer<T> {
    pub fn new(x: &Columns, labels: Labels, settings: Settings) -> Result<Self> {
        let first_layer =
            (x.width() + 8) as f64 * settings.hidden.first().map_or(20.0, |&units| units as f64);
        let others: f64 =
            settings.hidden.windows(2).map(|pair| pair[0] as f64 * pair[1] as f64).sum();
        let epoch_work = (x.rows() * settings.members) as f64 * (first_layer + others);
        let threads = Threads::for_work(settings.threads, 20.0 * epoch_work);
        let (job, members) = threads.run(|| -> Result<_> {
            let (labels, entry) = (Arc::new(labels), head::find(&settings.head)?);
            let (head, encoder) = parallel::both(
                || (entry.build)(labels.clone(), &settings.head_options),
                || Encoder::learn(x, settings.scaling, settings.bins),
            );
            let head = head?;
            let job = Job::new(x, labels, settings, encoder, head.null_model())?;
            let members = build_members(&job, x, head);
            Ok((job, members))
        })?;
        let stop = (job.settings.epochs == 0).then_some(Stop::Limit);
        let most_rows = x.rows().min(job.settings.batch_size);
        let alone = members.len() == 1 && Plan::new(&job.network, most_rows, true).shards() == 1;
        let threads = if alone { Threads::new(1) } else { threads };
        Ok(Self {
            job,
            threads,
            members,
            validation: Vec::new(),
            best_epoch: 0,
            kept_epoch: 0,
            stop,
        })
    }

    fn validates(&self) -> bool {
        self.members.iter().any(|member| member.held_out_weight > 0.0)
    }

    /// Pools the held-out losses of the epoch just ended, and says whether to stop.
    fn judge(&mut self) -> Option<Stop> {
        let total = |part: fn(&Member<T>) -> f64| self.members.iter().map(part).sum::<f64>();
        let loss = total(|member| member.held_out_loss) / total(|member| member.held_out_weight);
        // Counted in events, the tolerance does not depend on the units of the case weights.
        let tolerance = self.job.settings.tolerance / total(|member| member.held_out_events);
        if !loss.is_finite()
            || self.members.iter().any(|member| member.stop == Some(Stop::Diverged))
        {
            return Some(Stop::Diverged);
        }
        self.validation.push(loss);
        let epoch = self.validation.len();
        if epoch == 1 || loss < self.validation[self.best_epoch - 1] {
            self.best_epoch = epoch;
        }
        if loss <= self.validation[self.best_epoch - 1] + tolerance {
            self.kept_epoch = epoch;
            self.members.iter_mut().for_each(Member::keep_current);
        }
        (epoch - self.best_epoch >= self.job.settings.patience).then_some(Stop::Early)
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

    fn train_until(&mut self, x: &Columns, deadline: Instant) {
        let (available, epochs) = (parallel::available(), self.job.settings.epochs);
        let inner = if self.members.len() >= available { 1 } else { available };
        while self.stop.is_none() {
            let goal = if self.validates() { self.validation.len() + 1 } else { epochs };
            parallel::each(self.members.iter_mut(), |member| {
                member.train(&self.job, x, goal, deadline, inner)
            });
            let reached = |goal| self.members.iter().all(|member| member.has_finished(goal));
            if reached(goal) {
                let last = reached(epochs).then(|| self.members_stop());
                self.stop = self.validates().then(|| self.judge()).flatten().or(last);
            }
            if Instant::now() >= deadline {
                return;
            }
        }
    }

    /// Training past the lowest held-out loss ranks rows better but exaggerates. This factor on
    /// the outputs undoes it: the root of what suits one member, as their mean exaggerates less.
    fn shrinkage(&mut self, x: &Columns) -> f64 {
        let mut loss = |shrink: f64| {
            let score = |member: &mut Member<T>| member.score(&self.job, x, Which::Best, shrink, 1);
            self.members.iter_mut().map(score).sum::<f64>()
        };
        let (mut shrink, mut lowest) = (1.0, loss(1.0));
        while shrink > 0.1 {
            let trial = loss(0.9 * shrink);
            if trial >= lowest || trial.is_nan() {
                break;
            }
            (shrink, lowest) = (0.9 * shrink, trial);
        }
        shrink.sqrt()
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
    fn model(&mut self, which: Which, shrink: f64) -> (Model, Vec<f64>) {
        let (job, share) = (&self.job, 1.0 / self.members.len() as f64);
        let mut shared = job.null.shared.clone();
        let network_weights = |member: &mut Member<T>| {
            let mut weights = member.weights(job, which);
            let learned = weights.split_off(job.network.size());
            crate::real::add_scaled(&mut shared, share, &learned);
            weights
        };
        let model = Model {
            encoder: job.features.encoder.clone(),
            hidden: job.settings.hidden.clone(),
            activation: job.settings.activation,
            linear_path: job.settings.linear_path,
            precision: job.settings.precision,
            members: self.members.iter_mut().map(network_weights).collect(),
            centre: job.null.centre.clone(),
            scale: job.null.scale.iter().map(|scale| shrink * scale).collect(),
            scores: job.null.scores,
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
}

impl<T: Real> Session for Trainer<T> {
    fn advance(&mut self, x: &Columns, slice: Duration) -> Progress {
        let threads = std::mem::replace(&mut self.threads, Threads::new(1));
        threads.run(|| self.train_until(x, Instant::now() + slice));
        self.threads = threads;
        let done = |member: &Member<T>| member.history.len() as f64 + member.progress();
        let loss = self.validation.last().or(self.members[0].history.last());
        Progress {
            epochs: self.members.iter().map(done).sum::<f64>() / self.members.len() as f64,
            loss: loss.copied().unwrap_or(f64::NAN),
            done: self.stop.is_some(),
        }
    }

    fn finish(mut self: Box<Self>, x: &Columns) -> Result<Fitted> {
        let mut which = if self.validates() { Which::Best } else { Which::Current };
        let shrink = if self.validates() && self.job.settings.tolerance > 0.0 {
            self.shrinkage(x)
        } else {
            1.0
        };
        if self.job.settings.keep_best {
            self.keep_best_member();
        }
        self.job.features.drop_copy();
        let (labels, training) = (self.job.labels.clone(), self.mean_history());
        let (rows, first_loss) = (labels.all_rows(), *training.first().unwrap_or(&f64::INFINITY));
        self.members[0].training.select_labels(&rows);
        let mut outputs = vec![0.0; labels.rows * self.job.network.outputs()];
        // No step has yet been judged by the last weights, which may be the first bad ones.
        let (model, shared, loss) = loop {
            let (model, shared) = self.model(which, shrink);
            let computed =
                model.outputs(x, &labels.offset, self.job.settings.threads, &mut outputs);
            let (gradient, shared_gradient) =
                (&mut vec![0.0; outputs.len()], &mut vec![0.0; shared.len()]);
            let batch = Batch { outputs: &outputs, shared: &shared, gradient, shared_gradient };
            let loss = self.members[0].training.head.loss(batch);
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
        Ok(Fitted {
            head: self.members[0].training.head.save(&outputs, &shared),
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
        })
    }
}
