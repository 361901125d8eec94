//! The timing that depends on addresses or on long history, and so lives outside the pipeline's state.
//!
//! An engine books the cycles that these return, and adds them to the instruction's hold.

use std::ops::Range;

use super::{Cache, Cause, Directory, Lines, Pipeline, Predictor};
use coresweep_core_file::Memory;

const DATA_BUS_BYTES: u32 = 4;

/// The parts that a core does not have are `None`, and cost an engine nothing.
#[derive(Clone, Debug, Default)]
pub struct OuterTiming {
    /// The instruction cache.
    pub fetching: Option<Side>,
    /// The data cache, and regions whose wait states differ.
    pub data: Option<Side>,
    pub predictor: Option<Predictor>,
}

/// The way to memory of fetches, or else of loads and stores.
#[derive(Clone, Debug, PartialEq)]
pub struct Side {
    cache: Option<Cache>,
    /// Only the keys that bear on it, so that sides which behave alike are equal.
    memory: Memory,
    /// The wait states that the pipeline books for each load or store. None for fetches, where it
    /// books all that are not the cache's.
    paid_in_pipeline: Option<u32>,
}

/// What an engine needs to time the usual fetch or access at some addresses, without a call.
pub struct Terms<'a> {
    pub addresses: Range<u64>,
    pub cause: Cause,
    pub path: Path<'a>,
}

#[derive(Clone, Copy)]
pub enum Path<'a> {
    Free,
    /// A cache, with what it takes to fill a line or to write one back.
    Cached(&'a Lines, u32),
    /// The caches of a [pool](super::Pool).
    Pooled(&'a [Directory]),
    /// It has to be asked.
    Slow,
}

impl OuterTiming {
    pub(crate) fn new(pipeline: &Pipeline) -> OuterTiming {
        let Pipeline { memory, predictor, fetch, .. } = pipeline;
        let Memory { data_cache, data_wait, instruction_cache, fetch_wait, .. } = Memory::default();
        let cache = Cache::new(&memory.instruction_cache, fetch.word_bytes.get().unsigned_abs());
        let fetching = cache.is_some().then(|| Side {
            cache,
            memory: Memory { data_cache, data_wait, ..memory.clone() },
            paid_in_pipeline: None,
        });
        let (cache, paid) =
            (Cache::new(&memory.data_cache, DATA_BUS_BYTES), memory.pipeline_data_wait());
        let varies = cache.is_some() || memory.all_ports().any(|port| port.data_wait != paid);
        let data = varies.then(|| Side {
            cache,
            memory: Memory { instruction_cache, fetch_wait, ..memory.clone() },
            paid_in_pipeline: Some(paid.unsigned_abs()),
        });
        OuterTiming { fetching, data, predictor: Predictor::new(predictor) }
    }
}

impl Side {
    /// The cycles that one fetch, load or store loses beyond those that the pipeline books.
    #[inline(always)]
    pub fn access(&mut self, address: u32, length: u32, write: bool) -> (Cause, u32) {
        let cause = self.miss_cause();
        match self.transfer_at(address).zip(self.cache.as_mut()) {
            Some((transfer, cache)) => (cause, cache.access(address, length, write, transfer)),
            None => (Cause::DataMemory, self.uncached_cycles(address, length)),
        }
    }

    #[inline]
    pub(super) fn miss_cause(&self) -> Cause {
        if self.paid_in_pipeline.is_some() { Cause::DataCache } else { Cause::InstructionCache }
    }

    /// What it takes to fill the line of an address, if that is cached.
    #[inline(always)]
    pub(super) fn transfer_at(&self, address: u32) -> Option<u32> {
        let (cache, port) = (self.cache.as_ref()?, self.memory.port_at(address));
        let wait = if self.paid_in_pipeline.is_some() { port.data_wait } else { port.fetch_wait };
        port.cached.then(|| cache.transfer(wait.unsigned_abs()))
    }

    pub(super) fn uncached_cycles(&self, address: u32, length: u32) -> u32 {
        let (words, wait) =
            ((address % 4 + length).div_ceil(4), self.memory.port_at(address).data_wait);
        self.paid_in_pipeline.map_or(0, |paid| words * (wait.unsigned_abs() - paid))
    }

    pub fn terms_at(&self, address: u32) -> Terms<'_> {
        let addresses = self.memory.same_port_around(address);
        let Some((transfer, cache)) = self.transfer_at(address).zip(self.cache.as_ref()) else {
            let path = if self.uncached_cycles(address, 1) == 0 { Path::Free } else { Path::Slow };
            return Terms { addresses, cause: Cause::DataMemory, path };
        };
        // What a write-back costs depends on the port, so an engine gets only lines that have one.
        let (line, cause) = (1 << cache.lines.line_shift, self.miss_cause());
        let whole = addresses.start.next_multiple_of(line)..addresses.end / line * line;
        match whole.contains(&address.into()) {
            true => Terms { addresses: whole, cause, path: Path::Cached(&cache.lines, transfer) },
            false => Terms { addresses, cause, path: Path::Slow },
        }
    }

    pub(super) fn lines(&self) -> Option<&Lines> {
        Some(&self.cache.as_ref()?.lines)
    }

    /// What it takes to fill a line, for each stretch of addresses that is cached.
    pub(super) fn transfers(&self) -> impl Iterator<Item = u32> {
        let starts = self.memory.region_edges().chain([0]).filter_map(|it| u32::try_from(it).ok());
        starts.filter_map(|start| self.transfer_at(start))
    }
}
