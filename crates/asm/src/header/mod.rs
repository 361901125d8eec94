//! The header that lets stock GCC and Clang use an extension, from C and from assembly.

mod footprint;
mod intrinsics;
mod macros;
mod signature;

use std::collections::HashSet;

use coresweep_spec::{InstructionId, Isa, Module};
use macros::Tables;

use crate::assemble::Form;
use crate::spellings::is_name_char;

/// Words of C or C++ that a mnemonic might be.
const KEYWORDS: &str = "and asm auto bool break case catch char class compl const continue default \
    defined delete do double else enum float for goto if int long new not or register return short \
    signed sizeof static struct switch this throw try union unsigned void while xor";

/// Hands out names, and adds a number to one that is taken.
#[derive(Default)]
struct Names(HashSet<String>);

impl Names {
    fn claim(&mut self, wanted: String) -> String {
        let (mut name, mut count) = (wanted.clone(), 1);
        while !self.0.insert(name.clone()) {
            count += 1;
            name = format!("{wanted}_{count}");
        }
        name
    }
}

/// A name that C accepts.
fn identifier(text: &str) -> String {
    let name = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    match name.chars().next() {
        Some('0'..='9') | None => format!("_{name}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("{name}_"),
        _ => name,
    }
}

fn comment(text: &str) -> String {
    format!(
        "/* {} */",
        text.replace("*/", "* /").replace("/*", "/ *").replace(char::is_control, " ")
    )
}

/// A C string, with nothing in it that a compiler would read otherwise.
fn quoted(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b'\n' => "\\n".to_owned(),
        b'"' | b'\\' | b'?' => format!("\\{}", char::from(byte)),
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// The header for some of a machine's descriptions. Each has a guard of its own.
pub fn header<'a>(isa: &'a Isa, modules: impl IntoIterator<Item = &'a Module>) -> String {
    let modules: Vec<&Module> = modules.into_iter().collect();
    // An assembler macro must not hide one of the core's own instructions.
    let of_core = |id| modules.iter().all(|module| module.id != id);
    let instructions =
        isa.instructions().iter().filter(|it| of_core(it.module)).map(|it| it.mnemonic());
    let mut mnemonics = Names(instructions.map(str::to_lowercase).collect());
    let mut names = Names::default();
    let mut lines =
        vec![comment(&format!("Made by `coresweep emit header` for {} cores.", isa.family()))];
    for module in &modules {
        let prefix = names.claim(identifier(&module.name).to_uppercase());
        let guard = format!("CORESWEEP_{prefix}_H");
        lines.extend([String::new(), format!("#ifndef {guard}"), format!("#define {guard}")]);
        lines.extend(constants(isa, module, &prefix, &mut names));
        lines.extend(instruction_lines(isa, module, &prefix, &mut names, &mut mnemonics));
        lines.push("#endif".into());
    }
    lines.join("\n")
}

fn constants(isa: &Isa, module: &Module, prefix: &str, names: &mut Names) -> Vec<String> {
    let mut define = |name: &str, value: String| {
        format!(
            "#define {} {value}",
            names.claim(identifier(&format!("{prefix}_{name}")).to_uppercase())
        )
    };
    let mut lines = Vec::new();
    for parameter in &module.parameters {
        let (name, value) = (&parameter.name, parameter.value.as_str());
        match value {
            "true" | "false" => lines.push(define(name, u8::from(value == "true").to_string())),
            _ if value.parse::<i128>().is_ok() => lines.push(define(name, value.into())),
            _ => lines.extend([
                define(name, quoted(value)),
                define(&format!("{name}_{value}"), "1".into()),
            ]),
        }
    }
    for register in isa.registers().iter().filter(|register| register.module == module.id) {
        let name = register.name().map_or(format!("at_{:x}", register.first), str::to_owned);
        let count = register.count.map_or(String::new(), |count| format!("{count} of "));
        let note =
            format!("in `{}`: {count}{} bits", isa.layout()[register.space].name, register.width);
        lines.push(define(
            &format!("{name}_address"),
            format!("{:#x} {}", register.first, comment(&note)),
        ));
    }
    lines
}

fn instruction_lines(
    isa: &Isa,
    module: &Module,
    prefix: &str,
    names: &mut Names,
    mnemonics: &mut Names,
) -> Vec<String> {
    let owner = format!("coresweep_{}", prefix.to_lowercase());
    let mut tables = Tables::new(&owner);
    let (mut for_assembly, mut for_c, mut intrinsics) = (Vec::new(), Vec::new(), Vec::new());
    for (index, instruction) in
        isa.instructions().iter().enumerate().filter(|(_, it)| it.module == module.id)
    {
        let mnemonic =
            instruction.mnemonic().replace(|c: char| !c.is_ascii() || !is_name_char(c), "_");
        let name = names.claim(identifier(&mnemonic));
        let is_usable = mnemonic.starts_with(|c: char| c.is_ascii_alphabetic());
        let mnemonic =
            mnemonics.claim(if is_usable { mnemonic.to_lowercase() } else { name.clone() });
        for_assembly.extend(macros::definition(isa, instruction, &mnemonic, &mut tables));

        let outline = Form::Instruction(instruction).outline();
        intrinsics.push(String::new());
        match signature::signature(isa, InstructionId(index)) {
            Ok(signature) => {
                // The compiler's own output may use the mnemonic, with other syntax.
                let hidden = mnemonics.claim(format!("{owner}_{}", name.to_lowercase()));
                // GNU as stumbles over these checks where it skips a second copy of the macro. A
                // register that does not fit is still refused, as an undefined symbol.
                let lines = macros::definition(isa, instruction, &hidden, &mut tables).into_iter();
                for_c.extend(lines.filter(|line| !line.trim_start().starts_with(".ifndef")));
                intrinsics.push(comment(&outline));
                intrinsics
                    .push(intrinsics::definition(isa, &name, &hidden, &signature).join(" \\\n"));
            }
            Err(reason) => {
                intrinsics.push(comment(&format!("{outline} is for assembly only: {reason}.")))
            }
        }
    }
    if for_assembly.is_empty() {
        return Vec::new();
    }
    // With link-time optimisation, the assembler may see this once for each source file.
    let once = [format!(".ifndef .L{owner}"), format!(".L{owner} = 1")];
    let for_c = [&once[..], &tables.lines(), &for_c, &[".endif".into()]].concat();
    let for_c = for_c.iter().map(|line| format!("    {}", quoted(&format!("{line}\n"))));
    let mut lines = vec!["#ifndef __ASSEMBLER__".to_owned()];
    lines.extend(intrinsics.into_iter().chain([String::new(), "__asm__(".into()]).chain(for_c));
    lines.extend([");".into(), "#else".into()]);
    lines.extend(tables.lines().into_iter().chain(for_assembly).chain(["#endif".into()]));
    lines
}
