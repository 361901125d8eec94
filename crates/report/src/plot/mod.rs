//! The Pareto plot: for each front, the first objective against each of the next two.

mod canvas;
mod figure;
mod labels;
mod leakage;
mod naming;
mod panel;
mod scale;

use std::io::{self, Write};

use coresweep_explore::{Metric, Results};
use plotters::prelude::*;

use crate::summary::{limits_sentence, trust_sentence};
use crate::view::Focus;
use canvas::{Canvas, Drawn, GREY, INK};
use naming::Naming;
use panel::Panel;

pub use canvas::COLOURS;
pub use figure::Figure;
pub use leakage::LeakagePlot;

/// Two columns of a paper, at over 300 dots an inch.
const WIDTH: u32 = 2400;
const MARGIN: i32 = 40;
const LEGEND_HEIGHT: u32 = 80;
const FRONT_HEIGHT: u32 = 1000;
const TITLE_HEIGHT: u32 = 70;
const CAPTION_LINE: u32 = 40;

struct Pareto<'a>(&'a Results, &'a Focus<'a>);

impl Figure for Pareto<'_> {
    fn size(&self) -> (u32, u32) {
        size(self.0, self.1)
    }

    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> Drawn<B> {
        figure(canvas, self.0, self.1)
    }
}

pub fn write_svg(results: &Results, focus: &Focus, out: &mut dyn Write) -> io::Result<()> {
    Pareto(results, focus).write_svg(out)
}

pub fn write_png(results: &Results, focus: &Focus, out: &mut dyn Write) -> io::Result<()> {
    Pareto(results, focus).write_png(out)
}

fn size(results: &Results, focus: &Focus) -> (u32, u32) {
    let caption = 30 + CAPTION_LINE * if results.study.limits.is_empty() { 2 } else { 3 };
    (WIDTH, LEGEND_HEIGHT + FRONT_HEIGHT * focus.plotted().len() as u32 + caption)
}

fn figure<B: DrawingBackend>(canvas: &Canvas<B>, results: &Results, focus: &Focus) -> Drawn<B> {
    let (y, across) = axes(&results.study.objectives);
    let mut naming = Naming::new(results);
    let mut all_labelled = true;
    let mut top = 0;
    for &view in focus.plotted() {
        let title = format!("{}: {}", results.study.name, view.title());
        line(canvas, &title, (top + TITLE_HEIGHT / 2 + 5) as i32, 38, INK)?;
        let room = (WIDTH - 20, FRONT_HEIGHT - TITLE_HEIGHT - 10);
        let strip = canvas.0.clone().shrink((20, top + TITLE_HEIGHT + 10), room);
        for (area, &x) in strip.split_evenly((1, across.len())).iter().zip(&across) {
            all_labelled &= Panel { canvas, area, x, y }.draw(view, &mut naming)?;
        }
        top += FRONT_HEIGHT;
    }
    legend(canvas, &naming, (top + LEGEND_HEIGHT / 2 + 10) as i32)?;

    let objectives: Vec<&str> = results.study.objectives.iter().map(|it| it.key()).collect();
    let mut key = vec![format!("Solid: the Pareto front of {}.", objectives.join(", "))];
    key.push("Pale: off it, without copies on larger machines.".to_owned());
    key.extend(naming.abbreviations.iter().map(|(short, axis)| format!("{short}: {axis}.")));
    key.extend((!all_labelled).then(|| "Some labels are left out.".to_owned()));
    let caption =
        [key.join(" "), trust_sentence(results)].into_iter().chain(limits_sentence(results));
    for (text, number) in caption.zip(0..) {
        line(canvas, &text, (top + LEGEND_HEIGHT + 28 + number * CAPTION_LINE) as i32, 27, GREY)?;
    }
    Ok(())
}

/// The vertical axis and the horizontal ones. Area comes first, since it is what a front costs.
fn axes(objectives: &[Metric]) -> (Metric, Vec<Metric>) {
    let y = if objectives.contains(&Metric::Cycles) { Metric::Cycles } else { objectives[0] };
    let mut across: Vec<Metric> = objectives.iter().copied().filter(|&it| it != y).collect();
    across.sort_by_key(|&metric| metric != Metric::AreaKge);
    across.truncate(2);
    if across.is_empty() {
        across.push(if y == Metric::AreaKge { Metric::Cycles } else { Metric::AreaKge });
    }
    (y, across)
}

fn line<B: DrawingBackend>(
    canvas: &Canvas<B>,
    text: &str,
    y: i32,
    size: i32,
    colour: RGBColor,
) -> Drawn<B> {
    canvas.text(&canvas.clipped(text, size, WIDTH as i32 - 2 * MARGIN)?, (MARGIN, y), size, colour)
}

fn legend<B: DrawingBackend>(canvas: &Canvas<B>, naming: &Naming, y: i32) -> Drawn<B> {
    const MOST: usize = 12;
    const GAP: i32 = 85;
    let names = || naming.series.iter().take(MOST);
    let room = WIDTH as i32 - 2 * MARGIN - GAP * names().len() as i32;
    let needed = names().map(|name| canvas.width_of(name, 32)).sum::<Drawn<B, i32>>()?;
    let size = (32 * room / needed.max(1)).clamp(22, 32);
    let widest = if needed * size / 32 > room { room / names().len() as i32 } else { room };
    let mut x = MARGIN;
    for (series, name) in names().enumerate() {
        let name = canvas.clipped(name, size, widest)?;
        canvas.marker((x + 15, y), series, true)?;
        canvas.text(&name, (x + 42, y), size, INK)?;
        x += canvas.width_of(&name, size)? + GAP;
    }
    Ok(())
}
