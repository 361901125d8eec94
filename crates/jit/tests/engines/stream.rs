//! Random programs, made from the descriptions, so they serve any family.
//!
//! Nothing keeps them well behaved: they trap, reach devices, rewrite themselves and jump into the
//! middle of instructions.

use coresweep_ir::{Bits, StateKind, mask};
use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_sim::{Options, Sim, Stop};
use coresweep_spec::{Instruction, Isa};
use proptest::prelude::{Rng, RngExt, any};
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRng, TestRunner};

const DATA_BYTES: u32 = 256;

const UART: u32 = 0x1000_0000;

/// A random program, and what keeps it running.
pub struct Stream {
    pub random: TestRng,
    program: Program,
    code: u32,
    data: u32,
    /// The address of each instruction.
    starts: Vec<u32>,
    /// The first registers mostly keep these, so that an access to a device can become hot.
    devices: Vec<u32>,
    context: u64,
}

pub fn pick<'a, T>(random: &mut impl Rng, from: &'a [T]) -> &'a T {
    &from[random.random_range(0..from.len())]
}

/// None if only the platform has devices, which compiled code never reaches.
fn mapped_address(random: &mut impl Rng, isa: &Isa) -> Option<u32> {
    let mapped: Vec<_> =
        isa.registers().iter().filter(|it| isa.layout()[it.space].has_ram).collect();
    let register = (!mapped.is_empty()).then(|| pick(random, &mapped))?;
    Some(random.random_range(register.first..=register.last) & !3)
}

/// Small fields make hazards, short jumps and nearby accesses likely.
fn word(random: &mut impl Rng, isa: &Isa, instruction: &Instruction) -> u64 {
    let encoding = &instruction.encoding;
    let candidates = (0..100).map(|_| {
        let fields = encoding.fields.iter().map(|field| {
            let register = isa.registers().get(random.random_range(0..=isa.registers().len()));
            field.insert(match (random.random_range(0..8), register) {
                (0, _) => random.random(),
                (_, Some(it))
                    if !field.signed && field.width() == isa.layout()[it.space].address_bits =>
                {
                    it.first.into()
                }
                _ if field.operand.is_some() && field.width() > 5 => random.random(),
                _ if field.operand.is_some() => random.random_range(0..16),
                _ if field.signed => (4 * random.random_range(-8..8i64)) as u64,
                _ => 4 * random.random_range(0..8),
            })
        });
        fields.fold(encoding.fixed.value, |word, field| word | field)
    });
    candidates.chain(encoding.samples()).find(|&word| encoding.matches(word)).unwrap()
}

impl Stream {
    /// Of the instructions that are `wanted`.
    pub fn new(machine: &Machine, seed: u64, wanted: impl Fn(&Instruction) -> bool) -> Stream {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let (isa, space) = (&*machine.isa, machine.isa.code_space());
        let narrowest =
            isa.layout().spaces.iter().filter(|it| it.has_ram).map(|it| it.address_bits).min();
        let (code, data) = if mask(narrowest.unwrap()) <= 0xffff {
            (0x200, 0x1000)
        } else {
            (0x0040_0000, 0x0041_0000)
        };
        let all: Vec<&Instruction> = isa.instructions().iter().filter(|it| wanted(it)).collect();
        let mut added: Vec<_> =
            all.iter().copied().filter(|it| machine.is_added(it.module)).collect();
        if added.is_empty() {
            added = all.clone();
        }
        let (mut bytes, mut starts) = (Vec::new(), Vec::new());
        for _ in 0..48 {
            let from = if random.random_ratio(1, 4) { &added } else { &all };
            let instruction = *pick(&mut random, from);
            let mut encoded = word(&mut random, isa, instruction).to_le_bytes()
                [..instruction.length as usize]
                .to_vec();
            if space.big_endian {
                encoded.reverse();
            }
            starts.push(code + bytes.len() as u32 / (space.unit_bits / 8));
            bytes.extend(encoded);
        }
        let mut program = Program::from_code(isa.family(), code, &bytes);
        program.big_endian = space.big_endian;
        let count = if seed.is_multiple_of(3) { 8 } else { 0 };
        let devices = (0..count).filter_map(|_| mapped_address(&mut random, isa)).collect();
        Stream { random, program, code, data, starts, devices, context: isa.layout().reset(0).1 }
    }

    /// On each machine, with the same data and one breakpoint.
    pub fn load(&mut self, machines: &[&Machine]) -> Vec<Sim> {
        let data: Vec<u8> = (0..DATA_BYTES).map(|_| self.random.random()).collect();
        let breakpoint = *pick(&mut self.random, &self.starts);
        let load = |machine: &&Machine| {
            let mut sim = Sim::new(machine, &self.program, Options::default()).unwrap();
            sim.write_memory(self.data, &data).unwrap();
            sim.set_breakpoints([breakpoint]);
            sim.reset_stack_peak();
            sim
        };
        machines.iter().map(load).collect()
    }

    pub fn data(&self, sim: &Sim) -> Option<Vec<u8>> {
        sim.read_memory(self.data, DATA_BYTES)
    }

    /// Has all start anew somewhere if they have gone astray, and now and then anyway.
    pub fn steer(&mut self, sims: &mut [&mut Sim], last: Option<&Stop>) {
        let can_go_on = matches!(last, Some(Stop::CycleLimit | Stop::Breakpoint))
            && sims[0].pc().abs_diff(self.code) < DATA_BYTES;
        if can_go_on && !self.random.random_ratio(1, 3) {
            return;
        }
        let pc = self.starts[8 * self.random.random_range(0..self.starts.len() / 8)];
        self.scramble_registers(sims);
        for sim in sims {
            sim.set_pc(pc);
            // A trap that has no handler would otherwise stop every later burst too.
            if !can_go_on {
                sim.hart.position.context = self.context;
            }
        }
    }

    fn scramble_registers(&mut self, sims: &mut [&mut Sim]) {
        let Stream { random, data, starts, devices, .. } = self;
        let data = *data;
        let isa = sims[0].hart.isa.clone();
        let files =
            isa.layout().states().filter(|(_, it)| matches!(it.kind, StateKind::Registers { .. }));
        for (id, state) in files {
            for index in 0..state.length {
                let value = match random.random_range(0..32) {
                    _ if let Some(&device) = devices.get(index as usize)
                        && random.random_ratio(7, 8) =>
                    {
                        device
                    }
                    0 => *pick(random, starts),
                    1 => mapped_address(random, &isa).unwrap_or(UART),
                    2 | 3 => data + random.random_range(0..DATA_BYTES),
                    4..8 => random.random(),
                    8..12 => *pick(random, &[0, 1, 6, 8, 31, u32::MAX, 1 << 31]),
                    _ => data + 4 * random.random_range(8..DATA_BYTES / 4 - 8),
                };
                sims.iter_mut().for_each(|sim| sim.set_state(id, index, &Bits::new(32, value)));
            }
        }
    }
}

/// Tries some seeds, and adds up the two counts that each gives. `PROPTEST_CASES` and
/// `PROPTEST_RNG_SEED` turn this into a longer search.
pub fn search(cases: u32, attempt: impl Fn(u64) -> [u64; 2]) -> [u64; 2] {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        (config.cases, config.rng_seed) = (cases, RngSeed::Fixed(2));
    }
    let totals = std::cell::Cell::new([0, 0]);
    let result = TestRunner::new(config).run(&any::<u64>(), |seed| {
        let ([some, all], [more_some, more]) = (totals.get(), attempt(seed));
        totals.set([some + more_some, all + more]);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    totals.get()
}
