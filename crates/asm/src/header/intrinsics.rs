//! Writes the C macro that calls an instruction's assembler macro.
//!
//! It is a macro, and no function, so that a constant argument stays one without optimisation.

use coresweep_spec::Isa;

use super::signature::{Argument, Parameter, Signature};

/// The lines of the `#define`, without their backslashes.
pub fn definition(
    isa: &Isa,
    name: &str,
    assembler_name: &str,
    signature: &Signature,
) -> Vec<String> {
    let Signature { parameters, arguments, footprint } = signature;
    let convention = &isa.family().assembler;
    let bits = isa.layout().register_file().map_or(32, |(_, state)| state.width);
    let ty = format!("__UINT{}_TYPE__", bits.next_power_of_two().clamp(8, 64));
    let has_result = footprint.writes.count_ones() == 1;

    let (mut names, mut copies, mut bindings, mut results) = (vec![], vec![], vec![], vec![]);
    let (mut outputs, mut inputs) = (Vec::new(), Vec::new());
    for (index, parameter) in parameters.iter().enumerate() {
        let (name, number, is_free) = match parameter {
            Parameter::Register { name, number, is_free } => (name, number, *is_free),
            Parameter::Constant(field) => {
                inputs.push(format!("[p{index}] \"n\"({}_)", field.name));
                names.push(format!("{}_", field.name));
                continue;
            }
        };
        let [is_input, is_output] =
            [footprint.inputs(), footprint.writes].map(|set| set >> number & 1 == 1);
        if is_input || !has_result {
            names.push(format!("{name}_"));
        }
        // All arguments are evaluated before any register is bound, as one may call a function.
        let copy = format!("coresweep_{name}");
        let initial = |value: &str| if is_input { format!(" = {value}") } else { String::new() };
        let mut place = format!("({name}_)");
        if is_input && is_output && !has_result {
            copies.push(format!("__typeof__(&{place}) {copy}_place = &{place};"));
            place = format!("*{copy}_place");
        }
        copies.push(format!("{ty} {copy}{};", initial(&format!("({ty}){place}"))));
        let variable = if is_free { copy.clone() } else { format!("{copy}_bound") };
        if !is_free {
            let register = format!("{}{number}", convention.register_prefix);
            bindings.push(format!(
                "register {ty} {variable} __asm__(\"{register}\"){};",
                initial(&copy)
            ));
        }
        if !is_output {
            inputs.push(format!("[p{index}] \"r\"({variable})"));
            continue;
        }
        outputs.push(format!("[p{index}] \"{}r\"({variable})", if is_input { '+' } else { '=' }));
        if !is_free {
            results.insert(0, format!("{copy} = {variable};"));
        }
        results.push(if has_result { format!("{copy};") } else { format!("{place} = {copy};") });
    }
    if !has_result {
        results.push("(void)0;".into());
    }

    let argument = |argument: &Argument| match argument {
        Argument::Parameter(index) => format!(" %[p{index}]"),
        Argument::Fixed(bits) => format!(" {bits}"),
    };
    let text =
        format!("{assembler_name}{}", arguments.iter().map(argument).collect::<Vec<_>>().join(","));
    let others = isa
        .family()
        .calls
        .other_registers
        .iter()
        .map(String::as_str)
        .filter(|_| footprint.writes_other_registers);
    let clobbers =
        others.chain(footprint.uses_memory.then_some("memory")).map(|it| format!("\"{it}\""));
    let is_volatile = footprint.has_effects || outputs.is_empty();
    let lists =
        [outputs, inputs, clobbers.collect()].map(|list| format!("    : {}", list.join(", ")));
    let mut statement =
        vec![format!("__asm__{}(\"{text}\"", if is_volatile { " __volatile__" } else { "" })];
    statement.extend(lists.map(|list| list.trim_end().to_owned()));
    statement[3].push_str(");");

    let body = [copies, bindings, statement, results]
        .concat()
        .into_iter()
        .map(|line| format!("    {line}"));
    let heading = format!("#define {name}({}) __extension__({{", names.join(", "));
    [heading].into_iter().chain(body).chain(["})".into()]).collect()
}
