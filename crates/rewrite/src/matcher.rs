//! Finds which of a machine's added instructions computes a cut. It goes by what they compute, so
//! the order, the brackets and the spelling of their operations make no difference.

use std::sync::{Arc, Mutex, OnceLock};

use coresweep_ir::{Block, Stmt, mask};
use coresweep_machine::timing::Offload;
use coresweep_machine::{Interface, Machine};
use coresweep_spec::{Field, InstructionId, Isa, Part, Style};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::cut::{Cut, Cycles};
use crate::function::{Function, Outline};
use crate::lift::{Effect, Target, Word, lift};
use crate::outcome::{Miss, Obstacle};
use crate::proof::{Verdict, compare};
use crate::region::Region;
use crate::term::{Kind, Variable};

/// Every value of so few bits of immediates is tried. Wider ones take a cut's own constants.
const MOST_TRIED_BITS: u32 = 6;
const MOST_GUESSES: usize = 256;
/// The first of the registers that stand in for a site's own.
const STAND_IN: u64 = 8;

pub struct Matcher<'a> {
    isa: &'a Isa,
    nop: Word,
    /// The core cannot jump to what an added instruction has just computed.
    loses_targets: bool,
    pub patterns: Vec<Result<Pattern, (InstructionId, Obstacle)>>,
    verdicts: Mutex<FxHashMap<(Arc<Function>, Function), Verdict>>,
}

pub struct Pattern {
    pub id: InstructionId,
    pub cycles: Cycles,
    pub inputs: usize,
    outline: Outline,
    registers: Vec<Field>,
    immediates: Vec<Field>,
    /// With the stand-ins, and no immediates.
    word: u64,
    whole: OnceLock<Table>,
    by_immediates: Mutex<FxHashMap<u64, Arc<Table>>>,
}

/// By the number of inputs and the signature.
type Table = FxHashMap<(usize, u64), Vec<Way>>;

/// Which register field takes which input of a cut, or zero, and which of its results.
#[derive(Clone)]
struct Way {
    word: u64,
    sources: Vec<(usize, Option<usize>)>,
    results: Vec<usize>,
}

pub struct Match<'a> {
    pub pattern: &'a Pattern,
    pub word: Result<Word, Miss>,
}

impl<'a> Matcher<'a> {
    pub fn new(machine: &'a Machine, nop: Word) -> Matcher<'a> {
        let isa = &*machine.isa;
        let added =
            isa.instructions().iter().enumerate().filter(|it| machine.is_added(it.1.module));
        let sample = |id: InstructionId| {
            let bits = isa[id].encoding.samples().first().copied().unwrap_or_default();
            (id, lift(isa, Word { id, bits }, 0, nop))
        };
        let samples: Vec<_> = added.map(|it| sample(InstructionId(it.0))).collect();
        // State that nothing reads before writing it is only room to work in.
        let is_scratch = samples.iter().all(|it| !it.1.reads_state)
            && isa.registers().iter().all(|it| !machine.is_added(it.module));
        let pattern =
            |&(id, _): &_| Pattern::new(machine, id, nop, is_scratch).map_err(|it| (id, it));
        Matcher {
            isa,
            nop,
            loses_targets: machine.core.pipeline.interface() == Some(Interface::Cvxif),
            patterns: samples.iter().map(pattern).collect(),
            verdicts: Mutex::default(),
        }
    }

    /// What agrees with a cut on the test vectors. It is yet to be [proved](Matcher::prove).
    pub fn matches(&self, code: &Code, region: &Region, cut: &Cut) -> Vec<Match<'_>> {
        let function = &*cut.function;
        let mut fitting =
            self.patterns.iter().flatten().filter(|it| it.outline == function.outline()).peekable();
        if fitting.peek().is_none() {
            return Vec::new();
        }
        let samples = function.samples(&Vec::from_iter((0..function.inputs).map(Some)));
        let key = (
            function.inputs,
            function.signature(&samples, &Vec::from_iter(0..function.results.len())),
        );
        let mut matches = Vec::new();
        for pattern in fitting {
            let words = pattern
                .ways(self, function, key)
                .into_iter()
                .map(|way| self.bind(pattern, &way, code, region, cut));
            let (words, misses): (Vec<Word>, Vec<Miss>) = words.partition_result();
            let words = words.into_iter().take(4).map(Ok).collect_vec();
            let miss = misses.first().filter(|_| words.is_empty()).map(|&it| Err(it));
            matches.extend(words.into_iter().chain(miss).map(|word| Match { pattern, word }));
        }
        matches
    }

    fn bind(
        &self,
        pattern: &Pattern,
        way: &Way,
        code: &Code,
        region: &Region,
        cut: &Cut,
    ) -> Result<Word, Miss> {
        let register = |id: usize| region.values[id].location().unwrap_or(usize::MAX) as u64;
        if !cut.inputs.iter().map(|&it| register(it)).all_unique() {
            return Err(Miss::Overwritten);
        }
        if self.loses_targets && cut.outputs.iter().any(|&it| is_target(code, region, it)) {
            return Err(Miss::JumpTarget);
        }
        let sources = way
            .sources
            .iter()
            .map(|&(field, input)| (field, input.map_or(0, |it| register(cut.inputs[it]))));
        let results =
            way.results.iter().zip(&cut.outputs).map(|(&field, &it)| (field, register(it)));
        let mut numbers = vec![None; pattern.registers.len()];
        let mut bits = way.word;
        for (field, number) in sources.chain(results) {
            let own = &pattern.registers[field];
            bits = bits & !own.insert(!0) | own.insert(number);
            if *numbers[field].get_or_insert(number) != number || own.extract(bits) != number {
                return Err(Miss::Registers);
            }
        }
        let word = Word { id: pattern.id, bits };
        match branch_of(code, region, cut) {
            Some((address, target)) => word.aimed(self.isa, address, target).ok_or(Miss::TooFar),
            None => self.isa[word.id].encoding.matches(bits).then_some(word).ok_or(Miss::Registers),
        }
    }

    /// Reads the very word back, and proves that it does all that the cut does, and nothing else.
    pub fn prove(&self, word: Word, code: &Code, region: &Region, cut: &Cut) -> Verdict {
        let branch = branch_of(code, region, cut);
        let effect = lift(self.isa, word, branch.map_or(0, |it| it.0), self.nop);
        let is_delayed =
            |address| code.index_of(address).is_some_and(|it| code.instructions[it].is_delayed());
        let transfer = effect.transfer.map(|it| (it.target, it.is_delayed, it.annuls));
        let wanted =
            branch.map(|(address, target)| (Target::Fixed(target), is_delayed(address), false));
        let uses_address = branch.is_none()
            && lift(self.isa, word, 0x5a5a_5a50, self.nop).function != effect.function;
        let is_alike =
            transfer == wanted && !effect.is_opaque && !effect.reads_state && !uses_address;
        let Some(function) = in_terms_of(&effect, region, cut).filter(|_| is_alike) else {
            return Verdict::Different;
        };
        let key = (cut.function.clone(), function);
        let known = self.verdicts.lock().expect("no panic holds it").get(&key).copied();
        let verdict = known.unwrap_or_else(|| compare(&key.0, &key.1));
        self.verdicts.lock().expect("no panic holds it").insert(key, verdict);
        verdict
    }
}

/// The address and the target of the branch that a cut takes over.
pub fn branch_of(code: &Code, region: &Region, cut: &Cut) -> Option<(u32, u32)> {
    let outcome = cut.branch.filter(|_| !cut.function.repeats)?;
    let branch = &code.instructions[region.steps[region.values[outcome].step?].instructions()[0]];
    Some((branch.address, branch.target()?))
}

/// Whether the next jump goes to a value.
fn is_target(code: &Code, region: &Region, value: usize) -> bool {
    let (Some(step), Some(register)) = (region.values[value].step, region.values[value].location())
    else {
        return false;
    };
    let last = region.steps[step].instructions().iter().max().copied().unwrap_or(region.start);
    let mut later = code.instructions[last + 1..].iter().map(|it| &it.effect);
    let next = later.find(|it| {
        it.transfer.is_some() && it.function.condition.is_none() || it.writes >> register & 1 == 1
    });
    next.and_then(|it| it.transfer).is_some_and(
        |it| matches!(it.target, Target::Register { location, .. } if location == register),
    )
}

/// An instruction's function with its inputs and results numbered as a cut's are.
fn in_terms_of(effect: &Effect, region: &Region, cut: &Cut) -> Option<Function> {
    let location = |&id: &usize| region.values[id].location();
    let number = |&it: &usize| cut.inputs.iter().position(|input| location(input) == Some(it));
    let numbers: Vec<usize> = effect.inputs.iter().map(number).collect::<Option<_>>()?;
    let mut function =
        effect.function.substituted(|graph, _, term| match effect.function.graph[term].kind {
            Kind::Variable(Variable::Input(input)) => Some(graph.input(numbers[input])),
            _ => None,
        });
    let result = |id| {
        Some(function.results[effect.outputs.iter().position(|&it| Some(it) == location(id))?])
    };
    function.results = cut.outputs.iter().map(result).collect::<Option<_>>()?;
    (effect.outputs.len() == cut.outputs.len()).then_some(function)
}

fn ticks(block: &Block) -> u32 {
    let mut count = 0;
    block.visit(&mut |it| count += u32::from(matches!(it, Stmt::Tick)));
    count
}

impl Pattern {
    fn new(
        machine: &Machine,
        id: InstructionId,
        nop: Word,
        is_scratch: bool,
    ) -> Result<Pattern, Obstacle> {
        let (isa, pipeline) = (&*machine.isa, &machine.core.pipeline);
        let (instruction, encoding) = (&isa[id], &isa[id].encoding);
        let is_target = |number: usize| {
            let mut parts = instruction.syntax.parts.iter();
            parts.any(|it| matches!(it, Part::Field(it, Style::Relative(_) | Style::Address) if *it == number))
        };
        let fields =
            encoding.fields.iter().enumerate().filter(|it| !is_target(it.0)).map(|it| it.1.clone());
        let (registers, immediates): (Vec<Field>, Vec<Field>) =
            fields.partition(|it| it.operand.is_some());
        let word = (STAND_IN..)
            .zip(&registers)
            .fold(encoding.fixed.value, |word, (number, it)| word | it.insert(number));
        let of_immediates = immediates.iter().fold(0, |all, it| all | it.insert(!0));
        let bits = word | encoding.samples().first().map_or(0, |it| it & of_immediates);
        let effect = lift(isa, Word { id, bits }, 0, nop);
        let is_field =
            |&it: &usize| (STAND_IN..STAND_IN + registers.len() as u64).contains(&(it as u64));
        if effect.reads_state || effect.writes_state && !is_scratch {
            return Err(Obstacle::State);
        } else if effect.is_opaque
            || effect.transfer.is_some() && effect.function.condition.is_none()
        {
            return Err(Obstacle::Effects);
        } else if !effect.inputs.iter().chain(&effect.outputs).all(is_field)
            || effect.inputs.len() > 5
        {
            return Err(Obstacle::FixedRegisters);
        }
        let (body, mut each_round, mut slower) = (isa.instruction_body(id, bits), 0, 0);
        body.block.visit(&mut |stmt| match stmt {
            Stmt::Loop { body, .. } if effect.function.repeats => each_round = ticks(body),
            Stmt::Class(class, _) if effect.function.accesses.is_empty() => {
                slower =
                    pipeline.cycles_of(&class.name).saturating_sub(pipeline.cycles_of("custom"));
            }
            _ => {}
        });
        let offload = Offload::of(&isa[id].encoding, &body);
        slower += pipeline.interface_cycles(offload, effect.function.loads());
        let cycles = Cycles { once: 1 + slower + ticks(&body.block) - each_round, each_round };
        let (outline, (whole, by_immediates)) = (effect.function.outline(), Default::default());
        Ok(Pattern {
            id,
            cycles,
            inputs: effect.inputs.len(),
            outline,
            registers,
            immediates,
            word,
            whole,
            by_immediates,
        })
    }

    fn ways(&self, matcher: &Matcher, function: &Function, key: (usize, u64)) -> Vec<Way> {
        let words = |values: &dyn Fn(&Field) -> Vec<u64>| {
            let each = self.immediates.iter().map(|field| {
                values(field).into_iter().map(|it| field.insert(it)).unique().collect_vec()
            });
            let all = each
                .multi_cartesian_product()
                .map(|parts| parts.into_iter().fold(self.word, |all, it| all | it));
            all.take(MOST_GUESSES).collect_vec()
        };
        if self.immediates.iter().map(Field::width).sum::<u32>() <= MOST_TRIED_BITS {
            let all = || self.table(matcher, &words(&|field| (0..=mask(field.width())).collect()));
            return self.whole.get_or_init(all).get(&key).cloned().unwrap_or_default();
        }
        let tables = words(&|field| guesses(function, field)).into_iter().map(|word| {
            let known = self.by_immediates.lock().expect("no panic holds it").get(&word).cloned();
            let table = known.unwrap_or_else(|| Arc::new(self.table(matcher, &[word])));
            self.by_immediates.lock().expect("no panic holds it").insert(word, table.clone());
            table
        });
        tables.flat_map(|it| it.get(&key).cloned().unwrap_or_default()).collect()
    }

    fn table(&self, matcher: &Matcher, words: &[u64]) -> Table {
        let mut table = Table::default();
        for &word in words.iter().filter(|&&it| matcher.isa[self.id].encoding.matches(it)) {
            let effect = lift(matcher.isa, Word { id: self.id, bits: word }, 0, matcher.nop);
            let field = |&location: &usize| {
                location.checked_sub(STAND_IN as usize).filter(|&it| it < self.registers.len())
            };
            let fields =
                |locations: &[usize]| locations.iter().map(field).collect::<Option<Vec<_>>>();
            let Some((inputs, outputs)) = fields(&effect.inputs).zip(fields(&effect.outputs))
            else {
                continue;
            };
            for sources in assignments(inputs.len()) {
                let samples = effect.function.samples(&sources);
                let count = sources.iter().flatten().unique().count();
                for order in (0..outputs.len()).permutations(outputs.len()) {
                    let sources = inputs.iter().copied().zip(sources.iter().copied()).collect();
                    let way = Way {
                        word,
                        sources,
                        results: order.iter().map(|&it| outputs[it]).collect(),
                    };
                    table
                        .entry((count, effect.function.signature(&samples, &order)))
                        .or_default()
                        .push(way);
                }
            }
        }
        table
    }
}

/// The ways to feed so many operands from a cut's inputs. Of a few, one may be zero or come twice.
fn assignments(operands: usize) -> Vec<Vec<Option<usize>>> {
    let distinct = (0..operands).map(Some).permutations(operands);
    let fewer = operands.saturating_sub(1);
    let spare = (0..fewer).map(Some).chain([None]).filter(|_| (1..=3).contains(&operands));
    let padded = spare.flat_map(|spare| (0..fewer).map(Some).chain([spare]).permutations(operands));
    distinct.chain(padded).unique().collect()
}

/// What an immediate might be, to judge by a function's constants.
fn guesses(function: &Function, field: &Field) -> Vec<u64> {
    if field.width() <= MOST_TRIED_BITS / 2 {
        return (0..=mask(field.width())).collect();
    }
    let constants = function.constants().map(|it| it.1 as u32);
    let derived = constants.flat_map(|it| match field.width() <= MOST_TRIED_BITS {
        true => vec![it, it.wrapping_neg() % 32, it.trailing_zeros(), it.count_ones()],
        false => vec![it, it.wrapping_neg()],
    });
    let fits = |&it: &u32| field.number(field.insert(it.into())) as u32 == it;
    derived.chain([0]).filter(fits).map(u64::from).collect()
}
