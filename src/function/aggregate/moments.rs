//! Variance, correlation, regression and the shape of a distribution.
//!
//! States hold the mean and the sums of powers of the distance from it (Welford; merged as Chan and Pébay do),
//! so a large mean does not swamp a small spread.

use super::fold::{Fold, Load, State, values};
use super::method::{Aggregation, Call};
use crate::column::DataType;
use crate::error::Result;

#[derive(Clone, Copy, Default)]
pub struct Spread {
    pub count: f64,
    pub mean: f64,
    /// The sum of squared distances from the mean.
    pub squares: f64,
}

impl Spread {
    pub fn sample_variance(&self) -> Option<f64> {
        (self.count > 1.0).then(|| self.squares / (self.count - 1.0))
    }

    pub fn population_variance(&self) -> Option<f64> {
        Some(self.squares / self.count)
    }
}

impl State for Spread {
    type Input = f64;

    #[inline(always)]
    fn add(&mut self, input: f64) {
        self.count += 1.0;
        // The division does not wait for the mean this way.
        let (distance, share) = (input - self.mean, 1.0 / self.count);
        let step = distance * share;
        self.mean += step;
        self.squares += distance * (distance - step);
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        if other.count == 0.0 {
            return;
        }
        let (count, distance) = (self.count + other.count, other.mean - self.mean);
        let step = distance * (other.count / count);
        self.squares += other.squares + distance * self.count * step;
        (self.count, self.mean) = (count, self.mean + step);
    }
}

/// The spreads of pairs `(y, x)`, and how they vary together.
#[derive(Clone, Copy, Default)]
pub struct Joint {
    pub y: Spread,
    pub x: Spread,
    /// The sum of the products of both distances from the mean.
    pub products: f64,
}

impl Joint {
    pub fn slope(&self) -> Option<f64> {
        (self.x.squares != 0.0).then(|| self.products / self.x.squares)
    }

    pub fn correlation(&self) -> Option<f64> {
        let spread = (self.x.squares * self.y.squares).sqrt();
        (spread != 0.0).then(|| self.products / spread)
    }

    pub fn determination(&self) -> Option<f64> {
        self.slope().map(|_| self.correlation().map_or(1.0, |correlation| correlation * correlation))
    }
}

impl State for Joint {
    type Input = (f64, f64);

    #[inline(always)]
    fn add(&mut self, (y, x): (f64, f64)) {
        let distance = y - self.y.mean;
        self.x.count = self.y.count; // Shows the compiler that one division serves both.
        self.y.add(y);
        self.x.add(x);
        self.products += distance * (x - self.x.mean);
    }

    #[inline(always)]
    fn merge(&mut self, other: &Self) {
        let (count, distance, old_mean) = (self.y.count, other.y.mean - self.y.mean, self.x.mean);
        self.y.merge(&other.y);
        self.x.merge(&other.x);
        self.products += other.products + distance * count * (self.x.mean - old_mean);
    }
}

/// A spread with the third and fourth powers.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    spread: Spread,
    cubes: f64,
    fourths: f64,
}

impl Shape {
    pub fn skewness(&self) -> Option<f64> {
        let Spread { count, squares, .. } = self.spread;
        (squares != 0.0).then(|| count.sqrt() * self.cubes / squares.powi(3).sqrt())
    }

    pub fn kurtosis(&self) -> Option<f64> {
        let Spread { count, squares, .. } = self.spread;
        (squares != 0.0).then(|| count * self.fourths / squares.powi(2) - 3.0)
    }
}

impl State for Shape {
    type Input = f64;

    #[inline(always)]
    fn add(&mut self, input: f64) {
        let (distance, share) = (input - self.spread.mean, 1.0 / (self.spread.count + 1.0));
        let step = distance * share;
        self.spread.add(input);
        let squares = self.spread.squares;
        self.cubes += distance * (distance.powi(2) - step.powi(2)) - 3.0 * step * squares;
        self.fourths +=
            distance * (distance.powi(3) - step.powi(3)) - 4.0 * step * self.cubes - 6.0 * step.powi(2) * squares;
    }

    fn merge(&mut self, other: &Self) {
        let (a, b) = (self.spread, other.spread);
        if b.count == 0.0 {
            return;
        }
        let step = (b.mean - a.mean) / (a.count + b.count);
        let weight = a.count * b.count * (b.mean - a.mean);
        self.fourths += other.fourths
            + weight * step.powi(3) * (a.count.powi(2) - a.count * b.count + b.count.powi(2))
            + 6.0 * step.powi(2) * (a.count.powi(2) * b.squares + b.count.powi(2) * a.squares)
            + 4.0 * step * (a.count * other.cubes - b.count * self.cubes);
        self.cubes += other.cubes
            + weight * step.powi(2) * (a.count - b.count)
            + 3.0 * step * (a.count * b.squares - b.count * a.squares);
        self.spread.merge(&b);
    }
}

/// A state of one or two arguments, from which statistics are read.
pub trait Moments: State {
    const ARGUMENTS: usize;
    const LOAD: Load<Self::Input>;
    fn count(&self) -> f64;
}

impl Moments for Spread {
    const ARGUMENTS: usize = 1;
    const LOAD: Load<f64> = values;

    fn count(&self) -> f64 {
        self.count
    }
}

impl Moments for Shape {
    const ARGUMENTS: usize = 1;
    const LOAD: Load<f64> = values;

    fn count(&self) -> f64 {
        self.spread.count
    }
}

impl Moments for Joint {
    const ARGUMENTS: usize = 2;
    const LOAD: Load<(f64, f64)> = |arguments, _| {
        let (ys, xs) = (arguments[0].buffer(), arguments[1].buffer());
        ys.iter().copied().zip(xs.iter().copied()).collect()
    };

    fn count(&self) -> f64 {
        self.y.count
    }
}

/// A statistic, which is NULL over no rows; `read` only sees states of at least one.
pub fn statistic<M: Moments>(call: &Call, read: fn(&M) -> Option<f64>) -> Result<Aggregation> {
    call.takes(M::ARGUMENTS..=M::ARGUMENTS)?;
    let parameters = (0..M::ARGUMENTS).map(|index| call.double(index)).collect::<Result<_>>()?;
    let fold = Fold::each(M::LOAD, move |moments: &M| if moments.count() > 0.0 { read(moments) } else { None });
    Ok(Aggregation::new(parameters, DataType::Double, fold))
}
