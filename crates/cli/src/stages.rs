//! Instructions at each stage of the IR, as text.

use coresweep_ir::text::{write_body, write_flat};
use coresweep_ir::{Site, Timing, flatten, flatten_untidied};
use coresweep_machine::Machine;
use coresweep_source::{Error, Files, Location, Result, SourceFile, suggest};
use coresweep_spec::{Encoding, Instruction, InstructionId, Isa};

/// `wanted` is a mnemonic or a line of assembly.
pub fn stages(files: &Files, machine: &Machine, wanted: Option<&str>) -> Result<String> {
    let (isa, has_extensions) = (&*machine.isa, machine.extensions().next().is_some());
    let is_wanted = |it: &Instruction| match wanted {
        Some(text) => it.mnemonic().eq_ignore_ascii_case(text.trim()),
        None => !has_extensions || machine.is_added(it.module),
    };
    let chosen = isa.instructions().iter().enumerate().filter(|(_, it)| is_wanted(it));
    let mut words =
        Vec::from_iter(chosen.map(|(index, it)| (InstructionId(index), example(&it.encoding))));
    match wanted {
        Some(line) if words.is_empty() => words = assembled(files, isa, line)?,
        None if words.is_empty() => {
            let help = "name one of the core's with `--instruction`";
            return Err(Error::new("the extensions add no instruction", help));
        }
        _ => {}
    }
    let texts = words.into_iter().map(|(id, word)| instruction(machine, id, word));
    Ok(texts.collect::<Vec<_>>().join("\n\n"))
}

/// A word whose fields differ from each other and from zero, where they may.
fn example(encoding: &Encoding) -> u64 {
    let plainest = encoding.samples().first().copied().unwrap_or(0);
    (1..).zip(encoding.fields.iter().rev()).fold(plainest, |word, (number, field)| {
        let lowest = field.places.iter().position(Option::is_some).unwrap_or(0);
        let tried = word & !field.insert(u64::MAX) | field.insert(number << lowest);
        if encoding.matches(tried) { tried } else { word }
    })
}

fn assembled(files: &Files, isa: &Isa, line: &str) -> Result<Vec<(InstructionId, u64)>> {
    let source = SourceFile::new(Location::Disk("--instruction".into()), line);
    let image = coresweep_asm::assemble(files, isa, &source, &[])?;
    let code = image.sections.iter().find(|it| it.address == isa.family().assembler.code_address);
    let (mut bytes, mut words) = (code.map_or(&[][..], |it| &it.bytes), Vec::new());
    while let Some((id, word)) = isa.decode(bytes) {
        words.push((id, word));
        bytes = &bytes[isa[id].length as usize..];
    }
    if words.is_empty() {
        let help = suggest(line, isa.instructions().iter().map(Instruction::mnemonic));
        return Err(Error::new(format!("`{line}` is no instruction"), help));
    }
    Ok(words)
}

fn instruction(machine: &Machine, id: InstructionId, word: u64) -> String {
    let (isa, length) = (&*machine.isa, machine.isa[id].length);
    let (body, step, pc) =
        (isa.instruction_body(id, word), isa.step_body(), isa.family().assembler.code_address);
    let (next_pc, context) =
        (pc.wrapping_add(8 * length / isa.code_space().unit_bits), isa.layout().reset(0).1);
    let site = |timing| Site {
        pc,
        next_pc,
        context,
        instruction: Some((&body, word)),
        timing,
        probing: None,
    };
    let flat = |timing| write_flat(isa, &flatten(isa, site(timing), &step, &[]));
    let (text, _) =
        coresweep_asm::disassemble(isa, &coresweep_asm::to_bytes(isa, word, length), pc);
    let stages = [
        ("lowered".to_owned(), write_body(isa, &body)),
        (
            "flattened".into(),
            write_flat(isa, &flatten_untidied(isa, site(Timing::None), &step, &[])),
        ),
        ("tidied: the data flow".into(), flat(Timing::None)),
        ("with notes for timing".into(), flat(Timing::Notes)),
        (format!("with the holds of {}", machine.core.name), flat(Timing::Holds)),
    ];
    stages.map(|(stage, ir)| format!("// {text}: {stage}\n{ir}")).join("\n")
}
