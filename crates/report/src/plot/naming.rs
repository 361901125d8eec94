//! Short names for a plot: its series, and labels that hold only what tells points apart.

use coresweep_explore::{Design, Results};
use indexmap::IndexSet;

use crate::view::{FrontView, Row, extensions, short_axis, tells_apart};

pub struct Naming {
    /// One for each choice of extensions, or for each core if only the cores differ.
    pub series: IndexSet<String>,
    by_core: bool,
}

impl Naming {
    pub fn new(results: &Results) -> Naming {
        let machines = &results.machines;
        let by_core = machines.iter().all(|it| it.extensions == machines[0].extensions);
        let mut naming = Naming { series: IndexSet::new(), by_core };
        naming.series = machines.iter().map(|design| naming.series_name(design)).collect();
        naming
    }

    fn series_name(&self, design: &Design) -> String {
        match (self.by_core, design.extensions.is_empty()) {
            (true, true) => design.core.to_string(),
            (true, false) => format!("{} {}", design.core, extensions(design)),
            (false, true) => "no extension".to_owned(),
            (false, false) => extensions(design),
        }
    }

    pub fn series_of(&self, design: &Design) -> usize {
        self.series.get_index_of(&self.series_name(design)).unwrap_or(0)
    }

    /// A label for each of `rows`.
    pub fn labels(&self, view: FrontView, rows: &[Row]) -> Vec<String> {
        let study = &view.results.study;
        let variants_differ = rows.iter().any(|it| it.point.variant != rows[0].point.variant);
        let cores_differ =
            !self.by_core && rows.iter().any(|it| it.design.core != rows[0].design.core);
        let label = |row: &Row| {
            let mut words = Vec::new();
            let names_core = variants_differ && row.point.variant.starts_with(&*row.design.core);
            words.extend((cores_differ && !names_core).then(|| row.design.core.to_string()));
            words.extend(match variants_differ {
                true => Some(row.point.variant.to_string()),
                false => (self.series.len() > 1).then(|| self.series_name(row.design)),
            });
            for axis in study.axes.iter().filter(|axis| tells_apart(view.results, axis)) {
                if let Some(value) = row.axis(axis) {
                    let own = row.design.settings.keys().chain(row.point.options.keys());
                    words.push(format!("{}={value}", short_axis(own, axis)));
                }
            }
            if words.is_empty() {
                words.push(self.series_name(row.design));
            }
            words.extend(row.standing.baseline.then(|| "(baseline)".to_owned()));
            words.extend(row.standing.knee.then(|| "(knee)".to_owned()));
            words.join(" ")
        };
        rows.iter().map(label).collect()
    }
}
