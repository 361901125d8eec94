//! Loads a machine, runs a workload on it, and then asks a study for its fronts.

use coresweep::{Machine, Result, Simulation, Sweep};

pub fn findings() -> Result<Vec<String>> {
    let mut lines = Vec::new();

    let with_unit = Machine::load("cv32e40p")?.with_extension("chimera-cr")?;
    for rounds in [1, 2] {
        let machine = with_unit.with_setting("chimera-cr.rounds_per_cycle", rounds)?;
        let report = Simulation::new("ascon-hash:cr").on(&machine).run()?;
        let (cycles, area) = (report.cycles, machine.area_kge()?);
        lines.push(format!("{machine}, {rounds} a cycle: {cycles} cycles, {area:.1} kGE"));
    }

    for point in Sweep::new("sha3-pic24").run()?.iter().filter(|point| point.pareto) {
        let speedup = point.speedup.unwrap_or(1.0);
        lines.push(format!("{}: `{}` is {speedup:.1} times as fast", point.front, point.variant));
    }
    Ok(lines)
}

fn main() {
    match findings() {
        Ok(lines) => println!("{}", lines.join("\n")),
        Err(error) => {
            eprintln!("{error}");
            std::process::exit(1);
        }
    }
}
