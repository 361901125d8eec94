//! The counters of an engine that counts by itself. They lie side by side, in pages.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use coresweep_machine::timing::Cause;

use crate::{SiteId, StepId};

const PAGE_LENGTH: usize = 128;

type Page = [AtomicU64; PAGE_LENGTH];

/// What some path through compiled code costs.
#[derive(Clone, Debug, Default)]
pub struct Charge {
    pub steps: Vec<StepId>,
    pub holds: Vec<(SiteId, Cause, u64)>,
}

/// Its place stays valid for as long as it lives.
pub struct Counter {
    page: Arc<Page>,
    index: usize,
}

impl Counter {
    #[inline]
    pub fn cell(&self) -> &AtomicU64 {
        &self.page[self.index % PAGE_LENGTH]
    }

    #[inline]
    pub fn add_one(&self) {
        self.cell().store(self.cell().load(Relaxed) + 1, Relaxed);
    }
}

#[derive(Default)]
pub(crate) struct Counters(Vec<(Arc<Page>, Vec<Charge>)>);

impl Counters {
    pub fn add(&mut self, charge: Charge) -> Counter {
        if self.0.last().is_none_or(|(_, charges)| charges.len() == PAGE_LENGTH) {
            self.0.push((Arc::new([const { AtomicU64::new(0) }; PAGE_LENGTH]), Vec::new()));
        }
        let (page, charges) = self.0.last_mut().expect("one has just been added");
        charges.push(charge);
        Counter { page: page.clone(), index: charges.len() - 1 }
    }

    /// Empties the counters, and drops the pages that no engine uses any more.
    pub fn collect(&mut self, mut book: impl FnMut(&Charge, u64)) {
        self.0.retain(|(page, charges)| {
            for (cell, charge) in page.iter().zip(charges).filter(|it| it.0.load(Relaxed) > 0) {
                book(charge, cell.load(Relaxed));
                cell.store(0, Relaxed);
            }
            Arc::strong_count(page) > 1
        });
    }
}
