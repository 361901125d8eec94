//! Short names for a plot: its series, and labels that hold only what tells points apart.

use coresweep_explore::{Design, Names, Results, Settings};
use indexmap::IndexSet;

use super::canvas::Series;
use super::key::Entry;
use crate::view::{FrontView, Row, tells_apart};

const MOST_SERIES: usize = 24;

pub struct Naming<'a> {
    /// One for each choice of extensions, or for each core if only the cores differ.
    series: IndexSet<String>,
    /// Empty unless both they and the extensions differ. Shapes then tell them apart.
    cores: IndexSet<&'a str>,
    by_core: bool,
    names: &'a Names,
}

impl Naming<'_> {
    pub fn new(results: &Results) -> Naming<'_> {
        let machines = &results.machines;
        let by_core = machines.iter().all(|it| it.extensions == machines[0].extensions);
        let mut cores = IndexSet::from_iter(machines.iter().map(|it| &*it.core));
        if by_core || cores.len() == 1 {
            cores.clear();
        }
        let mut naming = Naming { series: IndexSet::new(), cores, by_core, names: &results.names };
        naming.series = machines.iter().map(|design| naming.series_name(design)).collect();
        naming
    }

    fn series_name(&self, design: &Design) -> String {
        let (core, extensions) =
            (self.names.of(&design.core), self.names.extensions(&design.extensions));
        match (self.by_core, design.extensions.is_empty()) {
            (_, true) if self.cores.is_empty() => core.to_owned(),
            (true, _) => format!("{core} {extensions}"),
            (false, true) => "no extension".to_owned(),
            (false, false) => extensions,
        }
    }

    pub fn series_of(&self, design: &Design) -> Series {
        let colour = self.series.get_index_of(&self.series_name(design)).unwrap_or(0);
        Series { colour, shape: self.cores.get_index_of(&*design.core).unwrap_or(colour) }
    }

    pub fn legend(&self) -> Vec<Entry> {
        let of_series = self.series.iter().take(MOST_SERIES).enumerate().map(|(colour, name)| {
            let shape = if self.cores.is_empty() { colour } else { 0 };
            Entry { series: Series { colour, shape }, on_front: true, name: name.clone() }
        });
        let of_cores = self.cores.iter().take(MOST_SERIES).enumerate().map(|(shape, core)| {
            let name = self.names.of(core).to_owned();
            Entry { series: Series { colour: 0, shape }, on_front: false, name }
        });
        of_series.chain(of_cores).collect()
    }

    /// A label for each of `rows`, without the `shared` settings.
    pub fn labels(&self, view: FrontView, rows: &[Row], shared: &Settings) -> Vec<String> {
        let study = &view.results.study;
        let variants_differ = rows.iter().any(|it| it.point.variant != rows[0].point.variant);
        let cores_differ =
            !self.by_core && rows.iter().any(|it| it.design.core != rows[0].design.core);
        let label = |row: &Row| {
            let mut words = Vec::new();
            let names_core = variants_differ && row.point.variant.starts_with(&*row.design.core);
            words.extend(
                (cores_differ && !names_core).then(|| self.names.of(&row.design.core).to_owned()),
            );
            // A variant stands for its extensions, unless others run it too.
            let is_rival = |it: &Row| {
                it.point.variant == row.point.variant
                    && it.design.extensions != row.design.extensions
            };
            let names_series = !variants_differ || rows.iter().any(is_rival);
            words.extend(variants_differ.then(|| self.names.of(&row.point.variant).to_owned()));
            words.extend(
                (names_series && self.series.len() > 1).then(|| self.series_name(row.design)),
            );
            let is_own =
                |axis: &&String| tells_apart(view.results, axis) && shared.get(axis).is_none();
            for axis in study.axes.iter().filter(is_own) {
                words.extend(row.axis(axis).map(|value| self.names.setting(axis, value)));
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
