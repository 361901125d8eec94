//! The page's table. Each column is its distinct values, and for each row the index of its own.
//! They are written as they are found, so that memory stays flat.

use std::cell::RefCell;
use std::rc::Rc;

use coresweep_explore::{Hardware, Metric, Ranking, Results};
use rustc_hash::FxHashMap;
use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::columns::{Column, column, detailed_columns};
use crate::view::Row;

/// Further values may be there more than once.
const MOST_REMEMBERED: usize = 1 << 16;

pub struct Columns<'a>(pub &'a Results);

impl Serialize for Columns<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let results = self.0;
        let rankings = [&results.overall, &results.each].map(|it| (it, page_columns(results, it)));
        let mut map = serializer.serialize_map(None)?;
        for (index, column) in rankings[0].1.iter().enumerate() {
            let cells = rankings.iter().flat_map(|(ranking, columns)| {
                Row::all(results, ranking).map(&columns[index].cell)
            });
            map.serialize_entry(&column.name, &Packed::new(cells))?;
        }
        map.end()
    }
}

fn page_columns<'a>(results: &'a Results, ranking: &'a Ranking) -> Vec<Column<'a>> {
    let mut columns = detailed_columns(results, ranking);
    // The items of the energy have a column each.
    columns.retain(|it| it.name != "energy");
    // The files' speed-ups are rounded already.
    for metric in [Metric::Speedup, Metric::TimeSpeedup] {
        let rounded = columns.iter_mut().find(|it| it.name == metric.key());
        *rounded.expect("each figure has one") =
            column(metric.key(), move |row| json!(row.value(metric)));
    }
    let trust = |it: &Hardware| Vec::from_iter(Metric::all().map(|metric| metric.trust(it)));
    columns.extend([
        column("repeats", |row| json!(row.standing.repeat)),
        column("area_items", |row| json!(row.design.hardware.as_ref().map(|it| &it.items))),
        column("trust", move |row| json!(row.design.hardware.as_deref().map(trust))),
    ]);
    columns
}

#[derive(Serialize)]
#[serde(bound = "Values<I>: Serialize")]
struct Packed<I> {
    values: Values<I>,
    /// Filled in while the values are written.
    rows: Rc<RefCell<Vec<u32>>>,
}

struct Values<I> {
    cells: RefCell<I>,
    rows: Rc<RefCell<Vec<u32>>>,
}

impl<I> Packed<I> {
    fn new(cells: I) -> Packed<I> {
        let rows = Rc::<RefCell<Vec<u32>>>::default();
        Packed { values: Values { cells: cells.into(), rows: rows.clone() }, rows }
    }
}

impl<I: Iterator<Item = Value>> Serialize for Values<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (mut values, mut rows) = (serializer.serialize_seq(None)?, self.rows.borrow_mut());
        let (mut known, mut count) = (FxHashMap::default(), 0);
        for value in &mut *self.cells.borrow_mut() {
            rows.push(known.get(&value).copied().unwrap_or(count));
            if rows.last() == Some(&count) {
                values.serialize_element(&value)?;
                if known.len() < MOST_REMEMBERED {
                    known.insert(value, count);
                }
                count += 1;
            }
        }
        values.end()
    }
}
