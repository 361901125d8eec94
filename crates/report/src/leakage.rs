//! A leakage test as text, as a table of samples and as a plot.

use std::io::{self, Write};

use coresweep_leakage::{Assessment, Leak, Order};
use coresweep_taint::{Instruction, Verdict};

use crate::grid::columns;
use crate::plot::{Figure, LeakagePlot};
use crate::sentences::{place, set_up, verdict};
use crate::text::{count, number, paragraph, printable};

/// A smaller chance of a false alarm is not worth a warning.
const NOTABLE_CHANCE: f64 = 0.01;
/// Further than this above the threshold, chance explains nothing.
const MARGINAL_T: f64 = 1.5;

const UNTESTED_VISITS: &str = "No pass: the program enters the window more often than a trace has \
    room for, so the power of its later visits was not tested. Shorten the inputs, or the `[window]`.";

/// `subject` names the program and the machine. Each table has at most `top` rows.
pub fn summary(subject: &str, assessment: &Assessment, top: usize) -> String {
    let heading = paragraph("", subject) + &paragraph("", &set_up(assessment));
    let mut limits = paragraph("", assessment.blind_spots);
    if assessment.has_untested_visits {
        limits = paragraph("", UNTESTED_VISITS) + "\n" + &limits;
    }
    [heading, power(assessment, top), timing(&assessment.timing, &spread(assessment), top), limits]
        .join("\n")
}

/// What `constant-time` says.
pub fn timing_summary(subject: &str, verdict: &Verdict, top: usize) -> String {
    let instructions = count(verdict.checked_instructions as usize, "instruction");
    let followed = format!("Followed `{}` through {instructions}.", verdict.secrets.join("`, `"));
    paragraph("", subject) + &paragraph("", &followed) + "\n" + &timing(verdict, "", top)
}

pub fn write_svg(subject: &str, assessment: &Assessment, out: &mut dyn Write) -> io::Result<()> {
    LeakagePlot { subject, assessment }.write_svg(out)
}

pub fn write_png(subject: &str, assessment: &Assessment, out: &mut dyn Write) -> io::Result<()> {
    LeakagePlot { subject, assessment }.write_png(out)
}

pub fn write_csv(assessment: &Assessment, out: &mut dyn Write) -> io::Result<()> {
    let Assessment { addresses, means: [fixed, random], t: [first, second], .. } = assessment;
    writeln!(out, "cycle,address,fixed_mean,random_mean,t1,t2")?;
    addresses.iter().enumerate().try_for_each(|(cycle, address)| {
        let [fixed, random, first, second] = [fixed, random, first, second].map(|it| it[cycle]);
        writeln!(out, "{cycle},{address:#010x},{fixed:.4},{random:.4},{first:.4},{second:.4}")
    })
}

fn power(assessment: &Assessment, top: usize) -> String {
    let Assessment { settings, threshold, max_t, false_alarm_chance, .. } = assessment;
    let mut verdict = verdict(assessment, settings.order);
    // The second order is blind to means, so on its own it would pass what is not masked at all.
    if settings.order == Order::Second && assessment.max_t_by_order[0] > *threshold {
        verdict = format!("{} {verdict}", self::verdict(assessment, Order::First));
    }
    let Some(first) = &assessment.first_leak else { return paragraph("", &verdict) };
    let extent = count(assessment.leaking_samples, "cycle");
    let mut text = format!("{verdict} It does so in {extent}, first in {}.", place(first));
    if *false_alarm_chance >= NOTABLE_CHANCE && *max_t < threshold + MARGINAL_T {
        text += &format!(
            " With so many samples, chance alone crosses it in {:.0}% of tests: try another `--seed`.",
            100.0 * false_alarm_chance
        );
    }
    let rows = assessment.leaking_instructions.iter().map(|Leak { worst, leaking_samples }| {
        let tick = worst.tick.map_or(String::new(), |tick| tick.to_string());
        let figures =
            [number(worst.t, 1), worst.cycle.to_string(), tick, leaking_samples.to_string()];
        (figures, &worst.instruction)
    });
    paragraph("", &text) + &table(["t", "cycle", "tick", "leaking cycles"], rows, top)
}

fn spread(assessment: &Assessment) -> String {
    let cause = if assessment.timing.constant_time { ", depending on what is public" } else { "" };
    match assessment.window_cycles {
        [fewest, most] if fewest < most => {
            format!(" The window takes from {fewest} to {most} cycles{cause}.")
        }
        _ => String::new(),
    }
}

fn timing(verdict: &Verdict, remark: &str, top: usize) -> String {
    let text = match verdict.constant_time {
        true => {
            "Constant time: the secret reaches no branch, no address and no operand that decides a duration."
        }
        false => "Not constant-time: the secret reaches what is listed here.",
    };
    let rows = verdict
        .dependences
        .iter()
        .map(|it| ([it.kind.name().to_owned(), number(it.times as f64, 0)], &it.instruction));
    paragraph("", &format!("{text}{remark}")) + &table(["what", "times"], rows, top)
}

/// Some columns, aligned to the right, and after them an instruction.
fn table<'a, const N: usize>(
    headings: [&str; N],
    rows: impl ExactSizeIterator<Item = ([String; N], &'a Instruction)>,
    top: usize,
) -> String {
    let left_out = rows.len().saturating_sub(top);
    if rows.len() == left_out {
        return String::new();
    }
    let headings = headings.into_iter().chain(["address", "instruction", "function"]);
    let mut table = vec![Vec::from_iter(headings.map(String::from))];
    for (cells, Instruction { address, function, text, line }) in rows.take(top) {
        let line = line.as_ref().map_or(String::new(), |line| format!(" ({line})"));
        let place =
            [format!("{address:08x}"), printable(text), printable(&format!("{function}{line}"))];
        table.push([&cells[..], &place].concat());
    }
    let rest = if left_out > 0 { format!("({left_out} more)\n") } else { String::new() };
    format!("\n{}\n{rest}", columns(table, &Vec::from_iter(0..N)))
}
