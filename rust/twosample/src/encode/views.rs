//! The pooled rows under each scaling that some member of a test looks at.

use std::sync::Arc;

use super::{Coordinates, Encoded};
use crate::Result;
use crate::data::{Points, PooledRows};
use crate::exec::Run;

/// What is done to the columns before a kernel sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scaling {
    /// Nothing, so they must hold finite numbers.
    Raw,
    /// Each column is divided by its pooled standard deviation.
    Standardised,
    /// Each value is replaced by its pooled rank, as a share of the rows.
    Ranks,
    /// For samples with strata or pairs, each number loses its mean in its stratum or pair, and is
    /// then standardised. Otherwise it is the same as [`Standardised`](Self::Standardised).
    Within,
}

impl Scaling {
    /// Every scaling.
    pub const ALL: &[Self] = &[Self::Raw, Self::Standardised, Self::Ranks, Self::Within];

    /// Those that need the columns encoded. The default family for samples looks at them all.
    pub(crate) const ENCODED: &[Self] = &[Self::Standardised, Self::Ranks];

    pub(crate) fn without_strata(self) -> Self {
        if self == Self::Within { Self::Standardised } else { self }
    }

    /// The scaling's name, as Python spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Raw => "raw",
            Self::Standardised => "standardised",
            Self::Ranks => "ranks",
            Self::Within => "within",
        }
    }
}

/// The coordinates that a kernel sees.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct View {
    pub scaling: Scaling,
    /// Whether each category has a coordinate of its own. If not, a column has one of codes, which
    /// only a capped distance can read.
    pub indicators: bool,
}

impl View {
    /// This view of points that are already scaled.
    pub(super) fn of(
        self,
        points: &Arc<Points>,
        coordinates: &Coordinates,
        run: Run,
    ) -> Result<Arc<Points>> {
        if self.indicators && points.caps().is_some() {
            return coordinates.with_indicators(points, self.scaling, run).map(Arc::new);
        }
        Ok(points.clone())
    }
}

pub(crate) struct Views {
    raw: Arc<Points>,
    /// Fitted only if some scaling is not raw.
    encoded: Option<Encoded>,
    scaled: Vec<(Scaling, Arc<Points>)>,
    /// The views of the rows less their strata's means, if there are strata.
    within: Option<Box<Views>>,
}

impl Views {
    pub fn new(pooled: &PooledRows, scalings: &[Scaling], run: Run) -> Result<Self> {
        let mut views = Self::raw(pooled.points.clone());
        let is_wanted = |own: &Scaling| scalings.iter().any(|asked| asked.without_strata() == *own);
        let wanted = Scaling::ENCODED.iter().copied().filter(is_wanted);
        if wanted.clone().next().is_some() {
            let encoded = views.encoded.insert(Encoded::fit(pooled, run)?);
            for scaling in wanted {
                views.scaled.push((scaling, Arc::new(encoded.points(scaling, run)?)));
            }
        }
        Ok(views)
    }

    /// The sorted columns, with no scaled rows.
    pub fn sorted(pooled: &PooledRows, run: Run) -> Result<Self> {
        Ok(Self { encoded: Some(Encoded::fit(pooled, run)?), ..Self::raw(pooled.points.clone()) })
    }

    pub fn raw(points: Arc<Points>) -> Self {
        Self { raw: points, encoded: None, scaled: Vec::new(), within: None }
    }

    pub fn with_centred(self, centred: Self) -> Self {
        Self { within: Some(Box::new(centred)), ..self }
    }

    /// The rows less their strata's means, if there are strata.
    pub fn centred(&self) -> Option<&Self> {
        self.within.as_deref()
    }

    /// These views, and then any centred ones.
    pub fn each(&self) -> impl Iterator<Item = &Self> + Clone {
        std::iter::once(self).chain(self.centred())
    }

    /// The views that a scaling looks at.
    pub fn seen_by(&self, scaling: Scaling) -> &Self {
        self.centred().filter(|_| scaling == Scaling::Within).unwrap_or(self)
    }

    /// The rows under a scaling that was asked for, with codes for categories.
    pub fn scaled(&self, scaling: Scaling) -> &Arc<Points> {
        if scaling == Scaling::Raw {
            return &self.raw;
        }
        let found =
            self.seen_by(scaling).scaled.iter().find(|own| own.0 == scaling.without_strata());
        &found.expect("a member names the scalings that it looks at").1
    }

    pub fn points(&self, view: View, run: Run) -> Result<Arc<Points>> {
        match view.scaling {
            Scaling::Raw => Ok(self.raw.clone()),
            scaling => {
                view.of(self.scaled(scaling), &self.seen_by(scaling).encoded().coordinates, run)
            }
        }
    }

    /// The sorted columns, for a member that named a scaling other than raw.
    pub fn encoded(&self) -> &Encoded {
        self.if_encoded().expect("a member names the scalings that it looks at")
    }

    pub fn if_encoded(&self) -> Option<&Encoded> {
        self.encoded.as_ref()
    }

    /// The names of the columns that no member can use.
    pub fn not_compared(&self, run: Run) -> Result<Vec<String>> {
        self.if_encoded().map_or(Ok(Vec::new()), |encoded| encoded.coordinates.not_compared(run))
    }
}
