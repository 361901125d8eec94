//! The plot of a leakage test: the mean trace, and below it t of each order up to the one tested.

use std::ops::Range;

use coresweep_leakage::{Assessment, Model, Order};
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::canvas::{COLOURS, Canvas, Drawn, GREY, INK, styled};
use super::{CAPTION_LINE, Figure, MARGIN, TITLE_HEIGHT, WIDTH, line};
use crate::sentences::{place, set_up, verdict};
use crate::text::number;

const HEADING_HEIGHT: u32 = 70;
const MEAN_HEIGHT: u32 = 440;
const TEST_HEIGHT: u32 = 600;
/// A longer curve is drawn by the extremes in this many slices, so that no peak is lost.
const MOST_SLICES: usize = 1000;
const ALARM: RGBColor = COLOURS[2];

pub struct LeakagePlot<'a> {
    pub subject: &'a str,
    pub assessment: &'a Assessment,
}

type Chart<'a, B> = ChartContext<'a, B, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

impl Figure for LeakagePlot<'_> {
    fn size(&self) -> (u32, u32) {
        let tests = TEST_HEIGHT * self.orders().len() as u32;
        (WIDTH, TITLE_HEIGHT + MEAN_HEIGHT + tests + 2 * CAPTION_LINE + 30)
    }

    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> Drawn<B> {
        line(canvas, self.subject, TITLE_HEIGHT as i32 / 2 + 5, 38, INK)?;
        self.means(canvas)?;
        let mut top = TITLE_HEIGHT + MEAN_HEIGHT;
        for &order in self.orders() {
            self.test(canvas, top, order)?;
            top += TEST_HEIGHT;
        }
        let limits = "Simulated register switching, without glitches, logic, buses or memories. \
                      A pass is not evidence of security.";
        line(canvas, &set_up(self.assessment), top as i32 + 28, 27, GREY)?;
        line(canvas, limits, (top + 28 + CAPTION_LINE) as i32, 27, GREY)
    }
}

impl LeakagePlot<'_> {
    fn orders(&self) -> &'static [Order] {
        &Order::ALL[..=self.assessment.settings.order.index()]
    }

    fn means<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> Drawn<B> {
        let Assessment { means, settings, .. } = self.assessment;
        let [low, high] = extremes(means.iter().flatten().copied());
        let room = ((high - low) * 0.08).max(1.0);
        let unit = if settings.model == Model::Weight { "Bits set" } else { "Bits switched" };
        let rows = TITLE_HEIGHT..TITLE_HEIGHT + MEAN_HEIGHT;
        let chart = self.chart(canvas, rows, low - room..high + room, unit)?;
        let (mut x, y) = (MARGIN, (TITLE_HEIGHT + HEADING_HEIGHT / 2) as i32);
        // The first is broader, so that it shows where the two agree.
        let classes =
            [("Mean with the fixed secret", COLOURS[6], 7), ("With random ones", COLOURS[0], 2)];
        for ((name, colour, stroke), mean) in classes.into_iter().zip(means) {
            curve(canvas, &chart, mean, colour, stroke)?;
            canvas.line(vec![(x, y), (x + 50, y)], colour, stroke)?;
            canvas.text(name, (x + 65, y), 32, INK)?;
            x += canvas.width_of(name, 32)? + 170;
        }
        Ok(())
    }

    fn test<B: DrawingBackend>(&self, canvas: &Canvas<B>, top: u32, order: Order) -> Drawn<B> {
        let Assessment { t, settings, threshold, peak, leaks, samples, .. } = self.assessment;
        let (t, threshold) = (&t[order.index()], *threshold);
        let [low, high] = extremes(t.iter().copied().chain([-threshold, threshold]));
        let room = (high - low) * 0.08;
        let chart =
            self.chart(canvas, top..top + TEST_HEIGHT, low - room..high + room, "Welch's t")?;
        curve(canvas, &chart, t, COLOURS[1], 3)?;
        for level in [-threshold, threshold] {
            let ends = [0.0, *samples as f64].map(|x| chart.backend_coord(&(x, level)));
            canvas.line(ends.into(), ALARM, 3)?;
        }
        let mut heading = verdict(self.assessment, order);
        if *leaks && order == settings.order {
            heading += &format!(" Worst: {}.", place(peak));
            let centre = chart.backend_coord(&(peak.cycle as f64, peak.t));
            canvas.0.draw(&Circle::new(centre, 14, ALARM.stroke_width(4)))?;
        }
        line(canvas, &heading, (top + HEADING_HEIGHT / 2) as i32, 32, INK)
    }

    fn chart<'a, B: DrawingBackend + 'a>(
        &self,
        canvas: &Canvas<B>,
        rows: Range<u32>,
        values: Range<f64>,
        title: &str,
    ) -> Drawn<B, Chart<'a, B>> {
        let room = (WIDTH - 20, rows.end - rows.start - HEADING_HEIGHT);
        let area = canvas.0.clone().shrink((20, rows.start + HEADING_HEIGHT), room);
        let samples = self.assessment.samples;
        let is_last = rows.end + TEST_HEIGHT > self.size().1;
        let label = |value: &f64| number(*value, usize::from(value.fract().abs() > 1e-6));
        let mut chart = ChartBuilder::on(&area)
            .margin_right(70)
            .x_label_area_size(if is_last { 105 } else { 75 })
            .y_label_area_size(190)
            .build_cartesian_2d(0.0..samples as f64, values)?;
        styled(&mut chart.configure_mesh())
            .x_labels(12.min(samples + 1))
            .y_labels(7)
            .x_label_formatter(&label)
            .y_label_formatter(&label)
            .x_desc(if is_last { "Cycle of the window" } else { "" })
            .y_desc(title)
            .draw()?;
        Ok(chart)
    }
}

fn extremes(values: impl Iterator<Item = f64>) -> [f64; 2] {
    values.fold([f64::MAX, f64::MIN], |[low, high], it| [low.min(it), high.max(it)])
}

fn curve<B: DrawingBackend>(
    canvas: &Canvas<B>,
    chart: &Chart<B>,
    values: &[f64],
    colour: RGBColor,
    stroke: u32,
) -> Drawn<B> {
    let width = values.len().div_ceil(MOST_SLICES);
    let slices = (0..).step_by(width).zip(values.chunks(width));
    let corners = slices.flat_map(|(cycle, slice): (usize, _)| {
        extremes(slice.iter().copied()).map(|y| chart.backend_coord(&(cycle as f64, y)))
    });
    let mut corners: Vec<_> = corners.collect();
    corners.dedup();
    let stroke = if width > 1 { 2 } else { stroke };
    // One path would get a long spike at each sharp corner.
    corners.windows(2).try_for_each(|ends| canvas.line(ends.into(), colour, stroke))
}
