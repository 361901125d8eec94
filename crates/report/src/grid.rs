//! Fits rows of text into a given width.
//!
//! First the headings of figures are broken, then the widest columns of words. What is still too
//! wide is cut into *bands* of columns, each of which repeats those that name a row.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

use crate::text::WIDTH;

/// A longer word may be broken.
const LONGEST_WORD: usize = 32;
/// The least that is left of a first column whose long cells have lines of their own.
const LEAST_SPILLING: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

pub struct Grid {
    /// A row may lack its last cells.
    pub rows: Vec<Vec<String>>,
    pub aligns: Vec<Align>,
    /// So many of the first columns name a row.
    pub keys: usize,
    /// A first cell that is too long stands on a line of its own, and is not broken.
    pub spills: bool,
}

/// Columns, each with its width.
pub type Band = Vec<(usize, usize)>;

/// Lines up rows for a terminal, without rules. The columns in `numeric` are aligned to the right.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>, numeric: &[usize]) -> String {
    let rows = Vec::from_iter(rows);
    let align = |column| if numeric.contains(&column) { Align::Right } else { Align::Left };
    let aligns = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(align).collect();
    let grid = Grid { rows, aligns, keys: 1, spills: false };
    let text = |band: &Band| {
        Vec::from_iter((0..grid.rows.len()).flat_map(|row| grid.lines(row, band))).join("\n")
    };
    Vec::from_iter(grid.bands(WIDTH, 2).iter().map(text)).join("\n\n")
}

impl Grid {
    fn cell(&self, row: usize, column: usize) -> &str {
        self.rows[row].get(column).map_or("", String::as_str)
    }

    fn widest(&self, column: usize, width: impl Fn(&str) -> usize) -> usize {
        let lines = (0..self.rows.len()).flat_map(|row| self.cell(row, column).lines());
        lines.map(width).max().unwrap_or(0)
    }

    /// Makes one column of those that name a row.
    pub fn join_keys(&mut self) {
        for row in &mut self.rows {
            let name = row[..self.keys].join(", ");
            row.splice(..self.keys, [name]);
        }
        self.aligns.drain(1..self.keys);
        self.keys = 1;
    }

    /// Whether one band will do, with no words broken but those of the first column.
    pub fn is_roomy(&self, room: usize, gap: usize) -> bool {
        let is_whole = |&(column, width): &(usize, usize)| {
            self.aligns[column] == Align::Right || width == self.widest(column, display_width)
        };
        matches!(&self.bands(room, gap)[..], [band] if band.iter().skip(1).all(is_whole))
    }

    /// With `gap` between columns, no band is wider than `room`.
    pub fn bands(&self, room: usize, gap: usize) -> Vec<Band> {
        let all = 0..self.aligns.len();
        let full = Vec::from_iter(all.clone().map(|it| self.widest(it, display_width)));
        let longest_word = |line: &str| {
            let indent = line.len() - line.trim_start().len();
            indent + line.split(' ').map(display_width).max().unwrap_or(0)
        };
        let least = Vec::from_iter(all.clone().map(|column| match self.aligns[column] {
            Align::Left if column == 0 && self.spills => {
                full[0].min(LEAST_SPILLING.max(display_width(self.cell(0, 0))))
            }
            _ => self.widest(column, longest_word).min(LONGEST_WORD),
        }));
        let total = |band: &Band| band.iter().map(|it| it.1 + gap).sum::<usize>();
        let keys = Band::from_iter(all.clone().take(self.keys).map(|it| (it, least[it])));
        let mut bands = vec![keys.clone()];
        for column in all.skip(self.keys) {
            let last = bands.last().filter(|band| band.len() > keys.len());
            if last.is_some_and(|band| total(band) + least[column] > room) {
                bands.push(keys.clone());
            }
            bands.last_mut().expect("there is one").push((column, least[column]));
        }
        for band in &mut bands {
            band.iter_mut().for_each(|it| it.1 = full[it.0]);
            if total(band) > room + gap {
                let figures = band.iter_mut().filter(|it| self.aligns[it.0] == Align::Right);
                figures.for_each(|it| it.1 = least[it.0]);
            }
            for _ in room + gap..total(band) {
                let shrinkable = band.iter_mut().filter(|it| it.1 > least[it.0]);
                let widest = shrinkable.max_by_key(|it| (self.spills && it.0 == 0, it.1));
                widest.into_iter().for_each(|it| it.1 -= 1);
            }
        }
        bands
    }

    /// The lines of one cell.
    pub fn wrapped(&self, row: usize, (column, width): (usize, usize)) -> Vec<String> {
        let options = Options::new(width.max(1)).word_splitter(WordSplitter::NoHyphenation);
        textwrap::wrap(self.cell(row, column), options).into_iter().map(String::from).collect()
    }

    /// The lines of one row, with two blanks between its columns.
    pub fn lines(&self, row: usize, band: &Band) -> Vec<String> {
        let mut cells = Vec::from_iter(band.iter().map(|&column| self.wrapped(row, column)));
        let mut lines = Vec::new();
        if self.spills && cells.first().is_some_and(|it| it.len() > 1) {
            lines = self.wrapped(row, (0, WIDTH - 2));
            cells[0].clear();
        }
        for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
            let padded = band.iter().zip(&cells).map(|(&(column, width), lines)| {
                let text = lines.get(line).map_or("", String::as_str);
                let blanks = " ".repeat(width.saturating_sub(display_width(text)));
                match self.aligns[column] {
                    Align::Left => format!("{text}{blanks}"),
                    Align::Right => format!("{blanks}{text}"),
                }
            });
            lines.push(Vec::from_iter(padded).join("  ").trim_end().to_owned());
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_table_fits_the_terminal_and_keeps_every_word() {
        let prose = "a remark that goes on 漢字 ".repeat(9);
        for figures in [0, 3, 30] {
            let row = |name: &str| {
                let numbers = (0..figures).map(|it| format!("{name}{it}.000"));
                [format!("  {name}")].into_iter().chain(numbers).chain([prose.clone()]).collect()
            };
            let text = columns([row("x"), row("y")], &Vec::from_iter(1..=figures));
            assert!(text.lines().all(|line| display_width(line) <= WIDTH), "{text}");
            assert_eq!(text.matches(".000").count(), 2 * figures);
            assert_eq!(text.matches("remark").count(), 18);
            assert!(text.split("\n\n").all(|band| band.starts_with("  x  ")), "{text}");
        }
    }
}
