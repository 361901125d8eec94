//! Results for people and for scripts: tables, plots and a page.
//!
//! Nothing here measures or ranks, and the same results always give the same bytes. Names come
//! from users, so each format escapes them in one place.

mod columns;
mod data;
mod fronts;
pub mod leakage;
mod page;
mod paper;
mod plot;
mod summary;
mod table;
mod text;
mod trust;
mod view;

use std::path::Path;

use coresweep_explore::{Results, write_file};
use coresweep_source::Result;
use rayon::prelude::*;

pub use data::points;
pub use paper::comparison;
pub use summary::{point_count, refusals, summary};
pub use view::Focus;

/// Writes every file of a sweep into `folder`, and gives their names. The plots show `focus`.
pub fn write_all(results: &Results, focus: &Focus, folder: &Path) -> Result<Vec<&'static str>> {
    type Writer<'a> = &'a (dyn Fn(&mut dyn std::io::Write) -> std::io::Result<()> + Sync);
    let tables = fronts::tables(results);
    let files: [(&str, Writer); 7] = [
        ("results.csv", &|out| data::write_csv(results, out)),
        ("results.json", &|out| data::write_json(results, out)),
        ("pareto.svg", &|out| plot::write_svg(results, focus, out)),
        ("pareto.png", &|out| plot::write_png(results, focus, out)),
        ("report.html", &|out| page::write(results, out)),
        ("fronts.md", &|out| tables.iter().try_for_each(|it| writeln!(out, "{}", it.markdown()))),
        ("fronts.tex", &|out| tables.iter().try_for_each(|it| writeln!(out, "{}", it.latex()))),
    ];
    let write = |(name, writer)| write_file(&folder.join(name), writer).map(|()| name);
    let written: Vec<_> = files.into_par_iter().with_max_len(1).map(write).collect();
    written.into_iter().collect()
}

#[cfg(test)]
mod tests;
