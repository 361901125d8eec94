//! Proves two functions equal for every input: by their terms, by their gates, or by SAT.

mod gates;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use gates::{Bit, Gate, Gates, ZERO};

use crate::function::Function;
use crate::term::{Graph, Import};

/// The solver gives up after learning this many clauses. A time would make results vary.
const MOST_CONFLICTS: u32 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Equal,
    Different,
    TooHard,
}

/// They make the same accesses in the same order, so a load gives both the same.
pub fn compare(a: &Function, b: &Function) -> Verdict {
    let kinds = |it: &Function| {
        Vec::from_iter(it.accesses.iter().map(|it| (it.width, it.stored.is_some())))
    };
    if a.outline() != b.outline() || kinds(a) != kinds(b) {
        return Verdict::Different;
    }
    let mut graph = Graph::default();
    let [a, b] = [a, b].map(|function| {
        let mut import = Import::new(&function.graph);
        Vec::from_iter(function.roots().map(|it| import.term(&mut graph, it, &mut |_, _| None)))
    });
    if a == b {
        return Verdict::Equal;
    }
    let mut gates = Gates::default();
    let words = gates.build(&graph);
    let differs = a.iter().zip(b).fold(ZERO, |any, (a, b)| {
        let differs = gates.differ(&words[a.index()], &words[b.index()]);
        gates.or(any, differs)
    });
    solve(&gates.all, differs)
}

struct Patience(u32);

impl Callbacks for Patience {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 += u32::from(kind == ClauseKind::Learnt);
    }

    fn stop(&self) -> bool {
        self.0 > MOST_CONFLICTS
    }
}

/// Asks whether `differs` can be set.
fn solve(gates: &[Gate], differs: Bit) -> Verdict {
    let mut solver = Solver::new(SolverOpts::default(), Patience(0));
    let mut variables = vec![None; gates.len() + 1];
    let mut clauses = vec![vec![ZERO ^ 1], vec![differs]];
    while let Some(clause) = clauses.pop() {
        let mut literal = |bit: Bit| {
            let (number, gate) = (bit as usize / 2, bit & !1);
            let variable = variables[number].get_or_insert_with(|| {
                match number.checked_sub(1).map_or(Gate::Free, |it| gates[it]) {
                    Gate::Free => {}
                    Gate::And(a, b) => clauses.extend([
                        vec![gate ^ 1, a],
                        vec![gate ^ 1, b],
                        vec![gate, a ^ 1, b ^ 1],
                    ]),
                    Gate::Xor(a, b) => clauses.extend(
                        [(0, 0), (0, 1), (1, 0), (1, 1)]
                            .map(|(x, y)| vec![a ^ x, b ^ y, gate ^ x ^ y ^ 1]),
                    ),
                }
                solver.new_var_default()
            });
            Lit::new(*variable, bit & 1 == 0)
        };
        let mut clause = clause.into_iter().map(&mut literal).collect();
        solver.add_clause_reuse(&mut clause);
    }
    match solver.solve_limited(&[]) {
        it if it == lbool::FALSE => Verdict::Equal,
        it if it == lbool::TRUE => Verdict::Different,
        _ => Verdict::TooHard,
    }
}
