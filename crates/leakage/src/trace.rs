//! What one run of the window leaves: a sample for each cycle, and a digest of the path taken.

/// Flip-flops that one instruction changes in one cycle.
#[derive(Clone, Copy, Debug)]
pub struct Switching {
    pub cycle: u64,
    pub pc: u32,
    /// In an operation that ticks, how many ticks came before.
    pub tick: Option<u32>,
    pub amount: i32,
}

/// What an observer of time and of the bus can tell about an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Executed {
    pub pc: u32,
    pub next_pc: u32,
    pub cycles: u32,
    pub ticks: u32,
    /// A digest of those that it accessed.
    pub addresses: u64,
    pub is_branch: bool,
    pub is_skipped: bool,
}

#[derive(Default)]
pub struct Trace {
    /// The cycle of the first sample.
    origin: u64,
    pub samples: Vec<i32>,
    /// Under the Hamming weight, what was set when the window opened.
    pub initial_weight: Option<i32>,
    /// Until the core leaves the window; a detached operation may go on for longer.
    pub cycles: u64,
    /// A digest of every [`Executed`].
    pub path: u64,
    pub has_exited: bool,
    keeps_detail: bool,
    /// Their cycles count from the first sample.
    pub switchings: Vec<Switching>,
    pub instructions: Vec<Executed>,
}

/// Folds a word into a digest. One word that differs always changes the result.
#[inline]
pub fn digest(so_far: u64, word: u64) -> u64 {
    (so_far ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

impl Trace {
    /// A trace that also keeps its `switchings` and `instructions`.
    pub fn detailed() -> Trace {
        Trace { keeps_detail: true, ..Trace::default() }
    }

    pub fn begin(&mut self, origin: u64) {
        (self.origin, self.cycles, self.path, self.has_exited) = (origin, 0, 0, false);
        self.samples.clear();
        self.switchings.clear();
        self.instructions.clear();
    }

    #[inline]
    pub fn switch(&mut self, switching: Switching) {
        let cycle = switching.cycle - self.origin;
        while self.samples.len() <= cycle as usize {
            self.samples.push(0);
        }
        self.samples[cycle as usize] += switching.amount;
        if self.keeps_detail {
            self.switchings.push(Switching { cycle, ..switching });
        }
    }

    #[inline]
    pub fn execute(&mut self, executed: Executed) {
        let Executed { next_pc, cycles, ticks, addresses, is_skipped, .. } = executed;
        self.cycles += u64::from(cycles);
        let flow = u64::from(next_pc) << 32 | u64::from(cycles) << 1 | u64::from(is_skipped);
        self.path = digest(self.path, flow ^ digest(addresses, ticks.into()));
        if self.keeps_detail {
            self.instructions.push(executed);
        }
    }

    /// Gives the samples, cut to `length` or filled up with cycles in which nothing switches.
    pub fn finish(&mut self, length: usize) -> &[i32] {
        self.samples.resize(length, 0);
        if let Some(mut weight) = self.initial_weight.take() {
            for sample in &mut self.samples {
                weight += *sample;
                *sample = weight;
            }
        }
        &self.samples
    }
}
