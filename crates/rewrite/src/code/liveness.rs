//! Which registers matter where, through calls. The calling convention is never trusted to free a
//! register, since a compiler that sees both sides of a call need not keep to it.

use std::collections::BTreeSet;

use super::{Code, set_of};

/// The registers through which a program talks to its host.
fn host_registers(code: &Code) -> u64 {
    let host = &code.isa.family().host;
    let linux = host.linux.iter().flat_map(|it| {
        let number = it.embedded_number.filter(|_| code.program.abi.embedded).unwrap_or(it.number);
        it.arguments.into_iter().chain([number, it.result]).chain(it.failed)
    });
    set_of(linux.chain(host.semihosting.into_iter().flatten()))
}

/// What the host, or a handler, may read and write on an instruction's behalf.
fn beyond(code: &Code, index: usize) -> u64 {
    let effect = &code.instructions[index].effect;
    let may_be_handled = code.flow.has_handlers && effect.is_opaque && effect.may_trap;
    match code.flow.is_lost[index] || may_be_handled {
        true => !0,
        false if effect.calls_host => host_registers(code),
        false => 0,
    }
}

pub fn may_write(code: &Code, index: usize) -> u64 {
    code.instructions[index].effect.writes | beyond(code, index)
}

/// For each node, what may be written from there until its function returns.
pub fn clobbered(code: &Code) -> Vec<u64> {
    let (flow, count) = (&code.flow, code.instructions.len());
    let mut sets = vec![0; count + 1];
    flow.settle_backwards(|node| {
        let own = if node < count { may_write(code, node) } else { 0 };
        let later = flow.next[node].iter().chain(&flow.callees[node]);
        let new = later.fold(own, |all, &it| all | sets[it]);
        std::mem::replace(&mut sets[node], new) != new
    });
    sets
}

/// From a node until its function returns.
#[derive(Clone, Copy, Default, PartialEq)]
struct Summary {
    read: u64,
    /// What may come out unwritten.
    passed: u64,
}

impl Summary {
    fn then(self, later: Summary) -> Summary {
        Summary { read: self.read | self.passed & later.read, passed: self.passed & later.passed }
    }

    fn or(self, other: Summary) -> Summary {
        Summary { read: self.read | other.read, passed: self.passed | other.passed }
    }
}

pub fn live_before(code: &Code) -> Vec<u64> {
    let (flow, count, calls) = (&code.flow, code.instructions.len(), &code.isa.family().calls);
    // A return may also be a `longjmp` or a change of thread, which do keep to the convention.
    let scratch = set_of(calls.scratch.iter().map(|&it| it.into()));
    let kept = u64::from(u32::MAX) & !scratch | set_of(calls.results.iter().copied());
    let mut summaries = vec![Summary::default(); count + 1];
    flow.settle_backwards(|node| {
        let any = |nodes: &[usize]| {
            nodes.iter().fold(Summary::default(), |all, &it| all.or(summaries[it]))
        };
        let mut new = any(&flow.next[node]);
        if !flow.callees[node].is_empty() {
            new = any(&flow.callees[node]).then(new);
        }
        if flow.returns[node] {
            new = new.or(Summary { read: kept, passed: !0 });
        }
        if let Some(effect) = code.instructions.get(node).map(|it| &it.effect) {
            let written = if effect.is_opaque { 0 } else { effect.writes };
            new = Summary { read: effect.reads | beyond(code, node), passed: !written }.then(new);
        }
        std::mem::replace(&mut summaries[node], new) != new
    });
    let mut on_return = vec![0; count + 1];
    let live = |node: usize, on_return: &[u64]| {
        summaries[node].read | summaries[node].passed & on_return[node]
    };
    let mut open: BTreeSet<usize> = (0..=count).collect();
    while let Some(node) = open.pop_first() {
        let own = on_return[node];
        let after_call = flow.next[node]
            .iter()
            .fold(0, |all, &it| all | summaries[it].read | summaries[it].passed & own);
        let callees = flow.callees[node].iter().map(|&it| (it, after_call));
        for (next, set) in flow.next[node].iter().map(|&it| (it, own)).chain(callees) {
            if set & !on_return[next] != 0 {
                on_return[next] |= set;
                open.insert(next);
            }
        }
    }
    (0..=count).map(|node| live(node, &on_return)).collect()
}
