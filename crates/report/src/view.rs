//! Points and fronts with everything that they refer to at hand, and which fronts to show.

use std::collections::HashSet;

use coresweep_explore::{
    Design, Front, Metric, Outline, Point, Ranking, Results, Settings, Standing, Value,
};
use coresweep_source::{Error, Result, suggest};

/// More fronts than this are summed up instead of shown one by one.
const MOST_SHOWN: usize = 4;
const MOST_ALSO_RANS: usize = 6;

#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub point: &'a Point,
    pub design: &'a Design,
    pub standing: &'a Standing,
    machines: &'a [Design],
    ranking: &'a Ranking,
    /// Among its ranking's points.
    pub index: usize,
}

impl<'a> Row<'a> {
    pub fn all(
        results: &'a Results,
        ranking: &'a Ranking,
    ) -> impl Iterator<Item = Row<'a>> + Clone {
        (0..ranking.points.len()).map(move |index| Row::new(results, ranking, index))
    }

    fn new(results: &'a Results, ranking: &'a Ranking, index: usize) -> Row<'a> {
        let (machines, point) = (&results.machines, &ranking.points[index]);
        let (design, standing) = (&machines[point.machine], &ranking.standings[index]);
        Row { point, design, standing, machines, ranking, index }
    }

    pub fn value(self, metric: Metric) -> Option<f64> {
        self.ranking.value(self.machines, self.index, metric)
    }

    pub fn slows_core(self) -> bool {
        self.design.clock().is_some_and(|clock| clock.slows_core)
    }

    pub fn axis(self, name: &str) -> Option<&'a Value> {
        self.design.settings.get(name).or_else(|| self.point.options.get(name))
    }
}

/// Whether an axis's value is part of a point's name.
pub fn tells_apart(results: &Results, axis: &str) -> bool {
    results.study.conditions.iter().all(|it| it != axis) && results.fixed.get(axis).is_none()
}

/// The settings that tell a study's machines apart, but that all of these rows have alike.
pub fn shared_settings(results: &Results, rows: &[Row]) -> Settings {
    let [first, _, ..] = rows else { return Settings::default() };
    let is_alike = |axis: &str| rows.iter().all(|row| row.axis(axis) == first.axis(axis));
    first.design.settings.only(|axis| tells_apart(results, axis) && is_alike(axis))
}

/// Each with its name.
pub fn settings_text(results: &Results, settings: &Settings) -> Vec<String> {
    settings.iter().map(|(axis, value)| results.names.setting(axis, value)).collect()
}

/// A machine in a few words, leaving out the core and the settings if the study has only one.
pub fn machine_name(results: &Results, design: &Design) -> String {
    let names = &results.names;
    let cores_differ = results.machines.first().map(|first| &first.core)
        != results.machines.last().map(|last| &last.core);
    let mut words = Vec::new();
    words.extend(
        (cores_differ || design.extensions.is_empty()).then(|| names.of(&design.core).to_owned()),
    );
    words.extend((!design.extensions.is_empty()).then(|| names.extensions(&design.extensions)));
    let settings = design.settings.iter().filter(|it| tells_apart(results, it.0));
    words.extend(settings.map(|(axis, value)| names.setting(axis, value)));
    words.join(" ")
}

#[derive(Clone, Copy)]
pub struct FrontView<'a> {
    pub results: &'a Results,
    pub front: &'a Front,
    ranking: &'a Ranking,
}

impl<'a> FrontView<'a> {
    pub fn of(results: &'a Results, ranking: &'a Ranking) -> impl Iterator<Item = FrontView<'a>> {
        ranking.fronts.iter().map(move |front| FrontView { results, front, ranking })
    }

    /// The overall fronts, then the others.
    pub fn all(results: &'a Results) -> impl Iterator<Item = FrontView<'a>> {
        FrontView::of(results, &results.overall).chain(FrontView::of(results, &results.each))
    }

    pub fn row(self, index: usize) -> Row<'a> {
        Row::new(self.results, self.ranking, index)
    }

    /// For what all its points share: the workload and the conditions.
    pub fn any_row(self) -> Row<'a> {
        self.row(self.front.entrants[0])
    }

    pub fn is_overall(self) -> bool {
        std::ptr::eq(self.ranking, &self.results.overall)
    }

    /// Its workload and then its conditions, in the study's display names.
    pub fn name_parts(self) -> Vec<String> {
        let (Results { study, names, .. }, row) = (self.results, self.any_row());
        let conditions = study.conditions.iter().filter_map(|axis| match axis.as_str() {
            "core" => Some(format!("core={}", names.of(&row.design.core))),
            _ => {
                let name = study.names.get(axis).unwrap_or(axis);
                Some(format!("{name}={}", names.value(row.axis(axis)?)))
            }
        });
        [names.of(&row.point.workload).to_owned()].into_iter().chain(conditions).collect()
    }

    pub fn name(self) -> String {
        self.name_parts().join(", ")
    }

    pub fn title(self) -> String {
        if !self.is_overall() {
            return self.name();
        }
        let workloads = self.results.good_workloads;
        let over =
            if workloads == 1 { "input sizes".into() } else { format!("{workloads} workloads") };
        let weighted = if self.results.study.weights.is_empty() { "" } else { "weighted " };
        format!("{} ({weighted}geometric mean of {over})", self.name())
    }

    pub fn members(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.front.members.iter().map(move |&index| self.row(index))
    }

    /// The points that would have competed here, or have added to its means.
    pub fn failed(self) -> Vec<Row<'a>> {
        let Results { each, failed, .. } = self.results;
        let indices = match self.is_overall() {
            true => failed.get(&self.front.name).map_or(&[][..], Vec::as_slice),
            false => &self.front.entrants,
        };
        let rows = indices.iter().map(|&index| Row::new(self.results, each, index));
        rows.filter(|it| it.point.outcome.cause().is_some()).collect()
    }

    pub fn good(self) -> impl Iterator<Item = Row<'a>> + Clone {
        let entrants = self.front.entrants.iter().map(move |&index| self.row(index));
        entrants.filter(|it| it.point.outcome.figures().is_some())
    }

    /// Those that a plot shows.
    pub fn distinct(self) -> impl Iterator<Item = Row<'a>> + Clone {
        self.good().filter(|it| !it.standing.repeat)
    }

    /// The points that ran well, from the smallest machine up, and the fastest first on each.
    fn by_area(self) -> impl Iterator<Item = Row<'a>> {
        let mut indices = Vec::from_iter(self.good().map(|row| row.index));
        let order = [Metric::AreaKge, self.results.study.speed()];
        indices.sort_by_cached_key(|&index| {
            order.map(|it| self.row(index).value(it).map_or(0, f64::to_bits))
        });
        indices.into_iter().map(move |index| self.row(index))
    }

    /// Points off the front that a reader will look for: the baseline, and the smallest machine
    /// for each variant, core and choice of extensions that the front does not have.
    pub fn also_rans(self) -> Vec<Row<'a>> {
        let baseline = self.front.baseline.map(|index| self.row(index));
        let mut rows = Vec::from_iter(baseline.filter(|row| !row.standing.pareto));
        let platform = |row: Row<'a>| (&row.design.core, &row.design.extensions);
        let listed = self.members().chain(baseline);
        let (mut variants, mut platforms): (HashSet<_>, HashSet<_>) =
            listed.map(|row| (&row.point.variant, platform(row))).unzip();
        let is_new =
            |row: &Row<'a>| variants.insert(&row.point.variant) | platforms.insert(platform(*row));
        rows.extend(self.by_area().filter(is_new).take(MOST_ALSO_RANS));
        rows
    }
}

/// The fronts that the terminal and the plots show in full.
pub struct Focus<'a>(pub(crate) Vec<FrontView<'a>>);

impl<'a> Focus<'a> {
    /// The fronts with the given names, or by default those that sum the study up.
    pub fn new(results: &'a Results, names: &[String]) -> Result<Focus<'a>> {
        if names.is_empty() {
            let few = results.each.fronts.len() + results.overall.fronts.len() <= MOST_SHOWN;
            let overall_only = !few && !results.overall.fronts.is_empty();
            let shown = FrontView::all(results).filter(|it| it.is_overall() || !overall_only);
            return Ok(Focus(shown.take(MOST_SHOWN).collect()));
        }
        Focus::check(
            &results.study,
            names,
            &Vec::from_iter(FrontView::all(results).map(|it| it.front.name.clone())),
        )?;
        let called = |name| {
            FrontView::all(results)
                .filter(move |it| is_called(&results.study, &it.front.name, name))
        };
        Ok(Focus(names.iter().flat_map(|name| called(name.as_str())).collect()))
    }

    /// Refuses a name that stands for none of `fronts`.
    pub fn check(study: &Outline, names: &[String], fronts: &[String]) -> Result<()> {
        match names.iter().find(|name| !fronts.iter().any(|front| is_called(study, front, name))) {
            Some(name) => {
                Err(Error::new(format!("there is no front `{name}`"), suggest(name, fronts)))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn plotted(&self) -> &[FrontView<'a>] {
        &self.0[..self.0.len().min(MOST_SHOWN)]
    }
}

/// A workload's name, or its display name, stands for its fronts under all conditions.
fn is_called(study: &Outline, front: &str, name: &str) -> bool {
    let meant = study.names.iter().filter(|it| it.1 == name).map(|it| it.0.as_str());
    let mut rests = meant.chain([name]).filter_map(|it| front.strip_prefix(it));
    rests.any(|rest| rest.is_empty() || rest.starts_with(", "))
}

pub fn point_name(results: &Results, row: Row) -> String {
    format!("{} on {}", variant_name(results, row), machine_name(results, row.design))
}

pub fn variant_name(results: &Results, row: Row) -> String {
    let options = row.point.options.iter().filter(|it| !results.study.conditions.contains(it.0));
    let options = options.map(|(axis, value)| format!(" {}", results.names.setting(axis, value)));
    [results.names.of(&row.point.variant).to_owned()].into_iter().chain(options).collect()
}
