//! Fetches, accesses and branches whose time no guard has settled. They are shown to the models
//! once the instruction is committed, and its [ending](crate::exit::Ending) has what came of that.

use coresweep_ir::Operand;
use coresweep_machine::timing::Cause;

use super::instruction::{Instruction, Noise};
use crate::exit::Verdict;
use crate::lir::ZERO;
use crate::runtime;

impl Instruction<'_, '_> {
    /// Gives the [verdict](crate::exit::Ending::verdict), or None if it cannot be compiled.
    #[inline]
    pub(super) fn make_noise(&mut self, target: Option<Operand>) -> Option<Option<Verdict>> {
        let Noise { fetch, branch, .. } = self.noise;
        let stray = self.stray_address();
        let touches = fetch || stray.is_some() || !self.noise.accesses.is_empty();
        if !touches && !branch {
            return Some(None);
        }
        let (facts, timing) = (self.decoded().facts(), &self.trace.sim.around.timing);
        let is_own = [timing.fetching.is_some(), timing.data.is_some(), timing.predictor.is_some()];
        let may_detour = touches && timing.has_detours;
        let mut is_pool_shown = false;
        let mut lose = |this: &mut Self, is_own: bool, cause, lost| {
            is_pool_shown |= !is_own;
            this.holds.extend(is_own.then_some((cause, lost)));
        };
        if fetch {
            let address = Operand::Const(facts.address.into());
            let lost = self.call(runtime::fetch as *const (), address, facts.length.into());
            lose(self, is_own[0], Cause::InstructionCache, lost);
        }
        for (access, address, cause) in std::mem::take(&mut self.noise.accesses) {
            let packed = runtime::packed_access(access.width / 8, access.is_store);
            let lost = self.call(runtime::access as *const (), address, packed);
            lose(self, is_own[1], cause, lost);
        }
        if let Some(address) = stray {
            self.call(runtime::stray as *const (), Operand::Const(address.into()), 0);
            self.trace.fetched.clear();
        }
        // One number tells of all that a pool has met, so nothing that adds to it can be left out.
        let is_shown = branch || (may_detour || is_pool_shown && !is_own[2]) && self.is_predicted();
        let wrong = self.decoded().branch_kind.filter(|_| is_shown).map(|kind| {
            self.teach(target).unwrap_or_else(|| {
                let packed = runtime::packed_branch(self.decoded().pc, kind, target.is_some());
                let likely = Operand::Const(self.decoded().likely_target().into());
                self.call(runtime::predict as *const (), target.unwrap_or(likely), packed)
            })
        });
        if may_detour {
            let met = self.call(runtime::detours as *const (), wrong.unwrap_or(ZERO), 0);
            return Some(met.slot().map(Verdict::Detours));
        }
        let wrong_slot = wrong.and_then(Operand::slot).filter(|_| is_own[2]);
        if !is_pool_shown && (is_own[2] || wrong.is_none()) {
            return Some(wrong_slot.map(Verdict::Mispredicted));
        }
        let address = Operand::Const(self.decoded().pc.into());
        let met = self.call(runtime::conclude as *const (), address, 0).slot();
        let is_all = wrong_slot.is_none() && self.made == facts.usage.certain;
        is_all.then(|| met.map(Verdict::Elsewhere))
    }
}
