//! Faults in the options and in kernels' parameters.

/// What is wrong with an option, in [`Error::InvalidOption`](super::Error::InvalidOption).
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum OptionError {
    /// There is not one weight for each kernel.
    #[error("kernel_weights has {weights} entries, but there are {kernels} kernel(s)")]
    WeightCount {
        /// The number of weights.
        weights: usize,
        /// The number of kernels.
        kernels: usize,
    },

    /// A kernel's weight is not positive and finite, or is tiny beside the largest.
    #[error(
        "kernel_weights must be positive, finite and within a factor of 1e200, but entry {index} \
         is {value:?}"
    )]
    InvalidWeight {
        /// The weight's position, counted from 0.
        index: usize,
        /// The value given.
        value: f64,
    },

    /// An option does not lie strictly between 0 and 1.
    #[error("{option} must lie between 0 and 1, not {value}")]
    OutsideUnitInterval {
        /// The option's name.
        option: &'static str,
        /// The value given.
        value: f64,
    },

    /// `tolerance` is not a share.
    #[error("tolerance must be at least 0 and below 1, not {value}")]
    InvalidTolerance {
        /// The value given.
        value: f64,
    },

    /// `tolerance` was given where there is no bound on the share of the rows that has moved.
    #[error(
        "tolerance needs two samples of independent rows, with no groups, strata, pairs, series or batches"
    )]
    ToleranceNotOffered,

    /// A reference of batches was given an option of the permutation test.
    #[error(
        "a reference of batches ranks the new batch among them, and takes no kernels or n_resamples"
    )]
    NotForBatches,

    /// There is nothing to compare.
    #[error("compare_many needs at least two samples, not {samples}")]
    TooFewSamples {
        /// The number given, any control included.
        samples: usize,
    },

    /// The control is none of the samples.
    #[error("the control is sample {control}, but there are only {samples}, counted from 0")]
    NoSuchControl {
        /// Its index.
        control: usize,
        /// The number of samples.
        samples: usize,
    },

    /// Series cannot be pooled.
    #[error("several series do not make one, so they cannot face the rest; name a control")]
    SeriesNeedControl,

    /// A monitor's `run_length` is out of range.
    #[error("run_length must be from 1 to {limit}, not {value}")]
    RunLength {
        /// The value given.
        value: u64,
        /// The most that it may be.
        limit: u64,
    },

    /// `n_resamples` is 0.
    #[error("n_resamples must be at least 1")]
    NoResamples,

    /// Every relabelling was asked of a method that can only draw its resamples.
    #[error("{method} cannot be enumerated; give a finite n_resamples")]
    NotEnumerable {
        /// The method.
        method: String,
    },

    /// A Gram matrix was asked of a grid of kernels.
    #[error(
        "{kernel} is a grid of kernels, but a Gram matrix needs one; give a bandwidth or \
         \"median\""
    )]
    GridForGram {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// An estimate was given several kernels, a grid or an empty list.
    #[error("{estimate} needs one kernel, not a list or a grid; give a bandwidth or \"median\"")]
    NeedsOneKernel {
        /// The estimate asked for.
        estimate: String,
    },

    /// `workers` is 0.
    #[error("workers must be at least 1")]
    NoWorkers,

    /// A custom kernel returned a matrix of the wrong shape.
    #[error("the kernel {kernel} must return a matrix of shape {expected:?}, not {shape:?}")]
    CustomKernelShape {
        /// The kernel's name.
        kernel: String,
        /// The rows and columns asked for.
        expected: (usize, usize),
        /// The rows and columns returned.
        shape: (usize, usize),
    },

    /// A list of bandwidths is empty.
    #[error("bandwidth must not be empty")]
    EmptyBandwidth,

    /// A bandwidth is not a positive, normal number.
    #[error("bandwidth must be positive and finite, not {value:?}")]
    InvalidBandwidth {
        /// The value given.
        value: f64,
    },

    /// A Matérn kernel's `nu` is not one of those implemented.
    #[error("nu must be 0.5, 1.5, 2.5, 3.5 or 4.5, not {value}")]
    MaternNu {
        /// The value given.
        value: f64,
    },

    /// An energy kernel's exponent is out of range.
    #[error("exponent must be above 0 and at most 2, not {value}")]
    EnergyExponent {
        /// The value given.
        value: f64,
    },

    /// A polynomial kernel's degree is out of range.
    #[error("degree must be from 1 to 100, not {value}")]
    PolynomialDegree {
        /// The value given.
        value: u32,
    },

    /// A polynomial kernel's offset is not finite.
    #[error("offset must be finite, not {value}")]
    PolynomialOffset {
        /// The value given.
        value: f64,
    },

    /// A Haar kernel's level or a Fourier kernel's order is too high.
    #[error("{parameter} must be at most {limit}, not {value}")]
    ResolutionTooHigh {
        /// `"level"` or `"order"`.
        parameter: &'static str,
        /// The value given.
        value: u32,
        /// The highest value allowed.
        limit: u32,
    },

    /// A domain or window has no axes.
    #[error("{option} must have a (low, high) pair for each axis")]
    NoAxes {
        /// `"domain"` or `"window"`.
        option: String,
    },

    /// An axis of a domain or window is empty, reversed or too wide.
    #[error(
        "{option} must be finite with low < high and a width that float64 can hold, but axis \
         {axis} is ({low:?}, {high:?})"
    )]
    InvalidAxis {
        /// `"domain"` or `"window"`.
        option: String,
        /// The axis, counted from 0.
        axis: usize,
        /// Its lower end.
        low: f64,
        /// Its upper end.
        high: f64,
    },

    /// A kernel that only labels a row of a result was given as an option.
    #[error("{kernel} only names a kernel in results")]
    OpaqueKernel {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// A kernel's product over the columns overflows or underflows.
    #[error(
        "the values of {kernel} are outside the range of float64 on these columns; rescale the \
         data or use a Gaussian kernel"
    )]
    KernelOutOfRange {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// There is not one bandwidth for each column.
    #[error("bandwidth has {bandwidths} entries, but the data have {columns} column(s)")]
    BandwidthCount {
        /// The number of bandwidths.
        bandwidths: usize,
        /// The number of columns.
        columns: usize,
    },

    /// The list of kernels is empty.
    #[error("kernels is empty; leave it out for the default family")]
    NoKernels,

    /// A test that needs one scaling was given kernels with several.
    #[error("{test} needs one scaling for all its kernels")]
    MixedScalings {
        /// The test.
        test: String,
    },

    /// A kernel carries another scaling than the options ask for.
    #[error(
        "scaling is {asked:?}, but {kernel} carries the scaling {carried:?}; leave scaling out, \
         or make a new kernel"
    )]
    ScalingConflict {
        /// The kernel, as it prints without its scaling.
        kernel: String,
        /// The name of the scaling in the options.
        asked: &'static str,
        /// The name of the kernel's scaling.
        carried: &'static str,
    },

    /// A kernel's domain does not have one axis for each column.
    #[error("domain has {axes} axes, but the data have {columns} column(s)")]
    AxisCount {
        /// The number of axes.
        axes: usize,
        /// The number of columns.
        columns: usize,
    },

    /// Two credal sets were given without a hypothesis.
    #[error(
        "two credal sets need a hypothesis: \"inclusion\" (a lies within b), \"equality\", or \
         \"plausibility\" (they meet)"
    )]
    NoHypothesis,

    /// A credal test was given a kernel that is not positive definite.
    #[error(
        "credal tests need a symmetric, positive definite kernel, but {kernel} is indefinite; use \
         one such as Gaussian, Laplace or Energy"
    )]
    IndefiniteKernel {
        /// The kernel, as it prints.
        kernel: String,
    },

    /// Kernels, their weights or a scaling were given with a Gram matrix.
    #[error("a Gram matrix is already a kernel; leave out kernels, kernel_weights and scaling")]
    KernelsWithGram,

    /// The sketch was asked for with the caller's own kernels or with paired rows.
    #[error(
        "method \"sketch\" takes only the default kernels and unpaired rows; use method \
         \"permutation\""
    )]
    NotSketchable,

    /// `kernel_weights` was given without kernels.
    #[error("kernel_weights needs kernels to weigh; list them, or leave both out")]
    WeightsWithoutKernels,

    /// `scaling` was given without kernels.
    #[error("scaling needs kernels of your own; the default family has its own scalings")]
    ScalingWithoutKernels,

    /// `paired` was set for a model that has no pairs.
    #[error("paired applies to samples and regressions, not to {model}")]
    NotPairable {
        /// The kind of data.
        model: String,
    },

    /// The hypothesis, or the method with it, does not apply to this kind of data.
    #[error(
        "hypothesis {hypothesis:?}{} does not apply to {model}; use {}",
        with_method(*.method), choices(.offers)
    )]
    NotOffered {
        /// The kind of data.
        model: String,
        /// The name of the hypothesis.
        hypothesis: &'static str,
        /// The name of the method, if one was given.
        method: Option<&'static str>,
        /// The name of each hypothesis that applies, with those of its methods.
        offers: Vec<(&'static str, Vec<&'static str>)>,
    },
}

fn with_method(method: Option<&str>) -> String {
    method.map_or(String::new(), |method| format!(" with method {method:?}"))
}

fn choices(offers: &[(&str, Vec<&str>)]) -> String {
    let choices = offers.iter().map(|(hypothesis, methods)| {
        let methods: Vec<_> = methods.iter().map(|method| format!("{method:?}")).collect();
        format!("hypothesis {hypothesis:?} with method {}", methods.join(" or "))
    });
    choices.collect::<Vec<_>>().join(", or ")
}
