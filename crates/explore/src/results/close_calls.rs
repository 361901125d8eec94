//! Finds the places on a front where the estimates cannot tell two machines apart.

use super::{Design, Hardware, Metric, Outline, Point, Standing, thousandths};

/// The share of an estimated area by which synthesis is expected to differ from it.
const ESTIMATE_ERROR: f64 = 0.15;

/// Two machines that synthesis might put in the other order. At least one is on the front.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct CloseCall {
    /// Indices into the machines, the smaller first.
    pub machines: [usize; 2],
    pub difference_kge: f64,
    pub error_kge: f64,
    /// Present if it is their order in time that is in doubt, and not that in area.
    #[serde(flatten)]
    pub time: Option<TimeGap>,
}

/// Between the fastest points of two machines.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct TimeGap {
    pub difference_ns: f64,
    pub error_ns: f64,
}

/// Those in time come first, since they decide whether more hardware gains anything.
pub(super) fn find(
    study: &Outline,
    machines: &[Design],
    points: &[Point],
    rivals: &[usize],
    standings: &[Standing],
) -> Vec<CloseCall> {
    let entrant = |&index: &usize| {
        let point = &points[index];
        let (machine, on_front) = (point.machine, standings[index].pareto);
        let design = &machines[machine];
        let time_ns = Metric::TimeNs.of(design, point).unwrap_or_default();
        let (hardware, area_kge) = (design.hardware.as_ref()?, Metric::AreaKge.of(design, point)?);
        Some(Entrant { machine, design, hardware, area_kge, on_front, time_ns })
    };
    let mut entrants: Vec<Entrant> = rivals.iter().filter_map(entrant).collect();
    entrants.sort_by_key(|it| (it.circuit(), !it.on_front, it.time_ns.to_bits()));
    entrants.dedup_by_key(|entrant| entrant.circuit());
    entrants.sort_by_key(|entrant| entrant.area_kge.to_bits());

    let mut calls = Vec::new();
    if study.ranks_by_time() {
        calls.extend(in_time(&entrants));
    }
    if study.objectives.contains(&Metric::AreaKge) {
        let neighbours = entrants.windows(2).filter_map(|pair| pair[0].call(&pair[1], None));
        calls.extend(neighbours.filter(|call| call.difference_kge < call.error_kge));
    }
    calls
}

/// Sets each machine against the fastest of those that are smaller.
fn in_time<'a>(by_area: &'a [Entrant]) -> impl Iterator<Item = CloseCall> + 'a {
    let mut fastest = by_area.first();
    by_area.iter().skip(1).filter_map(move |larger| {
        let smaller = fastest?;
        let gap = match larger.time_ns < smaller.time_ns {
            true => fastest.insert(larger).lead_over(smaller)?,
            false => smaller.lead_over(larger)?,
        };
        smaller.call(larger, Some(gap)).filter(|_| gap.difference_ns < gap.error_ns)
    })
}

struct Entrant<'a> {
    machine: usize,
    design: &'a Design,
    hardware: &'a Hardware,
    /// With any memories.
    area_kge: f64,
    on_front: bool,
    time_ns: f64,
}

impl<'a> Entrant<'a> {
    /// Equal for machines whose settings, such as wait states, leave the logic as it is.
    fn circuit(&self) -> (u64, &'a str, &'a [String]) {
        (self.hardware.area_kge.to_bits(), &self.design.core, &self.design.extensions)
    }

    fn call(&self, larger: &Entrant, time: Option<TimeGap>) -> Option<CloseCall> {
        let (a, b) = (self.hardware, larger.hardware);
        // The error in a core that both machines have cancels out.
        let same_core = self.design.core == larger.design.core && a.core_kge == b.core_kge;
        let estimated =
            |it: &Hardware| it.estimated_kge - f64::from(same_core) * it.estimated_core_kge;
        (self.on_front || larger.on_front).then(|| CloseCall {
            machines: [self.machine, larger.machine],
            difference_kge: thousandths(larger.area_kge - self.area_kge),
            error_kge: thousandths(estimated(a).max(estimated(b)) * ESTIMATE_ERROR),
            time,
        })
    }

    /// Its lead, and how much of it the error in either clock may take. None if they have one clock.
    fn lead_over(&self, slower: &Entrant) -> Option<TimeGap> {
        let (own, other) = (self.hardware.clock?, slower.hardware.clock?);
        let same_core =
            self.design.core == slower.design.core && own.core_period_ps == other.core_period_ps;
        if same_core && own.path_ps == other.path_ps {
            return None;
        }
        let may_lose = self.time_ns * (own.range_ps(same_core)[1] / own.period_ps - 1.0);
        let may_gain = slower.time_ns * (1.0 - other.range_ps(same_core)[0] / other.period_ps);
        Some(TimeGap {
            difference_ns: thousandths(slower.time_ns - self.time_ns),
            error_ns: thousandths(may_lose.max(may_gain)),
        })
    }
}
