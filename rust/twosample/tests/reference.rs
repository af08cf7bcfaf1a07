//! References and monitors, as a Rust caller sees them.

use twosample::ndarray::Array2;
use twosample::{FindingKind, Monitor, Options, Reference, Result, Sample};

fn table(rows: usize, colours: [&'static str; 2]) -> Result<Sample<'static>> {
    let sizes = Array2::from_shape_fn((rows, 1), |(row, _)| (row * 37 % 101) as f64 / 4.0);
    Ok(Sample::from(sizes)
        .text((0..rows).map(|row| Some(colours[row % 2])))?
        .names(["size", "colour"]))
}

#[test]
fn a_file_from_python_meets_columns_that_rust_names() -> Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/files/reference-1.twosample");
    let result =
        Reference::load(path)?.compare(table(10, ["blue", "blue"])?, &Options::default())?;
    let kinds = Vec::from_iter(result.findings.iter().map(|own| (own.kind, own.columns[0])));
    assert_eq!(kinds[..2], [(FindingKind::Schema, 2), (FindingKind::Category, 1)]);
    Ok(())
}

#[test]
fn a_monitor_goes_on_from_its_bytes() -> Result<()> {
    let options = Options::default().seed(1);
    let mut monitor =
        Monitor::new(&Reference::new(table(600, ["red", "green"])?, &options)?, 500, &options)?;
    monitor.update(table(20, ["red", "green"])?, &options)?;
    let mut copy = Monitor::from_bytes(&monitor.to_bytes())?;
    let alarms = monitor.update(table(20, ["red", "blue"])?, &options)?;
    assert_eq!(alarms, copy.update(table(20, ["red", "blue"])?, &options)?);
    let finding = &alarms[0].findings[0];
    assert_eq!(finding.rows(table(2, ["blue", "red"])?)?, [true, false]);
    Ok(())
}
