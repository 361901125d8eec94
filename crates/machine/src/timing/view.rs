//! The timing of addresses that show the same memory as others, past the caches.

use std::ops::Range;

use coresweep_ir::View;

use super::Pipeline;
use coresweep_core_file::Region;

impl Pipeline {
    /// A region's wait states hold at both addresses of its memory, unless the other has a region
    /// of its own. Nothing in the view is cached.
    pub(crate) fn with_uncached_view(mut self, view: View) -> Pipeline {
        let given: Vec<Region> = self.memory.regions.values().cloned().collect();
        if given.is_empty() && self.memory.caches().iter().all(|(_, cache)| !cache.is_present()) {
            return self;
        }
        let parts = |within: Range<u64>, moved_to: u64, cached: Option<bool>| {
            given.iter().filter_map(move |region| {
                let start = within.start.max(region.start.into());
                let end = within.end.min(u64::from(region.start) + u64::from(region.bytes));
                (start < end).then(|| Region {
                    start: (start - within.start + moved_to) as u32,
                    bytes: (end - start) as u32,
                    cached: cached.or(region.cached),
                    ..region.clone()
                })
            })
        };
        let (start, bytes) = (view.start as u32, view.length as u32);
        // The first region that holds an address decides.
        let regions = parts(view.own(), view.start, Some(false))
            .chain(parts(view.shown(), view.start, Some(false)))
            .chain([Region { start, bytes, cached: Some(false), ..Region::default() }])
            .chain(given.iter().cloned())
            .chain(parts(view.own(), view.of, None));
        self.memory.regions = regions.enumerate().map(|(n, it)| (n.to_string(), it)).collect();
        self
    }
}
