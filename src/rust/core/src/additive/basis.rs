//! The functions of one numeric column that the additive model may use.

use super::segments::{Function, Gram, MISSING, Places};
use crate::inputs::sorted_sample;
use crate::model::Axis;
use crate::real::{add_scaled, dot};

/// At most this many values at each end can be taken for isolated.
const MOST_ISOLATED: usize = 5;
/// They lie this many times as far out as the next, measured from the opposite decile.
const GAP: f64 = 1.4;
/// A line reaches no further than this many times as far.
const REACH: f64 = 100.0;
/// A column is skewed if it correlates less than this with its normal scores.
const WELL_SHAPED: f64 = 0.95;

/// A value is taken to be mistyped if it is further from its neighbour than this many times the range
/// of the others.
const IMPLAUSIBLE: f64 = 3.0;

const SHARES: [f64; 4] = [0.025, 0.25, 0.75, 0.975];

pub struct Basis {
    pub centre: f64,
    pub factor: f64,
    pub knots: Vec<f64>,
    /// The lowest value that is not isolated, those at `SHARES`, and the highest.
    pub quantiles: [f64; 6],
    pub places: Places,
    /// Of all rows, with weights that add up to one.
    pub gram: Gram,
    /// Straight in the column or, if that is skewed, in its normal scores.
    pub line: Function,
    /// For a skewed column: straight in the column itself.
    pub tail: Option<Function>,
    pub extremes: Vec<Extreme>,
    /// Orthogonal polynomials, from the second degree.
    pub curves: Vec<Function>,
    pub has_gaps: bool,
    /// Whether most values are shared by several rows.
    pub is_coarse: bool,
}

/// The tail's rise to an isolated value, which lets a mistyped one leave the line.
pub struct Extreme {
    pub rise: Function,
    /// Whether the tail has this rise too, so that the value is taken to be right unless its rows
    /// say otherwise.
    pub is_trusted: bool,
}

/// The largest values of `sign * x`, in falling order.
fn outermost(values: &[f64], sign: f64) -> [f64; MOST_ISOLATED + 1] {
    let mut top = [f64::NEG_INFINITY; MOST_ISOLATED + 1];
    for &x in values {
        if sign * x > top[MOST_ISOLATED] {
            let at = top.partition_point(|&other| other >= sign * x);
            top[at..].rotate_right(1);
            top[at] = sign * x;
        }
    }
    top
}

/// At one end: the last value that is not isolated, and how far a line may reach.
fn end(values: &[f64], sign: f64, origin: f64) -> [f64; 2] {
    let (top, origin) = (outermost(values, sign), sign * origin);
    let follows_gap =
        |&at: &usize| top[at] > origin && top[at - 1] - origin > GAP * (top[at] - origin);
    let inner = top[(1..=MOST_ISOLATED.min(values.len() / 50 + 1)).rfind(follows_gap).unwrap_or(0)];
    [sign * inner, sign * top[0].min(inner + REACH * (inner - origin))]
}

/// Quantiles that crowd towards the ends. A tied value counts for no more than one step.
fn quantile_knots(sorted: &[f64], count: usize) -> Vec<f64> {
    let runs = || sorted.chunk_by(|a, b| a == b);
    if runs().nth(count).is_none() {
        return runs().map(|run| run[0]).collect();
    }
    let most = sorted.len().div_ceil(2 * count);
    let capped: Vec<f64> = runs().flat_map(|run| run.iter().take(most)).copied().collect();
    let share =
        |at: usize| 0.5 - 0.5 * (std::f64::consts::PI * at as f64 / (count - 1) as f64).cos();
    (0..count).map(|at| capped[(share(at) * (capped.len() - 1) as f64).round() as usize]).collect()
}

/// Tukey's approximation to the normal quantile.
fn normal_score(share: f64) -> f64 {
    4.91 * (share.powf(0.14) - (1.0 - share).powf(0.14))
}

impl Basis {
    /// With at most `count` knots besides the ends. None if the column is constant.
    pub fn new(values: &[f64], count: usize, shares: &[f32], has_tail: bool) -> Option<Self> {
        let sorted = sorted_sample(values);
        let decile = |at: usize| sorted.get(at * sorted.len().saturating_sub(1) / 10).copied();
        let [low, lowest] = end(values, -1.0, decile(9)?);
        let [high, highest] = end(values, 1.0, decile(1)?);
        let centre = decile(5)?;
        // Differences in the last digits are rounding.
        let varies = high / 2.0 - low / 2.0 > 1e-300_f64.max(centre.abs() * 1e-15);
        let factor = if varies { 0.5 / (high / 2.0 - low / 2.0) } else { 0.0 };
        let scaled = |x: f64| (x - centre).clamp(f64::MIN, f64::MAX) * factor;

        let inner = quantile_knots(&sorted, count.min(MISSING - 4));
        let inner = inner.into_iter().filter(|&x| x > low && x < high);
        let mut raw: Vec<f64> =
            [lowest, low].into_iter().chain(inner).chain([high, highest]).collect();
        raw.dedup_by(|a, b| {
            let (a, b) = (scaled(*a), scaled(*b));
            a - b <= 1e-20_f64.max(1e-5 * a.abs().max(b.abs()))
        });
        let knots: Vec<f64> = raw.iter().map(|&x| scaled(x)).collect();
        let places = Places::new(Axis { centre, factor, knots: &knots }, values);
        let (mass, gram) = places.sums(shares, shares);
        let has_gaps = mass[MISSING] > 0.0;
        let is_coarse = 2 * sorted.chunk_by(|a, b| a == b).count() < sorted.len();
        let (line, tail, extremes, curves) = Default::default();
        let quantile = |share: f64| sorted[(share * (sorted.len() - 1) as f64).round() as usize];
        let [a, b, c, d] = SHARES.map(|share| quantile(share).max(low).min(high));
        let mut basis = Self {
            quantiles: [low, a, b, c, d, high],
            centre,
            factor,
            knots,
            places,
            gram,
            line,
            tail,
            extremes,
            curves,
            has_gaps,
            is_coarse,
        };
        if !varies {
            return has_gaps.then_some(basis);
        }
        let mid_rank = |x: f64| {
            let x = x.clamp(low, high);
            let twice = sorted.partition_point(|&y| y < x) + sorted.partition_point(|&y| y <= x);
            (twice as f64 + 0.5) / (2.0 * sorted.len() as f64 + 1.0)
        };
        let regular = basis.function(|at| scaled(raw[at].clamp(low, high)));
        let scores = basis.function(|at| normal_score(mid_rank(raw[at])));
        let inner_knots = raw.len() - usize::from(lowest < low) - usize::from(highest > high);
        basis.choose_functions(regular, scores, inner_knots, has_tail);
        Some(basis)
    }

    fn function(&self, value: impl Fn(usize) -> f64) -> Function {
        std::array::from_fn(|at| if at < self.knots.len() { value(at) } else { 0.0 })
    }

    fn product(&self, f: &Function, g: &Function) -> f64 {
        dot(&self.gram.times(f), g)
    }

    /// Takes from `f` its part along each of `others`, which are orthogonal.
    fn without(&self, mut f: Function, others: &[Function]) -> Function {
        for other in others {
            let weighted = self.gram.times(other);
            let part = dot(&weighted, &f) / dot(&weighted, other);
            add_scaled(&mut f, -part, other);
        }
        f
    }

    /// `regular` is the column without its isolated values. Functions get the spread of a
    /// balanced indicator, so that one prior suits them all.
    fn choose_functions(&mut self, regular: Function, scores: Function, knots: usize, tail: bool) {
        let mut found = vec![self.function(|_| 1.0)];
        let present = self.product(&found[0], &found[0]);
        let unit = |f: &Function| 0.5 * (present / self.product(f, f).max(1e-300)).sqrt();
        let (straight, scores) = (self.without(regular, &found), self.without(scores, &found));
        if knots <= 2 {
            self.line = straight;
            return;
        }
        let correlation =
            4.0 * self.product(&straight, &scores) / present * unit(&straight) * unit(&scores);
        let skewed = correlation < WELL_SHAPED;
        let line = if skewed { scores } else { straight };
        let line = line.map(|value| value * unit(&line));
        found.push(line);
        while found.len() < knots {
            let raised = self.function(|at| found[found.len() - 1][at] * line[at]);
            let curve = self.without(self.without(raised, &found), &found);
            if self.product(&curve, &curve) < 1e-10 * self.product(&raised, &raised) {
                break;
            }
            found.push(curve.map(|value| value * unit(&curve)));
        }
        let (mut whole, mut extremes) = (straight.map(|value| value * unit(&straight)), Vec::new());
        for end in [0, self.knots.len() - 1].into_iter().filter(|_| skewed && tail) {
            let rise = (self.knots[end] - regular[end]) * unit(&straight);
            if rise.abs() > 1e-3 {
                let is_trusted = (self.knots[end] - regular[end]).abs() < IMPLAUSIBLE;
                whole[end] += f64::from(is_trusted) * rise;
                let rise = self.function(|at| if at == end { rise } else { 0.0 });
                extremes.push(Extreme { rise, is_trusted });
            }
        }
        (self.line, self.curves) = (line, found.split_off(2));
        (self.tail, self.extremes) = ((skewed && tail).then_some(whole), extremes);
    }
}
