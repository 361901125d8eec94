//! One front, seen along two of its objectives.

use std::collections::HashSet;

use coresweep_explore::Metric;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::canvas::{Canvas, Drawn, GREY, INK, styled};
use super::labels::{Area, Label, Pixel, Place, Placer};
use super::naming::Naming;
use super::scale::Scale;
use crate::unit::Unit;
use crate::view::{FrontView, Row};

/// A panel with fewer pixels across has room for fewer ticks.
const NARROW: u32 = 1000;
const LABEL_SIZE: i32 = 30;
/// Markers that are at most this far apart look like one.
const SAME_PLACE: i32 = 8;

/// A panel whose axes and points are drawn, and which is ready for its labels.
pub struct Panel<'a, B: DrawingBackend> {
    canvas: &'a Canvas<B>,
    placer: Placer,
    /// The points to label, with the colour of each one's text.
    labelled: Vec<(Pixel, RGBColor)>,
    pub has_rings: bool,
}

impl<'a, B: DrawingBackend> Panel<'a, B> {
    pub fn draw(
        canvas: &'a Canvas<B>,
        area: &DrawingArea<B, Shift>,
        (x, y): (Metric, Metric),
        view: FrontView,
        labelled: &[Row],
        naming: &Naming,
    ) -> Drawn<B, Self> {
        let good = view.distinct();
        let [(x_unit, x_scale), (y_unit, y_scale)] = [x, y].map(|metric| {
            let values = good.clone().filter_map(|row| row.value(metric));
            let (unit, is_whole) =
                (Unit::fitting(metric, values.clone()), metric.definition().is_whole);
            (unit, Scale::fitting(values.map(|it| it / unit.size), is_whole))
        });
        let title = |unit: Unit, scale: &Scale| {
            format!("{}{}", unit.title(), if scale.logarithmic { ", log scale" } else { "" })
        };
        let is_narrow = area.dim_in_pixel().0 < NARROW;
        let mut chart = ChartBuilder::on(area)
            .margin_right(40)
            .x_label_area_size(105)
            .y_label_area_size(190)
            .build_cartesian_2d(x_scale.clone(), y_scale.clone())?;
        styled(&mut chart.configure_mesh())
            .x_labels(if is_narrow { 5 } else { 7 })
            .y_labels(9)
            .x_desc(title(x_unit, &x_scale))
            .y_desc(title(y_unit, &y_scale))
            .draw()?;
        let pixel = |row: Row| {
            let [x, y] = [x, y].map(|metric| row.value(metric).unwrap_or_default());
            chart.backend_coord(&(x / x_unit.size, y / y_unit.size))
        };

        let (columns, lines) = chart.plotting_area().get_pixel_range();
        let (left, right) = (columns.start + 8, columns.end - 4);
        let frame = Area { left, top: lines.start, right, bottom: lines.end - 8 };
        // The steps are found with the better end of each axis at the lower left.
        let [across, up] = [x, y].map(|it| if it.more_is_better() { -1 } else { 1 });
        let mirrored = |(x, y): Pixel| (across * x, up * y);
        let path = staircase(view.members().map(pixel).map(mirrored));
        let path: Vec<Pixel> = path.into_iter().map(mirrored).collect();
        canvas.line(path.clone(), RGBColor(190, 190, 190), 3)?;
        let faint = markers(canvas, good.filter(|row| !row.standing.pareto), naming, pixel)?;
        let mut marked = markers(canvas, view.members(), naming, pixel)?;
        marked.extend(labelled.iter().filter(|row| !row.standing.pareto).map(|&row| pixel(row)));
        let mut has_rings = false;
        for &row in labelled {
            let series = naming.series_of(row.design);
            let later = view
                .members()
                .skip_while(|it| row.standing.pareto && !std::ptr::eq(it.point, row.point));
            let mut above = later.filter(|&it| coincide(pixel(it), pixel(row)));
            if above.any(|it| naming.series_of(it.design) != series) {
                canvas.ring(pixel(row), series)?;
                has_rings = true;
            }
        }
        let colour = |row: Row| if row.standing.pareto { INK } else { GREY };
        let labelled = labelled.iter().map(|&row| (pixel(row), colour(row))).collect();
        Ok(Panel { canvas, placer: Placer { frame, marked, faint, path }, labelled, has_rings })
    }

    pub fn place(&self, texts: &[String]) -> Drawn<B, Vec<Option<Place>>> {
        let label = |(&(point, _), text): (_, &String)| {
            Ok(Label { point, size: (self.canvas.width_of(text, LABEL_SIZE)?, LABEL_SIZE) })
        };
        let labels = self.labelled.iter().zip(texts).map(label).collect::<Drawn<B, Vec<_>>>()?;
        Ok(self.placer.place(&labels))
    }

    /// Labels the points with their numbers, in one label for each position.
    pub fn number(&mut self) -> Drawn<B, bool> {
        let mut texts: Vec<String> = Vec::new();
        for (number, (point, colour)) in (1..).zip(std::mem::take(&mut self.labelled)) {
            match self.labelled.iter().position(|other| coincide(other.0, point)) {
                Some(shared) => texts[shared] += &format!(", {number}"),
                None => {
                    self.labelled.push((point, colour));
                    texts.push(format!("{number}"));
                }
            }
        }
        self.label(&texts)
    }

    /// Writes the labels, and says whether each had a place.
    pub fn label(&self, texts: &[String]) -> Drawn<B, bool> {
        let places = self.place(texts)?;
        for ((place, text), &(_, colour)) in places.iter().zip(texts).zip(&self.labelled) {
            let Some(Place { area, leader, .. }) = *place else { continue };
            if let Some(leader) = leader {
                self.canvas.line(leader.into(), GREY, 2)?;
            }
            self.canvas.text(text, (area.left, area.top + LABEL_SIZE / 2), LABEL_SIZE, colour)?;
        }
        Ok(places.iter().all(Option::is_some))
    }
}

fn coincide(a: Pixel, b: Pixel) -> bool {
    (a.0 - b.0).abs().max((a.1 - b.1).abs()) <= SAME_PLACE
}

/// Draws the markers that would not be hidden by one like them, and gives their positions.
fn markers<'a, B: DrawingBackend>(
    canvas: &Canvas<B>,
    rows: impl Iterator<Item = Row<'a>>,
    naming: &Naming,
    pixel: impl Fn(Row) -> Pixel,
) -> Drawn<B, Vec<Pixel>> {
    let mut taken = HashSet::new();
    let mut drawn = Vec::new();
    for row in rows {
        let (at, series) = (pixel(row), naming.series_of(row.design));
        if taken.insert((at.0 / 10, at.1 / 10, series)) {
            canvas.marker(at, series, row.standing.pareto)?;
            drawn.push(at);
        }
    }
    Ok(drawn)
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
