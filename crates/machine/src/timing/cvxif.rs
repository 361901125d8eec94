//! What CV-X-IF and our wrapper add to an overlapped pipeline.
//!
//! An added instruction of one cycle runs in the execute stage. Any other is *long*: it waits for
//! its result in write-back, and halts the execute stage from there. The instruction right behind
//! it gets into that stage first; if it misses that chance, it loses a cycle.

use coresweep_core_file::Interface;

use super::class::{DIV, LOAD, MULH, STORE};
use super::ledger::Ledger;
use super::offload::Port;
use super::pipeline::Execution;
use super::{Cause, ClassId, Facts, Offload, Pipeline, PipelineState};

/// How an instruction leaves decode.
pub(super) struct Admission {
    pub issue: i32,
    /// By how many cycles it is really further on, behind a long instruction.
    pub head_start: i32,
}

impl Pipeline {
    /// How long the wrapper waits behind a class.
    pub fn wait_behind(&self, class: ClassId) -> u8 {
        match usize::from(class.0) {
            MULH => Offload::WAIT_BEHIND_MULH,
            DIV => Offload::WAIT_BEHIND_DIV,
            _ if self.timing_of(class).cause == Cause::Csr => Offload::WAIT_BEHIND_CSR,
            _ => 0,
        }
    }

    /// What the core's interface adds to an instruction with so many loads, wherever it stands.
    pub fn interface_cycles(&self, offload: Offload, loads: u32) -> u32 {
        let third = u32::from(offload.reads_third) * u32::from(Offload::WAIT_FOR_THIRD);
        let cycles = third + u32::from(offload.may_access) + loads;
        if self.interface() == Some(Interface::Cvxif) { cycles } else { 0 }
    }

    /// Books the wait of an instruction that is decoded and has its operands by `issue`.
    pub(super) fn admit(
        &self,
        state: &PipelineState,
        facts: &Facts,
        [decoded, issue]: [i32; 2],
        ledger: &mut Ledger,
    ) -> Admission {
        let (port, first_chance) = (state.port, 1 - i32::from(state.lead));
        let is_ahead = decoded <= first_chance && issue == 0 && facts.offload.is_none();
        let mut admitted = issue.max((port.was_long && !is_ahead).into());
        if let Some(offload) = facts.offload {
            if port.busy_until > 0 {
                admitted =
                    admitted.max(i32::from(port.busy_until) + (decoded - first_chance).max(0));
            }
            admitted += i32::from(port.wary_for) * i32::from(!port.was_halted || issue > 0);
            admitted += i32::from(offload.reads_third) * i32::from(Offload::WAIT_FOR_THIRD);
        }
        ledger.book(Cause::Extension, admitted - issue);
        Admission { issue: admitted, head_start: if port.was_long { -first_chance } else { 0 } }
    }

    /// Whether it is long, if it is held so long.
    pub(super) fn is_long(facts: &Facts, held: u8) -> bool {
        facts.offload.is_some_and(|it| it.may_tick || it.may_access || held > 0)
    }

    /// After an instruction that has spent `cycles` from its issue on.
    pub(super) fn port_after(
        &self,
        before: Port,
        facts: &Facts,
        execution: &Execution,
        cycles: i32,
        was_long: bool,
    ) -> Port {
        let class = usize::from(facts.class.0);
        if execution.redirect.is_some() {
            // The wrapper has seen the word behind a branch, and cannot tell that it was dropped.
            let wary_for = facts.dropped.wait * u8::from(execution.completes);
            let is_behind_csr = wary_for == Offload::WAIT_BEHIND_CSR;
            return Port { wary_for, is_behind_csr, ..Port::default() };
        }
        if execution.class.cause == Cause::Csr
            || before.is_behind_csr && [LOAD, STORE].contains(&class)
        {
            let (wary_for, was_halted) = (Offload::WAIT_BEHIND_CSR, cycles > execution.cycles);
            return Port { wary_for, was_halted, is_behind_csr: true, ..Port::default() };
        }
        let busy_until = i32::from(self.wait_behind(facts.class)) + 1 - cycles;
        Port { was_long, busy_until: u8::try_from(busy_until).unwrap_or(0), ..Port::default() }
    }
}
