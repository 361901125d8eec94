//! Groups points into fronts, and says where each stands in its own.

use indexmap::IndexMap;

use super::close_calls::{self, CloseCall};
use super::{Design, Metric, Outline, Point, Standing, pareto, repeats};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ranking {
    pub points: Vec<Point>,
    /// One for each point.
    pub standings: Vec<Standing>,
    pub fronts: Vec<Front>,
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

    /// A figure of one of its points.
    pub fn value(&self, machines: &[Design], index: usize, metric: Metric) -> Option<f64> {
        let at = |index: usize| (&machines[self.points[index].machine], &self.points[index]);
        metric.beside(at(index), self.fronts[self.standings[index].front].baseline.map(at))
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
            by(Metric::AreaKge).then(by(study.speed()).reverse())
        });
        let candidates = all.iter().copied().filter(|&it| points[it].may_be_baseline && ran(it));
        let baseline = candidates.min_by_key(|&index| {
            let order = [study.speed(), Metric::AreaKge, Metric::CodeBytes];
            (!self.standings[index].within_limits, order.map(|it| value(index, it).to_bits()))
        });

        for &index in &all {
            let standing = &mut self.standings[index];
            standing.front = self.fronts.len();
            standing.knee = knee == Some(index);
            standing.baseline = baseline == Some(index);
        }
        members.iter().for_each(|&index| self.standings[index].pareto = true);
        drop(costs);
        for index in repeats::find(study, machines, points, &all) {
            let standing = &mut self.standings[index];
            standing.repeat = !standing.pareto && !standing.baseline;
        }

        let close_calls = close_calls::find(study, machines, points, &rivals, &self.standings);
        self.fronts.push(Front { name, entrants: all, members, baseline, knee, close_calls });
    }
}
