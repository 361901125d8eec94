//! A titled table of text, and its forms for a terminal and in Markdown.

use crate::grid::{Align, Band, Grid};
use crate::text::{WIDTH, paragraph, printable};

struct Column {
    heading: String,
    align: Align,
    cells: Vec<String>,
}

/// Columns of equal length.
pub struct Table {
    pub title: String,
    columns: Vec<Column>,
    /// A heading for the rows from this one on.
    pub divider: Option<(usize, &'static str)>,
    /// Sentences that stand below it, or in its caption.
    pub notes: Vec<String>,
}

impl Table {
    pub fn new(title: impl Into<String>) -> Table {
        Table { title: title.into(), columns: Vec::new(), divider: None, notes: Vec::new() }
    }

    /// Adds a column, unless all its cells are empty.
    pub fn add(&mut self, heading: &str, align: Align, cells: impl IntoIterator<Item = String>) {
        let cells: Vec<String> = cells.into_iter().collect();
        if cells.iter().any(|cell| !cell.is_empty()) {
            self.columns.push(Column { heading: heading.to_owned(), align, cells });
        }
    }

    /// The headings, then each row, with every cell escaped.
    fn rows(&self, escape: fn(&str) -> String) -> Vec<Vec<String>> {
        let escaped = |text: &str| escape(&printable(text));
        let headings = self.columns.iter().map(|column| escaped(&column.heading)).collect();
        let length = self.columns.first().map_or(0, |column| column.cells.len());
        let row = |row: usize| self.columns.iter().map(|it| escaped(&it.cells[row])).collect();
        [headings].into_iter().chain((0..length).map(row)).collect()
    }

    pub fn grid(&self, spills: bool) -> Grid {
        let aligns = Vec::from_iter(self.columns.iter().map(|it| it.align));
        // The words before the first figure name a row.
        let keys = aligns.iter().take_while(|&&it| it == Align::Left).count().max(1);
        Grid { rows: self.rows(str::to_owned), aligns, keys, spills }
    }

    pub fn terminal(&self) -> String {
        let mut grid = self.grid(true);
        if !grid.is_roomy(WIDTH - 2, 2) {
            grid.join_keys();
        }
        let band = |band: &Band| {
            // A last column without a heading is a margin for remarks, and the rules stop before it.
            let is_margin =
                |it: usize| grid.rows[0][it].is_empty() && grid.aligns[it] == Align::Left;
            let ruled = band.iter().filter(|it| !is_margin(it.0));
            let width = ruled.map(|it| it.1 + 2).sum::<usize>().saturating_sub(2);
            let mut rows = Vec::from_iter((0..grid.rows.len()).map(|row| grid.lines(row, band)));
            if let Some((row, heading)) = self.divider {
                rows.insert(row + 1, vec![format!("{:─<width$}", format!("{heading} "))]);
            }
            rows.insert(1, vec!["─".repeat(width)]);
            rows.concat().iter().map(|line| format!("  {line}\n")).collect::<String>()
        };
        let bands = Vec::from_iter(grid.bands(WIDTH - 2, 2).iter().map(band));
        let notes: String = self.notes.iter().map(|note| paragraph("  ", note)).collect();
        format!("{}{}{notes}", paragraph("", &self.title), bands.join("\n"))
    }

    pub fn markdown(&self) -> String {
        let mut rows = self.rows(markdown_text);
        if let Some((row, heading)) = self.divider {
            rows.insert(row + 1, vec![format!("*{heading}*")]);
            rows[row + 1].resize(self.columns.len(), String::new());
        }
        let rule = |it: &Column| if it.align == Align::Left { "---" } else { "--:" }.to_owned();
        rows.insert(1, self.columns.iter().map(rule).collect());
        rows.retain(|row| !row.is_empty());
        let lines: String = rows.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        let text = |text: &str| markdown_text(&printable(text));
        let notes: String = self.notes.iter().map(|note| format!("\n{}\n", text(note))).collect();
        format!("## {}\n\n{lines}{notes}", text(&self.title))
    }
}

fn markdown_text(text: &str) -> String {
    let escape = |character: char| match character {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' => format!("\\{character}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
