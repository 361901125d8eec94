//! Results for people and for scripts: tables, plots and a page.
//!
//! Nothing here measures or ranks, and the same results always give the same bytes. Names come
//! from users, so each format escapes them in one place.

mod by_workload;
mod columns;
mod data;
mod fronts;
mod gaps;
mod grid;
mod latex;
pub mod leakage;
mod page;
mod paper;
mod plot;
mod sentences;
mod summary;
mod table;
mod text;
mod trust;
mod unit;
mod view;

use std::path::Path;

use coresweep_explore::{ResultFolder, Results, write_file};
use coresweep_source::Result;
use rayon::prelude::*;

pub use data::points;
pub use grid::columns;
pub use paper::comparison;
pub use summary::{point_count, refusals, summary};
pub use text::{number, paragraph, printable};
pub use unit::Unit;
pub use view::Focus;

/// The names of a sweep's files.
pub const FILES: [&str; 10] = [
    "results.csv",
    "results.json",
    "pareto.svg",
    "pareto.png",
    "pareto.pdf",
    "report.html",
    "fronts.md",
    "fronts.tex",
    "by-workload.md",
    "by-workload.tex",
];

pub fn result_folder(path: &Path) -> ResultFolder<'_> {
    ResultFolder { path, outputs: &FILES }
}

/// Writes each of [`FILES`] into `folder`. The plots show `focus`.
pub fn write_all(results: &Results, focus: &Focus, folder: &Path) -> Result<()> {
    type Writer<'a> = &'a (dyn Fn(&mut dyn std::io::Write) -> std::io::Result<()> + Sync);
    let (tables, by_workload) =
        rayon::join(|| fronts::tables(results), || by_workload::tables(results));
    let writers: [Writer; FILES.len()] = [
        &|out| data::write_csv(results, out),
        &|out| data::write_json(results, out),
        &|out| plot::write_svg(results, focus, out),
        &|out| plot::write_png(results, focus, out),
        &|out| plot::write_pdf(results, focus, out),
        &|out| page::write(results, out),
        &|out| tables.iter().try_for_each(|it| writeln!(out, "{}", it.markdown())),
        &|out| latex::write(&tables, out),
        &|out| by_workload.iter().try_for_each(|it| writeln!(out, "{}", it.markdown())),
        &|out| latex::write(&by_workload, out),
    ];
    let write = |(name, writer)| write_file(&folder.join(name), writer);
    let written: Vec<_> = FILES.into_par_iter().zip(writers).with_max_len(1).map(write).collect();
    written.into_iter().collect()
}

#[cfg(test)]
mod tests;
