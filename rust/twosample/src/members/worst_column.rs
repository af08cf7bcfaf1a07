//! The column that differs most. It sees a change in one column of many, which a kernel on all of
//! them at once dilutes, and it gives each column its p-value.

use super::column_maximum::ColumnMaximum;
use super::{Member, OnRows, OnSketch, Rows, Scorer, Statistic};
use crate::exec::Run;
use crate::sketch::Pilot;
use crate::{Result, Scaling};

pub(super) struct WorstColumn;

fn member() -> Member {
    Member::named("WorstColumn", "the column that differs most", Scaling::Ranks)
}

impl OnRows for WorstColumn {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let partitions = rows.views.encoded().each_column(run, |index, column| {
            let centred = rows.views.centred().filter(|_| !column.categorical);
            let centred = centred.map(|views| views.encoded().column(index));
            std::iter::once(column).chain(centred).map(|own| own.partition(run)).collect()
        })?;
        Ok(Some(Box::new(
            ColumnMaximum::on_rows(member(), partitions, rows, run)?.naming_columns(),
        )))
    }
}

impl OnSketch for WorstColumn {
    fn plan(&self, pilot: &mut Pilot, _: Run) -> Result<Scorer> {
        let cells = pilot.column_cells();
        Ok(Box::new(move |sums, run| {
            Ok(Some(Box::new(
                ColumnMaximum::on_blocks(member(), cells.each(), sums, run)?.naming_columns(),
            )))
        }))
    }
}
