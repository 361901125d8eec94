//! Finds the axes of a build that give one program for all their values, as when a makefile
//! overrides the flags that it is given.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{INPUT_AXIS, Outline, Point};

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct IdleAxis {
    pub axis: String,
    pub workload: String,
    pub variant: String,
}

pub(super) fn find(study: &Outline, points: &[Point]) -> Vec<IdleAxis> {
    let mut idle = Vec::new();
    for axis in study.axes.iter().filter(|axis| !axis.starts_with(INPUT_AXIS)) {
        let mut programs = HashMap::new();
        let mut is_idle: IndexMap<_, bool> = IndexMap::new();
        for point in points.iter().filter(|point| point.options.get(axis).is_some()) {
            let Some(program) = &point.program else { continue };
            let others = point.options.iter().filter(|it| it.0 != axis).map(|it| it.1.to_string());
            let variant = (&point.workload, &point.variant);
            let rest = (variant, point.machine, Vec::from_iter(others));
            if let Some(other) = programs.insert(rest, program) {
                *is_idle.entry(variant).or_insert(true) &= other == program;
            }
        }
        idle.extend(is_idle.into_iter().filter(|it| it.1).map(|((workload, variant), _)| {
            IdleAxis {
                axis: axis.clone(),
                workload: workload.to_string(),
                variant: variant.to_string(),
            }
        }));
    }
    idle
}
