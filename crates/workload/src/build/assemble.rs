//! Building assembly with our own assembler, which needs no outside tool and no header.

use coresweep_machine::Machine;
use coresweep_source::{Location, Result, SourceFile};

use super::{Order, Product, cache};

/// What the assembler knows of a machine.
pub fn key(machine: &Machine) -> String {
    let modules = machine.isa.modules().iter();
    cache::digest(modules.flat_map(|module| {
        [&module.file.text].into_iter().chain(module.parameters.iter().map(|it| &it.value))
    }))
}

impl Order<'_> {
    pub(super) fn assemble(&self, sources: &[String]) -> Result<Product> {
        let files = &self.workload.files;
        let made = |name: &str, text: String| SourceFile::new(Location::Disk(name.into()), &text);
        let mut all = vec![made("cflags", self.constants())];
        for source in sources {
            all.push(files.read_text(&self.recipe.origin.sibling(source))?);
        }
        all.push(made("start-up", self.start_up()));
        let image = coresweep_asm::assemble_all(files, &self.machine.isa, &all, &[])?;
        Ok(Product { bytes: image.elf(), uses_header: false })
    }

    /// Each `-DNAME=VALUE` as a constant. The last for a name holds.
    fn constants(&self) -> String {
        let flags = self.flags();
        let defined = flags.iter().filter_map(|flag| flag.strip_prefix("-D"));
        let defined = defined.map(|text| text.split_once('=').unwrap_or((text, "1")));
        let defined: indexmap::IndexMap<_, _> = defined.collect();
        defined.iter().map(|(name, value)| format!(".equ {name}, {value}\n")).collect()
    }

    /// Lets a program that has only a `main` return from it.
    fn start_up(&self) -> String {
        let isa = &self.machine.isa;
        let call = isa.family().assembler.start_up.text(|it| isa.holds(it));
        if call.is_empty() {
            return String::new();
        }
        let conditions = ".ifdef main\n.ifndef _start\n.ifndef __start";
        format!("{conditions}\n.text\n_start: {call}\n.endif\n.endif\n.endif\n")
    }
}
