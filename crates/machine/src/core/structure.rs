//! What a core's keys say of its hardware, as its area and its clock need to know it.

use std::collections::HashMap;

use coresweep_spec::LoanTerms;

use super::Core;
use crate::timing::class::Class;
use coresweep_core_file::{Memory, PipelineKind};

/// The cycles that a class's operands add to it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Extra {
    pub mean: f64,
    pub worst: f64,
}

/// For each class that one of the core's own instructions has.
pub(crate) type Extras = HashMap<String, Extra>;

pub(crate) struct Structure<'a> {
    pub core: &'a Core,
    /// Finding them takes time, so they are left out where the keys say enough.
    pub extras: Option<&'a Extras>,
}

impl Structure<'_> {
    pub fn class(&self, name: &str) -> &Class {
        &self.core.pipeline.classes[name]
    }

    pub fn extra(&self, class: &str) -> Extra {
        self.extras.and_then(|all| all.get(class)).copied().unwrap_or_default()
    }

    /// The class of a unit, such as the divider, if the core has that unit.
    pub fn unit(&self, class: &str) -> Option<&Class> {
        let is_timed = || self.core.timed_classes.iter().any(|name| name == class);
        let is_there = self.extras.map_or_else(is_timed, |all| all.contains_key(class));
        is_there.then(|| self.class(class))
    }

    /// What borrowing its multiplier adds to an extension's operation.
    pub fn loan_terms(&self) -> LoanTerms {
        let (name, plain) = (&self.core.name, self.class("alu"));
        let terms = |class: &str| match self.unit(class) {
            None => Err(format!(
                "`{name}` has no instruction of the class `{class}`, so it cannot lend this"
            )),
            Some(it) if it.busy > 0 || it.extra.is_some() => Err(format!(
                "the multiplier of `{name}` cannot be lent, since its time is not fixed"
            )),
            Some(it) => {
                Ok((it.cycles + it.latency - plain.cycles - plain.latency).max(0).unsigned_abs())
            }
        };
        ["mul", "mulh"].into_iter().map(|class| (class, terms(class))).collect()
    }

    pub fn is_overlapped(&self) -> bool {
        self.core.pipeline.rules.kind != PipelineKind::Sequential
    }
}

impl Core {
    /// Whether the two differ in nothing but the sizes, wait states and regions of their memory.
    pub(super) fn has_logic_of(&self, other: &Core) -> bool {
        let (a, b) = (&self.pipeline, &other.pipeline);
        let inside = |it: &Memory| (it.misaligned, it.present_caches().map(|it| it.cloned()));
        self.has_isa_of(other)
            && (self.ports.read, self.ports.write) == (other.ports.read, other.ports.write)
            && (&a.classes, &a.rules, &a.fetch, &a.predictor)
                == (&b.classes, &b.rules, &b.fetch, &b.predictor)
            && inside(&self.memory) == inside(&other.memory)
    }

    pub(crate) fn has_isa_of(&self, other: &Core) -> bool {
        self.isa.iter().map(|it| &it.text).eq(other.isa.iter().map(|it| &it.text))
    }
}
