//! An axis that is logarithmic when its values span a wide range, with round ticks either way.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use crate::text::number;

/// Values at least this many times apart get a logarithmic axis, here and on the page.
pub const WIDE: f64 = 4.0;

#[derive(Clone)]
pub struct Scale {
    pub logarithmic: bool,
    /// Its ticks must be whole numbers.
    is_whole: bool,
    /// The ends of the axis, as logarithms if it is logarithmic.
    ends: Range<f64>,
}

impl Scale {
    /// A scale for `values`, with room for labels at both ends.
    pub fn fitting(values: impl Iterator<Item = f64>, is_whole: bool) -> Scale {
        let ends = values.fold(None, |ends: Option<(f64, f64)>, value| {
            Some(ends.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
        });
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let logarithmic = low > 0.0 && high / low >= WIDE;
        let (low, high) = if logarithmic { (low.log10(), high.log10()) } else { (low, high) };
        let margin = if high > low { (high - low) * 0.1 } else { (high * 0.05).max(1.0) };
        Scale { logarithmic, is_whole, ends: low - margin..high + margin }
    }
}

impl Ranged for Scale {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        let value = if self.logarithmic { value.log10() } else { *value };
        RangedCoordf64::from(self.ends.clone()).map(&value, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        let is_possible = |tick: &f64| *tick >= 0.0 && (!self.is_whole || tick.fract() == 0.0);
        if !self.logarithmic {
            let ticks = RangedCoordf64::from(self.ends.clone()).key_points(hint);
            return ticks.into_iter().filter(is_possible).collect();
        }
        let ticks = |multiples: &[f64]| {
            let decades = (self.ends.start.floor() as i32..=self.ends.end as i32)
                .flat_map(|power| multiples.iter().map(move |it| it * 10f64.powi(power)));
            decades
                .filter(|tick| self.range().contains(tick) && is_possible(tick))
                .collect::<Vec<f64>>()
        };
        let finer = [ticks(&[1.0, 1.5, 2.0, 3.0, 5.0, 7.0]), ticks(&[1.0, 2.0, 5.0])];
        let fitting = finer.into_iter().find(|ticks| ticks.len() <= hint.max_num_points());
        fitting.unwrap_or_else(|| ticks(&[1.0]))
    }

    fn range(&self) -> Range<f64> {
        let value = |end: f64| if self.logarithmic { 10f64.powf(end) } else { end };
        value(self.ends.start)..value(self.ends.end)
    }
}

impl ValueFormatter<f64> for Scale {
    fn format_ext(&self, value: &f64) -> String {
        let span = if self.logarithmic { *value } else { self.ends.end - self.ends.start };
        let units = [(1e9, " G"), (1e6, " M")];
        let (unit, suffix) = units.into_iter().find(|it| span >= it.0).unwrap_or((1.0, ""));
        number(value.abs() / unit, 6).trim_end_matches('0').trim_end_matches('.').to_owned()
            + suffix
    }
}
