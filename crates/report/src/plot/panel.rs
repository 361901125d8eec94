//! One front, seen along two of its objectives.

use std::collections::HashSet;

use coresweep_explore::Metric;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::canvas::{Canvas, Drawn, GREY, INK, styled};
use super::labels::{Area, Pixel, Placer};
use super::naming::Naming;
use super::scale::Scale;
use crate::view::{FrontView, Row};

const LABEL_SIZE: i32 = 30;
const MOST_LABELS: usize = 24;

pub struct Panel<'a, B: DrawingBackend> {
    pub canvas: &'a Canvas<B>,
    pub area: &'a DrawingArea<B, Shift>,
    pub x: Metric,
    pub y: Metric,
}

impl<B: DrawingBackend> Panel<'_, B> {
    /// Draws the panel, and says whether every point of the front got its label.
    pub fn draw<'a>(&self, view: FrontView<'a>, naming: &mut Naming<'a>) -> Drawn<B, bool> {
        let also_rans = view.also_rans();
        let drawn = [without_idle_hardware(view.by_area()), also_rans.clone()].concat();
        let good = drawn.iter().copied();
        let scale = |metric| Scale::fitting(good.clone().filter_map(|row| row.value(metric)));
        let (x_scale, y_scale) = (scale(self.x), scale(self.y));
        let title = |metric: Metric, scale: &Scale| {
            format!("{}{}", metric.title(), if scale.logarithmic { ", log scale" } else { "" })
        };
        let mut chart = ChartBuilder::on(self.area)
            .margin_right(40)
            .x_label_area_size(105)
            .y_label_area_size(190)
            .build_cartesian_2d(x_scale.clone(), y_scale.clone())?;
        styled(&mut chart.configure_mesh())
            .x_labels(7)
            .y_labels(9)
            .x_desc(title(self.x, &x_scale))
            .y_desc(title(self.y, &y_scale))
            .draw()?;
        let pixel = |row: Row| {
            let [x, y] = [self.x, self.y].map(|metric| row.value(metric).unwrap_or_default());
            chart.backend_coord(&(x, y))
        };

        let (columns, lines) = chart.plotting_area().get_pixel_range();
        let (left, right) = (columns.start + 8, columns.end - 4);
        let frame = Area { left, top: lines.start, right, bottom: lines.end - 8 };
        let path = staircase(view.members().map(pixel));
        self.canvas.line(path.clone(), RGBColor(190, 190, 190), 3)?;
        let faint = self.markers(good.filter(|row| !row.standing.pareto), naming, pixel)?;
        let mut marked = self.markers(view.members(), naming, pixel)?;
        marked.extend(also_rans.iter().map(|&row| pixel(row)));

        // The first labels get the best places.
        let (mut rows, others): (Vec<Row>, Vec<Row>) =
            view.members().partition(|row| row.standing.knee || row.point.baseline);
        rows.extend(others.iter().step_by(others.len().div_ceil(MOST_LABELS).max(1)));
        rows.extend(&also_rans);

        let (marked, faint, path) = (&marked, &faint, &path);
        let mut placer = Placer { frame, marked, faint, path, placed: Vec::new() };
        for (&row, label) in rows.iter().zip(naming.labels(view, &rows)) {
            let colour = if row.standing.pareto { INK } else { GREY };
            self.label(&mut placer, pixel(row), &label, colour)?;
        }
        Ok(placer.placed.len() == view.front.members.len() + also_rans.len())
    }

    /// Draws the markers that would not be hidden by one like them, and gives their positions.
    fn markers<'a>(
        &self,
        rows: impl Iterator<Item = Row<'a>>,
        naming: &Naming,
        pixel: impl Fn(Row) -> Pixel,
    ) -> Drawn<B, Vec<Pixel>> {
        let mut taken = HashSet::new();
        let mut drawn = Vec::new();
        for row in rows {
            let (at, series) = (pixel(row), naming.series_of(row.design));
            if taken.insert((at.0 / 10, at.1 / 10, series)) {
                self.canvas.marker(at, series, row.standing.pareto)?;
                drawn.push(at);
            }
        }
        Ok(drawn)
    }

    fn label(&self, placer: &mut Placer, point: Pixel, text: &str, colour: RGBColor) -> Drawn<B> {
        let text = self.canvas.clipped(text, LABEL_SIZE, 620)?;
        let size = (self.canvas.width_of(&text, LABEL_SIZE)?, LABEL_SIZE);
        let Some(place) = placer.place(point, size) else { return Ok(()) };
        if let Some(leader) = place.leader {
            self.canvas.line(leader.into(), GREY, 2)?;
        }
        self.canvas.text(
            &text,
            (place.area.left, place.area.top + LABEL_SIZE / 2),
            LABEL_SIZE,
            colour,
        )
    }
}

/// Leaves out each point off the front that runs just as it does on a smaller machine.
fn without_idle_hardware(mut by_area: Vec<Row>) -> Vec<Row> {
    let mut seen = HashSet::new();
    by_area.retain(|row| {
        let cycles = row.point.outcome.figures().map(|it| (it.cycles, it.code_bytes));
        seen.insert((&row.point.variant, cycles)) || row.standing.pareto
    });
    by_area
}

/// The steps through those of `points` that nothing beats in these two objectives alone.
fn staircase(points: impl Iterator<Item = Pixel>) -> Vec<Pixel> {
    let mut points: Vec<Pixel> = points.collect();
    points.sort_by_key(|&(x, y)| (x, -y));
    let mut corners: Vec<Pixel> = Vec::new();
    for (x, y) in points {
        match corners.last() {
            None => corners.push((x, y)),
            Some(&(_, level)) if y > level => corners.extend([(x, level), (x, y)]),
            Some(_) => {}
        }
    }
    corners
}
