//! How far rows lie from the pooled centre. It sees a change of spread that is slight in each of
//! many columns.

use super::column_maximum::ColumnMaximum;
use super::{Member, OnRows, OnSketch, Rows, Scorer, Statistic};
use crate::encode::{CellMap, Derived, EncodedRows, Resolution, SortedColumn, Views};
use crate::exec::Run;
use crate::sketch::{Features, Pilot, SlotSums};
use crate::{Result, Scaling};

pub(super) struct Radius;

fn member() -> Member {
    Member::named("Radius", "the distance from the centre", Scaling::Ranks)
}

fn sorted_radii(views: &Views, run: Run) -> Result<SortedColumn> {
    let radii = views.scaled(Scaling::Standardised).radii(run)?;
    Ok(SortedColumn::of_numbers(radii, run)?.0)
}

impl OnRows for Radius {
    fn fit<'a>(&self, rows: &Rows<'_, 'a>, run: Run) -> Result<Option<Box<dyn Statistic + 'a>>> {
        let cells = rows.views.each().map(|views| sorted_radii(views, run)?.partition(run));
        Ok(Some(Box::new(ColumnMaximum::on_rows(
            member(),
            vec![cells.collect::<Result<_>>()?],
            rows,
            run,
        )?)))
    }
}

impl OnSketch for Radius {
    fn plan(&self, pilot: &mut Pilot, run: Run) -> Result<Scorer> {
        let mut radii = pilot.views().scaled(Scaling::Standardised).radii(run)?;
        radii.sort_unstable_by(f64::total_cmp);
        let cells =
            pilot.record(RadiusCells(CellMap::of_numbers(&radii, Resolution::Coarse, run)?));
        Ok(Box::new(move |sums, run| {
            let column = std::iter::once((&cells.features.0, cells.span.clone()));
            Ok(Some(Box::new(ColumnMaximum::on_blocks(member(), column, sums, run)?)))
        }))
    }
}

/// Which cell each row's radius falls in.
struct RadiusCells(CellMap);

impl Features for RadiusCells {
    fn width(&self) -> usize {
        self.0.cells()
    }

    fn add(&self, rows: &EncodedRows, _: &Derived, sums: &mut SlotSums, run: Run) -> Result<()> {
        let (_, cells) = self.0.locate(&rows.points(Scaling::Standardised).radii(run)?, run)?;
        sums.count(0, &cells);
        Ok(())
    }
}
