//! What the parts of the page share. All text from a program or a user goes through [`text`].

use std::borrow::Cow;

use coresweep_machine::timing::Cause;
use coresweep_sim::Tally;
use coresweep_source::share;
pub use coresweep_source::with_commas as number;

/// Safe in an element, and in an attribute within double quotes.
pub fn text(text: &str) -> Cow<'_, str> {
    html_escape::encode_double_quoted_attribute(text)
}

/// The class that gives its colour.
pub fn family(cause: Cause) -> &'static str {
    use Cause::*;
    match cause {
        Fetch | MisalignedFetch | InstructionCache => "fetch",
        LoadUse | DataHazard | JumpRegister => "hazard",
        DataMemory | MisalignedData | DataCache | Bus => "memory",
        TakenBranch | Jump | Mispredict | Skip | Fence | Trap | Sleep => "control",
        Execute => "usual",
        Shift | Multiply | Divide | Float | Csr | Extension | UnitBusy => "unit",
    }
}

/// Each cause by name, with its colour and its cycles.
pub fn stalls(causes: impl IntoIterator<Item = (Cause, u64)>) -> String {
    let chip = |(cause, cycles)| {
        format!("<span class=\"chip {}\">{cause} {}</span>", family(cause), number(cycles))
    };
    Vec::from_iter(causes.into_iter().map(chip)).join(" ")
}

/// As wide as its cell for `longest` cycles, and divided by cause.
pub fn bar(tally: &Tally, longest: u64) -> String {
    let stalls = tally.causes().into_iter().map(|(cause, cycles)| (family(cause), cycles));
    let parts = [("work", tally.instructions)].into_iter().chain(stalls).filter(|it| it.1 > 0);
    let part =
        |(class, cycles)| format!("<i class={class} style=width:{}></i>", share(cycles, longest));
    format!("<span class=bar aria-hidden=true>{}</span>", String::from_iter(parts.map(part)))
}

/// Headings that begin with `#` are of numbers.
pub fn table(label: &str, class: &str, headings: &[&str], rows: &str) -> String {
    let heading = |name: &&str| match name.strip_prefix('#') {
        Some(name) => format!("<th scope=col class=n>{name}"),
        None => format!("<th scope=col>{name}"),
    };
    let (label, headings) = (text(label), String::from_iter(headings.iter().map(heading)));
    format!(
        "<table class=\"{class}\" aria-label=\"{label}\">\n<thead><tr>{headings}\n<tbody>\n{rows}</table>\n"
    )
}
