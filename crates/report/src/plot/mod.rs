//! The Pareto plot: for each front, the first objective against each of the next two.

mod canvas;
mod figure;
mod front;
mod key;
mod labels;
mod leakage;
mod naming;
mod panel;
mod pdf;
mod scale;

use std::cell::Cell;
use std::io::{self, Write};

use coresweep_explore::Results;
use plotters::prelude::*;

use crate::gaps::{failed_sentence, idle_axis_sentences};
use crate::summary::{clock_sentence, fixed_sentence, limits_sentence};
use crate::trust::{brief_trust_sentence, trust_sentence};
use crate::view::{Focus, FrontView};
use canvas::{Canvas, Drawn, GREY, INK};
use key::Key;
use naming::Naming;
pub use scale::WIDE;

pub use canvas::COLOURS;
pub use figure::Figure;
pub use front::axes;
pub use leakage::LeakagePlot;

/// Two columns of a paper, at over 300 dots an inch.
const WIDTH: u32 = 2400;
/// One column, which is 84 mm in the PDF file. Labels are then 7 points high.
const COLUMN_WIDTH: u32 = 900;
const COLUMN_POINTS: f32 = 238.0;
const MARGIN: i32 = 40;
const TITLE_HEIGHT: u32 = 70;
const CAPTION_LINE: u32 = 40;
const MOST_CAPTION_LINES: usize = 24;

struct Pareto<'a> {
    results: &'a Results,
    fronts: &'a [FrontView<'a>],
    width: u32,
    height: Cell<u32>,
}

pub fn write_svg(results: &Results, focus: &Focus, out: &mut dyn Write) -> io::Result<()> {
    Pareto::new(results, focus.plotted(), WIDTH)?.write_svg(out)
}

pub fn write_png(results: &Results, focus: &Focus, out: &mut dyn Write) -> io::Result<()> {
    Pareto::new(results, focus.plotted(), WIDTH)?.write_png(out)
}

/// A page for each front, one column wide.
pub fn write_pdf(results: &Results, focus: &Focus, out: &mut dyn Write) -> io::Result<()> {
    let mut document = pdf::Document::new()?;
    for front in focus.plotted().chunks(1) {
        let pareto = Pareto::new(results, front, COLUMN_WIDTH)?;
        figure::render(&pareto, document.page(pareto.size(), COLUMN_POINTS))?;
    }
    out.write_all(&document.finish()?)
}

impl<'a> Pareto<'a> {
    /// The height depends on which fronts need a key, so a draft on a very long page measures it.
    fn new(results: &'a Results, fronts: &'a [FrontView], width: u32) -> io::Result<Pareto<'a>> {
        let pareto = Pareto { results, fronts, width, height: Cell::new(1 << 16) };
        pareto.write_svg(&mut io::sink())?;
        Ok(pareto)
    }
}

impl Figure for Pareto<'_> {
    fn size(&self) -> (u32, u32) {
        (self.width, self.height.get())
    }

    fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>) -> Drawn<B> {
        let (results, is_wide) = (self.results, self.width == WIDTH);
        let naming = Naming::new(results);
        let (mut is_all_labelled, mut has_rings) = (true, false);
        let mut top = 0;
        for &view in self.fronts {
            let (title, size, height) = match is_wide {
                true => (format!("{}: {}", results.study.name, view.title()), 38, TITLE_HEIGHT),
                false => (view.title(), 30, CAPTION_LINE),
            };
            line(canvas, &title, top + height as i32 / 2 + 5, size, INK)?;
            top += height as i32 + 10;
            let drawing = front::draw(canvas, top, view, &naming, if is_wide { 2 } else { 1 })?;
            is_all_labelled &= drawing.is_all_labelled;
            has_rings |= drawing.has_rings;
            top += drawing.height;
            top = caption(canvas, drawing.note.into_iter().chain(failed_sentence(view)), top, INK)?;
        }
        top += 20 + Key { entries: &naming.legend(), is_numbered: false }.draw(canvas, top + 20)?;

        let objectives =
            results.study.objectives.iter().map(|it| it.definition().name.to_lowercase());
        let mut key =
            vec![format!("Solid: the Pareto front of {}.", Vec::from_iter(objectives).join(", "))];
        key.push("Pale: off it, without copies on larger machines.".to_owned());
        key.extend(has_rings.then(|| "Ring: a point that lies under another.".to_owned()));
        key.extend(fixed_sentence(results));
        key.extend((!is_all_labelled).then(|| "Some labels are left out.".to_owned()));
        let mut notes = vec![key.join(" ")];
        if is_wide {
            notes.push(trust_sentence(results));
            notes.extend(results.study.timed_metric().and_then(|_| clock_sentence(results)));
        } else {
            let (up, across) = axes(&results.study.objectives);
            notes.extend(self.fronts.iter().map(|&it| brief_trust_sentence(it, [up, across[0]])));
        }
        notes.extend(limits_sentence(results).into_iter().chain(idle_axis_sentences(results)));
        self.height.set(caption(canvas, notes, top, GREY)? as u32 + 20);
        Ok(())
    }
}

/// Writes paragraphs from `top` down, and gives where they end.
fn caption<B: DrawingBackend>(
    canvas: &Canvas<B>,
    paragraphs: impl IntoIterator<Item = String>,
    mut top: i32,
    colour: RGBColor,
) -> Drawn<B, i32> {
    for paragraph in paragraphs {
        let lines = canvas.wrapped(&paragraph, 27, canvas.width() - 2 * MARGIN)?;
        for text in lines.iter().take(MOST_CAPTION_LINES) {
            line(canvas, text, top + CAPTION_LINE as i32 / 2, 27, colour)?;
            top += CAPTION_LINE as i32;
        }
    }
    Ok(top)
}

fn line<B: DrawingBackend>(
    canvas: &Canvas<B>,
    text: &str,
    y: i32,
    size: i32,
    colour: RGBColor,
) -> Drawn<B> {
    canvas.text(
        &canvas.clipped(text, size, canvas.width() - 2 * MARGIN)?,
        (MARGIN, y),
        size,
        colour,
    )
}
