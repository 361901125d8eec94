//! The timing function, and what the kinds of pipeline share.

use coresweep_source::{Result, SourceFile, Span};
use coresweep_spec::Isa;
use indexmap::IndexMap;

use super::class::{self, ALU, CUSTOM, Class, Expression, FENCE_I, INTERRUPT, TRAP, TRAP_RETURN};
use super::foresight::Foresight;
use super::ledger::{Ledger, Phase};
use super::offload::Port;
use super::prefetch::Prefetch;
use super::scoreboard::Scoreboard;
use super::stages::Stages;
use super::{BranchKind, Cause, ClassId, Facts, Offload, Outcome, Stalls};
use coresweep_core_file::keys::Keys;
use coresweep_core_file::{
    CoreFile, FetchKeys, Interface, Memory, PipelineKeys, PipelineKind, PredictorKeys,
    PredictorKind,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Pipeline {
    pub(crate) memory: Memory,
    pub(crate) predictor: PredictorKeys,
    pub(crate) rules: PipelineKeys,
    pub(crate) fetch: FetchKeys,
    pub(crate) classes: IndexMap<String, Class>,
    /// For each mnemonic that has a timing of its own, the classes as it has them.
    pub(crate) mnemonics: IndexMap<String, IndexMap<String, Class>>,
    /// The `extra` cycles of those, by [`Isa::mnemonic_key`].
    own_extras: Vec<(String, Expression)>,
    /// The most cycles of a jump that can pass while it waits in decode.
    pub(super) hidden_jump: i32,
    /// Some class can be halted by the instruction in write-back.
    pub(super) watches_write_back: bool,
    pub(super) has_cvxif_unit: bool,
    pub(super) has_hardware_loops: bool,
    /// For how long a [dispatched](super::dispatch) operation can matter.
    pub(super) longest_flight: i32,
}

/// What one instruction leaves for the next. Times are relative to the next one's cycle 0, and what
/// can no longer matter is cleared, so that states which behave alike are mostly equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PipelineState {
    pub(super) scoreboard: Scoreboard,
    /// As it was `lead` cycles before cycle 0.
    pub(super) prefetch: Prefetch,
    /// For how many cycles before cycle 0 the next instruction could be on its way.
    pub(super) lead: u16,
    /// For how many cycles from cycle 0 an empty decode stage accepts nothing.
    pub(super) blocked: u8,
    /// If the next instruction starts inside a word, it is fetched twice.
    pub(super) fetch_twice: bool,
    /// An interrupt can begin in the cycle before cycle 0.
    pub(super) is_interruptible: bool,
    /// Set if an instruction is in write-back in cycle 0 and that can matter: whether it halts a
    /// load or store.
    pub(super) writing_back: Option<bool>,
    pub(super) port: Port,
    pub(super) stages: Stages,
    pub(super) foresight: Foresight,
}

/// An instruction costs `stalls`, one cycle more if it retires, and the hold that the engine books.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub next: PipelineState,
    pub stalls: Stalls,
    /// How many of the stalls pass before it executes. Of the [`Outcome`], only a miss of its
    /// fetch has a bearing on this.
    pub issue_delay: u32,
    /// The last cycle in which an interrupt can take its place.
    pub interrupt_window: u32,
}

/// An instruction from its issue on.
pub(super) struct Execution<'a> {
    pub class: &'a Class,
    /// How long it occupies the pipeline, with its wait states and its hold.
    pub cycles: i32,
    /// If it sends the fetch elsewhere: how many cycles that adds, and why.
    pub redirect: Option<(i32, Cause)>,
    pub completes: bool,
    /// It ends a round of a hardware loop.
    pub loops_back: bool,
    pub crosses: bool,
    /// Set if it goes to the unit beside the pipeline.
    pub lag: Option<i32>,
}

impl Pipeline {
    pub(crate) fn new(file: &CoreFile, keys: &Keys) -> Result<Pipeline> {
        let classes = class::resolve(file, keys, None)?;
        let refined = |it: &String| Ok((it.clone(), class::resolve(file, keys, Some(it))?));
        let mnemonics = file.mnemonics.keys().map(refined).collect::<Result<IndexMap<_, _>>>()?;
        let own_extra = |mnemonic: &String| {
            let text = keys.string_contents(&["mnemonics", mnemonic, "extra"])?;
            let none = || SourceFile::new(text.file.location.clone(), "0").span(0..1);
            let text = if text.text().is_empty() { none() } else { text };
            Some((Isa::mnemonic_key(mnemonic), Expression(text)))
        };
        let all = || [&classes].into_iter().chain(mnemonics.values()).flat_map(IndexMap::values);
        let early = all().filter(|it| file.pipeline.decode_stage && it.redirects_from_decode);
        let second_word = i32::from(file.fetch.completes_target);
        let hidden_jump = early.map(|class| class.taken - 1 + second_word).max().unwrap_or(0);
        let watches_write_back = all().any(|it| it.drains || it.halts_access);
        Ok(Pipeline {
            hidden_jump,
            watches_write_back,
            has_cvxif_unit: false,
            has_hardware_loops: false,
            longest_flight: 0,
            own_extras: file.mnemonics.keys().filter_map(own_extra).collect(),
            classes,
            mnemonics,
            rules: file.pipeline.clone(),
            fetch: file.fetch.clone(),
            memory: file.memory.timing(),
            predictor: file.predictor.clone(),
        })
    }

    /// The standard that its coprocessor port follows.
    pub fn interface(&self) -> Option<Interface> {
        self.rules.interface.filter(|_| self.rules.coprocessor_port)
    }

    /// With something behind that port. A plain core is spared the states that this takes.
    pub(crate) fn with_unit(mut self) -> Pipeline {
        let is_overlapped = self.rules.kind == PipelineKind::Overlapped;
        self.has_cvxif_unit = is_overlapped && self.interface() == Some(Interface::Cvxif);
        if self.has_cvxif_unit {
            self.hidden_jump += 1;
            // A CSR access is offered to the unit too, and then stalls its readers as the unit does.
            let latency = self.classes[CUSTOM].latency;
            let accesses = [&mut self.classes]
                .into_iter()
                .chain(self.mnemonics.values_mut())
                .flat_map(IndexMap::values_mut)
                .filter(|it| it.cause == Cause::Csr);
            accesses.for_each(|it| it.latency = it.latency.max(latency));
        }
        self
    }

    /// How many instructions behind one of this class its [`Facts::dropped`] stands, if that matters.
    pub fn distance_to_dropped(&self, class: ClassId) -> Option<usize> {
        match self.timing_of(class) {
            class if class.refetch => self.has_cvxif_unit.then_some(2),
            class => match class.branch_kind? {
                BranchKind::Conditional if self.has_cvxif_unit || self.longest_flight > 0 => {
                    Some(1)
                }
                BranchKind::Direct => None,
                _ => self.is_lockstep().then_some(1),
            },
        }
    }

    /// Whether the word behind a jump is fetched, as decode cannot foresee that it jumps.
    pub fn strays(&self, class: ClassId, is_forward: bool) -> bool {
        match self.branch_kind(class) {
            Some(BranchKind::Conditional) => is_forward,
            kind => kind == Some(BranchKind::Indirect) || usize::from(class.0) == TRAP_RETURN,
        }
    }

    pub(crate) fn is_lockstep(&self) -> bool {
        self.rules.kind == PipelineKind::Lockstep
    }

    /// Whether an added instruction of this class goes through an interface.
    pub fn offloads(&self, class: ClassId) -> Option<Interface> {
        self.interface().filter(|_| usize::from(class.0) == CUSTOM)
    }

    pub fn empties_instruction_cache(&self, class: ClassId) -> bool {
        self.is_lockstep() && usize::from(class.0) == FENCE_I
    }

    /// A class that the core does not know is timed as `custom`, which is `alu` unless it is listed.
    pub fn class(&self, name: &str) -> ClassId {
        ClassId::of(self.classes.get_index_of(name).unwrap_or(CUSTOM))
    }

    /// A class as the instructions with this mnemonic have it.
    pub fn refine(&self, class: ClassId, mnemonic: &str) -> ClassId {
        ClassId(class.0, self.mnemonics.get_index_of(mnemonic).map_or(0, |it| it as u16 + 1))
    }

    /// The core's own, and then each mnemonic's.
    pub(super) fn all_classes(&self) -> impl Iterator<Item = &Class> {
        [&self.classes].into_iter().chain(self.mnemonics.values()).flat_map(IndexMap::values)
    }

    /// An added instruction cannot gain by the class that it names: it jumps as dearly as its
    /// behaviour says, and behind a coprocessor port it is never quicker than `custom`.
    /// `steers` says whether it may have the family's `step` jump for it.
    pub fn class_when_added(&self, named: ClassId, by_behaviour: ClassId, steers: bool) -> ClassId {
        let is_false = match self.branch_kind(by_behaviour) {
            Some(_) => self.timing_of(named).taken < self.timing_of(by_behaviour).taken,
            None => self.branch_kind(named).is_some() && !steers,
        };
        let class = if is_false { by_behaviour } else { named };
        let is_quicker = self.timing_of(class).cycles < self.classes[CUSTOM].cycles;
        let is_carried =
            |it: Interface| usize::from(by_behaviour.0) == CUSTOM || it.reaches_memory();
        let is_offloaded = self.interface().is_some_and(is_carried);
        let is_outside = self.rules.coprocessor_port && self.branch_kind(class).is_none();
        if (is_quicker || is_offloaded) && is_outside { ClassId::of(CUSTOM) } else { class }
    }

    /// Whether every instruction has the same class in both, its holds the same causes, and its
    /// detours the same course.
    pub fn decodes_like(&self, other: &Pipeline, has_extensions: bool) -> bool {
        let kinds =
            |it: &'_ Class| (it.hold_cause, it.branch_kind, it.refetch && self.has_cvxif_unit);
        let all = || (0..self.classes.len()).map(ClassId::of);
        let are_added_alike = |named| {
            all().flat_map(|it| [(it, false), (it, true)]).all(|(by_behaviour, steers)| {
                self.class_when_added(named, by_behaviour, steers)
                    == other.class_when_added(named, by_behaviour, steers)
            })
        };
        self.classes.keys().eq(other.classes.keys())
            && self.mnemonics.keys().eq(other.mnemonics.keys())
            && self.all_classes().map(kinds).eq(other.all_classes().map(kinds))
            && self.memory.misaligned == other.memory.misaligned
            && (!has_extensions || self.interface() == other.interface())
            && self.has_cvxif_unit == other.has_cvxif_unit
            && all().all(|it| self.distance_to_dropped(it) == other.distance_to_dropped(it))
            && self.detours_like(other)
            && (!has_extensions || all().all(are_added_alike))
    }

    /// Of an instruction of a class, when nothing holds it up.
    pub fn cycles_of(&self, name: &str) -> u32 {
        self.timing_of(self.class(name)).cycles.max(1) as u32
    }

    /// The bytes of one fetch.
    pub fn fetch_bytes(&self) -> u32 {
        self.fetch.word_bytes.get().unsigned_abs()
    }

    pub fn class_name(&self, class: ClassId) -> &str {
        self.classes.get_index(class.0.into()).map_or("", |(name, _)| name)
    }

    /// The classes whose operands decide their cost, each with the expression for its hold.
    pub fn extra_cycles(&self) -> impl Iterator<Item = (&str, Span)> {
        self.classes
            .iter()
            .filter_map(|(name, class)| Some((name.as_str(), class.extra.clone()?.0)))
            .chain(self.own_extras.iter().map(|(key, extra)| (key.as_str(), extra.0.clone())))
    }

    /// Where an engine books the ticks and the extra cycles of a class.
    pub fn hold_cause(&self, class: ClassId) -> Cause {
        self.timing_of(class).hold_cause
    }

    /// What to tell a [`Predictor`](super::Predictor) of a class, if it concerns one.
    pub fn branch_kind(&self, class: ClassId) -> Option<BranchKind> {
        self.timing_of(class).branch_kind
    }

    /// The state after a jump to the first instruction.
    pub fn reset(&self) -> PipelineState {
        let mut state = PipelineState {
            scoreboard: Scoreboard::EMPTY,
            prefetch: Prefetch::default(),
            lead: 0,
            blocked: 0,
            fetch_twice: false,
            is_interruptible: false,
            writing_back: None,
            port: Port::default(),
            stages: Stages::default(),
            foresight: Foresight::default(),
        };
        if self.rules.kind == PipelineKind::Overlapped && self.fetch.buffer_words.get() > 0 {
            state.prefetch = Prefetch::restarted(self.memory.pipeline_fetch_waits().0);
            state.lead = 1;
        }
        state
    }

    /// All that [`Pipeline::step`] makes of an instruction's address: where it lies in a word, and
    /// the wait states of its fetch.
    pub fn placing(&self, address: u32) -> (u32, i32) {
        (
            address % self.fetch.word_bytes.get().unsigned_abs(),
            self.memory.pipeline_fetch_wait(address),
        )
    }

    /// A longer hold than this leaves the same state, and the same stalls.
    pub fn saturation(&self) -> u8 {
        let (_, wait) = self.memory.pipeline_fetch_waits();
        let fetch = match self.rules.kind {
            PipelineKind::Overlapped if self.has_cvxif_unit => {
                self.settling_cycles(wait).max(Offload::WAIT_BEHIND_DIV.into())
            }
            PipelineKind::Overlapped => self.settling_cycles(wait),
            PipelineKind::Lockstep => self.draining_cycles(),
            PipelineKind::Sequential => wait,
        };
        let early = self.rules.early.most();
        let memory = |class: &Class| (class.latency + early).max(class.busy) - 2;
        let results = self.all_classes().map(memory).max().unwrap_or(0).max(self.longest_flight);
        let flushes = self.all_classes().any(|it| it.interruptible && it.extra.is_some());
        u8::try_from((fetch + results).max(flushes.into())).unwrap_or(u8::MAX)
    }

    pub fn step(&self, state: PipelineState, facts: &Facts, outcome: Outcome) -> Transition {
        self.step_on(state, facts, outcome, &mut Ledger::default())
    }

    pub(super) fn step_on(
        &self,
        state: PipelineState,
        facts: &Facts,
        outcome: Outcome,
        ledger: &mut Ledger,
    ) -> Transition {
        let execution = self.execute(facts, outcome, ledger);
        ledger.phase = Phase::Fetch;
        let (next, issue, window) = match (self.rules.kind, outcome.interrupt) {
            (PipelineKind::Overlapped, None) => {
                self.overlap(state, facts, &execution, outcome.held, ledger)
            }
            (PipelineKind::Lockstep, _) => {
                let (next, issue) = self.march(state, facts, &execution, outcome.detours, ledger);
                (next, issue, 0)
            }
            (PipelineKind::Overlapped, Some(at)) => {
                (self.interrupt(state, facts, at.into(), &execution, ledger), 0, 0)
            }
            (PipelineKind::Sequential, _) => {
                let (next, issue) = self.sequence(state, facts, &execution, ledger);
                (next, issue, 0)
            }
        };
        let [issue_delay, interrupt_window] = [issue, window].map(i32::unsigned_abs);
        Transition { next, stalls: ledger.stalls, issue_delay, interrupt_window }
    }

    pub(super) fn timing_of(&self, class: ClassId) -> &Class {
        let own = class.1.checked_sub(1).map(|it| &self.mnemonics[usize::from(it)]);
        &own.unwrap_or(&self.classes)[usize::from(class.0)]
    }

    /// The cycles of the plainest instruction.
    pub(super) fn base_cycles(&self) -> i32 {
        self.classes[ALU].cycles
    }

    /// Books the cycles that an instruction takes whatever comes before it.
    fn execute(&self, facts: &Facts, outcome: Outcome, ledger: &mut Ledger) -> Execution<'_> {
        let held = i32::from(outcome.held);
        if outcome.trapped {
            let class = &self.classes[if outcome.interrupt.is_some() { INTERRUPT } else { TRAP }];
            ledger.book(Cause::Trap, class.cycles);
            let redirect = Some((class.taken - class.cycles, Cause::Trap));
            return Execution {
                class,
                cycles: class.cycles + held,
                redirect,
                completes: false,
                loops_back: false,
                crosses: false,
                lag: None,
            };
        }
        if !facts.retires {
            let words = i32::from(facts.length.div_ceil(self.fetch.word_bytes.get() as u8));
            ledger.book(Cause::Skip, words);
            let class = &self.classes[ALU];
            return Execution {
                class,
                cycles: words + held,
                redirect: None,
                completes: false,
                loops_back: false,
                crosses: false,
                lag: None,
            };
        }

        let class = self.timing_of(facts.class);
        let base = self.base_cycles().min(class.cycles);
        ledger.book(Cause::Execute, base - 1);
        ledger.book(class.cause, class.cycles - base);

        let waits = self.access_cycles(facts.class, facts.usage.certain) as i32;
        let second_access = if outcome.crossed { self.crossing_cycles() as i32 } else { 0 };
        ledger.book(Cause::DataMemory, waits);
        ledger.book(Cause::MisalignedData, second_access);

        // Only an overlapped pipeline goes on before a result has come.
        let mut lag = class.is_dispatched.then(|| class.lag.unwrap_or(outcome.lag.into()));
        let awaited = lag.take_if(|_| self.rules.kind != PipelineKind::Overlapped).unwrap_or(0);
        ledger.book(class.cause, awaited);

        let cycles = class.cycles + waits + second_access + held + awaited;
        let loops_back = outcome.jumped && facts.usage.loops_back && self.has_hardware_loops;
        let redirect =
            self.redirect(class, Outcome { jumped: outcome.jumped && !loops_back, ..outcome });
        Execution {
            class,
            cycles,
            redirect,
            completes: true,
            loops_back,
            crosses: outcome.crossed,
            lag,
        }
    }

    fn redirect(&self, class: &Class, outcome: Outcome) -> Option<(i32, Cause)> {
        let penalty = class.taken - class.cycles;
        match class.branch_kind.map_or(PredictorKind::None, |_| self.predictor.kind) {
            PredictorKind::None => {
                (outcome.jumped || class.refetch).then_some((penalty, class.taken_cause))
            }
            _ if outcome.mispredicted => Some((penalty, Cause::Mispredict)),
            // A static guess needs the decoded instruction, so it is no faster than a direct jump.
            PredictorKind::Static => {
                let jump = &self.classes["jump"];
                outcome.jumped.then_some((penalty.min(jump.taken - jump.cycles), class.taken_cause))
            }
            PredictorKind::Bimodal => None,
        }
    }

    /// The cycle in which an instruction that is decoded by `decoded` issues. Books the wait.
    pub(super) fn issue(
        &self,
        scoreboard: &Scoreboard,
        facts: &Facts,
        decoded: i32,
        ledger: &mut Ledger,
    ) -> i32 {
        let earliest = decoded.max(0);
        let class = self.timing_of(facts.class);
        match scoreboard.last_hazard(&self.rules, class, &facts.usage) {
            Some((ready, cause)) if facts.retires && ready > earliest => {
                ledger.book(cause, ready - earliest);
                ready
            }
            _ => earliest,
        }
    }
}
