//! A table of markers and their names: the legend, or what a crowded front's numbers stand for.

use plotters::prelude::*;

use super::canvas::{Canvas, Drawn, GREY, INK, Series};
use super::{MARGIN, WIDTH};

const TEXT_SIZE: i32 = 30;
const ROW_HEIGHT: i32 = 46;
const MARKER_WIDTH: i32 = 44;
const NUMBER_WIDTH: i32 = 56;
const GAP: i32 = 50;

pub struct Entry {
    pub series: Series,
    pub on_front: bool,
    pub name: String,
}

pub struct Key<'a> {
    pub entries: &'a [Entry],
    pub is_numbered: bool,
}

impl Key<'_> {
    /// Fills columns from the left, below `top`, and gives the height that they take.
    pub fn draw<B: DrawingBackend>(&self, canvas: &Canvas<B>, top: i32) -> Drawn<B, i32> {
        let room = canvas.width() - 2 * MARGIN + GAP;
        let lead = MARKER_WIDTH + if self.is_numbered { NUMBER_WIDTH } else { 0 };
        let widest = room.min(WIDTH as i32 / 2) - lead - GAP;
        let lines = |entry: &Entry| canvas.wrapped(&entry.name, TEXT_SIZE, widest);
        let names = self.entries.iter().map(lines).collect::<Drawn<B, Vec<_>>>()?;
        let width = |lines: &Vec<String>| {
            lines.iter().try_fold(0, |most, it| Ok(canvas.width_of(it, TEXT_SIZE)?.max(most)))
        };
        let widths = names.iter().map(|lines| width(lines).map(|it| lead + it + GAP));
        let widths = widths.collect::<Drawn<B, Vec<_>>>()?;
        let columns =
            |rows: usize| widths.chunks(rows).map(|it| it.iter().fold(0, |a, &b| b.max(a)));
        let rows = (1..=names.len()).find(|&rows| columns(rows).sum::<i32>() <= room).unwrap_or(1);

        let height =
            |names: &[Vec<String>]| names.iter().map(Vec::len).sum::<usize>() as i32 * ROW_HEIGHT;
        for (index, (entry, lines)) in self.entries.iter().zip(&names).enumerate() {
            let x = MARGIN + columns(rows).take(index / rows).sum::<i32>();
            let y = top + height(&names[index - index % rows..index]) + ROW_HEIGHT / 2;
            let colour = if entry.on_front { INK } else { GREY };
            canvas.marker((x + 15, y), entry.series, entry.on_front)?;
            if self.is_numbered {
                canvas.text(&(index + 1).to_string(), (x + MARKER_WIDTH, y), TEXT_SIZE, colour)?;
            }
            for (line, text) in (0..).zip(lines) {
                canvas.text(text, (x + lead, y + line * ROW_HEIGHT), TEXT_SIZE, colour)?;
            }
        }
        Ok(names.chunks(rows).map(height).max().unwrap_or(0) + 20)
    }
}
