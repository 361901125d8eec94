//! One execution, many timings: a run gives a stream of events, and each machine prices them.

use std::sync::atomic::Ordering::Relaxed;

use coresweep_ir::{Body, Expr, Flat, Library, Note, Site, StateId, Stmt, Timing, flatten_note};
use coresweep_machine::timing::Outcome;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::execution::Execution;
use crate::{Event, Sim, SiteId, Stop, Tally};

/// One instruction of a stream.
pub struct Happened<'a> {
    pc: u32,
    context: u64,
    word: Option<u64>,
    events: &'a [Event],
    target: Option<u32>,
    outcome: Outcome,
}

impl Sim {
    /// Runs a machine that has not yet started, for its meaning alone: its own cycle count leaves
    /// holds out. None if the program reads a clock or sets an alarm, and so may go another way on
    /// another machine.
    pub fn stream(mut self, cycle_limit: u64, mut sink: impl FnMut(&Happened)) -> Option<Stop> {
        (self.hart.timing, self.record.events) = (Timing::Notes, Some(Vec::new()));
        let mut knows_time = false;
        let stop = self.run_with(cycle_limit, |sim, _| {
            let stop = sim.declutter().and_then(|()| sim.step()).err();
            knows_time = sim.record.read_clock
                || sim.around.alarm != u64::MAX
                || sim.hart.has_told_time.load(Relaxed);
            if let Some(((site, _), events)) = sim.record.step.zip(sim.record.events.as_mut()) {
                let (decoded, outcome) = (&sim.code[site], sim.record.outcome);
                let (word, target) = (
                    decoded.instruction.map(|it| it.1),
                    outcome.jumped.then_some(sim.hart.position.pc),
                );
                sink(&Happened {
                    pc: decoded.pc,
                    context: decoded.context,
                    word,
                    events,
                    target,
                    outcome,
                });
                events.clear();
            }
            stop.or(knows_time.then_some(Stop::CycleLimit))
        });
        (!knows_time).then_some(stop)
    }
}

/// Times a stream on a machine that would have given the same one.
pub struct Pricer {
    /// It only decodes and books: its memory and registers stay as they were loaded.
    sim: Sim,
    routines: Routines,
    is_lost: bool,
}

/// What this core makes of each note. None if that takes more than the note tells.
type Routines = FxHashMap<(SiteId, Note), Option<Flat>>;

impl Pricer {
    pub fn new(sim: Sim) -> Pricer {
        Pricer { sim, routines: Routines::default(), is_lost: false }
    }

    pub fn take(&mut self, happened: &Happened) {
        self.is_lost = self.is_lost || self.price(happened).is_none();
    }

    /// None if the program has changed its code, or a latency depends on the machine's state.
    pub fn tally(&self) -> Option<Tally> {
        (!self.is_lost).then(|| self.sim.tally())
    }

    fn price(&mut self, happened: &Happened) -> Option<()> {
        let sim = &mut self.sim;
        (sim.hart.position.pc, sim.hart.position.context) = (happened.pc, happened.context);
        let site = sim.code.site_at(&mut sim.hart, &mut sim.ledger);
        (sim.code[site].instruction.map(|it| it.1) == happened.word).then_some(())?;
        let mut execution = sim.begin(site, None);
        let (mut handlers, mut starts) = (Vec::new(), Vec::new());
        for event in happened.events {
            match event {
                Event::Fetch => execution.time_fetch(),
                Event::Access(access, start) => execution.time_by_address(*access, *start),
                Event::Enter(class, address) => {
                    handlers.push(execution.enter(class.clone(), *address))
                }
                Event::Leave => execution.leave(handlers.pop()?),
                Event::Note(note, values) => {
                    let routine = self.routines.entry((site, note.clone()));
                    let flat = routine.or_insert_with(|| execution.routine(note)).as_ref()?;
                    let start =
                        matches!(note, Note::End { unit: Some(_), .. }).then(|| starts.pop());
                    let slots = &mut execution.hart.slots;
                    slots.resize(slots.len().max(flat.slot_count as usize), 0);
                    for (input, value) in
                        flat.inputs.iter().zip(values.iter().copied().chain(start.flatten()))
                    {
                        slots[input.index()] = value;
                    }
                    flat.run(&mut execution).ok()?;
                    starts.extend(flat.outputs.iter().map(|it| it.read(&execution.hart.slots)));
                }
            }
        }
        let Outcome { trapped, interrupt, .. } = happened.outcome;
        sim.record.outcome = Outcome { trapped, interrupt, ..sim.record.outcome };
        sim.retire(site, happened.target, happened.context);
        Some(())
    }
}

impl Execution<'_> {
    fn routine(&self, note: &Note) -> Option<Flat> {
        let (isa, decoded) = (&*self.hart.isa, self.decoded);
        let is_known = match note {
            Note::Begin(unit) => isa.layout().state_named(unit).is_some(),
            Note::Class(class) => isa.latency(class).is_none_or(|it| self.keeps_to_itself(&it)),
            _ => true,
        };
        let site = Site {
            pc: decoded.pc,
            next_pc: decoded.next_pc,
            context: decoded.context,
            ..Site::default()
        };
        is_known.then(|| flatten_note(isa, site, note))
    }

    /// Whether a latency shares no memory, state, randomness or ticks with the descriptions.
    fn keeps_to_itself(&self, latency: &Body) -> bool {
        let (isa, own) = (&self.hart.isa, states_of(latency));
        let mut bodies = isa.modules().iter().flat_map(|module| isa.bodies(module.id)).flatten();
        !latency.block.has(|it| {
            matches!(it, Stmt::Let(_, Expr::Load { .. }) | Stmt::Store { .. } | Stmt::Jump(_))
                || matches!(it, Stmt::Let(_, Expr::Random) | Stmt::Tick | Stmt::Ticks(_))
                || matches!(it, Stmt::Detach | Stmt::Staging)
        }) && (own.is_empty() || bodies.all(|body| states_of(&body).is_disjoint(&own)))
    }
}

fn states_of(body: &Body) -> FxHashSet<StateId> {
    let mut states = FxHashSet::default();
    body.block.visit(&mut |stmt| {
        if let Stmt::Let(_, Expr::Read { state, .. }) | Stmt::Write { state, .. } = stmt {
            states.insert(*state);
        }
    });
    states
}
