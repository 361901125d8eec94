//! How far a sweep's figures can be trusted, and on which of its machines.

use coresweep_explore::{Design, Label, Metric, Results};
use indexmap::{IndexMap, IndexSet};

use crate::view::{FrontView, machine_name};

const MOST_NAMED: usize = 2;

pub fn trust_sentence(results: &Results) -> String {
    // The calibrated parameters are named with each point; here they would fill several lines.
    let cycles = labels(results, |design| Some(design.hardware.as_ref()?.cycles_trust.brief()));
    let areas = labels(results, |design| Some(design.hardware.as_ref()?.area_trust.brief()));
    let mut hardware = results.machines.iter().filter_map(|design| design.hardware.as_ref());
    let is_extended = hardware.any(|it| it.cycles_trust.has_extensions);
    // A remark on all the machines must not read as one on the last of several groups.
    let remark = |labels: &str, remark: &str| match labels.contains(';') {
        true => remark.replacen(',', ";", 1),
        false => remark.to_owned(),
    };
    let memories = if results.study.count_memory {
        ", with program and data memory"
    } else {
        ", without program and data memory"
    };
    format!(
        "Cycles: {cycles}{}. Areas: {areas}{}.{}",
        remark(&cycles, if is_extended { Label::AS_DESCRIBED } else { "" }),
        remark(&areas, memories),
        energy_sentence(results).unwrap_or_default(),
    )
}

/// For a small figure: only the labels that its own points have in the figures that it shows.
pub fn brief_trust_sentence(view: FrontView, metrics: [Metric; 2]) -> String {
    let clause = |metric: Metric| {
        let labels = view.distinct().filter_map(|row| metric.trust(row.design.hardware.as_ref()?));
        let labels = Vec::from_iter(IndexSet::<String>::from_iter(labels.map(|it| it.brief())));
        let memories = match (metric, view.results.study.count_memory) {
            (Metric::AreaKge, true) => ", with memories",
            (Metric::AreaKge, false) => ", without memories",
            _ => "",
        };
        let name = metric.definition().name;
        (!labels.is_empty()).then(|| format!("{name}: {}{memories}.", labels.join(" or ")))
    };
    Vec::from_iter(metrics.into_iter().filter_map(clause)).join(" ")
}

fn energy_sentence(results: &Results) -> Option<String> {
    let bases =
        results.machines.iter().filter_map(|design| design.hardware.as_ref()?.energy.as_ref());
    let trust = bases.clone().map(|it| it.trust()).min()?;
    let processes: IndexSet<&str> =
        bases.flat_map(|it| it.named().map(|(_, basis)| &*basis.process)).collect();
    Some(format!(" Energy: {trust} ({}).", Vec::from_iter(processes).join("; ")))
}

/// The label that all the machines have, or else each label with its machines.
pub fn labels(results: &Results, label: impl Fn(&Design) -> Option<String>) -> String {
    let mut groups: IndexMap<String, Vec<&Design>> = IndexMap::new();
    let mut by_core: IndexMap<&str, IndexSet<String>> = IndexMap::new();
    for (label, design) in results.machines.iter().filter_map(|it| Some((label(it)?, it))) {
        by_core.entry(&design.core).or_default().insert(label.clone());
        groups.entry(label).or_default().push(design);
    }
    if groups.len() < 2 {
        return groups.into_keys().collect();
    }
    groups.sort_by(|_, a, _, b| a.len().cmp(&b.len()));
    let name = |design: &&Design| match by_core[&*design.core].len() {
        1 => format!("every {}", results.names.of(&design.core)),
        _ if design.extensions.is_empty() => format!("plain {}", machine_name(results, design)),
        _ => machine_name(results, design),
    };
    let clause = |(index, (label, designs)): (usize, (&String, &Vec<&Design>))| {
        let names: IndexSet<String> = designs.iter().map(name).collect();
        let listed = Vec::from_iter(names.iter().take(MOST_NAMED).cloned()).join(", ");
        match names.len() {
            all if all > 1 && index + 1 == groups.len() => format!("{label} on the others"),
            ..=MOST_NAMED => format!("{label} on {listed}"),
            all => format!("{label} on {listed} and {} more", all - MOST_NAMED),
        }
    };
    Vec::from_iter(groups.iter().enumerate().map(clause)).join("; ")
}
