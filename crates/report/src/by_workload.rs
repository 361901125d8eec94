//! Tables with a row for each design and a column for each workload.

use std::collections::{HashMap, HashSet};

use coresweep_explore::{Metric, Results};
use indexmap::{IndexMap, IndexSet};

use crate::fronts::general_notes;
use crate::gaps::failed_sentence;
use crate::grid::Align;
use crate::table::Table;
use crate::unit::Unit;
use crate::view::{FrontView, Row, machine_name, variant_name};

/// The fronts that one overall front would be the mean of.
struct Scope<'a> {
    results: &'a Results,
    fronts: Vec<FrontView<'a>>,
    overall: Option<FrontView<'a>>,
    lines: Vec<Line<'a>>,
}

/// One design.
struct Line<'a> {
    mean: Option<Row<'a>>,
    /// By the number of their front.
    points: HashMap<usize, Row<'a>>,
    first: Row<'a>,
}

/// For each value of the conditions: the speed, the speed-up and each other objective of a run.
pub fn tables(results: &Results) -> Vec<Table> {
    let study = &results.study;
    let mut scopes: IndexMap<String, Vec<FrontView>> = IndexMap::new();
    for view in FrontView::of(results, &results.each) {
        let row = view.any_row();
        scopes.entry(study.overall_name(row.design, &row.point.options)).or_default().push(view);
    }
    let objectives = study.objectives.iter().copied().filter(|it| !it.is_of_machine());
    let metrics: IndexSet<Metric> =
        [study.speed(), study.speedup()].into_iter().chain(objectives).collect();
    let (mut tables, general) = (Vec::new(), general_notes(results));
    let means = FrontView::of(results, &results.overall).map(|it| (&it.front.name, it));
    let means: HashMap<&String, FrontView> = means.collect();
    for (name, fronts) in scopes {
        let overall = means.get(&name).copied();
        let scope = Scope { results, lines: lines(results, &fronts, overall), fronts, overall };
        tables.extend(metrics.iter().filter_map(|&metric| scope.table(metric, &general)));
    }
    tables
}

/// Those that the overall front's table lists, and those of other machines that a workload's does.
fn lines<'a>(
    results: &'a Results,
    fronts: &[FrontView<'a>],
    overall: Option<FrontView<'a>>,
) -> Vec<Line<'a>> {
    let listed = |view: &FrontView<'a>| Vec::from_iter(view.members().chain(view.also_rans()));
    let by_front = |row: Row<'a>| (row.standing.front, row);
    let of_mean = |mean: Row<'a>| {
        let points = results.behind[mean.index].iter().map(|&it| by_front(fronts[0].row(it)));
        Line { mean: Some(mean), points: points.collect(), first: mean }
    };
    let mut lines = Vec::from_iter(overall.iter().flat_map(listed).map(of_mean));
    let means = overall.iter().flat_map(|view| view.good());
    let have_means: HashSet<usize> = means.map(|row| row.point.machine).collect();

    let design = |row: Row<'a>| {
        let build = row.point.options.iter().filter(|it| !results.study.conditions.contains(it.0));
        let build = Vec::from_iter(build.map(|(axis, value)| (axis, value.to_string())));
        (row.point.machine, &row.point.variant, build)
    };
    let mut others = IndexMap::new();
    let lacks_mean = |row: &Row| !have_means.contains(&row.point.machine);
    for first in fronts.iter().flat_map(listed).filter(lacks_mean) {
        others.entry(design(first)).or_insert(Line { mean: None, points: HashMap::new(), first });
    }
    for row in fronts.iter().flat_map(|view| view.good()).filter(lacks_mean) {
        others
            .get_mut(&design(row))
            .into_iter()
            .for_each(|line| line.points.extend([by_front(row)]));
    }
    lines.extend(others.into_values());
    lines.sort_by_key(|line| line.first.value(Metric::AreaKge).map(f64::to_bits));
    lines
}

impl Scope<'_> {
    fn table(&self, metric: Metric, general: &[String]) -> Option<Table> {
        let (results, lines) = (self.results, &self.lines);
        let values =
            lines.iter().flat_map(|it| it.points.values()).filter_map(|it| it.value(metric));
        values.clone().next()?;
        let unit = Unit::fitting(metric, values);
        let names = Vec::from_iter(self.fronts.iter().map(|view| view.name_parts()));
        let (shared, headings) = shared_and_own(&names);
        let mut table = Table::new(format!("{} by workload{shared}", unit.title()));
        table.add(
            "Machine",
            Align::Left,
            lines.iter().map(|it| machine_name(results, it.first.design)),
        );
        table.add("Variant", Align::Left, lines.iter().map(|it| variant_name(results, it.first)));
        let cell = |unit: Unit, metric, row: Option<Row>| {
            row.and_then(|it| it.value(metric)).map_or(String::new(), |it| unit.text(it))
        };
        let area = Unit::own(Metric::AreaKge);
        let areas = lines.iter().map(|it| cell(area, Metric::AreaKge, Some(it.first)));
        table.add(&area.title(), Align::Right, areas);
        for (view, heading) in self.fronts.iter().zip(headings) {
            let number = view.any_row().standing.front;
            let cells = lines.iter().map(|it| cell(unit, metric, it.points.get(&number).copied()));
            table.add(&heading, Align::Right, cells);
        }
        table.add("Mean", Align::Right, lines.iter().map(|it| cell(unit, metric, it.mean)));
        table.notes.extend(self.overall.map(|view| format!("Mean: {}.", view.title())));
        let failures = self.overall.map_or(self.fronts.clone(), |view| vec![view]);
        table.notes.extend(failures.into_iter().filter_map(failed_sentence));
        table.notes.extend_from_slice(general);
        Some(table)
    }
}

/// The conditions that all the names have, and each name without them.
fn shared_and_own(names: &[Vec<String>]) -> (String, Vec<String>) {
    let everywhere = |part: &&String| names.iter().all(|name| name[1..].contains(part));
    let shared = Vec::from_iter(names[0][1..].iter().filter(everywhere));
    let own = |name: &Vec<String>| {
        Vec::from_iter(name.iter().filter(|it| !shared.contains(it)).cloned()).join(", ")
    };
    (shared.iter().map(|it| format!(", {it}")).collect(), names.iter().map(own).collect())
}
