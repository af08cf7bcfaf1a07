//! Kernels in print, spelled as Python would construct them.

use std::fmt::{self, Display, Formatter};

use super::{Bandwidth, Kernel};
use crate::Scaling;
use crate::words::Short;

impl Display for Bandwidth {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(bandwidth) => Short(*bandwidth).fmt(f),
            Self::PerColumn(each) => {
                let first: Vec<_> = each.iter().take(4).map(|&h| Short(h).to_string()).collect();
                write!(f, "[{}{}]", first.join(", "), if each.len() > 4 { ", …" } else { "" })
            }
            Self::Median => f.write_str("\"median\""),
            Self::Grid => f.write_str("None"),
        }
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gaussian(bandwidth) => write!(f, "Gaussian(bandwidth={bandwidth})"),
            Self::Laplace(bandwidth) => write!(f, "Laplace(bandwidth={bandwidth})"),
            Self::Matern { nu, bandwidth } => write!(f, "Matern(nu={nu}, bandwidth={bandwidth})"),
            Self::InverseMultiquadric(bandwidth) => {
                write!(f, "InverseMultiquadric(bandwidth={bandwidth})")
            }
            Self::Energy { exponent } => write!(f, "Energy(exponent={exponent})"),
            Self::Linear => f.write_str("Linear()"),
            Self::Polynomial { degree, offset } => {
                write!(f, "Polynomial(degree={degree}, offset={offset})")
            }
            Self::Convolution { profile, bandwidth } => {
                write!(f, "Convolution({:?}, bandwidth={bandwidth})", profile.name())
            }
            Self::Haar { level, .. } => write!(f, "Haar(level={level})"),
            Self::Fourier { order, .. } => write!(f, "Fourier(order={order})"),
            Self::Custom(custom) => f.write_str(custom.name()),
            Self::Opaque(name) => write!(f, "{name}()"),
            Self::Scaled(kernel, scaling) => match scaling {
                Scaling::Raw => kernel.fmt(f),
                Scaling::Standardised => write!(f, "{kernel} on standardised columns"),
                Scaling::Within => write!(f, "{kernel} within strata or pairs"),
                Scaling::Ranks => write!(f, "{kernel} on ranks"),
            },
        }
    }
}
