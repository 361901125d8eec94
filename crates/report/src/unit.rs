//! The unit in which some values of a figure are shown.

use coresweep_explore::{Metric, TIMES};

use crate::text::number;

/// From so many on, nanoseconds and nanojoules give way to the units that are that much larger.
pub const LONG: f64 = 1e6;
pub const LARGER_UNITS: [(&str, &str); 2] = [("ns", "ms"), ("nJ", "mJ")];

#[derive(Clone, Copy)]
pub struct Unit {
    metric: Metric,
    pub symbol: &'static str,
    /// In the figure's own unit.
    pub size: f64,
    decimals: usize,
}

impl Unit {
    /// The larger unit keeps at least three digits of the least value.
    pub fn fitting(metric: Metric, values: impl IntoIterator<Item = f64>) -> Unit {
        let definition = metric.definition();
        let (least, most) = (values.into_iter().filter(|&it| it > 0.0))
            .fold((f64::MAX, 0.0), |(least, most), it| (it.min(least), it.max(most)));
        match LARGER_UNITS.iter().find(|it| it.0 == definition.unit && most >= LONG) {
            Some(&(_, symbol)) => {
                let decimals = 3 + [1e5, 1e4, 1e3].iter().filter(|&&it| least < it).count();
                Unit { metric, symbol, size: LONG, decimals }
            }
            None => Unit::own(metric),
        }
    }

    pub fn own(metric: Metric) -> Unit {
        let definition = metric.definition();
        Unit { metric, symbol: definition.unit, size: 1.0, decimals: definition.decimals }
    }

    /// The figure's name with the unit.
    pub fn title(self) -> String {
        match (self.metric.definition().name, self.symbol) {
            (name, "" | TIMES) => name.to_owned(),
            (name, symbol) => format!("{name} ({symbol})"),
        }
    }

    /// The added area stands beside the area, and needs no unit.
    pub fn heading(self) -> String {
        if self.metric.is_difference() {
            self.metric.definition().name.into()
        } else {
            self.title()
        }
    }

    pub fn text(self, value: f64) -> String {
        let sign = if self.metric.is_difference() && value >= 0.0 { "+" } else { "" };
        let times = if self.symbol == TIMES { TIMES } else { "" };
        format!("{sign}{}{times}", number(value / self.size, self.decimals))
    }
}
