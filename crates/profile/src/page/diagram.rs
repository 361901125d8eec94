//! A stage diagram: a row for each instruction and a column for each cycle, in blocks that fit a page.

use std::collections::BTreeSet;
use std::rc::Rc;

use coresweep_trace::{Passage, Stretch};

use super::markup::{family, stalls};

const MOST_ROWS: usize = 20;
const MOST_COLUMNS: usize = 30;
/// More cycles than this in which nothing moves are one column.
const MOST_REPEATED: i64 = 3;

/// The first cycle of each column, and the end of the last.
fn columns(rows: &[Rc<Passage>]) -> Vec<i64> {
    let stages = rows.iter().flat_map(|it| &it.stages).flat_map(|it| [it.from, it.to]);
    let stalls = rows.iter().flat_map(|it| &it.stalls).flat_map(|it| [it.from, it.to]);
    let edges = Vec::from_iter(BTreeSet::from_iter(stages.chain(stalls)));
    let starts = edges
        .windows(2)
        .flat_map(|it| it[0]..if it[1] - it[0] > MOST_REPEATED { it[0] + 1 } else { it[1] });
    starts.chain(edges.last().copied()).collect()
}

fn at<T: Copy>(stretches: &[Stretch<T>], cycle: i64) -> Option<T> {
    stretches.iter().find(|it| (it.from..it.to).contains(&cycle)).map(|it| it.what)
}

/// Cycles are counted from the first row's. `label` gives the markup for an address. Rows after
/// the first `own` only show what follows.
pub fn diagram(passages: &[Rc<Passage>], own: usize, label: impl Fn(u32) -> String) -> String {
    let (mut html, mut first) = (String::new(), 0);
    let origin = passages.first().map_or(0, |it| it.booked.from - 1);
    while first < passages.len() {
        let fits = |end: &usize| {
            end - first <= MOST_ROWS && columns(&passages[first..*end]).len() <= MOST_COLUMNS + 1
        };
        let mut end = (first + 2..=passages.len()).take_while(fits).last().unwrap_or(first + 1);
        // The row that follows the round is no use alone.
        end += usize::from(end == own && end < passages.len());
        let columns = columns(&passages[first..end]);
        let heading = |it: &[i64]| match [it[0] - origin, it[1] - 1 - origin] {
            [_, ..1] => "<td>".into(),
            [from, to] if from == to => format!("<th scope=col>{from}"),
            [from, to] => format!("<th scope=col>{}–{to}", from.max(1)),
        };
        html += &format!(
            "<div class=scroll role=region tabindex=0 aria-label=\"Stages of instructions {} to {end}\">\
             <table class=stages>\n<thead><tr><th scope=col>cycle{}\n<tbody>\n",
            first + 1,
            String::from_iter(columns.windows(2).map(heading)),
        );
        for (index, row) in passages.iter().enumerate().take(end).skip(first) {
            let class = if index < own { "" } else { " class=next" };
            let causes = stalls(row.stalls.iter().map(|it| (it.what, (it.to - it.from) as u64)));
            let (label, cells) = (label(row.booked.what), cells(row, &columns));
            html +=
                &format!("<tr{class}><th scope=row>{label}<div class=why>{causes}</div>{cells}\n");
        }
        html += "</table></div>\n";
        first = end;
    }
    html
}

fn cells(row: &Passage, columns: &[i64]) -> String {
    let cell = |column: &[i64]| match (at(&row.stages, column[0]), at(&row.stalls, column[0])) {
        (stage, Some(cause)) => {
            format!("<td class=\"lost {}\" title={cause}>{}", family(cause), stage.unwrap_or("·"))
        }
        (Some(Passage::EXECUTE), None) => format!("<td class=work>{}", Passage::EXECUTE),
        (Some(stage), None) => format!("<td class=stage>{stage}"),
        (None, None) => "<td>".into(),
    };
    columns.windows(2).map(cell).collect()
}
