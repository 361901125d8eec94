//! One front's part of the figure. Its points carry their names if all of those can be read
//! clearly, and otherwise numbers, with a key below.

use coresweep_explore::Metric;
use plotters::prelude::*;

use super::canvas::{Canvas, Drawn};
use super::key::{Entry, Key};
use super::naming::Naming;
use super::panel::Panel;
use crate::view::{FrontView, Row, settings_text, shared_settings};

const MOST_PANEL_HEIGHT: i32 = 920;
const MOST_LABELS: usize = 40;

pub struct Drawing {
    pub height: i32,
    pub note: Option<String>,
    pub is_all_labelled: bool,
    pub has_rings: bool,
}

pub fn draw<B: DrawingBackend>(
    canvas: &Canvas<B>,
    top: i32,
    view: FrontView,
    naming: &Naming,
    most_panels: usize,
) -> Drawn<B, Drawing> {
    let rows = labelled(view);
    let (y, mut across) = axes(&view.results.study.objectives);
    across.truncate(most_panels);
    let mut height = MOST_PANEL_HEIGHT.min(canvas.width() * 4 / 5);
    let strip = canvas.0.clone().shrink((20, top), (canvas.width() - 20, height));
    let areas = strip.split_evenly((1, across.len()));
    let panels = areas.iter().zip(across);
    let panels = panels.map(|(area, x)| Panel::draw(canvas, area, (x, y), view, &rows, naming));
    let mut panels = panels.collect::<Drawn<B, Vec<_>>>()?;

    let shared = shared_settings(view.results, &rows);
    let texts = naming.labels(view, &rows, &shared);
    let mut is_crowded = false;
    for panel in &panels {
        is_crowded = is_crowded
            || !panel.place(&texts)?.iter().all(|it| it.as_ref().is_some_and(|it| it.is_clear));
    }
    if is_crowded {
        let entry = |(row, name): (&Row, String)| Entry {
            series: naming.series_of(row.design),
            on_front: row.standing.pareto,
            name,
        };
        let entries: Vec<Entry> = rows.iter().zip(texts.iter().cloned()).map(entry).collect();
        height +=
            Key { entries: &entries, is_numbered: true }.draw(canvas, top + height + 15)? + 15;
    }
    let mut is_all_labelled = view.front.members.len() <= MOST_LABELS;
    for panel in &mut panels {
        is_all_labelled &= if is_crowded { panel.number()? } else { panel.label(&texts)? };
    }
    let shared = settings_text(view.results, &shared).join(", ");
    let note = (!shared.is_empty()).then(|| format!("Every labelled point has {shared}."));
    Ok(Drawing {
        height,
        note,
        is_all_labelled,
        has_rings: panels.iter().any(|panel| panel.has_rings),
    })
}

/// The front, thinned out evenly if it is long, and then the other points that a reader looks for.
fn labelled(view: FrontView) -> Vec<Row> {
    let members = view.front.members.len();
    let step = if members > MOST_LABELS { (2 * members).div_ceil(MOST_LABELS) } else { 1 };
    let is_kept = |(index, row): &(usize, Row)| {
        index % step == 0 || index + 1 == members || row.standing.knee || row.standing.baseline
    };
    let others = view.also_rans().into_iter().filter(|row| !row.standing.repeat);
    view.members().enumerate().filter(is_kept).map(|(_, row)| row).chain(others).collect()
}

/// The first objective that is a measure of speed, or else the first of all.
fn upright_axis(objectives: &[Metric]) -> Metric {
    let speed =
        objectives.iter().find(|&&it| it == Metric::Cycles || it.needs_clock() && !it.is_energy());
    *speed.unwrap_or(&objectives[0])
}

/// The vertical axis and the horizontal ones. Area comes first, since it is what a front costs.
pub fn axes(objectives: &[Metric]) -> (Metric, Vec<Metric>) {
    let y = upright_axis(objectives);
    let mut across: Vec<Metric> = objectives.iter().copied().filter(|&it| it != y).collect();
    across.sort_by_key(|&metric| metric != Metric::AreaKge);
    if across.is_empty() {
        across.push(if y == Metric::AreaKge { Metric::Cycles } else { Metric::AreaKge });
    }
    (y, across)
}
