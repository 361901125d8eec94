//! What a sweep says in the terminal. It stays about a screen long, whatever the study's size.

use std::collections::HashSet;

use coresweep_explore::{Census, CloseCall, Metric, Results};

use crate::fronts;
use crate::gaps::idle_axis_sentences;
use crate::grid::Align;
use crate::table::Table;
use crate::text::{count, number, paragraph};
use crate::trust::{labels, trust_sentence};
use crate::unit::Unit;
use crate::view::{Focus, FrontView, Row, machine_name};

const MOST_ROWS: usize = 24;
const MOST_REMARKS: usize = 5;
const MOST_CLOSE_CALLS: usize = 2;

pub fn summary(results: &Results, focus: &Focus) -> String {
    let mut sections = vec![heading(results)];
    sections.extend(focus.0.iter().map(|&view| front(view)));
    let unshown = |view: &FrontView| focus.0.iter().all(|it| !std::ptr::eq(it.front, view.front));
    let others: Vec<FrontView> = FrontView::of(results, &results.each).filter(unshown).collect();
    if others.len() == results.each.fronts.len() || results.overall.fronts.is_empty() {
        sections.push(overview(&others));
    }
    sections.extend([failures(results), notes(results)]);
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

/// What `--dry-run` says.
pub fn point_count(census: &Census) -> String {
    let mut table = Table::new(format!(
        "{}: {} on {}, for {}",
        census.study.name,
        count(census.points_by_workload.values().sum(), "point"),
        count(census.machines, "machine"),
        count(census.fronts, "front"),
    ));
    table.add("Workload", Align::Left, census.points_by_workload.keys().cloned());
    let points = census.points_by_workload.values();
    table.add("Points", Align::Right, points.map(|&points| number(points as f64, 0)));
    let left_out = census.study.left_out.iter().map(|note| paragraph("Left out: ", note));
    table.terminal() + &left_out.collect::<String>()
}

/// What `check` and `--dry-run` say of the machines that cannot be built.
pub fn refusals(causes: &[String]) -> String {
    let note =
        |cause| paragraph("note: ", &format!("some points will be `invalid_machine`: {cause}"));
    let listed: String = causes.iter().take(MOST_REMARKS).map(note).collect();
    listed + &more(causes.len().saturating_sub(MOST_REMARKS), "such causes")
}

fn heading(results: &Results) -> String {
    let study = &results.study;
    let colon = if study.description.is_empty() { "" } else { ": " };
    let title = format!("{}{colon}{}", study.name, study.description);
    paragraph("", &title) + &paragraph("", &tally_sentence(results))
}

pub fn tally_sentence(results: &Results) -> String {
    let points = &results.each.points;
    let good = points.iter().filter_map(|point| point.outcome.figures());
    let unchecked = good.clone().filter(|figures| !figures.checked).count();
    let verdicts =
        [(points.len() - good.count(), "failed"), (unchecked, "had no expected output to check")];
    let verdicts = verdicts.iter().filter(|it| it.0 > 0);
    let mut verdicts: Vec<String> =
        verdicts.map(|(points, what)| format!("{} {what}", number(*points as f64, 0))).collect();
    if verdicts.is_empty() {
        verdicts.push("every output is correct".to_owned());
    }
    let workloads = points.iter().map(|point| &point.workload).collect::<HashSet<_>>().len();
    format!(
        "{} from {} on {}; {}.",
        count(points.len(), "point"),
        count(workloads, "workload"),
        count(results.machines.len(), "machine"),
        verdicts.join(", "),
    )
}

fn front(view: FrontView) -> String {
    if view.front.members.is_empty() {
        let why = "no point both ran well and kept to the limits";
        return paragraph("", &format!("Pareto front: {}: {why}", view.title()));
    }
    let all: Vec<Row> = view.members().collect();
    let stride = all.len().div_ceil(MOST_ROWS);
    let kept = |(index, row): &(usize, &Row)| {
        index % stride == 0 || index + 1 == all.len() || row.standing.knee || row.standing.baseline
    };
    let mut rows: Vec<Row> = all.iter().enumerate().filter(kept).map(|(_, &row)| row).collect();
    let hidden = all.len() - rows.len();
    rows.extend(view.also_rans());
    let mut text = fronts::table(view, &rows).terminal();
    text += &more(hidden, "on the front, in fronts.md");
    let calls = &view.front.close_calls;
    text.extend(calls.iter().take(MOST_CLOSE_CALLS).map(|call| close_call(view.results, call)));
    text + &more(calls.len().saturating_sub(MOST_CLOSE_CALLS), "too close to call, in results.json")
}

fn close_call(results: &Results, call: &CloseCall) -> String {
    paragraph("  ", &close_call_sentence(results, call))
}

pub fn close_call_sentence(results: &Results, call: &CloseCall) -> String {
    let [smaller, larger] = call.machines.map(|it| machine_name(results, &results.machines[it]));
    let (metric, gap) = match call.time {
        Some(gap) => (Metric::TimeNs, [gap.difference_ns, gap.error_ns]),
        None => (Metric::AreaKge, [call.difference_kge, call.error_kge]),
    };
    let unit = Unit::fitting(metric, gap);
    let gap = format!("{} {}", gap.map(|it| unit.text(it)).join(" ± "), unit.symbol);
    format!("{smaller} and {larger} are too close to call: {gap} apart.")
}

fn overview(fronts: &[FrontView]) -> String {
    if fronts.is_empty() {
        return String::new();
    }
    let shown = &fronts[..fronts.len().min(MOST_ROWS)];
    let mut table = fronts::overview(shown);
    table.title += " (`--front NAME` shows one in full)";
    table.terminal() + &more(fronts.len() - shown.len(), "in fronts.md")
}

/// Failures, once for each variant and status.
fn failures(results: &Results) -> String {
    let mut kinds = indexmap::IndexMap::<_, (Row, usize)>::new();
    for row in Row::all(results, &results.each).filter(|it| it.point.outcome.cause().is_some()) {
        let kind = (&row.point.workload, &row.point.variant, row.point.outcome.status());
        kinds.entry(kind).or_insert((row, 0)).1 += 1;
    }
    if kinds.is_empty() {
        return String::new();
    }
    let describe = |&(row, points): &(Row, usize)| {
        let others = if points > 1 { format!(" and {} more", points - 1) } else { String::new() };
        let (point, outcome) = (crate::view::point_name(results, row), &row.point.outcome);
        let (status, cause) = (outcome.status(), outcome.cause().unwrap_or_default());
        paragraph("  - ", &format!("{}, {point}{others}: {status}: {cause}", row.point.workload))
    };
    let listed: String = kinds.values().take(MOST_REMARKS).map(describe).collect();
    let rest = kinds.values().skip(MOST_REMARKS).map(|kind| kind.1).sum();
    let lacks_baseline =
        results.each.fronts.iter().any(|it| it.baseline.is_none() && !it.members.is_empty());
    let remark = if lacks_baseline {
        "  A front without a baseline that ran has no speed-up and no added area.\n"
    } else {
        ""
    };
    format!("Failed, and kept off the front\n{listed}{}{remark}", more(rest, "in results.csv"))
}

fn notes(results: &Results) -> String {
    let left_out = &results.study.left_out;
    let mut text: String =
        left_out.iter().take(MOST_REMARKS).map(|note| paragraph("Left out: ", note)).collect();
    text += &more(left_out.len().saturating_sub(MOST_REMARKS), "left out, in results.json");
    let given = idle_axis_sentences(results).into_iter().chain(fixed_sentence(results));
    let given = given.chain(limits_sentence(results));
    text.extend(given.map(|sentence| paragraph("", &sentence)));
    text += &paragraph("", &trust_sentence(results));
    text.extend(clock_sentence(results).map(|sentence| paragraph("", &sentence)));
    text
}

/// There is one if the study asks for time, or if the machines do not all run at one core's clock.
pub fn clock_sentence(results: &Results) -> Option<String> {
    let clocks = results.machines.iter().filter_map(|design| Some((design, design.clock()?)));
    let (_, first) = clocks.clone().next()?;
    let is_plain = clocks.clone().all(|(_, clock)| clock == first && !clock.slows_core);
    if is_plain && results.study.timed_metric().is_none() {
        return None;
    }
    let labels = labels(results, |design| Some(design.clock()?.trust.to_string()));
    let mut sentence = format!("Clock periods: {labels}.");
    let slowed = clocks.filter(|(_, clock)| clock.slows_core);
    if let Some((design, clock)) = slowed.clone().min_by_key(|it| it.1.period_ps.to_bits()) {
        let [from, to] = [clock.core_period_ps, clock.period_ps].map(|it| number(it, 0));
        sentence += &format!(
            " An extension slows the core on {}, such as {} ({from} to {to} ps).",
            count(slowed.count(), "machine"),
            machine_name(results, design),
        );
    }
    Some(sentence)
}

pub fn limits_sentence(results: &Results) -> Option<String> {
    let limits = results.study.limits.iter();
    let bound = |metric: Metric| if metric.more_is_better() { "least" } else { "most" };
    let limits = limits
        .map(|(&it, &at)| format!("{} at {} {}", it.key(), bound(it), Unit::own(it).text(at)));
    let limits: Vec<String> = limits.collect();
    let past = |row: &Row| row.point.outcome.figures().is_some() && !row.standing.within_limits;
    let past = count(Row::all(results, &results.each).filter(past).count(), "point");
    (!limits.is_empty()).then(|| format!("Limits: {}; {past} past them.", limits.join(", ")))
}

/// The settings that names leave out.
pub fn fixed_sentence(results: &Results) -> Option<String> {
    let setting = |(axis, value)| {
        format!("{}={}", results.study.names.get(axis).unwrap_or(axis), results.names.value(value))
    };
    let fixed = Vec::from_iter(results.fixed.iter().map(setting));
    (!fixed.is_empty()).then(|| format!("Throughout: {}.", fixed.join(", ")))
}

fn more(hidden: usize, place: &str) -> String {
    if hidden == 0 { String::new() } else { format!("  ... and {hidden} more {place}\n") }
}
