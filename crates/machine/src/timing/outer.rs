//! The timing that depends on addresses or on long history, and so lives outside the pipeline's state.
//!
//! An engine books the cycles that these return, and adds them to the instruction's hold.

use std::ops::Range;

use super::{Cache, Cause, Pipeline, Predictor};
use coresweep_core_file::Memory;

const DATA_BUS_BYTES: u32 = 4;

/// The parts that a core does not have are `None`, and cost an engine nothing.
#[derive(Clone, Debug)]
pub struct OuterTiming {
    pub instruction_cache: Option<InstructionCache>,
    pub data: Option<DataTiming>,
    pub predictor: Option<Predictor>,
}

#[derive(Clone, Debug)]
pub struct InstructionCache {
    cache: Cache,
    memory: Memory,
}

/// The data cache, and regions whose wait states differ.
#[derive(Clone, Debug)]
pub struct DataTiming {
    cache: Option<Cache>,
    memory: Memory,
    paid_in_pipeline: u32,
    /// No line of the cache has bytes on both sides of a region's edge.
    lines_are_whole: bool,
}

impl OuterTiming {
    pub(crate) fn new(pipeline: &Pipeline) -> OuterTiming {
        let Pipeline { memory, predictor, fetch, .. } = pipeline;
        let instruction_cache =
            Cache::new(&memory.instruction_cache, fetch.word_bytes.get().unsigned_abs())
                .map(|cache| InstructionCache { cache, memory: memory.clone() });
        let cache = Cache::new(&memory.data_cache, DATA_BUS_BYTES);
        let paid = memory.pipeline_data_wait();
        let varies = cache.is_some() || memory.all_ports().any(|port| port.data_wait != paid);
        let paid_in_pipeline = paid.unsigned_abs();
        let line = cache.as_ref().map_or(1, |cache| 1 << cache.line_shift());
        let lines_are_whole = memory.region_edges().all(|edge| edge.is_multiple_of(line));
        let data = varies.then(|| DataTiming {
            cache,
            memory: memory.clone(),
            paid_in_pipeline,
            lines_are_whole,
        });
        OuterTiming { instruction_cache, data, predictor: Predictor::new(predictor) }
    }

    /// True if [`Pipeline::step`](super::Pipeline::step) is all there is to this core's timing.
    pub fn is_empty(&self) -> bool {
        !self.times_memory() && self.predictor.is_none()
    }

    /// Whether a fetch or an access can take longer than the pipeline knows.
    pub fn times_memory(&self) -> bool {
        self.instruction_cache.is_some() || self.data.is_some()
    }
}

impl InstructionCache {
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The first and the last line that an instruction lies in, if it is fetched through the cache.
    pub fn lines_of(&self, address: u32, length: u32) -> Option<[u32; 2]> {
        self.memory.port_at(address).cached.then(|| self.cache.lines_of(address, length))
    }

    /// The cycles that fetching one instruction loses to [`Cause::InstructionCache`].
    #[inline(always)]
    pub fn fetch(&mut self, address: u32, length: u32) -> u32 {
        if self.cache.is_quiet(address, length, false) {
            return 0;
        }
        let port = self.memory.port_at(address);
        match port.cached {
            true => self.cache.access(address, length, false, port.fetch_wait.unsigned_abs()),
            false => 0,
        }
    }

    /// The most that [`InstructionCache::fetch`] can give.
    pub fn longest(&self, address: u32, length: u32) -> u32 {
        self.cache.longest(length, self.memory.port_at(address).fetch_wait.unsigned_abs())
    }
}

impl DataTiming {
    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    /// The cycles that one load or store loses beyond those that the pipeline books.
    #[inline(always)]
    pub fn access(&mut self, address: u32, length: u32, write: bool) -> (Cause, u32) {
        let whole = self.cache.as_ref().filter(|_| self.lines_are_whole);
        if whole.is_some_and(|cache| cache.is_quiet(address, length, write)) {
            return (Cause::DataCache, 0);
        }
        let port = self.memory.port_at(address);
        let wait = port.data_wait.unsigned_abs();
        match self.cache.as_mut().filter(|_| port.cached) {
            Some(cache) => (Cause::DataCache, cache.access(address, length, write, wait)),
            None => {
                let words = (address % 4 + length).div_ceil(4);
                (Cause::DataMemory, words * (wait - self.paid_in_pipeline))
            }
        }
    }

    /// The most that [`DataTiming::access`] can give, at any address.
    pub fn longest(&self, length: u32) -> u32 {
        let waits = self.memory.all_ports().map(|port| port.data_wait.unsigned_abs());
        let wait = waits.max().unwrap_or(0);
        let uncached = (3 + length).div_ceil(4) * (wait - self.paid_in_pipeline);
        self.cache.as_ref().map_or(0, |cache| cache.longest(length, wait)).max(uncached)
    }

    /// The addresses around `address` at which an access can cost nothing and change nothing, and
    /// whether that also needs its line to be one of the cache's [latest](Cache::latest).
    pub fn quiet_around(&self, address: u32) -> (Range<u64>, bool) {
        let (port, alike) = (self.memory.port_at(address), self.memory.same_port_around(address));
        match self.cache.as_ref().filter(|_| port.cached) {
            Some(cache) => {
                // What a write-back costs depends on the port, so a line must have only one.
                let line = 1 << cache.line_shift();
                (alike.start.next_multiple_of(line)..alike.end / line * line, true)
            }
            None if port.data_wait.unsigned_abs() == self.paid_in_pipeline => (alike, false),
            None => (0..0, false),
        }
    }
}
