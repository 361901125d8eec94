//! What `discover` says of the point that it chose.

use coresweep_discover::{Discovery, Limits, Point};
use coresweep_energy::{Energy, Items};
use coresweep_explore::Results;
use coresweep_report::{number, paragraph};
use coresweep_rewrite::Subject;
use coresweep_source::count;
use serde_json::{Value, json};

use super::folder::{Folder, point_name};
use crate::rewriting::left_alone;
use crate::terminal;

/// Below this speed-up, the report says that little can be won.
const LITTLE: f64 = 1.3;

pub fn text(found: &Discovery, subjects: &[Subject], budget_kge: f64) -> String {
    let point = &found.points[found.chosen];
    let speedup = point.speedup.unwrap_or(1.0);
    let mut parts = vec![match point.instructions.len() {
        0 => format!(
            "Nothing can be won within {budget_kge} kGE, of which the interface would take about 0.45."
        ),
        instructions => format!(
            "The fastest within {budget_kge} kGE is {}: {speedup:.2} times as fast, with {} and {:.2} kGE.",
            point_name(found.chosen).trim_start_matches("points/"),
            count(instructions, "instruction"),
            point.added_kge,
        ),
    }];
    let heading = ["instruction", "gain", "sites", "executions", "from"].map(String::from).to_vec();
    let mut by_share = Vec::from_iter(&point.instructions);
    by_share.sort_by(|a, b| b.share.total_cmp(&a.share));
    let rows = by_share.into_iter().map(|it| {
        let [sites, executions] = [it.sites as f64, it.executions as f64].map(|it| number(it, 0));
        let origins = coresweep_report::printable(&it.origins.join(", "));
        vec![it.mnemonic.clone(), format!("{:.0}%", 100.0 * it.share), sites, executions, origins]
    });
    parts.extend(
        (!point.instructions.is_empty())
            .then(|| terminal::columns([heading].into_iter().chain(rows), &[1, 2, 3])),
    );
    let little = if speedup < LITTLE && !point.instructions.is_empty() {
        "Little can be won here. "
    } else {
        ""
    };
    let mut notes = vec![paragraph("", &format!("{little}{}", limits(point.limits)))];
    notes.extend(
        subjects.iter().flat_map(left_alone).map(|it| paragraph("", &format!("Left alone: {it}."))),
    );
    parts.push(notes.iter().map(|it| it.trim()).collect::<Vec<_>>().join("\n"));
    parts.join("\n\n")
}

/// Of each program on the point with this number.
fn energies(results: &Results, number: usize) -> impl Iterator<Item = Option<Energy>> {
    let points = results.each.points.iter().filter(move |point| point.machine == number);
    points.map(move |point| {
        point.outcome.figures()?.energy(results.machines[number].hardware.as_ref()?)
    })
}

fn limits(limits: Limits) -> String {
    let mut causes = [
        (limits.memory, "loads and stores"),
        (limits.branches, "branches and jumps"),
        (limits.ports, "ticks for want of register ports"),
        (limits.clock, "ticks that keep to the clock"),
        (limits.other, "computing"),
    ];
    causes.sort_by(|a, b| b.0.total_cmp(&a.0));
    let shown = causes
        .iter()
        .filter(|it| it.0 >= 0.005)
        .map(|(part, what)| format!("{what} {:.0}%", 100.0 * part));
    format!(
        "What limits the gain, of the cycles that are left: {}.",
        Vec::from_iter(shown).join(", ")
    )
}

pub fn json(found: &Discovery, subjects: &[Subject], folder: &Folder, results: &Results) -> Value {
    let of_point = |(number, point): (usize, &Point)| {
        let programs = folder
            .programs
            .iter()
            .zip(subjects)
            .zip(&point.runs)
            .zip(energies(results, number).zip(energies(results, 0)))
            .map(|(((name, subject), (_, run)), (energy, before))| {
                json!({
                    "name": name,
                    "status": run.status.name(),
                    "cycles": run.region.cycles,
                    "cycles_before": subject.original.region.cycles,
                    "energy_nj": energy.map(|it| it.total_nj()),
                    "energy_before_nj": before.map(|it| it.total_nj()),
                    "energy": energy,
                })
            });
        json!({
            "extension": format!("{}.isa", point_name(number)),
            "speedup": point.speedup,
            "added_kge": point.added_kge,
            "area_kge": point.area.total_kge,
            "clock_ps": point.area.clock.period_ps,
            "energy_basis": Items::of(&point.machine),
            "programs": Vec::from_iter(programs),
            "instructions": point.instructions,
            "limits": point.limits,
        })
    };
    json!({
        "out": folder.path.display().to_string(),
        "chosen": of_point((found.chosen, &found.points[found.chosen])),
        "points": Vec::from_iter(found.points.iter().enumerate().map(of_point)),
        "left_alone": Vec::from_iter(subjects.iter().flat_map(left_alone)),
    })
}
