//! Most of a large study's machines have the same hardware as others, which is then kept once.

use std::collections::HashMap;
use std::sync::Arc;

use super::Hardware;

/// By area and period.
#[derive(Default)]
pub struct Distinct(HashMap<[u64; 2], Vec<Arc<Hardware>>>);

impl Distinct {
    /// The first that was equal to this.
    pub fn share(&mut self, new: Arc<Hardware>) -> Arc<Hardware> {
        let key = [new.area_kge, new.clock.map_or(0.0, |it| it.period_ps)].map(f64::to_bits);
        let alike = self.0.entry(key).or_default();
        alike.iter().find(|it| **it == new).cloned().unwrap_or_else(|| alike.push_mut(new).clone())
    }
}
