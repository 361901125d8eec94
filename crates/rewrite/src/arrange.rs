//! Covers a region, and covers it again without each offer that cannot be carried out.

use crate::code::Code;
use crate::cover::{Cover, Offer, cover};
use crate::cut::Cut;
use crate::outcome::Miss;
use crate::region::{Region, Regions, Role};
use crate::schedule::{Registers, Schedule, schedule};

pub struct Arrangement {
    pub cover: Cover,
    pub schedule: Schedule,
    /// The offers that the cover is of, as places in the first list.
    pub kept: Vec<usize>,
    pub refused: Vec<(usize, Miss)>,
}

/// `check` sees each offer that is taken, with the registers that it would have.
pub fn arrange(
    code: &Code,
    region: &Region,
    offers: &[Offer],
    inner_gains: &[i64],
    mut check: impl FnMut(usize, &Region) -> Result<(), Miss>,
) -> Arrangement {
    let (mut kept, mut offers, mut refused) =
        (Vec::from_iter(0..offers.len()), offers.to_vec(), Vec::new());
    loop {
        let cover = cover(region, &offers, inner_gains);
        let attempt = |registers| schedule(code, region, &offers, &cover, registers);
        let ordered = attempt(Registers::Kept).or_else(|_| attempt(Registers::Renamed));
        let checked = ordered.map_err(|it| (it, Miss::Overwritten)).and_then(|schedule| {
            let region = schedule.renamed.as_ref().unwrap_or(region);
            cover
                .taken
                .iter()
                .try_for_each(|&it| check(kept[it], region).map_err(|miss| (it, miss)))?;
            Ok(schedule)
        });
        match checked {
            Ok(schedule) => return Arrangement { cover, schedule, kept, refused },
            Err((offer, miss)) => {
                offers.remove(offer);
                refused.push((kept.remove(offer), miss));
            }
        }
    }
}

/// For each step, what is gained within it if it stays.
pub fn inner_gains(region: &Region, mut gain: impl FnMut(usize) -> i64) -> Vec<i64> {
    let gains = region.steps.iter().map(|step| match &step.role {
        Role::Compound { inner, .. } => inner.iter().map(|&it| gain(it)).sum(),
        _ => 0,
    });
    gains.collect()
}

/// The gain of a region and all within it. Without `code` it is a quick estimate, which takes it
/// that an order will be found.
pub fn gain<'a>(
    code: Option<&Code>,
    regions: &Regions,
    region: usize,
    offers: &dyn Fn(usize) -> Vec<Offer<'a>>,
) -> i64 {
    let own = &regions.all[region];
    let inner = inner_gains(own, |it| gain(code, regions, it, offers));
    let own = match (offers(region), code) {
        (offers, _) if offers.is_empty() => 0,
        (offers, None) => cover(own, &offers, &inner).gain,
        (offers, Some(code)) => arrange(code, own, &offers, &inner, |_, _| Ok(())).cover.gain,
    };
    own + inner.iter().sum::<i64>()
}

/// Whether a cut can be replaced while all around it stays.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prospect {
    Never,
    /// A step overwrites an input too soon, but may itself be replaced.
    WithOthers,
    Alone,
}

pub fn prospect(code: &Code, region: &Region, cut: &Cut) -> Prospect {
    let offers = [Offer { cut, cost: i64::MIN / 4 }];
    let cover = cover(region, &offers, &vec![0; region.steps.len()]);
    let has_order = |registers| {
        !cover.taken.is_empty() && schedule(code, region, &offers, &cover, registers).is_ok()
    };
    if has_order(Registers::Kept) {
        Prospect::Alone
    } else if has_order(Registers::Ignored) {
        Prospect::WithOthers
    } else {
        Prospect::Never
    }
}
