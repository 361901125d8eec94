//! Spreads a candidate's operations over cycles, within the core's register ports and its clock.

use coresweep_machine::core::Ports;
use coresweep_rewrite::Cycles;
use coresweep_rewrite::term::{Kind, Term, Variable};

use crate::candidate::Candidate;
use crate::rough::{self, Arrival, FLIP_FLOP_GE};

const MOST_STAGES: u32 = 12;

#[derive(Clone, Copy)]
pub struct Limits {
    pub ports: Ports,
    /// How long logic may take in a cycle, and when in that time loaded data comes.
    pub logic_ps: u32,
    pub loaded_ps: u32,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Stages {
    /// The cycle of each task.
    cycles: Vec<u32>,
    terms: usize,
    pub read_ports: usize,
    pub write_ports: usize,
}

/// The terms, then the accesses, and last the end, which takes the results.
struct Tasks<'a> {
    candidate: &'a Candidate,
    /// Each after what it needs.
    order: Vec<usize>,
    needs: Vec<Vec<usize>>,
    /// What it needs of the tasks that take gates, through any wiring.
    sources: Vec<Vec<usize>>,
    /// The register operands that it reads through wiring alone.
    reads: Vec<u8>,
    is_wiring: Vec<bool>,
}

impl Stages {
    pub fn of_term(&self, term: Term) -> u32 {
        self.cycles[term.index()]
    }

    pub fn of_access(&self, number: usize) -> u32 {
        self.cycles[self.terms + number]
    }

    pub fn last(&self) -> u32 {
        self.cycles[self.cycles.len() - 1]
    }

    pub fn cycles(&self, candidate: &Candidate) -> Cycles {
        let writes = candidate.function.results.len().div_ceil(self.write_ports).max(1) as u32;
        let carried =
            candidate.operands.iter().filter(|it| it.input.and(it.result).is_some()).count();
        match candidate.function.repeats {
            true => Cycles {
                once: carried.div_ceil(self.read_ports) as u32 + writes,
                each_round: self.last() + 1,
            },
            false => Cycles { once: self.last() + writes, each_round: 0 },
        }
    }

    /// A first guess at its own gates.
    pub fn rough_kge(&self, candidate: &Candidate) -> f64 {
        const DECODER_AND_RESULT_GE: f64 = 60.0;
        let function = &candidate.function;
        let logic: f64 = function.graph.terms().map(|it| rough::gates(&function.graph, it)).sum();
        let results = function.results.len();
        let kept = if function.repeats {
            48 * results + 12
        } else {
            32 * results.saturating_sub(self.write_ports)
        };
        let kept = kept as u32 + Tasks::new(candidate).latched_bits(&self.cycles) + self.last();
        (logic + f64::from(kept) * FLIP_FLOP_GE + DECODER_AND_RESULT_GE) / 1000.0
    }

    pub fn new(candidate: &Candidate, limits: Limits) -> Option<Stages> {
        let tasks = Tasks::new(candidate);
        let terms = candidate.function.graph.nodes().len();
        let mut cycles = vec![0; tasks.needs.len()];
        for (done, &task) in tasks.order.iter().enumerate() {
            let needs = tasks.needs[task].iter().map(|&it| cycles[it]);
            let earlier = (terms..cycles.len() - 1)
                .contains(&(task.wrapping_sub(1)))
                .then(|| cycles[task - 1] + u32::from(task + 1 < cycles.len()));
            cycles[task] =
                Some(needs.chain(earlier).max().unwrap_or(0)).filter(|&it| it < MOST_STAGES)?;
            while !tasks.is_wiring[task] && !tasks.fit(&cycles, done + 1, limits) {
                cycles[task] = Some(cycles[task] + 1).filter(|&it| it < MOST_STAGES)?;
            }
        }
        // What is computed early must be kept in flip-flops, but so must the operands of what is late.
        let choices =
            [tasks.delayed(&cycles, limits, false), tasks.delayed(&cycles, limits, true), cycles];
        let cycles = choices.into_iter().min_by_key(|it| tasks.latched_bits(it))?;
        Some(Stages {
            cycles,
            terms,
            read_ports: limits.ports.read.into(),
            write_ports: limits.ports.write.into(),
        })
    }
}

impl<'a> Tasks<'a> {
    fn new(candidate: &'a Candidate) -> Tasks<'a> {
        let function = &*candidate.function;
        let (graph, terms) = (&function.graph, function.graph.nodes().len());
        let indices = |terms: &mut dyn Iterator<Item = Term>| terms.map(Term::index).collect();
        let of_terms = graph.nodes().iter().map(|node| match node.kind {
            Kind::Variable(Variable::Loaded(number)) => vec![terms + number],
            _ => indices(&mut node.operands().iter().copied()),
        });
        let of_accesses = function.accesses.iter().map(|it| indices(&mut it.terms()));
        let of_end = indices(&mut function.results.iter().copied().chain(function.condition));
        let needs: Vec<Vec<usize>> = of_terms.chain(of_accesses).chain([of_end]).collect();
        let count = needs.len();
        let is_wiring =
            (0..count).map(|it| it < terms && rough::is_wiring(graph, Term(it as u32))).collect();
        let (order, sources, reads) = (Vec::new(), vec![Vec::new(); count], vec![0; count]);
        let mut tasks = Tasks { candidate, order, needs, sources, reads, is_wiring };
        (terms..count).for_each(|it| tasks.visit(it));
        tasks
    }

    fn visit(&mut self, task: usize) {
        if self.order.contains(&task) {
            return;
        }
        let function = &self.candidate.function;
        if let Some(&Kind::Variable(Variable::Input(input))) =
            function.graph.nodes().get(task).map(|it| &it.kind)
        {
            let is_carried = function.repeats
                && self
                    .candidate
                    .operands
                    .iter()
                    .any(|it| it.input == Some(input) && it.result.is_some());
            self.reads[task] = u8::from(!is_carried) << input;
        }
        for need in self.needs[task].clone() {
            self.visit(need);
            let (reads, sources) = if self.is_wiring[need] {
                (self.reads[need], self.sources[need].clone())
            } else {
                (0, vec![need])
            };
            self.reads[task] |= reads;
            self.sources[task].extend(sources);
        }
        self.order.push(task);
    }

    /// Whether the first `count` tasks keep to the limits.
    fn fit(&self, cycles: &[u32], count: usize, limits: Limits) -> bool {
        let graph = &self.candidate.function.graph;
        let mut reads = [0u8; MOST_STAGES as usize];
        // For wiring, the cycle is that of its latest source.
        let mut ready = vec![(0, Arrival::default()); cycles.len()];
        self.order[..count].iter().all(|&task| {
            let needs = || self.needs[task].iter().map(|&it| ready[it]);
            let cycle = if self.is_wiring[task] {
                needs().map(|it| it.0).max().unwrap_or(0)
            } else {
                cycles[task]
            };
            let now = needs().filter(|it| it.0 == cycle).map(|it| it.1);
            let operands = now.fold(Arrival::default(), |all, it| Arrival {
                low: all.low.max(it.low),
                high: all.high.max(it.high),
            });
            let own = match task < graph.nodes().len() {
                true => rough::arrival(graph, Term(task as u32), operands),
                false => Arrival { low: limits.loaded_ps, high: limits.loaded_ps },
            };
            ready[task] = (cycle, own);
            if self.is_wiring[task] {
                return true;
            }
            reads[cycle as usize] |= self.reads[task];
            let is_in_time =
                own.high <= limits.logic_ps || operands.high == 0 || task >= graph.nodes().len();
            is_in_time && reads[cycle as usize].count_ones() <= limits.ports.read.into()
        })
    }

    /// With each operation as late as it can be; unless `all`, only those that need no load.
    fn delayed(&self, early: &[u32], limits: Limits, all: bool) -> Vec<u32> {
        let (mut cycles, terms) = (early.to_vec(), self.candidate.function.graph.nodes().len());
        let mut needs_load = vec![false; cycles.len()];
        for &task in &self.order {
            needs_load[task] = task >= terms || self.needs[task].iter().any(|&it| needs_load[it]);
        }
        let is_movable =
            |&&it: &&usize| it < terms && !self.is_wiring[it] && (all || !needs_load[it]);
        for &task in self.order.iter().rev().filter(is_movable) {
            let users = (0..cycles.len())
                .filter(|&it| !self.is_wiring[it] && self.sources[it].contains(&task));
            cycles[task] = users.map(|it| cycles[it]).min().unwrap_or(early[task]);
            while cycles[task] > early[task] && !self.fit(&cycles, self.order.len(), limits) {
                cycles[task] -= 1;
            }
        }
        cycles
    }

    fn latched_bits(&self, cycles: &[u32]) -> u32 {
        let function = &self.candidate.function;
        let terms = function.graph.nodes().len();
        let mut is_kept = vec![false; cycles.len()];
        for user in (0..cycles.len()).filter(|&it| !self.is_wiring[it]) {
            self.sources[user].iter().for_each(|&it| is_kept[it] |= cycles[it] < cycles[user]);
        }
        let bits = |task: usize| match task.checked_sub(terms) {
            Some(number) => function.accesses[number].width,
            None => rough::bits(&function.graph, Term(task as u32)),
        };
        (0..cycles.len()).filter(|&it| is_kept[it]).map(bits).sum()
    }
}
