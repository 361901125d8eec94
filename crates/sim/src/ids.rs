//! The numbers that stand for decoded instructions, and for their ways through the pipeline.

/// Stands for one instruction, at one address and in one context.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SiteId(pub(crate) u32);

/// Stands for one state of the pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StateNumber(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StepId(pub(crate) u32);

impl SiteId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl StateNumber {
    pub const RESET: StateNumber = StateNumber(0);
}
