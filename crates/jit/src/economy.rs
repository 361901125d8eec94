//! Decides when compiling is likely to pay.
//!
//! Compiling an instruction costs about as much as interpreting it some dozens of times, so nothing
//! is compiled before it has been interpreted about that often.

/// A place that the program comes back to within this many cycles is in a tight loop.
const SOON: u64 = 2_000;
/// After a jump of more bytes than this, the host's caches seldom have what the interpreter needs
/// of a large program. That costs as much as so many instructions.
const NEAR: u32 = 64;
const LEAP_COST: u64 = 100;
/// One more instruction may be compiled for this much interpreting, or these many compiled cycles.
const INTERPRETED_PRICE: u64 = 64;
const COMPILED_PRICE: u64 = 16;
/// Code that is thrown away has paid if it ran this many cycles for each instruction.
const PAYBACK: u64 = 100;

/// When to compile. It changes the speed of a run, and nothing else.
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// How often code is reached before a trace begins there: in a tight loop, and at most.
    pub hot: u32,
    pub hot_in_large_code: u32,
    /// How often an exit is taken before a trace begins there.
    pub hot_exit: u32,
    /// How many instructions may be compiled before the run has earned any.
    pub allowance: u32,
}

impl Default for Tuning {
    fn default() -> Tuning {
        Tuning { hot: 8, hot_in_large_code: 64, hot_exit: 2, allowance: 500 }
    }
}

impl Tuning {
    /// Compiles whatever runs twice, so that tests reach compiled code.
    pub const EAGER: Tuning =
        Tuning { hot: 1, hot_in_large_code: 1, hot_exit: 1, allowance: u32::MAX };
}

/// How often, and how closely together, the interpreter has had to take over at one place.
#[derive(Clone, Copy, Default)]
pub struct Heat {
    pub count: u32,
    /// The low bits of the cycle of the first time.
    since: u32,
}

impl Heat {
    #[inline]
    pub fn rise(&mut self, now: u64) {
        if self.count == 0 {
            self.since = now as u32;
        }
        self.count = self.count.saturating_add(1);
    }

    pub fn is_tight(self, now: u64) -> bool {
        u64::from((now as u32).wrapping_sub(self.since)) < u64::from(self.count) * SOON
    }

    /// What cannot be compiled when it becomes hot is tried again, ever more rarely.
    pub fn is_due(self, hot: u32) -> bool {
        self.count >= hot && (self.count - hot + 1).is_power_of_two()
    }
}

pub struct Economy {
    pub tuning: Tuning,
    /// Doubles whenever compiled code is thrown away too soon, so that a program that keeps
    /// rewriting itself is mostly interpreted.
    patience: u32,
    interpreted: u64,
    leaps: u64,
    pub compiled_cycles: u64,
    /// Since compiled code was last thrown away: the instructions compiled, and the cycles that ran.
    pub compiled: u64,
    pub recent_cycles: u64,
}

impl Economy {
    pub fn new(tuning: Tuning) -> Economy {
        Economy {
            tuning,
            patience: 1,
            interpreted: 1,
            leaps: 0,
            compiled_cycles: 0,
            compiled: 0,
            recent_cycles: 0,
        }
    }

    #[inline]
    pub fn interpret(&mut self, from: u32, to: u32) {
        self.interpreted += 1;
        self.leaps += u64::from(from.abs_diff(to) > NEAR);
    }

    #[inline]
    pub fn run(&mut self, cycles: u64) {
        self.compiled_cycles += cycles;
        self.recent_cycles += cycles;
    }

    pub fn start_afresh(&mut self) {
        let has_paid = self.recent_cycles / PAYBACK >= self.compiled;
        self.patience = if has_paid { 1 } else { self.patience.saturating_mul(2) };
        (self.compiled, self.recent_cycles) = (0, 0);
    }

    fn effort(&self) -> u64 {
        self.interpreted + LEAP_COST * self.leaps
    }

    /// Compiling gets a share of the interpreter's time, and what compiled code has saved.
    #[inline]
    pub fn can_afford(&self) -> bool {
        let earned = self.effort() / INTERPRETED_PRICE + self.compiled_cycles / COMPILED_PRICE;
        self.compiled < earned + u64::from(self.tuning.allowance)
    }

    /// How often code must have been reached for a trace to begin there.
    pub fn hot(&self, is_tight: bool) -> u32 {
        let Tuning { hot, hot_in_large_code, .. } = self.tuning;
        let sooner = || (u64::from(hot_in_large_code) * self.interpreted / self.effort()) as u32;
        if is_tight { hot } else { sooner().max(hot) }.saturating_mul(self.patience)
    }

    pub fn hot_exit(&self) -> u32 {
        self.tuning.hot_exit.saturating_mul(self.patience)
    }
}
