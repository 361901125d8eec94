//! The outer timing of several machines that run one program in step. Equal parts are there once.

use std::ops::Range;

use super::directory::Misses;
use super::outer::Side;
use super::{BranchKind, Cause, Directory, OuterTiming, Path, Pipeline, Predictor, Terms};

/// Its parts are numbered: those for fetches, those for loads and stores, and then the predictors.
pub struct Pool {
    banks: [Bank; 2],
    pub predictors: Vec<Predictor>,
    /// What the current instruction has met so far.
    pub met: Vec<Met>,
    /// The program has gone where the pool cannot follow it.
    pub is_confused: bool,
}

/// Something that costs time in some of the machines.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Met {
    Misses {
        bank: u8,
        directory: u8,
        misses: Misses,
    },
    Waits {
        part: u16,
        cycles: u32,
    },
    WrongGuess {
        part: u16,
    },
    /// A load or store that no pipeline has charged, or a crossing of a word's end.
    Unforeseen {
        is_store: bool,
    },
    Crossing,
}

struct Bank {
    /// The number of its first part.
    first: usize,
    parts: Vec<Side>,
    /// Each with its parts, in the order of their bits.
    directories: Vec<Directory>,
    members: Vec<Vec<usize>>,
    /// Of the addresses that were used last: the bits of the caches that take them, by directory,
    /// and the parts in which they are not cached and wait.
    recent: Range<u64>,
    wanted: Vec<u32>,
    waiting: Vec<usize>,
}

/// The numbers of one machine's parts.
#[derive(Clone, Copy)]
pub struct Share {
    pub memories: [Option<usize>; 2],
    pub predictor: Option<usize>,
}

/// The part that all have, if there is one; else the distinct parts, and which each one has.
fn sort<T: PartialEq>(mut all: Vec<Option<T>>) -> (Option<T>, Vec<T>, Vec<Option<usize>>) {
    if all.iter().all(|part| *part == all[0]) {
        let places = vec![None; all.len()];
        return (all.pop().flatten(), Vec::new(), places);
    }
    let mut distinct = Vec::new();
    let places = all.into_iter().map(|part| {
        let part = part?;
        distinct.iter().position(|it| *it == part).or_else(|| {
            distinct.push(part);
            Some(distinct.len() - 1)
        })
    });
    let places = places.collect();
    (None, distinct, places)
}

impl Pool {
    /// Whether a machine can be in one: no line of its caches has two ports, all cost the same,
    /// and each miss is either a hold or a detour.
    pub fn admits(pipeline: &Pipeline) -> bool {
        if pipeline.is_lockstep() {
            return pipeline.books_all_accesses();
        }
        let memory = &pipeline.memory;
        let mut lines = memory.present_caches().into_iter().flatten().map(|it| it.line_bytes.get());
        let OuterTiming { fetching, data, .. } = OuterTiming::new(pipeline);
        lines.all(|line| memory.region_edges().all(|edge| edge.is_multiple_of(line as u64)))
            && fetching.iter().chain(&data).all(|side| {
                side.is_usual() && side.transfers().all(|it| Some(it) == side.transfers().next())
            })
    }

    /// The parts that all the machines have alike, and a pool of the others.
    pub fn new(pipelines: &[&Pipeline]) -> (OuterTiming, Pool, Vec<Share>) {
        // Each books its detours at its own prices, so the caches of any one serve them all.
        let has_detours = pipelines[0].is_lockstep();
        let own = pipelines
            .iter()
            .map(|it| OuterTiming::new(if has_detours { pipelines[0] } else { it }));
        let (fetching, data, predictors) =
            own.map(|it| (it.fetching, it.data, it.predictor)).collect();
        let [(fetching, fetchers, of_fetches), (data, accessors, of_data)] =
            [fetching, data].map(sort);
        let (predictor, predictors, of_branches) = sort(predictors);
        let (first_accessor, memories) = (fetchers.len(), fetchers.len() + accessors.len());
        let shares = (0..pipelines.len()).map(|index| Share {
            memories: [of_fetches[index], of_data[index].map(|it| first_accessor + it)],
            predictor: of_branches[index].map(|it| memories + it),
        });
        let pool = Pool {
            banks: [Bank::new(0, fetchers), Bank::new(first_accessor, accessors)],
            met: Vec::new(),
            is_confused: false,
            predictors,
        };
        (OuterTiming { fetching, data, predictor, has_detours }, pool, shares.collect())
    }

    #[inline]
    pub fn fetch(&mut self, address: u32, length: u32) {
        self.touch(0, address, length, false);
    }

    #[inline]
    pub fn access(&mut self, address: u32, length: u32, write: bool) {
        self.touch(1, address, length, write);
    }

    fn touch(&mut self, number: u8, address: u32, length: u32, write: bool) {
        let (bank, last) =
            (&mut self.banks[usize::from(number)], address.saturating_add(length - 1));
        if bank.parts.is_empty() {
            return;
        }
        if !bank.recent.contains(&address.into()) {
            bank.move_to(address);
        }
        // What lies in two regions is cached as the first is, which a directory cannot tell.
        self.is_confused |= u64::from(last) >= bank.recent.end && !bank.directories.is_empty();
        for &part in &bank.waiting {
            let cycles = bank.parts[part].uncached_cycles(address, length);
            self.met.push(Met::Waits { part: (bank.first + part) as u16, cycles });
        }
        for (index, (directory, &wanted)) in
            (0..).zip(bank.directories.iter_mut().zip(&bank.wanted))
        {
            let lines = address >> directory.line_shift..(last >> directory.line_shift) + 1;
            for line in lines.filter(|_| wanted != 0) {
                match directory.touch(line, write, wanted) {
                    Some([0, _]) => {}
                    Some(misses) => {
                        self.met.push(Met::Misses { bank: number, directory: index, misses })
                    }
                    None => self.is_confused = true,
                }
            }
        }
    }

    #[inline]
    pub fn resolve(&mut self, address: u32, kind: BranchKind, taken: bool, target: u32) {
        for (part, predictor) in (self.memories() as u16..).zip(&mut self.predictors) {
            if predictor.resolve(address, kind, taken, target) {
                self.met.push(Met::WrongGuess { part });
            }
        }
    }

    /// How many of its parts are no predictors.
    pub fn memories(&self) -> usize {
        self.banks[1].first + self.banks[1].parts.len()
    }

    /// Tells of each part in which something takes cycles.
    pub fn losses(&self, met: Met, mut lose: impl FnMut(usize, Cause, u32)) {
        match met {
            Met::Misses { bank, directory, misses } => {
                let bank = &self.banks[usize::from(bank)];
                for (bit, &part) in bank.members[usize::from(directory)].iter().enumerate() {
                    let (side, lines) = (&bank.parts[part], misses.map(|it| it >> bit & 1));
                    let each = side.transfers().next().unwrap_or(0);
                    lose(bank.first + part, side.miss_cause(), (lines[0] + lines[1]) * each);
                }
            }
            Met::Waits { part, cycles } => lose(part.into(), Cause::DataMemory, cycles),
            _ => {}
        }
    }

    pub fn fetches_at(&self, address: u32) -> Option<Terms<'_>> {
        self.banks[0].terms_at(address)
    }

    pub fn accesses_at(&self, address: u32) -> Option<Terms<'_>> {
        self.banks[1].terms_at(address)
    }
}

impl Bank {
    fn new(first: usize, parts: Vec<Side>) -> Bank {
        let mut cached = Vec::from_iter(
            parts.iter().enumerate().filter_map(|(part, side)| Some((part, side.lines()?))),
        );
        cached.sort_by_key(|(_, lines)| lines.line_shift);
        let alike = cached.chunk_by(|a, b| a.1.line_shift == b.1.line_shift);
        let together = alike.flat_map(|it| it.chunks(Directory::MOST_CACHES as usize)).map(|it| {
            let (members, lines): (Vec<_>, Vec<_>) = it.iter().copied().unzip();
            (Directory::new(&lines), members)
        });
        let (directories, members) = together.unzip();
        Bank {
            first,
            parts,
            directories,
            members,
            recent: 0..0,
            wanted: Vec::new(),
            waiting: Vec::new(),
        }
    }

    #[cold]
    fn move_to(&mut self, address: u32) {
        let terms = Vec::from_iter(self.parts.iter().map(|it| it.terms_at(address)));
        self.recent = terms.iter().map(|it| it.addresses.clone()).fold(0..1 << 32, overlap);
        let is_cached = |part: usize| u32::from(matches!(terms[part].path, Path::Cached(..)));
        let bits =
            |members: &Vec<usize>| members.iter().rfold(0, |bits, &it| bits << 1 | is_cached(it));
        self.wanted = self.members.iter().map(bits).collect();
        self.waiting =
            (0..terms.len()).filter(|&part| matches!(terms[part].path, Path::Slow)).collect();
    }

    fn terms_at(&self, address: u32) -> Option<Terms<'_>> {
        let all = || self.parts.iter().map(|it| it.terms_at(address));
        let chunk = u64::from(address >> Directory::CHUNK_SHIFT);
        let chunk = chunk << Directory::CHUNK_SHIFT..(chunk + 1) << Directory::CHUNK_SHIFT;
        let addresses = overlap(all().map(|it| it.addresses).reduce(overlap)?, chunk);
        let path = all().fold(Path::Free, |so_far, terms| match (so_far, terms.path) {
            (Path::Slow, _) | (_, Path::Free) => so_far,
            (_, Path::Slow) => Path::Slow,
            _ => Path::Pooled(&self.directories),
        });
        Some(Terms { addresses, cause: Cause::DataCache, path })
    }
}

fn overlap(a: Range<u64>, b: Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}
