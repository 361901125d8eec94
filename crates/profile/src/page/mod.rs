//! A profile as one HTML file, without a script and without a request.

mod diagram;
mod listing;
mod markup;

use coresweep_machine::timing::{Cause, Shape};
use coresweep_machine::{Machine, core_schema};
use coresweep_sim::Tally;
use coresweep_source::{count, share};
use coresweep_trace::Passage;
use coresweep_workload::Measurement;

use crate::loops::{HotLoop, LONGEST_ROUND};
use crate::{FOLLOWED_INSTRUCTIONS, Profile, Row, Sources};
use diagram::diagram;
use listing::Listing;
use markup::{bar, family, number, table, text};

const STYLE: &str = include_str!("page.css");
const MOST_FUNCTIONS: usize = 200;

pub struct Page<'a> {
    /// The program and the machine.
    pub title: &'a str,
    pub machine: &'a Machine,
    pub measured: &'a Measurement,
    pub profile: &'a Profile,
}

impl Page<'_> {
    pub fn html(&self, sources: &Sources) -> String {
        let listing = Listing::new(self.profile, &self.measured.profile, sources);
        let sections = [
            ("causes", "Causes", self.causes()),
            ("loop", "Hottest loop", self.hottest_loop(&listing)),
            ("functions", "Functions", self.functions(&listing)),
            ("mix", "Instruction mix", self.mix()),
            ("source", "Source", listing.source()),
            ("disassembly", "Disassembly", listing.disassembly()),
        ];
        let links = String::from_iter(
            sections.iter().map(|(id, name, _)| format!("<a href=#{id}>{name}</a>\n")),
        );
        let sections = sections.map(|(id, name, html)| {
            format!("<section id={id}>\n<h2>{name}</h2>\n{html}</section>\n")
        });
        let title = text(self.title);
        format!(
            "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n\
             <meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\">\n\
             <meta name=viewport content=\"width=device-width, initial-scale=1\">\n<link rel=icon href=\"data:,\">\n\
             <title>Profile of {title}</title>\n<style>\n{STYLE}</style>\n\
             <header>\n<h1>{title}</h1>\n{}</header>\n<nav aria-label=Sections>\n{links}</nav>\n<main>\n{}</main>\n",
            self.summary(),
            sections.concat(),
        )
    }

    fn summary(&self) -> String {
        let Tally { cycles, instructions, .. } = self.measured.region;
        let runs = match self.measured.cases.len() {
            0 | 1 => String::new(),
            runs => format!(" in {runs} runs"),
        };
        let failure = self
            .measured
            .error()
            .map(|it| format!("<p class=note>The run has failed: {}.\n", text(it.title())));
        format!(
            "<p><b>{}</b> cycles for <b>{}</b> instructions{runs}, or {:.2} each. Timing: {}.\n{}",
            number(cycles),
            number(instructions),
            cycles as f64 / instructions.max(1) as f64,
            text(&self.machine.cycles_trust().to_string()),
            failure.unwrap_or_default(),
        )
    }

    fn causes(&self) -> String {
        let (all, schema) = (&self.measured.region, core_schema());
        // The schema has each one's meaning, as the manual does.
        let meaning = |cause: Cause| {
            let mut choices = schema.pointer("/definitions/Cause/oneOf")?.as_array()?.iter();
            choices.find(|it| it["const"] == cause.to_string())?["description"].as_str()
        };
        let stall = |(cause, cycles): (Cause, u64)| {
            (cause.to_string(), cycles, family(cause), meaning(cause).unwrap_or(""))
        };
        let stalls = all.causes().into_iter().map(stall);
        let work =
            ("instructions".into(), all.instructions, "work", "One cycle for each that retires.");
        let row = |(name, cycles, class, meaning): (String, u64, &str, &str)| {
            let (share, cycles, meaning) =
                (share(cycles, all.cycles), number(cycles), text(meaning).replace('`', ""));
            format!(
                "<tr><td class=n>{cycles}<td class=n>{share}<td><span class=\"chip {class}\">{name}</span><td>{meaning}\n"
            )
        };
        let rows = String::from_iter([work].into_iter().chain(stalls).map(row));
        let table = table("Causes", "causes", &["#cycles", "#share", "cause", "meaning"], &rows);
        format!("<p class=whole>{}\n{table}", bar(all, all.cycles))
    }

    fn hottest_loop(&self, listing: &Listing) -> String {
        let Some(loops) = &self.profile.loops else { return String::new() };
        let label = |address: u32| {
            let own = text(self.profile.texts.get(&address).map_or("", String::as_str));
            listing.link(address, &format!("<span class=address>{address:08x}</span> {own}"))
        };
        let Some(HotLoop { ends: [head, jump], round }) = loops.hottest(&self.measured.profile)
        else {
            let more = if self.profile.tables.calls_followed {
                ""
            } else {
                " Only samples were watched: <code>--calls</code> watches all."
            };
            return format!(
                "<p>No loop of up to {} instructions was seen to go round.{more} These are the first instructions.\n{}{}",
                number(LONGEST_ROUND as u64),
                diagram(&loops.first, loops.first.len(), label),
                self.legend(),
            );
        };
        let is_own =
            |address: u32| round.addresses.binary_search_by_key(&address, |it| it.0).is_ok();
        let own = self.measured.profile.iter().filter(|it| is_own(it.address));
        let cycles = own.map(|it| it.tally().cycles).sum();
        let place = listing.place_of(jump).map(|it| format!(", at {}", text(&it)));
        let extent = match round.passages.len() {
            drawn if drawn > round.instructions => "The faint row begins the next round.".into(),
            drawn => format!("The first {drawn} are drawn."),
        };
        format!(
            "<p>In {}{}, from {} to {}. Its instructions take <b>{}</b> of all cycles. \
             Its usual round is <b>{}</b> for <b>{}</b>. {extent}\n{}{}",
            listing.link_to_function(self.profile.program.function_name(head)),
            place.unwrap_or_default(),
            listing.link(head, &format!("{head:08x}")),
            listing.link(jump, &format!("{jump:08x}")),
            share(cycles, self.measured.region.cycles),
            count(round.cycles, "cycle"),
            count(round.instructions, "instruction"),
            diagram(&round.passages, round.instructions, label),
            self.legend(),
        )
    }

    fn legend(&self) -> String {
        let Shape { front, back } = self.machine.core.pipeline.shape();
        let meaning = |stage: &&str| match stage.chars().next() {
            Some('F') => format!("<b>{stage}</b> fetch"),
            Some('D') => format!("<b>{stage}</b> decode"),
            Some('M') => format!("<b>{stage}</b> memory"),
            Some('W') => format!("<b>{stage}</b> write-back"),
            _ => format!("<b>{stage}</b> execute"),
        };
        let stages =
            Vec::from_iter(front.iter().chain([&Passage::EXECUTE]).chain(back).map(meaning));
        format!(
            "<p class=legend>{}. In each cycle, one instruction does its work <span class=\"key work\">X</span> \
             or one loses the cycle <span class=\"key lost hazard\">·</span>, for the cause under its text. \
             The timing model gives those cycles, and when an instruction enters and leaves execute. \
             The stages around that are drawn by convention, and instructions that are fetched and then dropped are not drawn.\n",
            stages.join(", "),
        )
    }

    fn functions(&self, listing: &Listing) -> String {
        let (tables, all) = (&self.profile.tables, self.measured.region.cycles);
        let row = |row: &Row| {
            let calls = row.inclusive_cycles.zip(row.calls);
            let calls = calls.map(|(cycles, calls)| {
                format!("<td class=n>{}<td class=n>{}", number(cycles), number(calls))
            });
            format!(
                "<tr><td class=n>{}<td class=n>{}{}<td class=name>{}\n",
                number(row.cycles),
                share(row.cycles, all),
                calls.unwrap_or_default(),
                listing.link_to_function(&row.name),
            )
        };
        let rows = String::from_iter(tables.functions.iter().take(MOST_FUNCTIONS).map(row));
        let (headings, mut note): (&[&str], _) = match tables.calls_followed {
            true => (
                &["#own cycles", "#share", "#inclusive", "#calls", "function"],
                "Inclusive cycles are those from a call until it returns, without interrupts."
                    .to_owned(),
            ),
            false => (
                &["#own cycles", "#share", "function"],
                format!(
                    "Calls and inclusive cycles are left out, since the run has more than {} instructions. Add <code>--calls</code> for them.",
                    number(FOLLOWED_INSTRUCTIONS),
                ),
            ),
        };
        if tables.functions.len() > MOST_FUNCTIONS {
            note +=
                &format!(" These are the first {MOST_FUNCTIONS} of {}.", tables.functions.len());
        }
        format!("{}<p class=legend>{note}\n", table("Functions", "figures", headings, &rows))
    }

    fn mix(&self) -> String {
        let rows = self.profile.tables.mix.iter().map(|class| {
            let own = class.mnemonics.iter().map(|(name, &times)| {
                format!("<code>{}</code>&nbsp;{}", text(name), number(times))
            });
            format!(
                "<tr><td class=n>{}<td class=n>{}<td>{}<td>{}\n",
                number(class.instructions),
                share(class.instructions, self.measured.region.instructions),
                text(&class.name),
                Vec::from_iter(own).join(", "),
            )
        });
        table(
            "Instruction mix",
            "figures",
            &["#count", "#share", "class", "mnemonics"],
            &String::from_iter(rows),
        )
    }
}
