//! What both the summary and the plot of a leakage test say.

use crate::text::{count, number};
use coresweep_leakage::{Assessment, Order, Sample, Settings};
use coresweep_taint::Instruction;

pub(crate) fn place(Sample { cycle, tick, instruction, .. }: &Sample) -> String {
    let Instruction { address, function, text, .. } = instruction;
    let tick = tick.map_or(String::new(), |tick| format!(", tick {tick}"));
    format!("cycle {cycle}, `{text}` at {address:08x} in `{function}`{tick}")
}

pub(crate) fn set_up(assessment: &Assessment) -> String {
    let Settings { traces, model, noise, zero_masks, .. } = assessment.settings;
    format!(
        "{} of {}, fixed against random `{}`; {}, noise {noise}, seed {}{}.",
        count(traces, "trace"),
        count(assessment.samples, "cycle"),
        assessment.timing.secrets.join("`, `"),
        model.name(),
        assessment.seed,
        if zero_masks { ", all masks zero" } else { "" },
    )
}

pub(crate) fn verdict(assessment: &Assessment, order: Order) -> String {
    let (t, threshold) = (assessment.max_t_by_order[order.index()], assessment.threshold);
    let (verdict, side) =
        if t > threshold { ("Leaks", "above") } else { ("No leak seen", "within") };
    format!("{verdict} at {}: |t| reaches {}, {side} {threshold}.", order.name(), number(t, 1))
}
