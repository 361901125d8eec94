//! Groups points into fronts, and says where each stands in its own.

use indexmap::IndexMap;

use super::close_calls::{self, CloseCall};
use super::{Design, Metric, Outline, Point, pareto, thousandths};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranking {
    pub points: Vec<Point>,
    /// One for each point.
    pub standings: Vec<Standing>,
    pub fronts: Vec<Front>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    /// An index into the fronts.
    pub front: usize,
    /// Whether the point ran well and keeps to the study's limits.
    pub within_limits: bool,
    pub pareto: bool,
    pub knee: bool,
    /// In cycles.
    pub speedup: Option<f64>,
    /// Absent if this point or the baseline has no clock.
    pub time_speedup: Option<f64>,
    pub added_kge: Option<f64>,
}

/// The points that compete with each other. Every number is an index into the ranking's points.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Front {
    pub name: String,
    pub entrants: Vec<usize>,
    /// The entrants that nothing dominates, from the smallest area to the largest.
    pub members: Vec<usize>,
    pub baseline: Option<usize>,
    pub knee: Option<usize>,
    pub close_calls: Vec<CloseCall>,
}

impl Ranking {
    pub(super) fn new(
        study: &Outline,
        machines: &[Design],
        points: Vec<Point>,
        eligible: &[bool],
    ) -> Ranking {
        let mut groups: IndexMap<String, Vec<usize>> = IndexMap::new();
        for (index, point) in points.iter().enumerate() {
            let name = study.front_name(&point.workload, &machines[point.machine], &point.options);
            groups.entry(name).or_default().push(index);
        }
        let standing = |&within_limits: &bool| Standing { within_limits, ..Standing::default() };
        let standings = eligible.iter().map(standing).collect();
        let mut ranking = Ranking { points, standings, fronts: Vec::new() };
        for (name, entrants) in groups {
            ranking.add_front(study, machines, name, entrants);
        }
        ranking
    }

    fn add_front(&mut self, study: &Outline, machines: &[Design], name: String, all: Vec<usize>) {
        let points = &self.points;
        let value = |index: usize, metric: Metric| {
            metric.of(&machines[points[index].machine], &points[index]).unwrap_or_default()
        };
        let ran = |index: usize| points[index].outcome.figures().is_some();
        let rivals: Vec<usize> =
            all.iter().copied().filter(|&index| self.standings[index].within_limits).collect();
        let costs_of = |&index: &usize| {
            study.objectives.iter().map(|&metric| metric.cost(value(index, metric))).collect()
        };
        let costs: Vec<Vec<f64>> = rivals.iter().map(costs_of).collect();

        let rows = pareto::front(&costs);
        let knee = pareto::knee(&costs, &rows).map(|row| rivals[row]);
        let mut members: Vec<usize> = rows.iter().map(|&row| rivals[row]).collect();
        members.sort_by(|&a, &b| {
            let by = |metric| value(a, metric).total_cmp(&value(b, metric));
            by(Metric::AreaKge).then(by(Metric::Cycles).reverse())
        });
        let baseline = all.iter().copied().find(|&index| points[index].baseline && ran(index));

        for &index in &all {
            let standing = &mut self.standings[index];
            standing.front = self.fronts.len();
            standing.knee = knee == Some(index);
            if let Some(baseline) = baseline.filter(|_| ran(index)) {
                let speedup = |metric| {
                    let ratio = value(baseline, metric) / value(index, metric);
                    ratio.is_finite().then(|| thousandths(ratio))
                };
                let added = value(index, Metric::AreaKge) - value(baseline, Metric::AreaKge);
                standing.speedup = speedup(Metric::Cycles);
                let is_timed = machines[points[baseline].machine].clock().is_some();
                standing.time_speedup = speedup(Metric::TimeNs).filter(|_| is_timed);
                standing.added_kge = Some(thousandths(added));
            }
        }
        members.iter().for_each(|&index| self.standings[index].pareto = true);

        let close_calls = match study.objectives.contains(&Metric::AreaKge) {
            true => close_calls::find(machines, points, &rivals, &self.standings),
            false => Vec::new(),
        };
        self.fronts.push(Front { name, entrants: all, members, baseline, knee, close_calls });
    }
}
