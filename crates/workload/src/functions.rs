//! The measured cycles of each function.

use std::collections::BTreeMap;

use coresweep_program::Program;

/// By name, without the functions that it calls.
pub type FunctionCycles = BTreeMap<String, u64>;

/// Sums up cycles that are given by address.
pub fn by_function(program: &Program, rows: impl Iterator<Item = (u32, u64)>) -> FunctionCycles {
    let mut sums: BTreeMap<&str, u64> = BTreeMap::new();
    for (address, cycles) in rows.filter(|it| it.1 > 0) {
        *sums.entry(program.function_name(address)).or_default() += cycles;
    }
    sums.into_iter().map(|(name, cycles)| (name.to_owned(), cycles)).collect()
}
