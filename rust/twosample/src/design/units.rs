//! Rows that share a mark, and factors on the marks.

/// How the pooled rows enter a quadratic form. By default each is its own unit, with weight 1.
#[derive(Clone, Default)]
pub(crate) struct Units {
    /// A factor for each row, which multiplies its mark.
    pub weights: Option<Vec<f64>>,
    /// The unit of each row, in rising order. The kernel between two units is the weighted sum
    /// over their pairs of rows, and pairs within a unit are left out. A unit may have no rows.
    pub of_rows: Option<Vec<usize>>,
    /// For each unit, the first side's share of its stratum, less that side's share of all the
    /// units. `None` if all are 0.
    pub centres: Option<Vec<f64>>,
}

impl Units {
    /// Each row by itself.
    pub const PLAIN: &Self = &Self { weights: None, of_rows: None, centres: None };

    pub fn is_plain(&self) -> bool {
        self.weights.is_none() && self.of_rows.is_none()
    }

    pub fn unit(&self, row: usize) -> usize {
        self.of_rows.as_ref().map_or(row, |units| units[row])
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[row])
    }
}
