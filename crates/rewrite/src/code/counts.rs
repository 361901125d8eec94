//! How often each branch was taken, from how often each instruction ran. Only choices of speed
//! rest on it.

use super::Code;

const PASSES: usize = 4;

pub fn find_taken(code: &mut Code) {
    let count = code.instructions.len();
    let runs = |index: usize| code.instructions[index].executions;
    let start = |index: usize| match code.transfer_after(index) {
        Some((maker, _)) if maker.is_conditional() && runs(index) > 0 => None,
        Some((maker, _)) if !maker.is_call() => Some(runs(index)),
        _ => Some(0),
    };
    let mut taken: Vec<Option<u64>> = (0..count).map(start).collect();
    for _ in 0..PASSES {
        for node in (0..count).filter(|&it| !code.instructions[it].is_entry) {
            let falls = |from: usize| from + 1 == node;
            let (mut rest, mut unknown) = (runs(node), Vec::new());
            for &from in code.predecessors(node).iter().filter(|&&it| it < count) {
                match taken[from] {
                    Some(it) if falls(from) => rest = rest.saturating_sub(runs(from) - it),
                    Some(it) => rest = rest.saturating_sub(it),
                    None => unknown.push(from),
                }
            }
            if let [from] = unknown[..] {
                let rest = rest.min(runs(from));
                taken[from] = Some(if falls(from) { runs(from) - rest } else { rest });
            }
        }
    }
    for (instruction, taken) in code.instructions.iter_mut().zip(taken) {
        instruction.taken = taken.unwrap_or(instruction.executions / 2);
    }
}
