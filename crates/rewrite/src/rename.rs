//! Gives other registers to values that pass only between new instructions. A compiler reuses a
//! register as soon as its own order allows, which is often too soon for the new one.

use crate::lift::Location;
use crate::region::{Place, Region, ValueId};

/// Those that an operand's field can name.
const NAMED: Location = 32;

/// When a register holds a value: from the node that writes it to the last that reads it.
#[derive(Clone, Copy)]
pub struct Life {
    pub written: isize,
    pub read: isize,
}

/// Only registers that the region wrote before are used, so the code around it sees no change.
/// Fails with a value for which none is free.
pub fn rename(region: &Region, lives: &[Option<Life>], floats: &[bool]) -> Result<Region, ValueId> {
    let made = region.values.iter().filter(|it| it.step.is_some());
    let mut pool: Vec<Location> =
        made.filter_map(|it| it.location()).filter(|&it| it < NAMED).collect();
    pool.sort_unstable();
    pool.dedup();
    let mut held: Vec<Vec<Life>> = vec![Vec::new(); 64];
    let all = || {
        region
            .values
            .iter()
            .zip(lives)
            .enumerate()
            .filter_map(|(id, (value, &life))| Some((id, value.location()?, life?)))
    };
    all().filter(|it| !floats[it.0]).for_each(|(_, location, life)| held[location].push(life));
    let mut floating: Vec<_> = all().filter(|it| floats[it.0]).collect();
    floating.sort_by_key(|it| it.2.written);
    let mut renamed = region.clone();
    for (id, own, life) in floating {
        let is_apart = |it: &Life| {
            it.written != life.written && (it.read <= life.written || life.read <= it.written)
        };
        let location = [own]
            .iter()
            .chain(&pool)
            .copied()
            .find(|&it| held[it].iter().all(is_apart))
            .ok_or(id)?;
        held[location].push(life);
        if let Place::Register(own, _) = &mut renamed.values[id].place {
            *own = location;
        }
    }
    Ok(renamed)
}
