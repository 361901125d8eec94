//! Damaged files of every kind are used or refused: never a panic, a crash or a hang.
//!
//! Each case follows from its number. `FUZZ=FIRST..END` runs other cases, and a longer search.

use std::fs;
use std::ops::Range;
use std::sync::LazyLock;
use std::time::Duration;

use fastrand::Rng;
use rayon::prelude::*;
use regex::Regex;

use crate::support::{Folder, command, example, files_under, project};

const PATIENCE: Duration = Duration::from_secs(60);

/// Numbers at which widths, counts and addresses overflow.
const EDGES: &str = "0 1 2 3 7 -1 31 32 33 63 64 65 255 256 4096 4097 65535 65536 0x7fffffff \
    0x80000000 0xffffffff 0x100000000 9223372036854775807 18446744073709551616 1e308 nan";

const STRAYS: &str = r#"( ) [ ] { } , ; : " ' \ = . .. - é ++ << * / % u0 u4096 s1 tick true zext"#;

/// Damages one of `originals` for each case, saves it as `name`, and runs the commands on it until
/// one refuses it.
fn fuzz(cases: u64, originals: &[String], name: &str, commands: impl Fn(&str) -> String + Sync) {
    let failure = |case: u64| {
        let random = &mut Rng::with_seed(case);
        let original = random.choice(originals).unwrap();
        let folder = Folder::new();
        let bytes = fs::read(project(original)).unwrap();
        let damaged = match String::from_utf8(bytes) {
            Ok(text) if name.ends_with(".hex") => damage_records(&text, random).into_bytes(),
            Ok(page) if original.ends_with(".md") => {
                damage_text(example(&page), random).into_bytes()
            }
            Ok(text) => damage_text(&anchored(&text, original), random).into_bytes(),
            Err(binary) => damage_bytes(binary.into_bytes(), random),
        };
        folder.write(name, &damaged);
        let failure = survive(&folder, &commands(original)).err()?;
        let kept = format!("{}/{case}-{name}", env!("CARGO_TARGET_TMPDIR"));
        fs::write(&kept, damaged).unwrap();
        Some(format!("case {case}, from {original}, kept as {kept}: {failure}"))
    };
    let failures: Vec<String> = chosen(cases).into_par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn chosen(cases: u64) -> Range<u64> {
    let Ok(range) = std::env::var("FUZZ") else { return 0..cases };
    let (first, end) = range.split_once("..").expect("write it as FUZZ=0..1000");
    first.parse().unwrap()..end.parse().unwrap()
}

fn survive(folder: &Folder, commands: &str) -> Result<(), String> {
    for words in commands.split("; ") {
        let mut run = command();
        run.args(words.split(' '));
        let output = run.current_dir(folder.path("")).timeout(PATIENCE).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        if output.status.code().is_none() || said.contains("panicked") {
            return Err(format!("`{words}` ended with {}: {said}", output.status));
        }
        if said.contains("error: ") {
            return said.contains("help: ").then_some(()).ok_or(format!("no help in {said}"));
        }
    }
    Ok(())
}

/// The text with the programs that it names still within reach from another folder.
fn anchored(text: &str, original: &str) -> String {
    static PROGRAM: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(\S+\.elf)""#).unwrap());
    let folder = project(original).parent().unwrap().display().to_string();
    PROGRAM.replace_all(text, format!("'{folder}/$1'")).into_owned()
}

/// Most changes put like for like, so that the text gets past the parser.
fn damage_text(text: &str, random: &mut Rng) -> String {
    static TOKEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(//|# ).*|\s+|'/\S+'|\w+|.").unwrap());
    let mut tokens: Vec<&str> = TOKEN.find_iter(text).map(|it| it.as_str()).collect();
    let sort = |token: &str| match token.chars().next() {
        _ if token.starts_with("//") || token.starts_with("# ") => None,
        Some('0'..='9') => Some('0'),
        Some('+' | '-' | '*' | '/' | '&' | '|' | '^' | '<' | '>') => Some('+'),
        Some(first) if first.is_alphabetic() => Some('a'),
        first => first.filter(|it| !it.is_whitespace()).map(|_| '('),
    };
    for _ in 0..random.usize(1..=2) {
        let wanted = random.choice(*b"0000aaaa+(").map(char::from);
        let alike: Vec<usize> =
            (0..tokens.len()).filter(|&at| sort(tokens[at]) == wanted).collect();
        let Some(&at) = random.choice(&alike) else { continue };
        let line = |at: usize| {
            let start = (0..at).rfind(|&it| tokens[it].contains('\n')).unwrap_or(0);
            start..(at..tokens.len()).find(|&it| tokens[it].contains('\n')).unwrap_or(at)
        };
        let (own, other) = (line(at), line(random.usize(..tokens.len())));
        let one_of = |words: &'static str, random: &mut Rng| {
            random.choice(Vec::from_iter(words.split_whitespace())).unwrap()
        };
        match random.u8(..16) {
            0 => tokens[at] = "",
            1 => tokens[at] = one_of(STRAYS, random),
            2 => drop(tokens.splice(own.start..own.start, tokens[other].to_vec())),
            3 => drop(tokens.drain(own)),
            4..12 if wanted == Some('0') => tokens[at] = one_of(EDGES, random),
            _ => tokens[at] = tokens[*random.choice(&alike).unwrap()],
        }
    }
    tokens.concat()
}

/// An ELF file has its tables at both ends.
fn damage_bytes(mut bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    for _ in 0..random.usize(1..=4) {
        let length = bytes.len();
        let part = [0..160, length.saturating_sub(1000)..length, 0..length];
        let part = random.choice(part).unwrap();
        let at = random.usize(part);
        let any = random.u8(..);
        bytes[at] = random.choice([0, 0x7f, 0x80, 0xff, any, any]).unwrap();
    }
    if random.u8(..16) == 0 {
        bytes.truncate(random.usize(..bytes.len()));
    }
    bytes
}

/// The checksums stay right, or nothing behind them would be tried.
fn damage_records(text: &str, random: &mut Rng) -> String {
    let mut records: Vec<Vec<u8>> = text.lines().map(|it| hex::decode(&it[1..]).unwrap()).collect();
    for _ in 0..random.usize(1..=3) {
        let record = random.choice(&mut records).unwrap();
        let (checksum, bytes) = record.split_last_mut().unwrap();
        bytes[random.usize(..bytes.len())] = random.u8(..) >> random.u8(..8);
        *checksum = bytes.iter().fold(0, |sum: u8, byte| sum.wrapping_sub(*byte));
    }
    records.iter().map(|record| format!(":{}\n", hex::encode(record))).collect()
}

fn with(files: Vec<String>, parts: &[&str]) -> Vec<String> {
    files.into_iter().filter(|file| parts.iter().any(|part| file.contains(part))).collect()
}

/// A core for a file, and a small program for that core.
fn core_for(file: &str) -> (&'static str, &'static str) {
    match () {
        () if file.contains("pic24") => ("pic24", "ascon-mac:pic24"),
        () if file.contains("mips") || file.contains("m4k") => ("m4k", "ascon-mac:mips"),
        () => ("rv32", "ascon-mac:tuned"),
    }
}

#[test]
fn descriptions() {
    let small = ["example-", "/z", "xascon", "chimera", "keccak", "sha3-", "rv32a"];
    let mut originals = with(files_under("isa-specs/extensions", "isa"), &small);
    originals.extend(files_under("crates/spec/tests", "isa"));
    originals.extend(files_under("crates/jit/tests", "isa"));
    fuzz(30, &originals, "a.isa", |original| {
        let core = if original.contains("pic24") { "pic24" } else { "ibex" };
        let emit = |what| format!("emit {what} --core {core} --ext a.isa");
        let emitted = ["header", "verilog", "testbench --operations 5"].map(emit).join("; ");
        format!("check a.isa --core {core}; {emitted}; area --core {core} --ext a.isa")
    });
}

#[test]
fn cores() {
    fuzz(16, &files_under("isa-specs/cores", "toml"), "a.toml", |original| {
        format!("run {} --core a.toml --max-cycles 200000 --json", core_for(original).1)
    });
}

#[test]
fn workloads() {
    let originals = with(files_under("workloads", "toml"), &["masked-ascon", "aes", "sha-256"]);
    fuzz(10, &originals, "workload.toml", |_| "run . --max-cycles 200000".into());
}

#[test]
fn studies() {
    let mut originals = with(files_under("results", "toml"), &["sha3-pic24/study"]);
    originals.push("docs/reference/studies.md".into());
    fuzz(10, &originals, "a.toml", |_| "sweep a.toml --dry-run".into());
}

#[test]
fn assembly() {
    fuzz(16, &files_under("crates", "s"), "a.s", |original| {
        let core = core_for(original).0;
        format!("asm a.s --core {core} -o a.elf; disasm a.elf --core {core}")
    });
}

#[test]
fn programs() {
    let commands = |name| format!("disasm {name}; profile {name} --max-cycles 200000");
    fuzz(10, &with(files_under("workloads/ascon", "elf"), &["mac-"]), "a.elf", |_| {
        commands("a.elf")
    });
    fuzz(6, &files_under("crates/jit/tests", "hex"), "a.hex", |_| commands("a.hex"));
}
