//! Saying what a machine lacks that a program needs.

use coresweep_ir::{Access, Bits, Op, Site, Timing, flatten};
use coresweep_machine::Machine;
use coresweep_program::Program;
use coresweep_sim::Sim;
use coresweep_source::{Error, Files, Kind, Result};
use coresweep_spec::{Isa, ModuleId, Request, Setting};

/// The description of floating point that a program's header asks for.
fn wanted_fpu(program: &Program) -> Option<&'static str> {
    let descriptions = &program.family.floating_point.descriptions;
    let parts = program.abi.architecture.iter().flat_map(|it| it.split('_'));
    let mut names = parts.filter_map(|it| it.split(|it: char| it.is_ascii_digit()).next());
    let for_abi = descriptions.values().next().filter(|_| program.abi.hard_float);
    for_abi.or_else(|| names.find_map(|it| descriptions.get(it))).map(String::as_str)
}

/// A description that adds floating point names its registers `f`, as the manuals do. Gives their width.
fn float_registers(isa: &Isa) -> Option<u32> {
    isa.layout().states().find(|(_, state)| state.name == "f").map(|(_, state)| state.width)
}

pub fn require_fpu(program: &Program, machine: &Machine) -> Result<()> {
    let registers = float_registers(&machine.isa);
    let (name, core, help) =
        (&program.name, &machine.core.name, &program.family.floating_point.help);
    if program.abi.double_float && registers.is_none_or(|width| width < 64) {
        let title = format!(
            "`{name}` is built for double-precision hardware (the D extension), which no shipped description has"
        );
        return Err(Error::new(title, help));
    }
    if registers.is_some() || !program.abi.hard_float {
        return Ok(());
    }
    let title = format!(
        "`{name}` is built for hardware floating point, and `{core}` has no floating-point registers"
    );
    let help = wanted_fpu(program)
        .map_or(help.clone(), |fpu| format!("add `--ext {fpu}`, or compile it for soft float"));
    Err(Error::new(title, help))
}

/// The warning for a program whose cycles do not show what the machine's FPU can do.
pub fn idle_fpu(program: &Program, machine: &Machine) -> Option<String> {
    let known = &program.family.floating_point;
    let fpu = known.descriptions.values().find(|it| machine.isa.holds(it))?;
    let routine = known.routines.iter().find(|it| program.symbol(it).is_some())?;
    Some(format!(
        "the program calls `{routine}` for what `{fpu}` does in one instruction: \
         it is built for soft float, or by a compiler that is too old for `{fpu}`"
    ))
}

/// If a fault is at an instruction that the machine does not have, says where to get it.
pub fn explain(fault: Error, files: &Files, machine: &Machine, sim: &Sim) -> Error {
    let Some(bytes) = sim.code_at(sim.culprit()) else { return fault };
    let fpu = wanted_fpu(sim.program());
    if let Some(mode) = &machine.isa.family().other_mode
        && (sim.culprit() % 2 == 1 || has_opcode(machine, &bytes, &mode.opcodes))
    {
        return Error::new(fault.title(), &mode.help);
    }
    if machine.isa.decode(&bytes).is_some() {
        // Start-up code reaches for the FPU's CSRs before any of its instructions.
        let fpu = fpu.filter(|it| !machine.isa.holds(it) && fault.title().contains("illegal"));
        let help = fpu.map(|fpu| format!("it is built for floating point: add `--ext {fpu}`"));
        let wanted = || missing_registers(machine, &bytes).into_iter().next();
        return match help.or_else(|| register_advice(files, machine, wanted()?)) {
            Some(help) => Error::new(fault.title(), help),
            None => fault,
        };
    }
    let mut providers = instruction_providers(files, machine, &bytes);
    let is_in_header = |(name, _): &(String, String)| {
        let architecture = sim.program().abi.architecture.as_ref();
        Some(&**name) == fpu || architecture.is_some_and(|it| it.contains(&format!("_{name}")))
    };
    if providers.iter().any(is_in_header) {
        providers.retain(is_in_header);
    }
    let uses_float = sim.program().abi.architecture.as_ref().is_some_and(|it| it.contains("_f"));
    let soft_float = &machine.isa.family().floating_point.help;
    let is_present =
        |(name, _): &&(String, String)| machine.isa.modules().iter().any(|it| it.name == *name);
    let help = match &providers[..] {
        _ if let Some((_, mnemonic)) = providers.iter().find(is_present) => format!(
            "this machine has `{mnemonic}`, but not with these operands: check that the program \
             is built for it, and for its number of registers"
        ),
        [] if has_opcode(machine, &bytes, &machine.isa.family().floating_point.opcodes) => {
            soft_float.clone()
        }
        [] if uses_float => format!(
            "this may be floating point in double or half precision, which no shipped description has: {soft_float}"
        ),
        [] => "no shipped extension has it: describe it in a file for `--ext`, or check the \
               compiler's `-march` and that the program has not jumped into data"
            .into(),
        _ => {
            let choices = providers
                .iter()
                .map(instruction_advice)
                .chain(["build the program without it".into()]);
            Vec::from_iter(choices).join("\nor ")
        }
    };
    Error::new(fault.title(), help)
}

/// A program's own handler may pass over an instruction that the machine lacks, or a write to a
/// register that it lacks. The run then goes on without what those were meant to do.
pub fn passed_over(files: &Files, machine: &Machine, sim: &Sim) -> Option<String> {
    sim.code.sure_to_trap().iter().find_map(|&pc| {
        let bytes = sim.code_at(pc)?;
        let advice = if machine.isa.decode(&bytes).is_some() {
            let written = missing_registers(machine, &bytes).into_iter().find(|it| it.0.is_store);
            register_advice(files, machine, written?)?
        } else {
            // Many extensions share the custom opcodes, so those prove nothing.
            let [only] = &instruction_providers(files, machine, &bytes)[..] else { return None };
            (!machine.isa.holds(&only.0)).then(|| instruction_advice(only))?
        };
        Some(format!("the program trapped at {}; {advice}", sim.program().describe(pc)))
    })
}

fn instruction_providers(files: &Files, machine: &Machine, bytes: &[u8]) -> Vec<(String, String)> {
    providers(files, machine, |isa| {
        let instruction = &isa[isa.decode(bytes)?.0];
        Some((instruction.module, instruction.mnemonic().to_owned()))
    })
}

fn instruction_advice((name, mnemonic): &(String, String)) -> String {
    format!("it is `{mnemonic}` of the shipped extension `{name}`: add `--ext {name}`")
}

/// An instruction's accesses to registers that it names and the machine lacks, such as CSRs.
fn missing_registers(machine: &Machine, bytes: &[u8]) -> Vec<(Access, u32)> {
    let (isa, layout) = (&machine.isa, machine.isa.layout());
    let Some((id, word)) = isa.decode(bytes) else { return Vec::new() };
    let body = isa.instruction_body(id, word);
    let inputs = Vec::from_iter(body.inputs.iter().map(|&it| Bits::new(body.width(it), word)));
    let flat = flatten(layout, Site { timing: Timing::None, ..Site::default() }, &body, &inputs);
    let accesses = flat.ops.iter().filter_map(|op| match *op {
        Op::Load { access, address, .. } | Op::Store { access, address, .. } => {
            Some((access, address.constant()? as u32))
        }
        _ => None,
    });
    let is_missing = |&(Access { space, .. }, address): &(Access, u32)| {
        !layout[space].has_ram && isa.register_at(space, address).is_none()
    };
    accesses.filter(is_missing).collect()
}

fn register_advice(
    files: &Files,
    machine: &Machine,
    (access, address): (Access, u32),
) -> Option<String> {
    let providers = providers(files, machine, |isa| {
        Some((isa.registers()[isa.register_at(access.space, address)?].module, String::new()))
    });
    let (name, _) = providers.iter().find(|(name, _)| !machine.isa.holds(name))?;
    Some(format!("that register is in the shipped extension `{name}`: add `--ext {name}`"))
}

fn has_opcode(machine: &Machine, bytes: &[u8], opcodes: &[u8]) -> bool {
    let top_byte = bytes.get(if machine.isa.code_space().big_endian { 0 } else { 3 });
    top_byte.is_some_and(|byte| opcodes.contains(&(byte >> 2)))
}

/// Each shipped description that owns what `find` finds, with what that is called.
fn providers(
    files: &Files,
    machine: &Machine,
    find: impl Fn(&Isa) -> Option<(ModuleId, String)>,
) -> Vec<(String, String)> {
    let Some(family) = machine.isa.modules().iter().find(|module| module.is_family) else {
        return Vec::new();
    };
    let byte_order = family.parameters.iter().filter(|it| it.name == "big_endian");
    let byte_order = byte_order.map(|it| Setting {
        module: family.name.clone(),
        parameter: it.name.clone(),
        value: it.value.clone(),
        span: None,
    });
    let byte_order: Vec<Setting> = byte_order.collect();
    let shipped = [Kind::Base, Kind::Extension].into_iter().flat_map(|kind| {
        files.names(kind).into_iter().filter_map(move |name| files.shipped(kind, &name))
    });
    let found = shipped.filter_map(|location| {
        let name = location.stem();
        let files_of_both = vec![family.file.location.clone(), location];
        let request =
            Request { files: files_of_both, settings: byte_order.clone(), ..Request::default() };
        let (isa, modules) = Isa::load(files, &request).ok()?;
        let (owner, called) = find(&isa)?;
        // A part of the core takes in what it imports.
        let own = &isa[modules[1]];
        let taken_in = if own.parts.is_empty() { &[][..] } else { &own.imports };
        let is_its_own = owner == own.id || taken_in.contains(&owner);
        let taken_in = Vec::from_iter(taken_in.iter().map(|&it| isa[it].name.clone()));
        is_its_own.then_some(((name, called), taken_in))
    });
    let (mut found, taken_in): (Vec<_>, Vec<_>) = found.unzip();
    found.retain(|(name, _)| !taken_in.iter().flatten().any(|it| it == name));
    found
}
