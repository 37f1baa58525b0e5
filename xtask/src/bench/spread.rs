//! The median and the extremes of a figure's rounds.

#[derive(Debug, PartialEq)]
pub(super) struct Spread {
    pub(super) median: f64,
    pub(super) min: f64,
    pub(super) max: f64,
}

impl Spread {
    pub(super) fn of_any(values: &[f64]) -> Option<Self> {
        (!values.is_empty()).then(|| Self::of(values))
    }

    /// There must be at least one value.
    pub(super) fn of(values: &[f64]) -> Self {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let last = sorted.len() - 1;
        let median = sorted[last / 2].midpoint(sorted[last.div_ceil(2)]);
        Self { median, min: sorted[0], max: sorted[last] }
    }
}

pub(super) fn cell(values: &[f64], decimals: usize) -> String {
    let Spread { median, min, max } = Spread::of(values);
    format!("{median:.decimals$} ({min:.decimals$}-{max:.decimals$})")
}

/// A whole number from 100 up, and else three digits, down to the fourth decimal.
pub(super) fn figure(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_is_the_middle_value_or_between_the_middle_two() {
        assert_eq!(Spread::of(&[9.0, 1.0, 2.0]), Spread { median: 2.0, min: 1.0, max: 9.0 });
        assert_eq!(Spread::of(&[9.0, 1.0, 2.0, 4.0]).median, 3.0);
    }

    #[test]
    fn a_figure_has_the_digits_that_matter() {
        let figures = [2670.4, 97.24, 10.0, 4.0001, 0.015_625, 0.000_01, 0.0].map(figure);
        assert_eq!(figures, ["2670", "97.2", "10", "4", "0.0156", "0", "0"]);
    }
}
