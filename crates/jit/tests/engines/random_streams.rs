//! On random instruction streams, the native engine must give what the reference engine gives.
//!
//! The streams are made from the descriptions, so this serves any family. Nothing keeps them well
//! behaved: they trap, reach devices, rewrite themselves and jump into the middle of instructions.
//! They are run in bursts with cycle limits that fall anywhere, and restarted when they stop.

use coresweep_ir::{Bits, StateKind, mask};
use coresweep_jit::{Native, Tuning};
use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_sim::{Options, Sim, Stop};
use coresweep_spec::{Instruction, Isa};
use coresweep_testing::machine;
use proptest::prelude::{Rng, RngExt, any};
use proptest::test_runner::{Config, RngAlgorithm, RngSeed, TestRng, TestRunner};

use crate::bench::assert_same;
use crate::designs::{DELAY_SLOT, REPEAT, TWO_STAGE};

const BURSTS: usize = 150;

const DATA_BYTES: u32 = 256;

const UART: u32 = 0x1000_0000;

/// Where a stream and its data lie.
struct Addresses {
    code: u32,
    data: u32,
}

/// What registers are made to point at.
struct Lures<'a> {
    data: u32,
    starts: &'a [u32],
    /// The first registers mostly keep these, so that an access to a device can become hot.
    devices: Vec<u32>,
}

fn pick<'a, T>(random: &mut impl Rng, from: &'a [T]) -> &'a T {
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

/// The program, and the address of each instruction.
fn stream(random: &mut impl Rng, machine: &Machine, code: u32) -> (Program, Vec<u32>) {
    let (isa, space) = (&*machine.isa, machine.isa.code_space());
    let all: Vec<&Instruction> = isa.instructions().iter().collect();
    let mut added: Vec<_> = all.iter().copied().filter(|it| machine.is_added(it.module)).collect();
    if added.is_empty() {
        added = all.clone();
    }
    let (mut bytes, mut starts) = (Vec::new(), Vec::new());
    for _ in 0..48 {
        let from = if random.random_ratio(1, 4) { &added } else { &all };
        let instruction = *pick(random, from);
        let mut encoded =
            word(random, isa, instruction).to_le_bytes()[..instruction.length as usize].to_vec();
        if space.big_endian {
            encoded.reverse();
        }
        starts.push(code + bytes.len() as u32 / (space.unit_bits / 8));
        bytes.extend(encoded);
    }
    let mut program = Program::from_code(isa.family(), code, &bytes);
    program.big_endian = space.big_endian;
    (program, starts)
}

fn scramble_registers(
    random: &mut impl Rng,
    sims: &mut [&mut Sim; 2],
    Lures { data, starts, devices }: &Lures,
) {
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

/// Gives the cycles that passed in compiled code, and in all.
fn compare(machine: &Machine, at: &Addresses, seed: u64) -> [u64; 2] {
    let random = &mut TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let (program, starts) = stream(random, machine, at.code);
    let start = || Sim::new(machine, &program, Options::default()).unwrap();
    let tuning = Tuning { warm_up: *pick(random, &[0, 0, 1_500]), ..Tuning::EAGER };
    let (mut reference, mut native) = (start(), Native::with_tuning(start(), tuning));
    let data: Vec<u8> = (0..DATA_BYTES).map(|_| random.random()).collect();
    let breakpoint = *pick(random, &starts);
    for sim in [&mut reference, native.sim_mut()] {
        sim.write_memory(at.data, &data).unwrap();
        sim.set_breakpoints([breakpoint]);
        sim.reset_stack_peak();
    }

    let count = if seed.is_multiple_of(3) { 8 } else { 0 };
    let devices = (0..count).filter_map(|_| mapped_address(random, &machine.isa)).collect();
    let lures = Lures { data: at.data, starts: &starts, devices };
    let (mut can_go_on, context) = (false, reference.hart.position.context);
    for _ in 0..BURSTS {
        if !can_go_on || random.random_ratio(1, 3) {
            let pc = starts[8 * random.random_range(0..starts.len() / 8)];
            let mut sims = [&mut reference, native.sim_mut()];
            scramble_registers(random, &mut sims, &lures);
            for sim in sims {
                sim.set_pc(pc);
                // A trap that has no handler would otherwise stop every later burst too.
                if !can_go_on {
                    sim.hart.position.context = context;
                }
            }
        }
        // Compiled code does not start unless the limit is further than all its misses could take.
        let longest = if reference.around.timing.times_memory() { 1_000 } else { 200 };
        let limit = reference.ledger.cycles() + random.random_range(1..longest);
        let stop = reference.run(limit);
        assert_eq!(format!("{:?}", native.run(limit)), format!("{stop:?}"));
        assert_same(native.sim(), &reference);
        assert_eq!(
            native.sim().read_memory(at.data, DATA_BYTES),
            reference.read_memory(at.data, DATA_BYTES)
        );
        can_go_on = matches!(stop, Stop::CycleLimit | Stop::Breakpoint)
            && reference.pc().abs_diff(at.code) < DATA_BYTES;
    }
    [native.compiled_cycles(), reference.ledger.cycles()]
}

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn this into a longer search.
fn engines_agree(words: &str) {
    let machine = machine(words);
    let narrowest =
        machine.isa.layout().spaces.iter().filter(|it| it.has_ram).map(|it| it.address_bits).min();
    let at = match mask(narrowest.unwrap()) {
        ..=0xffff => Addresses { code: 0x200, data: 0x1000 },
        _ => Addresses { code: 0x0040_0000, data: 0x0041_0000 },
    };
    let mut config = Config { failure_persistence: None, max_shrink_iters: 0, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        (config.cases, config.rng_seed) = (12, RngSeed::Fixed(2));
    }
    let totals = std::cell::Cell::new([0, 0]);
    let result = TestRunner::new(config).run(&any::<u64>(), |seed| {
        let ([compiled, all], [more_compiled, more]) = (totals.get(), compare(&machine, &at, seed));
        totals.set([compiled + more_compiled, all + more]);
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{failure}"));
    let [compiled, all] = totals.get();
    assert!(all > 10_000 && compiled * 10 > all, "only {compiled} of {all} cycles were compiled");
}

macro_rules! machines {
    ($($name:ident: $words:expr,)*) => {
        $(#[test] fn $name() { engines_agree($words) })*
    };
}

machines! {
    cv32e40p: "cv32e40p",
    cv32e40p_with_every_ascon_extension: "cv32e40p chimera-cr:rounds_per_cycle=5 chimera-bru xascon ascon-regfile:unroll=2",
    cv32e40p_with_wait_states: "cv32e40p chimera-cr memory.data_wait=1 memory.fetch_wait=2",
    ibex: "ibex",
    ibex_maxperf: "ibex-maxperf memory.fetch_wait=1",
    picorv32: "picorv32 chimera-bru",
    pic24: "pic24 keccak-pic24",
    pic24_with_little_ram_and_wait_states: "pic24 pic24.ram_bytes=2304 memory.data_wait=1",
    rv32_with_caches_and_a_predictor: "rv32 chimera-cr predictor.kind=bimodal memory.data_wait=1 \
        memory.instruction_cache.bytes=64 memory.data_cache.bytes=64",
    cv32e40p_with_two_ways_and_a_predictor: "cv32e40p predictor.kind=bimodal \
        memory.instruction_cache={bytes=128,ways=2,line_bytes=8,miss_cycles=1} \
        memory.data_cache={bytes=128,ways=2,line_bytes=4,miss_cycles=2}",
    ibex_with_regions: "ibex chimera-cr memory.fetch_wait=2 memory.data_cache.bytes=128 \
        memory.instruction_cache.bytes=128 memory.regions.a={start=0x400040,bytes=50,cached=false} \
        memory.regions.b={start=0x410040,bytes=42,data_wait=2} \
        memory.regions.c={start=0x4100a0,bytes=32,cached=false}",
    picorv32_with_a_slow_region: "picorv32 memory.regions.a={start=0x410080,bytes=64,data_wait=3}",
    cv32e40p_with_masked_ascon_and_a_cache: "cv32e40p masked-ascon:order=1 memory.data_cache.bytes=64",
    ibex_with_unrolled_ascon: "ibex unrolled-ascon:rounds_per_cycle=2",
    pic24_with_the_pi_function: "pic24 pi16-function:transfer=1",
    rv32e_with_atomics: "ibex rv32e rv32a",
    mips1: "mips1",
    mips1_with_the_sha3_extensions: "mips1 sha3-native sha3-coprocessor",
    rv32_with_the_sha3_extensions_and_a_static_predictor: "rv32 sha3-native sha3-coprocessor predictor.kind=static",
    m4k: "m4k",
    m4k_big_endian_with_a_cache: "m4k mips.big_endian=true memory.data_wait=1 memory.data_cache.bytes=64",
    delay_slot: DELAY_SLOT,
    repeat: REPEAT,
    two_stage_unit: TWO_STAGE,
}
