//! What the stock toolchains call a machine, and how they are found.

use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use coresweep_machine::Machine;
use coresweep_source::{Error, Result};

use super::{Compiler, Family};
use crate::memo::Memo;

/// The descriptions that `-march` has a name for, in the order that it wants them.
const RV32_LETTERS: [&str; 3] = ["rv32m", "rv32a", "rv32c"];
const RV32_NAMED: [&str; 14] = [
    "zicond", "zmmul", "zba", "zbb", "zbc", "zbkb", "zbkc", "zbkx", "zbs", "zknd", "zkne", "zknh",
    "zksed", "zksh",
];

#[derive(Debug)]
pub struct Target {
    pub family: Family,
    /// As `-march` has it, without the named extensions: libraries are not built for those.
    base: String,
    named: String,
    big_endian: bool,
}

/// A compiler that is installed.
#[derive(Clone)]
pub struct Installed {
    pub command: String,
    pub version: String,
}

/// The commands that may be one compiler, and where to get it.
struct Search {
    variable: &'static str,
    commands: &'static [&'static str],
    package: &'static str,
}

impl Target {
    pub fn of(family: Family, machine: &Machine) -> Target {
        let modules = machine.isa.modules();
        let has = |name: &&str| modules.iter().any(|it| it.name.eq_ignore_ascii_case(name));
        let mut parameters = modules.iter().filter(|it| it.is_family).flat_map(|it| &it.parameters);
        let is_embedded = parameters.any(|it| it.name == "registers" && it.value == "16");
        let base = match family {
            Family::Rv32 => {
                let letters = RV32_LETTERS.into_iter().filter(has).map(|it| &it["rv32".len()..]);
                [if is_embedded { "rv32e" } else { "rv32i" }].into_iter().chain(letters).collect()
            }
            Family::Mips if has(&"mips32r2") => "mips32r2".into(),
            Family::Mips => "mips1".into(),
            Family::Pic24 => String::new(),
        };
        let named = RV32_NAMED.into_iter().filter(has).map(|name| format!("_{name}")).collect();
        Target { family, base, named, big_endian: machine.isa.code_space().big_endian }
    }

    pub fn is_embedded(&self) -> bool {
        self.base.starts_with("rv32e")
    }

    /// The flags that compile for all that the machine has.
    pub fn flags(&self, compiler: Compiler) -> Vec<String> {
        self.flags_for(compiler, &self.named)
    }

    /// The flags with which GCC finds libraries that the machine can run.
    pub fn library_flags(&self) -> Vec<String> {
        self.flags_for(Compiler::Gcc, "")
    }

    fn flags_for(&self, compiler: Compiler, named: &str) -> Vec<String> {
        let (base, is_clang) = (&self.base, compiler == Compiler::Clang);
        let flags = match self.family {
            Family::Rv32 => {
                // In that edition the base has the CSR instructions, as it has for Clang.
                let first =
                    if is_clang { "--target=riscv32-unknown-elf" } else { "-misa-spec=2.2" };
                let abi = if self.is_embedded() { "ilp32e" } else { "ilp32" };
                format!("{first} -march={base}{named} -mabi={abi}")
            }
            Family::Mips => {
                let first = if is_clang { "--target=mips-unknown-elf" } else { "-mfp32" };
                let order = if self.big_endian { "-EB" } else { "-EL" };
                format!("{first} -march={base} {order} -msoft-float -G0 -fno-pic -mno-abicalls")
            }
            Family::Pic24 => String::new(),
        };
        flags.split_whitespace().map(str::to_owned).collect()
    }

    /// Where the code starts, as it does for `coresweep asm`.
    pub fn origin(&self) -> u32 {
        if self.family == Family::Rv32 { 0x8000_0000 } else { 0x40_0000 }
    }

    pub fn find(&self, compiler: Compiler) -> Result<Installed> {
        static FOUND: LazyLock<Memo<Result<Installed>>> = LazyLock::new(Memo::default);
        let search = match (self.family, compiler) {
            (Family::Pic24, _) | (_, Compiler::Coresweep) => {
                let help = "write it in assembly, or name your own compiler in a `build` command";
                return Err(Error::new("there is no stock compiler for this variant", help));
            }
            (_, Compiler::Clang) => {
                Search { variable: "CORESWEEP_CLANG", commands: &["clang"], package: "clang" }
            }
            (Family::Rv32, Compiler::Gcc) => Search {
                variable: "CORESWEEP_RV32_GCC",
                commands: &[
                    "riscv64-unknown-elf-gcc",
                    "riscv32-unknown-elf-gcc",
                    "riscv-none-elf-gcc",
                    "riscv64-elf-gcc",
                ],
                package: "gcc-riscv64-unknown-elf",
            },
            (Family::Mips, Compiler::Gcc) => Search {
                variable: "CORESWEEP_MIPS_GCC",
                commands: &["mipsel-linux-gnu-gcc", "mips-linux-gnu-gcc", "mips-mti-elf-gcc"],
                package: "gcc-mipsel-linux-gnu",
            },
        };
        FOUND.once(search.variable.into(), || search.run())
    }
}

impl Search {
    fn run(&self) -> Result<Installed> {
        let Search { variable, commands, package } = self;
        match std::env::var(variable).ok().filter(|it| !it.is_empty()) {
            Some(command) => installed(&command).ok_or_else(|| {
                let title = format!("cannot run `{command}`, which {variable} names");
                Error::new(title, "correct it, or unset it to use the compiler on the PATH")
            }),
            None => commands.iter().find_map(|it| installed(it)).ok_or_else(|| {
                let title = format!("`{}` is missing: install the package {package}", commands[0]);
                let help = format!(
                    "on Debian or Ubuntu, run `sudo apt install {package}`; or set {variable} to \
                     such a compiler"
                );
                Error::new(title, help)
            }),
        }
    }
}

fn installed(command: &str) -> Option<Installed> {
    let output = Command::new(command).arg("--version").output().ok();
    let version = String::from_utf8_lossy(&output.filter(|it| it.status.success())?.stdout).into();
    // It will run in the workload's folder.
    let command = match Path::new(command).components().count() {
        1 => command.to_owned(),
        _ => std::path::absolute(command).ok()?.display().to_string(),
    };
    Some(Installed { command, version })
}
