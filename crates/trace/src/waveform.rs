//! Registers as a value change dump. What is written in one cycle shows from the next.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use coresweep_ir::{Bits, StateId, StateKind};
use coresweep_machine::timing::Phase;
use coresweep_sim::Sim;
use coresweep_sim::observers::Executed;
use coresweep_source::{Error, Result, suggest};
use coresweep_spec::{Isa, Module, ModuleId};
use vcd::{IdCode, ReferenceIndex, TimescaleUnit, Value, VarType, Writer};

use crate::Request;
use crate::sink::Sink;
use crate::units::{Turn, Units};

/// Some states that stand together: a description's, or the core's registers.
pub struct Scope {
    module: Option<ModuleId>,
    states: Vec<StateId>,
}

enum Source {
    Pc,
    Busy(usize),
    /// The slots of its limbs.
    State(Vec<usize>),
}

struct Signal {
    code: IdCode,
    width: u32,
    source: Source,
    /// None for `x`.
    written: Option<Bits>,
}

enum Update {
    Slot(usize, u64),
    Pc(u32),
    Busy(usize, bool),
    Inside(bool),
}

/// The machine as it is in the cycle that was last written.
#[derive(Default)]
struct Present {
    cycle: u64,
    slots: Vec<u64>,
    pc: u32,
    busy: BTreeSet<usize>,
    is_inside: bool,
    is_shown: bool,
}

pub struct Waveform<'a> {
    out: Writer<&'a mut dyn Write>,
    request: &'a Request,
    signals: Vec<Signal>,
    /// By slot: its signal, and whether that is one of the core's registers.
    owners: BTreeMap<usize, (usize, bool)>,
    units: Units,
    /// An operation runs at once, so its later changes wait here by their cycle.
    pending: BTreeMap<u64, Vec<Update>>,
    /// The slots once all that is pending has happened. Empty before the first instruction.
    latest: Vec<u64>,
    present: Present,
    /// Before this, a unit may be at an operation whose start was not seen.
    known_from: u64,
    seen_until: u64,
}

/// Those of the descriptions with these names; if there are none, of the core's registers and the added ones.
pub fn scopes(isa: &Isa, names: &[String]) -> Result<Vec<Scope>> {
    let kind = |id: &StateId| isa.layout()[*id].kind;
    let scope = |module: &Module| {
        let states =
            module.states.iter().filter(|it| !matches!(kind(it), StateKind::Context { .. }));
        Scope { module: Some(module.id), states: states.copied().collect() }
    };
    let modules = || isa.modules().iter().filter(|it| !it.states.is_empty());
    if let Some(name) = names.iter().find(|name| modules().all(|it| it.name != **name)) {
        let title = format!("this machine has no unit `{name}` with registers");
        return Err(Error::new(title, suggest(name, modules().map(|it| &it.name))));
    }
    let is_wanted = |it: &&Module| {
        if names.is_empty() { isa.is_added(it.id) } else { names.contains(&it.name) }
    };
    let others =
        modules().filter(|it| names.is_empty() && !is_wanted(it)).flat_map(|it| it.states.clone());
    let states = others.filter(|it| matches!(kind(it), StateKind::Registers { .. })).collect();
    Ok([Scope { module: None, states }]
        .into_iter()
        .chain(modules().filter(is_wanted).map(scope))
        .collect())
}

/// A name in the file ends at a space, and viewers part paths at dots.
fn identifier(name: &str) -> String {
    name.replace(|it: char| !it.is_ascii_alphanumeric(), "_")
}

impl<'a> Waveform<'a> {
    pub fn new(
        out: &'a mut dyn Write,
        request: &'a Request,
        scopes: &[Scope],
        isa: &Isa,
    ) -> io::Result<Waveform<'a>> {
        let mut this = Waveform {
            out: Writer::new(out),
            request,
            signals: Vec::new(),
            owners: BTreeMap::new(),
            units: Units::new(isa),
            pending: BTreeMap::from([(request.cycles.start, Vec::new())]),
            latest: Vec::new(),
            present: Present::default(),
            known_from: 0,
            seen_until: 0,
        };
        let title = request.title.replace(|it: char| it == '$' || it.is_control(), "_");
        this.out.comment(&format!("{title}; a cycle is {} ps", request.period_ps))?;
        this.out.timescale(1, TimescaleUnit::PS)?;
        scopes.iter().try_for_each(|scope| this.declare_scope(scope, isa))?;
        this.out.enddefinitions()?;
        Ok(this)
    }

    fn declare_scope(&mut self, scope: &Scope, isa: &Isa) -> io::Result<()> {
        self.out.add_module(&identifier(scope.module.map_or("core", |it| &isa[it].name)))?;
        let unused = |name: &str| {
            let is_taken = scope.states.iter().any(|&it| isa.layout()[it].name == name);
            format!("{name}{}", if is_taken { "$" } else { "" })
        };
        if scope.module.is_none() {
            self.declare(&unused("pc"), u32::BITS, Source::Pc)?;
        } else if let Some(unit) = self.units.all.iter().position(|it| it.module == scope.module) {
            self.declare(&unused("busy"), 1, Source::Busy(unit))?;
        }
        for state in scope.states.iter().map(|&id| &isa.layout()[id]) {
            for index in 0..state.length {
                let limbs = (0..state.width.div_ceil(64)).map(|it| state.slot(index, it).index());
                let owner = (self.signals.len(), matches!(state.kind, StateKind::Registers { .. }));
                self.owners.extend(limbs.clone().map(|slot| (slot, owner)));
                let subscript = if state.length > 1 { format!("[{index}]") } else { String::new() };
                let name = identifier(&state.name) + &subscript;
                self.declare(&name, state.width, Source::State(limbs.collect()))?;
            }
        }
        self.out.upscope()
    }

    fn declare(&mut self, name: &str, width: u32, source: Source) -> io::Result<()> {
        // Without a range, an element of an array would be read as one bit of a vector.
        let range =
            (width > 1 || name.ends_with(']')).then(|| ReferenceIndex::Range(width as i32 - 1, 0));
        let code = self.out.add_var(VarType::Reg, width, name, range)?;
        self.signals.push(Signal { code, width, source, written: None });
        Ok(())
    }

    fn add(&mut self, cycle: u64, update: Update) {
        self.pending
            .entry(cycle.max(self.present.cycle + u64::from(self.present.is_shown)))
            .or_default()
            .push(update);
    }

    fn change(&mut self, cycle: u64, slot: usize, value: u64) {
        self.latest[slot] = value;
        self.add(cycle, Update::Slot(slot, value));
    }

    fn begin(&mut self, &Executed { sim, old_slots, .. }: &Executed) {
        (self.latest, self.present.slots) = (old_slots.to_vec(), old_slots.to_vec());
        let at_once = sim.isa().modules().iter().filter(|it| !it.runs_beside_core());
        let ends = at_once
            .filter_map(|it| it.busy_until)
            .map(|it| sim.isa().layout()[it].get(old_slots, 0));
        self.known_from = ends.map(|it| it.limb(0)).max().unwrap_or(0);
        self.pending.entry(self.known_from).or_default();
    }

    fn write_before(&mut self, limit: u64) -> io::Result<()> {
        let limit = limit.min(self.request.cycles.end);
        while let Some(entry) = self.pending.first_entry().filter(|it| *it.key() < limit) {
            let ((cycle, updates), present) = (entry.remove_entry(), &mut self.present);
            let mut changed = BTreeSet::new();
            for update in updates {
                match update {
                    Update::Slot(slot, value) => {
                        present.slots[slot] = value;
                        changed.insert(self.owners[&slot].0);
                    }
                    Update::Pc(pc) => present.pc = pc,
                    Update::Busy(unit, true) => drop(present.busy.insert(unit)),
                    Update::Busy(unit, false) => drop(present.busy.remove(&unit)),
                    Update::Inside(is_inside) => present.is_inside = is_inside,
                }
            }
            let is_shown =
                present.is_inside && cycle >= self.request.cycles.start.max(self.known_from);
            let has_turned = std::mem::replace(&mut present.is_shown, is_shown) != is_shown;
            present.cycle = cycle;
            if is_shown || has_turned {
                self.write_present(|signal| has_turned || changed.contains(&signal))?;
            }
        }
        Ok(())
    }

    fn write_present(&mut self, may_differ: impl Fn(usize) -> bool) -> io::Result<()> {
        let present = &self.present;
        let mut time = Some(self.request.picoseconds(present.cycle));
        for (index, signal) in self.signals.iter_mut().enumerate() {
            let value = match &signal.source {
                Source::Pc => Bits::new(signal.width, present.pc),
                Source::Busy(unit) => Bits::new(1, u8::from(present.busy.contains(unit))),
                Source::State(_) if !may_differ(index) => continue,
                Source::State(limbs) => {
                    Bits::from_limbs(signal.width, limbs.iter().map(|&it| present.slots[it]))
                }
            };
            let value = present.is_shown.then_some(value);
            if value == signal.written {
                continue;
            }
            time.take().map_or(Ok(()), |time| self.out.timestamp(time))?;
            let bit = |at: u32| value.as_ref().map_or(Value::X, |it| it.bit(at).into());
            match signal.width {
                1 => self.out.change_scalar(signal.code, bit(0))?,
                _ if value.is_none() => self.out.change_vector(signal.code, [Value::X])?,
                width => self.out.change_vector(signal.code, (0..width).rev().map(bit))?,
            }
            signal.written = value;
        }
        Ok(())
    }
}

impl Sink for Waveform<'_> {
    fn see(&mut self, executed: &Executed, is_inside: bool) -> io::Result<()> {
        let &Executed { sim, decoded, start, issue, end, .. } = executed;
        if self.latest.is_empty() {
            self.begin(executed);
            self.add(start, Update::Pc(decoded.pc));
        }
        self.add(start, Update::Inside(is_inside));
        self.add(issue, Update::Pc(decoded.pc));
        for Turn { unit, cycle, begins } in self.units.see(executed) {
            self.add(cycle, Update::Busy(unit, begins));
        }
        for change in executed.changes {
            if let Some((_, false)) = self.owners.get(&change.slot.index()) {
                self.change(change.cycle, change.slot.index(), change.value);
            }
        }
        // All else is written in its last cycle in execute.
        let slots = &sim.hart.slots;
        let others =
            Vec::from_iter(self.owners.keys().copied().filter(|&it| self.latest[it] != slots[it]));
        if !others.is_empty() {
            let refills =
                executed.course().delays.into_iter().filter(|it| it.phase == Phase::Refill);
            let leaves = end - refills.map(|it| it.cycles).sum::<u64>();
            others.into_iter().for_each(|slot| self.change(leaves, slot, slots[slot]));
        }
        self.seen_until = end;
        self.write_before(start)
    }

    fn finish(&mut self, _: &mut Sim) -> io::Result<()> {
        // What the last instruction has written shows for one cycle.
        let end = (self.seen_until + 1).min(self.request.cycles.end);
        self.write_before(end)?;
        if self.present.is_shown {
            self.out.timestamp(self.request.picoseconds(end))
        } else {
            Ok(())
        }
    }
}
