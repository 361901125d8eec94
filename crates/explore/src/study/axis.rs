//! An axis and its values: a list, a range, or one value.

use std::collections::HashSet;
use std::sync::Arc;

use coresweep_source::{Error, Result, SourceFile, Span};
use coresweep_workload::BuildSettings;
use serde::Deserialize;

use super::file::Keyed;
use crate::results::INPUT_AXIS;
use crate::results::Setting;
use crate::{MOST_POINTS, Settings, Value};

pub struct Axis {
    pub name: String,
    pub values: Vec<Value>,
    pub span: Span,
}

impl Axis {
    pub fn is_input(&self) -> bool {
        self.name.starts_with(INPUT_AXIS)
    }

    /// Whether it changes what is run, and not the machine.
    pub fn is_software(&self) -> bool {
        self.is_input() || BuildSettings::is_key(&self.name)
    }

    /// Its name and its values as text.
    pub fn words(&self) -> (String, Vec<String>) {
        (self.name.clone(), self.values.iter().map(ToString::to_string).collect())
    }

    /// How many ways there are to give each of `axes` a value.
    pub fn count(axes: &[&Axis]) -> usize {
        axes.iter().fold(1, |product, axis| product.saturating_mul(axis.values.len()))
    }

    /// Those ways, with the last axis changing fastest.
    pub fn combinations(axes: &[&Axis]) -> impl Iterator<Item = Settings> {
        let shared = |axis: &&Axis| {
            Vec::from_iter(
                axis.values.iter().map(|it| Setting::new((axis.name.clone(), it.clone()))),
            )
        };
        let all = Vec::from_iter(axes.iter().map(shared));
        (0..Axis::count(axes)).map(move |number| {
            let setting = |(index, axis): (usize, &&Axis)| {
                let digit = number / Axis::count(&axes[index + 1..]) % axis.values.len();
                all[index][digit].clone()
            };
            axes.iter().enumerate().map(setting).collect()
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Range {
    from: i64,
    to: i64,
    step: Option<i64>,
    times: Option<i64>,
}

/// The entries of a table, with `memory.data_wait` the same key whether it is quoted or not.
pub fn entries<'a>(
    file: &Arc<SourceFile>,
    table: &'a Keyed,
) -> Vec<(String, &'a toml::Value, Span)> {
    fn flatten(name: String, value: &toml::Value) -> Vec<(String, &toml::Value)> {
        let is_range = |table: &toml::Table| table.contains_key("from") || table.contains_key("to");
        match value.as_table().filter(|table| !table.is_empty() && !is_range(table)) {
            Some(table) => {
                table.iter().flat_map(|(key, it)| flatten(format!("{name}.{key}"), it)).collect()
            }
            None => vec![(name, value)],
        }
    }
    let mut entries = Vec::new();
    for (key, value) in table {
        let flat = flatten(key.get_ref().clone(), value).into_iter();
        entries.extend(flat.map(|(name, value)| (name, value, file.span(key.span()))));
    }
    entries
}

/// The distinct values that `written` stands for, in its order.
pub fn values(written: &toml::Value) -> Result<Vec<Value>> {
    let mut values = match written {
        toml::Value::Array(list) => list.iter().map(single).collect::<Result<_>>()?,
        toml::Value::Table(_) => {
            let range = written.clone().try_into::<Range>();
            range.map_err(|error| Error::from_serde(error.message()))?.values()?
        }
        _ => vec![single(written)?],
    };
    let mut seen = HashSet::new();
    values.retain(|value| seen.insert(value.to_string()));
    if values.is_empty() {
        let help = "give a list such as `[1, 2]`, or a range whose `from` is at most its `to`";
        return Err(Error::new("there are no values here", help));
    }
    Ok(values)
}

fn single(written: &toml::Value) -> Result<Value> {
    match written {
        toml::Value::Boolean(flag) => Ok(Value::Flag(*flag)),
        toml::Value::Integer(whole) => Ok(Value::Whole(*whole)),
        toml::Value::Float(real) if real.is_finite() => Ok(Value::Real(*real)),
        toml::Value::String(text) => Ok(Value::Text(text.clone())),
        _ => Err(Error::new(
            format!("`{written}` cannot be the value of an axis"),
            "a value is a number, a string, `true` or `false`",
        )),
    }
}

impl Range {
    fn values(&self) -> Result<Vec<Value>> {
        let (step, times) = match (self.step, self.times) {
            (None, None) => (1, 1),
            (Some(step @ 1..), None) => (step, 1),
            (None, Some(times @ 2..)) if self.from > 0 => (0, times),
            _ => {
                let help = "give a `step` of at least 1, or else `times` of at least 2 and a \
                            `from` of at least 1";
                return Err(Error::new("this range does not rise", help));
            }
        };
        let next = |value: &i64| value.checked_mul(times)?.checked_add(step);
        let all = std::iter::successors(Some(self.from), next).take_while(|&it| it <= self.to);
        if all.clone().nth(MOST_POINTS).is_some() {
            let title = format!("this range has more values than the limit of {MOST_POINTS}");
            return Err(Error::new(title, "narrow it, or give it a `step` or `times`"));
        }
        Ok(all.map(Value::Whole).collect())
    }
}

#[cfg(test)]
mod tests {
    fn values(written: &str) -> Result<String, String> {
        let values =
            super::values(&written.parse().unwrap()).map_err(|it| it.title().to_owned())?;
        Ok(values.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn lists_and_ranges_give_their_values_once() {
        assert_eq!(values(r#"[2, "fast", true, 2]"#).unwrap(), "2 fast true");
        assert_eq!(values("3").unwrap(), "3");
        assert_eq!(values("{ from = 0, to = 3 }").unwrap(), "0 1 2 3");
        assert_eq!(values("{ from = 1, to = 6, step = 2 }").unwrap(), "1 3 5");
        assert_eq!(values("{ from = 16, to = 256, times = 4 }").unwrap(), "16 64 256");
        let top = i64::MAX;
        assert_eq!(values(&format!("{{ from = {top}, to = {top} }}")).unwrap(), top.to_string());
    }

    #[test]
    fn ranges_without_an_end_are_refused() {
        for (written, cause) in [
            ("{ from = 0, to = 9, step = 0 }", "does not rise"),
            ("{ from = 0, to = 9, times = 2 }", "does not rise"),
            ("{ from = 0, to = 9_000_000_000_000 }", "limit"),
            ("{ from = 2, to = 1 }", "no values"),
            ("{ from = 1, to = 2, stpe = 1 }", "unknown key `stpe`"),
            ("[[1]]", "cannot be the value"),
        ] {
            assert!(values(written).unwrap_err().contains(cause), "{written}");
        }
    }
}
