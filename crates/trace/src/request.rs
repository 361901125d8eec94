//! What is to be traced, and in which format.

use std::ops::Range;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Kanata,
    Perfetto,
    Vcd,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub format: Format,
    pub cycles: Range<u64>,
    /// From each entry until it returns.
    pub function: Option<String>,
    /// The descriptions whose state a VCD has. If none, the added ones and the core's registers.
    pub units: Vec<String>,
    pub period_ps: f64,
    /// The program and the machine.
    pub title: String,
}

impl Format {
    pub fn of_file(path: &Path) -> Format {
        let name = path.to_string_lossy().to_lowercase();
        // Konata's file dialog offers only names that end in `.log` or `.txt`.
        let endings = [
            (".kanata", Format::Kanata),
            (".kanata.log", Format::Kanata),
            (".json", Format::Perfetto),
            (".vcd", Format::Vcd),
        ];
        endings.into_iter().find(|it| name.ends_with(it.0)).map_or(Format::Text, |it| it.1)
    }
}

impl Request {
    pub(crate) fn picoseconds(&self, cycle: u64) -> u64 {
        (cycle as f64 * self.period_ps).round() as u64
    }
}

/// From `FIRST..END`, of which either may be left out.
pub fn cycle_range(text: &str) -> Result<Range<u64>, String> {
    let expected =
        || "expected a range of cycles, such as `1000..1200`, `5e6..` or `..300`".to_owned();
    let (first, end) = text.split_once("..").ok_or_else(expected)?;
    let number = |text: &str, default: u64| match text.trim().replace('_', "") {
        text if text.is_empty() => Ok(default),
        text => {
            let is_whole = |it: &f64| *it >= 0.0 && it.fract() == 0.0;
            let rounded = || Some(text.parse().ok().filter(is_whole)? as u64);
            text.parse().ok().or_else(rounded).ok_or_else(expected)
        }
    };
    let range = number(first, 0)?..number(end, u64::MAX)?;
    if range.is_empty() {
        return Err("the range is empty: give its first cycle, and then the first after it".into());
    }
    Ok(range)
}
