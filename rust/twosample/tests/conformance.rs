//! Every member under every design.
//!
//! A result lists each member's own p-value, so one that joins the default family is tested here
//! with no further line. The data have effects of their groups, strata and pairs, and a member that
//! ignored the design would take those for a difference.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng, rngs::ChaCha8Rng};
use twosample::ndarray::Array2;
use twosample::{Bandwidth, Density, Kernel, Method, Options, Sample, Scaling, TestResult};

/// A wide level, at which few runs tell a broken member from a sound one.
const ALPHA: f64 = 0.2;
const NULL_RUNS: u64 = 300;
/// A sound member passes this many alarms with a chance of 2e-5, and there are about 400 checks.
const MOST_ALARMS: usize = 90;
const CHANGED_RUNS: u64 = 30;
/// A blind member rejects in half of them with a chance of 2e-4.
const FEWEST_FOUND: f64 = 0.5;
/// Members that cannot see the change here: it brings no gap and no repeated value, it puts a small
/// side in the middle of a large one, and five rows show no dependence. Their level is tested all
/// the same, and their power in the Python suite.
const BLIND: [(&str, &[&str]); 3] = [
    ("", &["Gaps", "Values"]),
    ("very unequal sides", &["Extremes", "Residuals", "Spreads"]),
    ("few rows", &["Dependence"]),
];

/// The label of a row, from its side and its place there.
type Labelling = fn(usize, usize) -> usize;

#[derive(Clone, Copy)]
struct Design {
    name: &'static str,
    sizes: [usize; 2],
    groups: Option<Labelling>,
    strata: Option<Labelling>,
    paired: bool,
    sketched: bool,
}

const ROWS: Design = Design {
    name: "rows",
    sizes: [30, 30],
    groups: None,
    strata: None,
    paired: false,
    sketched: false,
};

const DESIGNS: [Design; 11] = [
    ROWS,
    Design { name: "few rows", sizes: [5, 5], ..ROWS },
    Design { name: "very unequal sides", sizes: [10, 150], ..ROWS },
    Design { name: "groups", groups: Some(|side, row| 100 * side + row / 3), ..ROWS },
    Design {
        name: "uneven groups",
        sizes: [36, 54],
        groups: Some(|side, row| 100 * side + row / (2 + side)),
        ..ROWS
    },
    Design { name: "strata", strata: Some(|_, row| row % 3), ..ROWS },
    Design {
        name: "strata in other shares",
        strata: Some(|side, row| usize::from(row % 3 > side)),
        ..ROWS
    },
    Design {
        name: "groups in strata",
        sizes: [36, 36],
        groups: Some(|side, row| 100 * side + row / 3),
        strata: Some(|_, row| row / 18),
        ..ROWS
    },
    Design { name: "pairs", paired: true, ..ROWS },
    Design { name: "paired groups", paired: true, groups: Some(|_, row| row / 2), ..ROWS },
    Design { name: "sketch", sizes: [130, 270], sketched: true, ..ROWS },
];

/// The runs in which a member applied, and in which it rejected.
#[derive(Debug, Default)]
struct Tally {
    runs: usize,
    rejected: usize,
}

fn normal(rng: &mut ChaCha8Rng) -> f64 {
    (-2.0 * rng.random::<f64>().ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
}

impl Design {
    /// Two columns of numbers, one of them partly missing, and one of text.
    fn sides(self, changed: bool, seed: u64) -> [Sample<'static>; 2] {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let effects: Vec<f64> = (0..400).map(|_| normal(&mut rng)).collect();
        [0, 1].map(|side| {
            let rows = 0..self.sizes[side];
            let unit =
                |row| self.groups.map(|label| label(side, row)).or(self.paired.then_some(row));
            let shared = |row| {
                let of_stratum = self.strata.map_or(0.0, |label| label(side, row) as f64);
                of_stratum + unit(row).map_or(0.0, |unit| effects[unit])
            };
            let (shift, spread) = if changed && side == 1 { (12.0, 12.0) } else { (0.0, 1.0) };
            let numbers = Array2::from_shape_fn((rows.len(), 2), |(row, column)| {
                let is_missing = column == 1 && rng.random_bool(0.1);
                if is_missing {
                    f64::NAN
                } else {
                    shift + spread * (shared(row) + normal(&mut rng))
                }
            });
            let colour = |row| {
                Some(if shared(row) + shift + normal(&mut rng) > 1.0 { "red" } else { "blue" })
            };
            let mut sample = Sample::from(numbers).text(rows.clone().map(colour)).unwrap();
            if let Some(label) = self.groups {
                sample = sample.groups(rows.clone().map(|row| label(side, row) as u64));
            }
            if let Some(label) = self.strata {
                sample = sample.strata(rows.map(|row| label(side, row) as u64));
            }
            sample
        })
    }

    fn test(self, options: &Options, changed: bool, seed: u64) -> TestResult {
        let method = if self.sketched { Method::Sketch } else { Method::PERMUTATION };
        let options =
            options.clone().method(method).paired(self.paired).n_resamples(299).seed(seed);
        let [a, b] = self.sides(changed, seed);
        twosample::compare_samples(a, b, &options)
            .unwrap_or_else(|error| panic!("{}: {error}", self.name))
    }

    /// How often each member rejects by itself. Those that are not kernels apply only to some data,
    /// and are known by their names.
    fn rejections(self, options: &Options, changed: bool, runs: u64) -> BTreeMap<String, Tally> {
        let mut counts = BTreeMap::new();
        for seed in 0..runs {
            for (place, member) in self.test(options, changed, seed).kernels.iter().enumerate() {
                let name = match member.kernel {
                    Kernel::Opaque(name) if name != "Discriminant" => name.into(),
                    _ => format!("kernel {place}"),
                };
                let tally: &mut Tally = counts.entry(name).or_default();
                assert!(
                    member.statistic.is_finite() && member.pvalue > 0.0,
                    "{}: {member:?}",
                    self.name
                );
                tally.runs += 1;
                tally.rejected += usize::from(member.pvalue <= ALPHA);
            }
        }
        counts
    }
}

/// One of each kind of kernel, under each scaling that takes a table.
fn own_kernels() -> Options {
    let kinds = [
        Kernel::Gaussian(Bandwidth::PerColumn(vec![1.0, 2.0, 3.0])),
        Kernel::Laplace(Bandwidth::Median),
        Kernel::Matern { nu: 1.5, bandwidth: Bandwidth::Median },
        Kernel::InverseMultiquadric(Bandwidth::Median),
        Kernel::Energy { exponent: 1.0 },
        Kernel::Linear,
        Kernel::Polynomial { degree: 2, offset: 1.0 },
        Kernel::Convolution { profile: Density::Triangular, bandwidth: 3.0.into() },
        Kernel::Haar { level: 1, domain: None },
        Kernel::Fourier { order: 1, domain: Some(vec![(-8.0, 8.0)]) },
        Kernel::custom("cubed", |a, b| Ok(a.dot(&b.t()).powi(3))),
    ];
    let under = |scaling| kinds.clone().map(|kernel| kernel.scaled(scaling));
    Options::default().kernels([under(Scaling::Standardised), under(Scaling::Ranks)].concat())
}

#[test]
fn every_member_conforms_under_every_design() {
    let mut faults = Vec::new();
    for design in DESIGNS {
        let mut families = vec![Options::default()];
        families.extend((!design.sketched).then(own_kernels));
        for options in families {
            let one = design.test(&options.clone().workers(1), true, 0);
            assert_eq!(one, design.test(&options.clone().workers(3), true, 0), "{}", design.name);

            let alarms = design.rejections(&options, false, NULL_RUNS);
            let found = design.rejections(&options, true, CHANGED_RUNS);
            for (member, tally) in alarms.iter().filter(|(_, tally)| tally.rejected > MOST_ALARMS) {
                faults.push(format!("{}, {member}: false alarms {tally:?}", design.name));
            }
            for (member, tally) in &found {
                let is_excused = |(name, members): &(&str, &[&str])| {
                    design.name.starts_with(name) && members.contains(&member.as_str())
                };
                if (tally.rejected as f64) < FEWEST_FOUND * tally.runs as f64
                    && !BLIND.iter().any(is_excused)
                {
                    faults.push(format!("{}, {member}: too few found {tally:?}", design.name));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
