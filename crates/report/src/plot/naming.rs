//! Short names for a plot: its series, and labels that hold only what tells points apart.

use coresweep_explore::{Design, Results};
use indexmap::{IndexMap, IndexSet};

use crate::view::{FrontView, Row, extensions, short_axis};

pub struct Naming<'a> {
    /// One for each choice of extensions, or for each core if only the cores differ.
    pub series: IndexSet<String>,
    by_core: bool,
    /// The axes in the labels so far, by the abbreviation that stands for each.
    pub abbreviations: IndexMap<String, &'a str>,
}

impl<'a> Naming<'a> {
    pub fn new(results: &Results) -> Naming<'a> {
        let machines = &results.machines;
        let by_core = machines.iter().all(|it| it.extensions == machines[0].extensions);
        let (series, abbreviations) = Default::default();
        let mut naming = Naming { series, by_core, abbreviations };
        naming.series = machines.iter().map(|design| naming.series_name(design)).collect();
        naming
    }

    fn series_name(&self, design: &Design) -> String {
        match (self.by_core, design.extensions.is_empty()) {
            (true, true) => design.core.clone(),
            (true, false) => format!("{} {}", design.core, extensions(design)),
            (false, true) => "no extension".to_owned(),
            (false, false) => extensions(design),
        }
    }

    pub fn series_of(&self, design: &Design) -> usize {
        self.series.get_index_of(&self.series_name(design)).unwrap_or(0)
    }

    /// A label for each of `rows`.
    pub fn labels(&mut self, view: FrontView<'a>, rows: &[Row]) -> Vec<String> {
        let study = &view.results.study;
        let variants_differ = rows.iter().any(|it| it.point.variant != rows[0].point.variant);
        let cores_differ =
            !self.by_core && rows.iter().any(|it| it.design.core != rows[0].design.core);
        let mut label = |row: &Row| {
            let mut words = Vec::new();
            let names_core = variants_differ && row.point.variant.starts_with(&row.design.core);
            words.extend((cores_differ && !names_core).then(|| row.design.core.clone()));
            words.extend(match variants_differ {
                true => Some(row.point.variant.clone()),
                false => (self.series.len() > 1).then(|| self.series_name(row.design)),
            });
            for axis in study.axes.iter().filter(|axis| !study.conditions.contains(axis)) {
                if let Some(value) = row.axis(axis) {
                    words.push(format!("{}={value}", self.abbreviate(view.results, axis)));
                }
            }
            if words.is_empty() {
                words.push(self.series_name(row.design));
            }
            words.extend(row.point.baseline.then(|| "(baseline)".to_owned()));
            words.extend(row.standing.knee.then(|| "(knee)".to_owned()));
            words.join(" ")
        };
        rows.iter().map(&mut label).collect()
    }

    /// The initials of a long name, unless another axis has taken them.
    fn abbreviate(&mut self, results: &Results, axis: &'a str) -> String {
        let name = short_axis(results, axis);
        let initials: String = name.split(['.', '_']).filter_map(|it| it.chars().next()).collect();
        let usable = name.len() > 8 && initials.len() > 1;
        if usable && *self.abbreviations.entry(initials.clone()).or_insert(axis) == axis {
            return initials;
        }
        name.to_owned()
    }
}
