//! When each unit is busy: an extension, a device that detaches, or one of the core's own.

use coresweep_machine::timing::Cause;
use coresweep_sim::observers::Executed;
use coresweep_spec::{Isa, Module, ModuleId};

/// A unit, by its number, begins or ends an operation. Those of one unit come in order.
#[derive(Clone, Copy)]
pub struct Turn {
    pub unit: usize,
    pub cycle: u64,
    pub begins: bool,
}

pub struct Unit {
    pub name: String,
    pub module: Option<ModuleId>,
    /// Its operation runs beside the core, and has no end yet.
    is_open: bool,
    free_at: u64,
}

pub struct Units {
    pub all: Vec<Unit>,
    seen_until: Option<u64>,
    turns: Vec<Turn>,
}

impl Units {
    pub fn new(isa: &Isa) -> Units {
        let is_added = |it: &Module| isa.is_added(it.id) && !it.is_library && it.parts.is_empty();
        let modules = isa.modules().iter().filter(|it| is_added(it) || it.busy_until.is_some());
        let unit = |it: &Module| Unit {
            name: it.name.clone(),
            module: Some(it.id),
            is_open: false,
            free_at: 0,
        };
        Units { all: modules.map(unit).collect(), seen_until: None, turns: Vec::new() }
    }

    pub fn see(&mut self, executed: &Executed) -> Vec<Turn> {
        let &Executed { sim, decoded, start, end, .. } = executed;
        let is_after_gap = self.seen_until != Some(start);
        if is_after_gap {
            self.turns = self.finish();
        }
        self.seen_until = Some(end);
        for unit in 0..self.all.len() {
            if let Some(module) = self.all[unit].module {
                self.follow(unit, &sim.isa()[module], executed, is_after_gap);
            }
        }
        let beside = sim.ledger.pipeline().work_beside(decoded.class, sim.record().outcome);
        if let Some((name, cycles)) = beside.filter(|_| executed.retired) {
            let unit = self.named(name);
            self.occupy(unit, end - 1, end - 1 + u64::from(cycles));
        }
        std::mem::take(&mut self.turns)
    }

    /// Ends the operations that are open.
    pub fn finish(&mut self) -> Vec<Turn> {
        (0..self.all.len()).for_each(|unit| self.close(unit, self.seen_until.unwrap_or(0)));
        std::mem::take(&mut self.turns)
    }

    fn follow(&mut self, unit: usize, module: &Module, executed: &Executed, is_after_gap: bool) {
        let &Executed { sim, decoded, old_slots, start, .. } = executed;
        let (isa, slots) = (sim.isa(), &sim.hart.slots);
        let held = |cause| {
            sim.record().holds.iter().filter(|it| it.0 == cause).map(|it| it.1).sum::<u64>()
        };
        let is_own = decoded.instruction.is_some_and(|(id, _)| isa[id].module == module.id);
        // An access reaches a mapped register after its wait states.
        let access = sim.record().transfers.first().filter(|_| !is_own);
        let on_bus = access.map_or(0, |it| sim.ledger.pipeline().data_wait_at(it.address));
        let begins = executed.issue + held(Cause::UnitBusy) + held(Cause::Bus) + on_bus;
        let accesses =
            isa.logs().iter().filter(|(_, count)| old_slots[count.index()] != slots[count.index()]);
        let is_used = accesses.filter_map(|it| isa.unit_of(it.0)).any(|it| it == module.id)
            || executed.retired && is_own;
        let Some(busy_until) = module.busy_until.map(|it| isa.layout()[it].slot(0, 0).index())
        else {
            if is_used {
                self.occupy(unit, begins, begins + 1 + held(Cause::Extension));
            }
            return;
        };
        let (before, until, runs) =
            (old_slots[busy_until], slots[busy_until], sim.runs_beside(module.id));
        if is_after_gap {
            self.occupy(unit, start, before);
        }
        // The end of an operation that has run beside the core also changes that slot.
        let may_be_new = !self.all[unit].is_open || is_used || held(Cause::UnitBusy) > 0;
        if until != before && until > begins && may_be_new {
            self.close(unit, begins);
            self.open(unit, begins);
        } else if is_after_gap && runs {
            self.open(unit, start);
        }
        if !runs {
            self.close(unit, until);
        }
    }

    fn named(&mut self, name: &str) -> usize {
        self.all.iter().position(|it| it.module.is_none() && it.name == name).unwrap_or_else(|| {
            self.all.push(Unit { name: name.into(), module: None, is_open: false, free_at: 0 });
            self.all.len() - 1
        })
    }

    /// Where operations overlap, the later one is shown from the end of the earlier.
    fn occupy(&mut self, unit: usize, from: u64, to: u64) {
        if to > from.max(self.all[unit].free_at) {
            self.open(unit, from);
            self.close(unit, to);
        }
    }

    fn open(&mut self, unit: usize, cycle: u64) {
        let own = &mut self.all[unit];
        (own.is_open, own.free_at) = (true, own.free_at.max(cycle));
        self.turns.push(Turn { unit, cycle: own.free_at, begins: true });
    }

    fn close(&mut self, unit: usize, cycle: u64) {
        let own = &mut self.all[unit];
        if std::mem::take(&mut own.is_open) {
            own.free_at = cycle.max(own.free_at + 1);
            self.turns.push(Turn { unit, cycle: own.free_at, begins: false });
        }
    }
}
