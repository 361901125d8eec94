//! Source and disassembly, with the cycles and the stalls of each line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use coresweep_program::SourceLine;
use coresweep_sim::{ProfileRow, Tally};
use coresweep_source::{count, share};

use super::markup::{bar, number, stalls, table, text};
use crate::{Profile, Sources};

const MOST_INSTRUCTIONS: usize = 5000;
/// Of those that took cycles.
const MOST_LINES: usize = 2000;
/// Around each of them.
const CONTEXT_LINES: u32 = 3;
const MOST_LINE_CHARACTERS: usize = 240;

pub struct Listing<'a> {
    profile: &'a Profile,
    rows: &'a [ProfileRow],
    cycles: u64,
    /// The costliest first, each with the numbers of its rows that are shown.
    functions: Vec<(&'a str, Vec<usize>)>,
    shown: BTreeSet<u32>,
    files: BTreeMap<&'a str, File>,
}

#[derive(Default)]
struct File {
    cycles: u64,
    /// Those that are shown, each with the cycles and the address of its costliest instruction.
    lines: BTreeMap<u32, (Tally, (u64, u32))>,
    /// None if it was not found.
    text: Option<Vec<String>>,
}

/// The numbers of the costliest, in order.
fn costliest(cycles: impl Iterator<Item = u64>, most: usize) -> BTreeSet<usize> {
    let mut all = Vec::from_iter(cycles.enumerate());
    all.sort_by_key(|it| Reverse(it.1));
    all.into_iter().take(most).map(|it| it.0).collect()
}

fn left_out(all: usize, most: usize, noun: &str) -> String {
    match all.saturating_sub(most) {
        0 => String::new(),
        rest => format!(
            "<p class=note>This leaves out the {} that cost least. <code>--json</code> has all.\n",
            count(rest, noun)
        ),
    }
}

impl File {
    fn line(&self, line: u32) -> Option<&str> {
        Some(self.text.as_ref()?.get((line as usize).checked_sub(1)?)?)
    }
}

impl<'a> Listing<'a> {
    pub fn new(profile: &'a Profile, rows: &'a [ProfileRow], sources: &Sources) -> Listing<'a> {
        let chosen = costliest(rows.iter().map(|it| it.tally().cycles), MOST_INSTRUCTIONS);
        let mut by_name: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &index in &chosen {
            by_name
                .entry(profile.program.function_name(rows[index].address))
                .or_default()
                .push(index);
        }
        let names = profile.tables.functions.iter().map(|it| it.name.as_str());
        let functions = names.filter_map(|name| by_name.remove_entry(name)).collect();

        let mut lines: BTreeMap<&SourceLine, (Tally, (u64, u32))> = BTreeMap::new();
        for (row, line) in
            rows.iter().zip(&profile.lines).filter_map(|(row, it)| Some((row, it.as_ref()?)))
        {
            let (sum, hottest) = lines.entry(line).or_default();
            (*sum, *hottest) =
                (*sum + row.tally(), (row.tally().cycles, row.address).max(*hottest));
        }
        let kept = costliest(lines.values().map(|it| it.0.cycles), MOST_LINES);
        let mut files: BTreeMap<&str, File> = BTreeMap::new();
        for (index, (line, figures)) in lines.into_iter().enumerate() {
            let file = files.entry(&line.file).or_default();
            file.cycles += figures.0.cycles;
            file.lines.extend(kept.contains(&index).then_some((line.line, figures)));
        }
        files.retain(|_, it| !it.lines.is_empty());
        for (name, file) in &mut files {
            let shortened = |it: &str| String::from_iter(it.chars().take(MOST_LINE_CHARACTERS));
            file.text = sources.read(name).map(|it| it.text.lines().map(shortened).collect());
        }
        let shown = chosen.iter().map(|&it| rows[it].address).collect();
        let cycles = profile.tables.functions.iter().map(|it| it.cycles).sum();
        Listing { profile, rows, cycles, functions, shown, files }
    }

    /// Makes some markup a link to an instruction, if that is shown.
    pub fn link(&self, address: u32, html: &str) -> String {
        match self.shown.contains(&address) {
            true => format!("<a href=#i{address:08x}>{html}</a>"),
            false => html.into(),
        }
    }

    pub fn link_to_function(&self, name: &str) -> String {
        match self.functions.iter().position(|it| it.0 == name) {
            Some(index) => format!("<a href=#f{index}>{}</a>", text(name)),
            None => text(name).into(),
        }
    }

    /// Such as `main.c:12`.
    pub fn place_of(&self, address: u32) -> Option<String> {
        let index = self.rows.binary_search_by_key(&address, |it| it.address).ok()?;
        let SourceLine { file, line } = self.profile.lines.get(index)?.as_ref()?;
        Some(format!("{}:{line}", Path::new(file).file_name().unwrap_or_default().display()))
    }

    fn figures(&self, tally: &Tally, longest: u64) -> String {
        let (cycles, share) = (number(tally.cycles), share(tally.cycles, self.cycles));
        format!("<td class=n>{cycles}<td class=\"n share\">{share}{}", bar(tally, longest))
    }

    pub fn source(&self) -> String {
        if self.files.is_empty() {
            return "<p class=note>The program has no source lines. Build it with <code>-g</code> to see them.\n".into();
        }
        let longest = self
            .files
            .values()
            .flat_map(|it| it.lines.values())
            .map(|it| it.0.cycles)
            .max()
            .unwrap_or(0);
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|it| Reverse(it.1.cycles));
        let all = self.profile.tables.lines.iter().filter(|it| it.name.contains(':')).count();
        let files = files.into_iter().map(|(name, file)| self.file(name, file, longest));
        left_out(all, MOST_LINES, "line") + &String::from_iter(files)
    }

    fn file(&self, name: &str, file: &File, longest: u64) -> String {
        let around =
            |&line: &u32| line.saturating_sub(CONTEXT_LINES)..=line.saturating_add(CONTEXT_LINES);
        let context = file.lines.keys().flat_map(around).filter(|&it| file.line(it).is_some());
        let (mut rows, mut last) = (String::new(), None);
        for line in BTreeSet::from_iter(context.chain(file.lines.keys().copied())) {
            let is_apart =
                last.replace(line).is_some_and(|it| it + 1 < line) && file.text.is_some();
            let (class, code) =
                (if is_apart { " class=apart" } else { "" }, text(file.line(line).unwrap_or("")));
            rows += &match file.lines.get(&line) {
                Some((tally, (_, address))) => format!(
                    "<tr{class}>{}<td class=\"n at\">{}<td class=code>{code}<td class=why>{}\n",
                    self.figures(tally, longest),
                    self.link(*address, &line.to_string()),
                    stalls(tally.causes()),
                ),
                None => format!(
                    "<tr{class}><td><td><td class=\"n at\">{line}<td class=\"code idle\">{code}<td class=why>\n"
                ),
            };
        }
        let note = match &file.text {
            None => {
                "<p class=note>This file was not found beside the program or in the current folder. Name its folder with <code>--sources DIR</code>.\n"
            }
            Some(_) if file.lines.keys().any(|&it| file.line(it).is_none()) => {
                "<p class=note>This file lacks some of the program's lines, so it has changed since the build.\n"
            }
            Some(_) => "",
        };
        let table =
            table(name, "listing", &["#cycles", "#share", "#line", "source", "stalls"], &rows);
        format!(
            "<h3>{} <small>{}</small></h3>\n{note}{table}",
            text(name),
            share(file.cycles, self.cycles)
        )
    }

    pub fn disassembly(&self) -> String {
        let longest = self.profile.tables.addresses.first().map_or(0, |it| it.cycles);
        let function = |(index, (name, own)): (usize, &(&str, Vec<usize>))| {
            let headings = ["#cycles", "#share", "#runs", "instruction", "stalls"];
            let table = table(name, "listing", &headings, &self.instructions(own, longest));
            format!("<h3 id=f{index}>{}</h3>\n{table}", text(name))
        };
        let functions = String::from_iter(self.functions.iter().enumerate().map(function));
        left_out(self.rows.len(), MOST_INSTRUCTIONS, "instruction") + &functions
    }

    fn instructions(&self, own: &[usize], longest: u64) -> String {
        let (mut html, mut last_line, mut next) = (String::new(), None, None);
        for &index in own {
            let (row, line) =
                (&self.rows[index], self.profile.lines.get(index).and_then(Option::as_ref));
            let (address, tally) = (row.address, row.tally());
            let is_apart =
                next.replace(address.wrapping_add(row.length)).is_some_and(|it| it != address);
            let mut class = if is_apart { " class=apart" } else { "" };
            if let Some(line) = line.filter(|&it| last_line.replace(it) != Some(it)) {
                let code = self.files.get(line.file.as_str()).and_then(|it| it.line(line.line));
                html += &format!(
                    "<tr{}><td><td><td><td class=\"code origin\"><b>{}</b> {}<td class=why>\n",
                    std::mem::take(&mut class),
                    text(&self.place_of(address).unwrap_or_default()),
                    text(code.unwrap_or("").trim()),
                );
            }
            html += &format!(
                "<tr id=i{address:08x}{class}>{}<td class=\"n at\">{}<td class=code><span class=address>{address:08x}</span> {}<td class=why>{}\n",
                self.figures(&tally, longest),
                number(row.executions),
                text(self.profile.texts.get(&address).map_or("", String::as_str)),
                stalls(tally.causes()),
            );
        }
        html
    }
}
