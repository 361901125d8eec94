//! Finds the decoded instructions at an address. Neighbouring code is found in neighbouring memory,
//! which is what keeps a large program quick.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use crate::SiteId;

/// A cell is for two addresses, since few instructions begin at odd ones.
const CELL_SHIFT: u32 = 1;
const PAGE_SHIFT: u32 = 10;
const PAGE_CELLS: usize = 1 << (PAGE_SHIFT - CELL_SHIFT);
const RECENT_PAGES: usize = 256;
const NONE: u32 = u32::MAX;

pub struct Sites {
    /// The index of each page's first cell, and some of those again by the low bits of the page.
    pages: BTreeMap<u32, u32>,
    recent: [(u32, u32); RECENT_PAGES],
    /// Each has the first of a list of sites.
    cells: Vec<u32>,
    /// By site, the next in its list.
    others: Vec<u32>,
}

impl Default for Sites {
    fn default() -> Sites {
        let recent = [(NONE, 0); RECENT_PAGES];
        Sites { pages: BTreeMap::new(), recent, cells: Vec::new(), others: Vec::new() }
    }
}

impl Sites {
    #[inline]
    fn cell(&self, pc: u32) -> Option<usize> {
        let page = pc >> PAGE_SHIFT;
        let first = match self.recent[page as usize % RECENT_PAGES] {
            (recent, first) if recent == page => first,
            _ => *self.pages.get(&page)?,
        };
        Some(first as usize + (pc >> CELL_SHIFT) as usize % PAGE_CELLS)
    }

    #[inline]
    fn list(&self, first: u32) -> impl Iterator<Item = SiteId> {
        let (mut site, mut is_first) = (first, true);
        // Most searches end at the first, and then never touch `others`.
        std::iter::from_fn(move || {
            if !std::mem::take(&mut is_first) {
                site = *self.others.get(site as usize)?;
            }
            (site != NONE).then_some(SiteId(site))
        })
    }

    /// Those at the address, and perhaps some next to it.
    #[inline]
    pub fn near(&self, pc: u32) -> impl Iterator<Item = SiteId> {
        self.list(self.cell(pc).map_or(NONE, |cell| self.cells[cell]))
    }

    /// Likewise for some addresses, from the last down.
    pub fn down_through(&self, addresses: RangeInclusive<u32>) -> impl Iterator<Item = SiteId> {
        let (first, last) = addresses.into_inner();
        let pages = self.pages.range(first >> PAGE_SHIFT..=last >> PAGE_SHIFT).rev();
        pages.flat_map(move |(&page, &cells)| {
            let (start, end) = (page << PAGE_SHIFT, page << PAGE_SHIFT | ((1 << PAGE_SHIFT) - 1));
            let [low, high] =
                [first.max(start), last.min(end)].map(|it| (it - start) >> CELL_SHIFT);
            (low..=high).rev().flat_map(move |cell| self.list(self.cells[(cells + cell) as usize]))
        })
    }

    /// Sites must be added in the order of their numbers.
    pub fn add(&mut self, pc: u32, site: SiteId) {
        let page = pc >> PAGE_SHIFT;
        let first = *self.pages.entry(page).or_insert_with(|| {
            self.cells.resize(self.cells.len() + PAGE_CELLS, NONE);
            (self.cells.len() - PAGE_CELLS) as u32
        });
        self.recent[page as usize % RECENT_PAGES] = (page, first);
        let cell = self.cell(pc).expect("its page is there");
        self.others.push(std::mem::replace(&mut self.cells[cell], site.0));
    }

    pub fn remove(&mut self, pc: u32, site: SiteId) {
        let before = self.near(pc).take_while(|&it| it != site).last();
        let after = self.others[site.index()];
        match (before, self.cell(pc)) {
            (Some(before), _) => self.others[before.index()] = after,
            (None, Some(cell)) => self.cells[cell] = after,
            (None, None) => {}
        }
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }
}
