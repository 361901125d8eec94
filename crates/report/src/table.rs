//! A titled table of text, as a terminal, Markdown and LaTeX each want it.

use crate::grid::{Align, Band, Grid};
use crate::text::{WIDTH, paragraph, printable};

/// The characters that go across a page of two columns, and those between a table's columns.
const LATEX_WIDTH: usize = 112;
const LATEX_GAP: usize = 3;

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

    fn grid(&self, spills: bool) -> Grid {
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

    /// A float that needs no package, and is no wider than a page.
    pub fn latex(&self) -> String {
        let stop = if self.notes.is_empty() { "" } else { ". " };
        let caption =
            latex_text(&printable(&format!("{}{stop}{}", self.title, self.notes.join(" "))));
        let grid = self.grid(false);
        let bands = grid.bands(LATEX_WIDTH, LATEX_GAP);
        let tabulars = Vec::from_iter(bands.iter().map(|band| self.tabular(&grid, band)));
        format!(
            "\\begin{{table*}}\n  \\centering\\footnotesize\n  \\caption{{{caption}}}\n{}\\end{{table*}}\n",
            tabulars.join("  \\par\\medskip\n")
        )
    }

    fn tabular(&self, grid: &Grid, band: &Band) -> String {
        let side = |column: usize| if grid.aligns[column] == Align::Left { 'l' } else { 'r' };
        // The braces keep a `[` or `*` at the start of a line from being read as part of the `\\`.
        let cell = |row: usize, &column: &(usize, usize)| {
            let lines = Vec::from_iter(grid.wrapped(row, column).iter().map(|it| latex_text(it)));
            match &lines[..] {
                [line] => line.clone(),
                _ => {
                    let (side, lines) = (side(column.0), lines.join("\\\\{}"));
                    format!("\\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{lines}\\end{{tabular}}")
                }
            }
        };
        let line = |row: usize| {
            let cells = Vec::from_iter(band.iter().map(|column| cell(row, column)));
            format!("    {{}}{} \\\\\n", cells.join(" & "))
        };
        let mut lines = Vec::from_iter((0..grid.rows.len()).map(line));
        if let Some((row, heading)) = self.divider {
            lines.insert(row + 1, format!("    \\hline\n    \\emph{{{heading}}} \\\\\n"));
        }
        let (headings, body) = (&lines[0], lines[1..].concat());
        let layout: String = band.iter().map(|it| side(it.0)).collect();
        let layout = if layout.is_empty() { "l" } else { &layout };
        format!(
            "  \\begin{{tabular}}{{{layout}}}\n    \\hline\n{headings}    \\hline\n{body}    \
             \\hline\n  \\end{{tabular}}\n"
        )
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

/// The characters that LaTeX would not print as they are.
pub const LATEX_ESCAPES: [(char, &str); 17] = [
    ('&', r"\&"),
    ('%', r"\%"),
    ('$', r"\$"),
    ('#', r"\#"),
    ('_', r"\_"),
    ('{', r"\{"),
    ('}', r"\}"),
    ('\\', r"\textbackslash{}"),
    ('~', r"$\sim$"),
    ('^', r"\textasciicircum{}"),
    ('<', r"\textless{}"),
    ('>', r"\textgreater{}"),
    ('|', r"\textbar{}"),
    ('×', r"$\times$"),
    ('±', r"$\pm$"),
    ('π', r"$\pi$"),
    ('μ', r"$\mu$"),
];

fn latex_text(text: &str) -> String {
    let escape = |character: char| {
        let escaped = LATEX_ESCAPES.iter().find(|it| it.0 == character);
        escaped.map_or(character.to_string(), |it| it.1.to_owned())
    };
    text.chars().map(escape).collect()
}
