//! Tables as LaTeX floats that need no package, and that each fit a page of two columns.

use std::io::{self, Write};
use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Serialize;

use crate::grid::{Align, Band, Grid};
use crate::table::Table;
use crate::text::printable;

/// The page's own download goes by this too.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Paper {
    /// The characters that go across, and those between columns.
    width: usize,
    gap: usize,
    /// The lines of a float, with its caption.
    lines: usize,
    /// LaTeX gives up when too many floats wait for a place.
    most_waiting: usize,
    opening: &'static str,
}

pub const PAPER: Paper = Paper {
    width: 100,
    gap: 2,
    lines: 50,
    most_waiting: 12,
    opening: "\\begin{table*}\n  \\centering\\footnotesize\\setlength{\\tabcolsep}{4pt}\n",
};

const TEXT: &str = r"\textbackslash ^textasciicircum <textless >textgreater |textbar";
const MATHS: &str = "~sim ×times ±pm ≤leq ≥geq ≠neq ≈approx →rightarrow ←leftarrow ∞infty ⊕oplus \
    αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi πpi \
    ρrho σsigma τtau υupsilon φvarphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma \
    ΦPhi ΨPsi ΩOmega";

/// For the characters that pdfLaTeX would refuse, or print as something else.
pub static ESCAPES: LazyLock<IndexMap<char, String>> = LazyLock::new(|| {
    let commands = |list: &'static str| {
        list.split(' ')
            .filter_map(|it| Some((it.chars().next()?, it.split_at(it.ceil_char_boundary(1)).1)))
    };
    let signs = "&%$#_{}".chars().map(|it| (it, format!("\\{it}")));
    let text = commands(TEXT).map(|(it, name)| (it, format!("\\{name}{{}}")));
    let maths = commands(MATHS).map(|(it, name)| (it, format!("$\\{name}$")));
    let others =
        [('−', "$-$"), ('“', "``"), ('”', "''"), ('"', "''")].map(|it| (it.0, it.1.into()));
    signs.chain(text).chain(maths).chain(others).collect()
});

fn escaped(text: &str) -> String {
    let escape = |it: char| ESCAPES.get(&it).cloned().unwrap_or_else(|| it.to_string());
    printable(text).chars().map(escape).collect()
}

/// Some LaTeX, and how many lines high it is.
type Piece = (String, usize);

pub fn write(tables: &[Table], out: &mut dyn Write) -> io::Result<()> {
    for (number, float) in (1..).zip(tables.iter().flat_map(floats)) {
        let flush = if number % PAPER.most_waiting == 0 { "\\clearpage\n" } else { "" };
        writeln!(out, "{float}{flush}")?;
    }
    Ok(())
}

fn floats(table: &Table) -> Vec<String> {
    let grid = table.grid(false);
    let stop = if table.notes.is_empty() { "" } else { ". " };
    let caption = format!("{}{stop}{}", table.title, table.notes.join(" "));
    // A caption's letters are larger than the table's.
    let caption_lines = (3 * caption.chars().count()).div_ceil(2 * PAPER.width);
    let room = PAPER.lines.saturating_sub(caption_lines).max(PAPER.lines / 4);
    let bands = grid.bands(PAPER.width, PAPER.gap);
    let tabulars = bands.iter().flat_map(|band| tabulars(&grid, band, table.divider, room));
    let float = |(index, tabulars): (usize, Vec<Piece>)| {
        let caption =
            if index == 0 { escaped(&caption) } else { escaped(&table.title) + ", continued" };
        let body = Vec::from_iter(tabulars.into_iter().map(|it| it.0)).join("  \\par\\medskip\n");
        format!("{}  \\caption{{{caption}}}\n{body}\\end{{table*}}\n", PAPER.opening)
    };
    packed(tabulars, room).into_iter().enumerate().map(float).collect()
}

/// In groups that are at most `room` high, if they can be.
fn packed(pieces: impl Iterator<Item = Piece>, room: usize) -> Vec<Vec<Piece>> {
    let mut groups: Vec<Vec<Piece>> = Vec::new();
    for piece in pieces {
        match groups.last_mut() {
            Some(last) if last.iter().map(|it| it.1).sum::<usize>() + piece.1 <= room => {
                last.push(piece)
            }
            _ => groups.push(vec![piece]),
        }
    }
    groups
}

fn tabulars(grid: &Grid, band: &Band, divider: Option<(usize, &str)>, room: usize) -> Vec<Piece> {
    let side = |column: usize| if grid.aligns[column] == Align::Left { 'l' } else { 'r' };
    // The braces keep a `[` or `*` at the start of a line from being read as part of the `\\`.
    let cell = |row: usize, column: (usize, usize)| {
        let lines = Vec::from_iter(grid.wrapped(row, column).iter().map(|it| escaped(it)));
        let (side, text) = (side(column.0), lines.join("\\\\{}"));
        match lines.len() {
            1 => (text, 1),
            high => {
                (format!("\\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{text}\\end{{tabular}}"), high)
            }
        }
    };
    let line = |row: usize| {
        let (cells, heights): (Vec<_>, Vec<_>) = band.iter().map(|&it| cell(row, it)).unzip();
        (format!("    {{}}{} \\\\\n", cells.join(" & ")), heights.into_iter().max().unwrap_or(1))
    };
    let mut lines = Vec::from_iter((0..grid.rows.len()).map(line));
    if let Some((row, heading)) = divider {
        lines.insert(row + 1, (format!("    \\hline\n    \\emph{{{heading}}} \\\\\n"), 1));
    }
    let (headings, high) = lines.remove(0);
    let layout: String = band.iter().map(|it| side(it.0)).collect();
    let tabular = |rows: Vec<Piece>| {
        let (body, heights): (String, Vec<usize>) = rows.into_iter().unzip();
        let text = format!(
            "  \\begin{{tabular}}{{{layout}}}\n    \\hline\n{headings}    \\hline\n{body}    \
             \\hline\n  \\end{{tabular}}\n"
        );
        (text, high + 1 + heights.iter().sum::<usize>())
    };
    packed(lines.into_iter(), room.saturating_sub(high + 1)).into_iter().map(tabular).collect()
}
