//! What a model says about a test before it runs, and the result repeats.

use super::{ColumnResult, Mixtures};
use crate::data::Schema;
use crate::decision::holm;
use crate::design::Design;
use crate::exec::{Run, memory};
use crate::{Hypothesis, Method, Result};

/// The kind of data that were compared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Model {
    Samples,
    Curves,
    Processes,
    Trials,
    CredalSets,
    Batches,
}

#[derive(Clone)]
pub(crate) struct Subject {
    pub model: Model,
    pub hypothesis: Hypothesis,
    pub method: Method,
    pub sizes: [usize; 2],
    /// What `sizes` count.
    pub units: &'static str,
    /// Whether the level is exact, under the model's assumptions.
    pub exact: bool,
    /// Given if the result is to name columns.
    pub columns: Option<ColumnEffects>,
    /// The columns that have too few repeated values to play a part.
    pub not_compared: Vec<String>,
    pub mixtures: Option<Mixtures>,
    pub source: Option<String>,
}

impl Subject {
    pub fn new(model: Model, (hypothesis, method): (Hypothesis, Method), design: &Design) -> Self {
        Self {
            model,
            hypothesis,
            method,
            sizes: design.sizes(),
            units: match model {
                _ if design.is_grouped() => "groups",
                Model::Samples | Model::Curves | Model::CredalSets => "rows",
                Model::Processes => "points",
                Model::Trials => "trials",
                Model::Batches => "batches",
            },
            exact: method.is_exact() && design.is_exact(),
            columns: None,
            not_compared: Vec::new(),
            mixtures: None,
            source: None,
        }
    }
}

/// How much each column differs.
#[derive(Clone)]
pub(crate) struct ColumnEffects {
    pub schema: Schema,
    pub effects: Vec<f64>,
}

impl ColumnEffects {
    /// The columns with their p-values, once adjusted. Those of one vector become one.
    pub fn with_pvalues(&self, pvalues: &[f64], run: Run) -> Result<Vec<ColumnResult>> {
        let pvalues = holm(pvalues, run)?;
        // The list may grow to twice its length, and each entry has a name.
        memory::reserve::<[ColumnResult; 3]>("the results of columns", pvalues.len(), run)?;
        let mut columns = Vec::<ColumnResult>::new();
        for (index, (&pvalue, &effect)) in pvalues.iter().zip(&self.effects).enumerate() {
            match columns.last_mut().filter(|_| self.schema.continues_a_vector(index)) {
                // The p-values are adjusted over all the coordinates, so the least one is valid.
                Some(vector) => {
                    vector.pvalue = vector.pvalue.min(pvalue);
                    vector.effect = vector.effect.max(effect);
                }
                None => {
                    columns.push(ColumnResult { name: self.schema.name(index), pvalue, effect })
                }
            }
        }
        Ok(columns)
    }
}
