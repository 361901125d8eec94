//! The area of a core: the figures in its file, and the storage that its settings imply.

use coresweep_source::Result;
use serde::Serialize;

use super::Trust;
use super::format::{CacheKeys, CoreFile, PredictorKeys, PredictorKind};
use super::keys::Keys;

/// The line through the IHP SG13G2 single-port macros of 2 KiB and 16 KiB.
const SRAM_MACRO_GE: f64 = 2900.0;
const SRAM_BIT_GE: f64 = 0.49;
/// A synthesised register file of flip-flops, with its multiplexers.
const REGISTER_BIT_GE: f64 = 11.4;
/// An XOR gate, and a share of the tree behind it.
const COMPARATOR_BIT_GE: f64 = 2.5;
/// The library's cell for one bit of two inputs.
pub const MULTIPLEXER_GE: f64 = 7.0 / 3.0;
const ADDER_BIT_GE: f64 = 7.0;
const ADDRESS_BITS: f64 = 32.0;
const MOST_KGE: f64 = 1e6;

#[derive(Clone, Debug, Serialize)]
pub struct Area {
    /// The sum of the parts.
    pub kge: f64,
    /// That of the least trusted part.
    pub trust: Trust,
    /// That of the first part.
    pub source: String,
    /// The core proper first.
    pub parts: Vec<AreaPart>,
}

#[derive(Clone, Debug, Serialize)]
pub struct AreaPart {
    pub name: String,
    pub kge: f64,
    pub trust: Trust,
    pub source: String,
}

impl Area {
    pub(super) fn new(file: &CoreFile, keys: &Keys, kge: f64) -> Result<Area> {
        let part = |name: &str, path: &[&str], kge, trust, source: &String| {
            if !(0.0..=MOST_KGE).contains(&kge) {
                let title = format!("`{}` is not an area", path.join("."));
                return Err(keys.error(path, title, format!("give kGE from 0 to {MOST_KGE}")));
            }
            Ok(AreaPart { name: name.to_owned(), kge, trust, source: source.clone() })
        };
        let area = &file.area;
        let mut parts = vec![part("core", &["area", "kge"], kge, area.trust, &area.source)?];
        for (name, given) in &area.parts {
            let path = ["area", "parts", name, "kge"];
            parts.push(part(name, &path, given.kge, given.trust, &given.source)?);
        }
        let caches = file.memory.caches().into_iter().filter(|(_, cache)| cache.is_present());
        parts.extend(caches.map(|(name, keys)| cache(name, keys)));
        parts.extend(predictor(&file.predictor));
        parts.extend(regions(file));
        Ok(Area {
            kge: parts.iter().map(|part| part.kge).sum(),
            trust: parts.iter().map(|part| part.trust).min().unwrap_or_default(),
            source: area.source.clone(),
            parts,
        })
    }

    /// Accounts for a register file with more bits than the core's own, or fewer.
    pub(crate) fn change_registers(&mut self, more_bits: f64) {
        if more_bits != 0.0 {
            let source =
                "the change in its register file, as flip-flops (11.4 GE a bit, synthesised)";
            let ge = (more_bits * REGISTER_BIT_GE).max(-1000.0 * self.kge);
            let part = estimate("registers", ge, source);
            (self.kge, self.trust) = (self.kge + part.kge, part.trust);
            self.parts.push(part);
        }
    }
}

fn estimate(name: &str, ge: f64, source: &str) -> AreaPart {
    let (name, source) = (name.to_owned(), source.to_owned());
    AreaPart { name, kge: ge / 1000.0, trust: Trust::Estimated, source }
}

/// The area of a table, built in whichever way is smaller.
fn storage(bits: f64) -> f64 {
    (SRAM_MACRO_GE + bits * SRAM_BIT_GE).min(bits * REGISTER_BIT_GE)
}

fn cache(name: &str, cache: &CacheKeys) -> AreaPart {
    const STATUS_BITS: f64 = 2.0;
    let (bytes, ways) = (f64::from(cache.bytes.get()), f64::from(cache.ways.get()));
    let sets = f64::from(cache.lines()) / ways;
    let tag_bits = ADDRESS_BITS - (bytes / ways).log2();
    let way = storage(8.0 * bytes / ways)
        + storage(sets * (tag_bits + STATUS_BITS + ways.log2()))
        + tag_bits * COMPARATOR_BIT_GE
        + 32.0 * MULTIPLEXER_GE;
    let source = "data and tags of each way as SRAM (2.9 kGE and 0.49 GE a bit, from the IHP SG13G2 \
                  data sheets) or flip-flops (11.4 GE a bit), with comparators; no controller";
    estimate(name, ways * way, source)
}

fn predictor(keys: &PredictorKeys) -> Option<AreaPart> {
    let next_address = ADDRESS_BITS * MULTIPLEXER_GE;
    match keys.kind {
        PredictorKind::None => None,
        PredictorKind::Static => {
            let source = "a target adder (7 GE a bit, synthesised) and an address multiplexer";
            Some(estimate("predictor", ADDRESS_BITS * ADDER_BIT_GE + next_address, source))
        }
        PredictorKind::Bimodal => {
            let targets = f64::from(keys.targets.get());
            let tag_bits = ADDRESS_BITS - 1.0 - targets.log2();
            // An entry has a target without its lowest bit, a tag, and a bit each for valid and kind.
            let ge = storage(2.0 * f64::from(keys.counters.get()))
                + storage(targets * (ADDRESS_BITS + 1.0 + tag_bits))
                + tag_bits * COMPARATOR_BIT_GE
                + next_address;
            let source = "counters and targets as flip-flops (11.4 GE a bit, synthesised) or SRAM, \
                          a comparator and an address multiplexer";
            Some(estimate("predictor", ge, source))
        }
    }
}

/// What tells the regions apart and counts out their wait states.
fn regions(file: &CoreFile) -> Option<AreaPart> {
    let memory = &file.memory;
    let longest = memory.all_ports().map(|port| port.data_wait.max(port.fetch_wait)).max()?;
    let counter = f64::from(i32::BITS - longest.leading_zeros()) * (REGISTER_BIT_GE + ADDER_BIT_GE);
    let compared = |bytes: u32| ADDRESS_BITS - f64::from(bytes.trailing_zeros());
    let compared: f64 = memory.regions.values().map(|region| compared(region.bytes)).sum();
    let source = "for each of the two ports, an address comparator for each region (2.5 GE a bit) \
                  and a counter of wait states; not the memories";
    let ge = 2.0 * (compared * COMPARATOR_BIT_GE + counter);
    (!memory.regions.is_empty()).then(|| estimate("regions", ge, source))
}
