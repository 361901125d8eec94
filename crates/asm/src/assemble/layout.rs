//! Gives each item its address and size.
//!
//! An instruction's size may depend on a distance, and distances on sizes. So everything is laid
//! out with the sizes so far, and assembled again at those addresses, until no size changes.

use coresweep_source::{Error, Result};

use super::encode::encode;
use super::evaluate::{Base, Scope};
use super::grammar::Grammar;
use super::sections::{Code, Content, Item, Section};
use super::symbols::Symbols;
use crate::image::{Kind, PAGE};
use crate::words;

/// From this pass on no instruction shrinks, so that two layouts cannot alternate.
const FIRST_GROWING_PASS: u32 = 8;
const MOST_PASSES: u32 = 64;

/// The sections that are loaded, in the order in which they get their addresses.
pub fn loaded(sections: &[Section]) -> Vec<(usize, Kind)> {
    let kinds = sections.iter().enumerate().filter_map(|(index, it)| Some((index, it.kind?)));
    let mut kinds: Vec<_> = kinds.collect();
    kinds.sort_by_key(|&(_, kind)| kind);
    kinds
}

pub fn lay_out(grammar: &Grammar, symbols: &Symbols, sections: &mut [Section]) -> Result<()> {
    let mut changed = None;
    for pass in 0..MOST_PASSES {
        assign_addresses(grammar, sections);
        let mut scope = Scope::new(grammar, symbols, Some(sections));
        scope.explains = false;
        let items = sections.iter().filter(|it| it.kind.is_some()).flat_map(|it| &it.items);
        let tries = items.filter_map(|item| {
            Some((item.site, measure(&scope, sections, item, pass >= FIRST_GROWING_PASS)?.ok()))
        });
        let tries: Vec<_> = tries.collect();

        changed = None;
        for (site, (size, code)) in tries.iter().filter_map(|(site, it)| Some((site, it.as_ref()?)))
        {
            let item = &mut sections[site.place.section].items[site.place.item];
            if std::mem::replace(&mut item.size, *size) != *size {
                changed = Some(item.statement.clone());
            }
            if let Content::Line(_, known) = &mut item.content {
                known.clone_from(code);
            }
        }
        if changed.is_some() {
            continue;
        }
        let failed = tries.iter().filter(|(_, outcome)| outcome.is_none()).map(|(site, _)| site);
        let Some(site) = failed.min_by_key(|site| site.order) else {
            return Ok(());
        };
        let item = &sections[site.place.section].items[site.place.item];
        let scope = Scope::new(grammar, symbols, Some(sections));
        if let Some(Err(error)) = measure(&scope, sections, item, pass >= FIRST_GROWING_PASS) {
            return Err(item.statement.blame(error));
        }
    }
    let error = Error::new("the size of this depends on itself", "give it a constant size");
    Err(changed.iter().fold(error, |error, statement| statement.blame(error)))
}

fn assign_addresses(grammar: &Grammar, sections: &mut [Section]) {
    let convention = grammar.convention;
    let (mut next, mut in_ram) = (u64::from(convention.code_address), false);
    for (index, kind) in loaded(sections) {
        if kind.is_writable() && !std::mem::replace(&mut in_ram, true) {
            let own_page = next.next_multiple_of(PAGE.into());
            next = convention.harvard.as_ref().map_or(own_page, |it| it.data_address.into());
        }
        let section = &mut sections[index];
        let alignment = section.alignment.max(convention.word_bytes.into());
        let mut address = section.fixed_address.map_or(next.next_multiple_of(alignment), u64::from);
        for item in &mut section.items {
            if let Content::Align { to, most, .. } = item.content {
                item.size =
                    Some(address.wrapping_neg() % to).filter(|&size| size <= most).unwrap_or(0);
            }
            item.address = address;
            address += item.size;
        }
        section.end = address;
        // A section with an address of its own, such as a vector table, leaves the others in place.
        if section.fixed_address.is_none() || matches!(&*section.name, ".text" | ".data") {
            next = address;
        }
    }
}

/// The size and code of an item at its present address, if those can vary.
fn measure(
    scope: &Scope,
    sections: &[Section],
    item: &Item,
    only_grows: bool,
) -> Option<Result<(u64, Code)>> {
    match &item.content {
        Content::Line(line, known) => {
            let least = if only_grows { known.len() } else { 0 };
            let unit = u64::from(words::unit_bytes(scope.grammar.isa));
            let code = encode(scope, line, item.site, item.address as u32, least);
            Some(code.map(|code| (code.len() as u64 / unit, code)))
        }
        Content::Fill { count, is_target, pattern } => {
            Some(scope.value(count, item.site).and_then(|value| {
                let start = sections[item.site.place.section].address_of(0) as i64;
                let count = match (is_target, value.base) {
                    (false, _) => value.number,
                    (true, Base::Near(_)) => value.number.wrapping_sub(item.address as i64),
                    (true, _) => value.number.wrapping_add(start).wrapping_sub(item.address as i64),
                };
                let size = u32::try_from(count).map_err(|_| match is_target {
                    true => Error::new(
                        "`.org` cannot go back, or past the last address",
                        "it counts from the start of the section",
                    ),
                    false => Error::new(format!("{count} is out of range for a count"), "check it"),
                })?;
                Ok((u64::from(size) * pattern.len() as u64, Code::default()))
            }))
        }
        _ => None,
    }
}
