//! Times the cells of a cover. The figures are calibrated on synthesis: see `docs/validation/area.md`.

use super::cover::Placed;
use super::graph::{Bit, Gate, Role};
use super::{Circuit, Cost};

/// For the driver of a module's inputs and the load on its outputs.
pub const ENDS_PS: f64 = 100.0;

pub(super) const INVERTER_PS: f32 = 5.0;
const XOR_PS: f32 = 42.0;
const GATE_PS: f32 = 20.0;
/// For each input past the second.
const INPUT_PS: f32 = 9.0;
/// For each doubling of the load.
const FANOUT_PS: f32 = 8.0;
/// A carry passes the fastest input of each cell.
const CARRY_GATE_PS: f32 = 14.0;
/// These two are balanced trees here. To save area, synthesis leaves them about twice as deep.
const COMPARISON_GATE_PS: f32 = 40.0;
const PARITY_XOR_PS: f32 = 78.0;

impl Placed {
    pub(super) fn delay_ps(&self, circuit: &Circuit) -> f32 {
        let at = self.output.gate();
        let own = match (circuit.graph.gates[at], circuit.graph.origins[at].role) {
            (Gate::Source, _) => 0.0,
            (Gate::Xor(..), Role::Parity) => PARITY_XOR_PS,
            (Gate::Xor(..), _) => XOR_PS,
            (Gate::And(..), Role::Sum) => CARRY_GATE_PS,
            (Gate::And(..), Role::Comparison) => COMPARISON_GATE_PS,
            (Gate::And(..), _) => GATE_PS,
        };
        own + INPUT_PS * self.inputs.len().saturating_sub(2) as f32
            + FANOUT_PS * ((self.loads[0] + self.loads[1]) as f32).log2()
    }
}

impl Cost {
    /// The longest path to any of `to`: from any of `from`, or else from anywhere.
    pub fn longest_path(&self, circuit: &Circuit, from: Option<&[Bit]>, to: &[Bit]) -> Option<f64> {
        const NEVER: f32 = f32::NEG_INFINITY;
        let place = |bit: Bit| 2 * bit.gate() + usize::from(bit.is_inverted());
        let mut arrivals = vec![NEVER; 2 * circuit.graph.gates.len()];
        let latest = |arrivals: &[f32], bits: &[Bit]| {
            bits.iter().map(|&bit| arrivals[place(bit)]).fold(NEVER, f32::max)
        };
        for cell in &self.cells {
            let start = match &cell.inputs[..] {
                [] if from.is_none_or(|from| from.contains(&cell.output)) => 0.0,
                inputs => latest(&arrivals, inputs),
            };
            let settled = start + cell.delay_ps(circuit);
            arrivals[place(cell.output)] = settled;
            arrivals[place(!cell.output)] = settled + INVERTER_PS;
        }
        Some(latest(&arrivals, to).into()).filter(|it: &f64| it.is_finite())
    }
}
