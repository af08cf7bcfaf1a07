//! Times one call through the crate, for `benches/speed.py`, which supplies the data.
//!
//! Usage: `timer CALL FILE...`. Each file holds a matrix as float64: its number of columns, then
//! its entries row by row. Prints the median seconds.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use twosample::ndarray::Array2;
use twosample::{Bandwidth, CredalSet, Kernel, Method, Options, PointProcess, Regression};

fn read(path: &str) -> Result<Array2<f64>, Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let mut numbers = bytes.as_chunks().0.iter().map(|&number| f64::from_ne_bytes(number));
    let columns = numbers.next().ok_or("the file is empty")? as usize;
    Ok(Array2::from_shape_vec((numbers.len() / columns, columns), numbers.collect())?)
}

fn call(name: &str, data: &[Array2<f64>]) -> twosample::Result<()> {
    let (x, y) = (data[0].view(), data[1].view());
    let options = Options::default().seed(0);
    let one = |kernel| options.clone().kernels([kernel]).n_resamples(999);
    let gaussian = Kernel::Gaussian((x.ncols() as f64).sqrt().into());
    let result = match name {
        "one kernel" => twosample::compare_samples(x, y, &one(gaussian))?,
        "median" => twosample::compare_samples(x, y, &one(Kernel::Gaussian(Bandwidth::Median)))?,
        "default" => twosample::compare_samples(x, y, &options)?,
        "regression" => {
            let a = Regression::new(x, data[1].column(0))?;
            let b = Regression::new(data[2].view(), data[3].column(0))?;
            twosample::compare_regressions(&a, &b, &options)?
        }
        "processes" => {
            let window = vec![(0.0, 1.0); x.ncols()];
            let (a, b) = (PointProcess::new(x, &window, 1.0)?, PointProcess::new(y, &window, 1.0)?);
            twosample::compare_processes(&a, &b, &options)?
        }
        "profile" | "split" => {
            let method = if name == "split" { Method::SPLIT } else { Method::Profile };
            let sources = CredalSet::new(data[1..].iter().map(|source| source.view()));
            twosample::compare_credal_sets(
                &CredalSet::sample(x),
                &sources,
                &options.method(method).n_resamples(999),
            )?
        }
        _ => panic!("no call is named {name}"),
    };
    black_box(result);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let [name, paths @ ..] = &arguments[..] else { return Ok(()) };
    let data = paths.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
    let (start, mut seconds) = (Instant::now(), Vec::new());
    while start.elapsed() < Duration::from_millis(600) {
        let before = Instant::now();
        call(name, &data)?;
        seconds.push(before.elapsed().as_secs_f64());
    }
    seconds.sort_by(f64::total_cmp);
    println!("{}", seconds[(seconds.len() - 1) / 2]);
    Ok(())
}
