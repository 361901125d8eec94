//! Building C and assembly with GCC or Clang.
//!
//! An object is cached under the compiler's version, its flags and the preprocessed source, so an
//! edit is noticed in whichever header it is. Linking is quick, and is never skipped.

use std::path::Path;
use std::process::Command;

use coresweep_source::{Error, Result};

use super::target::Installed;
use super::tool::{BuildSite, HEADER};
use super::{Order, Product, cache};
use crate::manifest::{Compiler, Libc};
use crate::settings::is_identifier;

const SECTIONS: &str = "-ffunction-sections -fdata-sections";
/// Before a variant's own. Distributions differ in what they turn on unasked.
const USUAL_FLAGS: &str = "-O2 -g -fno-stack-protector -fno-asynchronous-unwind-tables";
const LINK_FLAGS: &str = "-nostdlib -static -Wl,--gc-sections,--nmagic,--build-id=none";
/// The library is the same whatever the variant's flags. It must not be turned into calls of itself.
const RUNTIME_FLAGS: &str =
    "-Os -fno-builtin -fno-tree-loop-distribute-patterns -fno-strict-aliasing";

struct Compilation<'a> {
    order: &'a Order<'a>,
    site: BuildSite,
    /// It links, and compiles the runtime, whichever compiler has the user's sources.
    gcc: Installed,
    /// Where picolibc is installed, if it is the C library.
    picolibc: Option<String>,
    objects: Vec<String>,
    uses_header: bool,
}

impl Order<'_> {
    pub(super) fn compile(&self, sources: &[String], libc: Libc) -> Result<Product> {
        let compiler = self.compiler();
        self.target.find(compiler)?;
        let mut compilation = Compilation {
            order: self,
            gcc: self.target.find(Compiler::Gcc)?,
            site: BuildSite::open(self)?,
            picolibc: None,
            objects: Vec::new(),
            uses_header: false,
        };
        compilation.add_runtime(libc)?;
        for source in sources {
            compilation.add_source(compiler, source)?;
        }
        Ok(Product { bytes: compilation.link(compiler)?, uses_header: compilation.uses_header })
    }
}

fn split(flags: &str) -> Vec<String> {
    flags.split(' ').map(str::to_owned).collect()
}

impl Compilation<'_> {
    fn add_runtime(&mut self, libc: Libc) -> Result<()> {
        let files = &self.order.workload.files;
        for file in ["workloads/runtime", "workloads/runtime/include"]
            .map(|it| files.shipped_in(it))
            .concat()
        {
            self.site.write(
                file.to_string().trim_start_matches("workloads/"),
                &files.read_bytes(&file)?,
            )?;
        }
        let mut sources = vec!["runtime/start.S"];
        match libc {
            Libc::Minimal => sources.push("runtime/libc.c"),
            Libc::Picolibc => self.picolibc = Some(self.find_picolibc()?),
        }
        sources.into_iter().try_for_each(|source| {
            self.add_object(Compiler::Gcc, &self.site.path(source), split(RUNTIME_FLAGS))
        })
    }

    /// Its specs file knows where its headers are, and its libraries are beside them.
    fn find_picolibc(&self) -> Result<String> {
        let family = self.order.target.family;
        let Some(package) = family.compiler.as_ref().and_then(|it| it.picolibc.as_ref()) else {
            let help = "leave `libc` out, or name your own toolchain in a `build` command";
            return Err(self.site.failure(&format!("picolibc is not for {family} here"), help));
        };
        self.site.write("probe.c", b"#include <picolibc.h>\n")?;
        let probe = ["--specs=picolibc.specs", "-fsyntax-only", "-H", &self.site.path("probe.c")];
        let headers = self.ask_gcc(&probe).unwrap_or_default();
        let mut paths = headers.lines().filter_map(|line| line.strip_prefix(". "));
        let root = paths.find_map(|path| path.strip_suffix("/include/picolibc.h"));
        root.map(str::to_owned).ok_or_else(|| {
            let title = format!("picolibc is missing: install the package {package}");
            Error::new(title, format!("on Debian or Ubuntu, run `sudo apt install {package}`"))
        })
    }

    fn ask_gcc(&self, question: &[&str]) -> Result<String> {
        let mut gcc = Command::new(&self.gcc.command);
        let answer = self.run(gcc.args(self.order.target.library_flags()).args(question))?;
        Ok(answer.trim_end().to_owned())
    }

    fn add_source(&mut self, compiler: Compiler, source: &str) -> Result<()> {
        let mut flags = split(USUAL_FLAGS);
        flags.extend(self.order.flags().into_iter().filter(|flag| !is_for_linker(flag)));
        if source.ends_with(['c', 'C']) {
            // A compiler may not inline a weak function, so the region's is sure to be called.
            let functions = self.order.workload.functions().filter(|name| is_identifier(name));
            let pragmas: String = functions.map(|name| format!("#pragma weak {name}\n")).collect();
            let text = format!("#pragma GCC system_header\n{pragmas}");
            self.site.write("region.h", text.as_bytes())?;
            flags.extend(["-include".into(), self.site.path("region.h"), "-xc".into()]);
        } else if source.ends_with('S') {
            // As in a file that our own assembler reads, a `_start` is the entry without being global.
            self.site.write("entry.h", b".globl _start\n")?;
            flags.extend(["-include".into(), self.site.path("entry.h")]);
        }
        // A name must not be taken for a flag.
        let prefix = if source.starts_with(['-', '@']) { "./" } else { "" };
        self.add_object(compiler, &format!("{prefix}{source}"), flags)
    }

    fn add_object(&mut self, compiler: Compiler, source: &str, own: Vec<String>) -> Result<()> {
        let installed = self.order.target.find(compiler)?;
        let flags =
            [self.order.target.flags(compiler), split(SECTIONS), own, self.includes(compiler)];
        let flags = flags.concat();
        let site = &self.site;
        let translate = |how: &[&str], output: &str| {
            let mut command = Command::new(&installed.command);
            let aliases = site.aliases();
            command
                .args(aliases.map(|(folder, alias)| format!("-ffile-prefix-map={folder}={alias}")));
            self.run(command.args(&flags).args(how).args([source, "-o", &site.path(output)]))?;
            site.read(output)
        };
        let preprocessed = || {
            let text = match source.ends_with(".s") {
                true => std::fs::read(site.folder.join(source)).unwrap_or_default(),
                false => translate(&["-E"], "preprocessed")?,
            };
            // Bytes that are not UTF-8 must stay apart, so each becomes a character.
            let as_text =
                |error: std::string::FromUtf8Error| error.as_bytes().escape_ascii().to_string();
            Ok::<_, Error>(site.portable(&String::from_utf8(text).unwrap_or_else(as_text)))
        };

        let text = preprocessed()?;
        let words = flags.iter().chain([&installed.version]).map(|it| site.portable(it));
        let key = cache::digest(words.chain([text.clone()]));
        // The preprocessor does not see what the assembler reads, nor a file of flags.
        let lower_case = text.to_ascii_lowercase();
        let reads_more = lower_case.contains(".incbin")
            || lower_case.contains(".include")
            || flags.iter().any(|flag| flag.starts_with('@') || flag.contains("specs"));
        let name = format!("{}.o", self.objects.len());
        match cache::get(&key).filter(|_| !reads_more) {
            Some(object) => site.write(&name, &object)?,
            None => {
                let object = translate(&["-c"], &name)?;
                // A source that was saved meanwhile may have given another object.
                if !reads_more && preprocessed()? == text {
                    cache::put(&key, &object);
                }
            }
        }
        let included =
            text.lines().filter_map(|line| line.strip_prefix("# 1 \"")?.split('"').next());
        for input in included.chain([source]) {
            self.order.workload.files.note_input(&site.folder.join(input));
        }
        self.uses_header |= text.contains(HEADER);
        self.objects.push(self.site.path(&name));
        Ok(())
    }

    /// The generated header, the C library's and the compiler's own; never those of the host.
    fn includes(&self, compiler: Compiler) -> Vec<String> {
        let library = match &self.picolibc {
            Some(root) => format!("{root}/include"),
            None => self.site.path("runtime/include"),
        };
        let own = match compiler {
            Compiler::Clang => "-nostdlibinc -Qunused-arguments",
            _ => "-nostdinc -iwithprefix include -iwithprefix include-fixed",
        };
        let folders = vec!["-I".into(), self.site.path("include"), "-isystem".into(), library];
        [folders, split(own)].concat()
    }

    fn link(&self, compiler: Compiler) -> Result<Vec<u8>> {
        let Order { target, workload, .. } = self.order;
        let mut flags = self.order.flags();
        flags.retain(|flag| compiler == Compiler::Gcc || is_for_linker(flag));
        let mut gcc = Command::new(&self.gcc.command);
        gcc.args(target.flags(Compiler::Gcc)).args(split(LINK_FLAGS));
        if !flags.iter().any(|flag| flag.starts_with("-T")) {
            gcc.args(["-T", &self.site.path("runtime/link.ld")]);
            gcc.arg(format!("-Wl,-Ttext={:#x}", target.family.assembler.code_address));
        }
        // They stay even if no code refers to them.
        gcc.args(workload.symbols().flat_map(|symbol| ["-u", symbol]));
        gcc.args(&self.objects).args(flags).arg("-Wl,--start-group");
        if let Some(root) = &self.picolibc {
            let folder =
                Path::new(root).join("lib").join(self.ask_gcc(&["-print-multi-directory"])?);
            gcc.arg("-L").arg(folder).args(["-lc", "-lsemihost"]);
        }
        if target.family.compiler.as_ref().is_some_and(|it| it.has_libgcc) {
            gcc.arg(self.ask_gcc(&["-print-libgcc-file-name"])?);
        }
        self.run(gcc.args(["-Wl,--end-group", "-o", &self.site.path("program")]))?;
        self.site.read("program")
    }

    fn run(&self, tool: &mut Command) -> Result<String> {
        let is_minimal = self.picolibc.is_none();
        self.site.run(tool, |log| {
            let has = |signs: &[&str]| signs.iter().any(|sign| log.contains(sign));
            let mut advice = vec!["correct the source or its flags"];
            if has(&["undefined reference"]) {
                advice.push("for an intrinsic, include coresweep.h and list its extension");
            }
            if is_minimal && has(&["undefined reference", ".h: No such", ".h' file not", "find -l"])
            {
                advice
                    .push("for a whole C library on RV32, give the variant `libc = \"picolibc\"`");
            }
            advice.join(";\n") + ". The compiler said:"
        })
    }
}

fn is_for_linker(flag: &str) -> bool {
    ["-Wl,", "-l", "-L", "-T"].iter().any(|start| flag.starts_with(start) && flag != *start)
}
