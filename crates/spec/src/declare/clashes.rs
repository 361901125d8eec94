//! Finds two instructions that claim the same word.

use coresweep_source::{Error, Errors, Span};

use crate::{Cube, Instruction, Isa};

pub fn find_clashes(isa: &Isa, errors: &mut Errors) {
    // One encoding that is too wide clashes with many, and is one mistake.
    let mut blamed: Vec<&Span> = Vec::new();
    for (index, later) in isa.instructions.iter().enumerate() {
        if later.encoding.cubes().next().is_none() {
            let help = "loosen its `where`";
            errors.add(Error::new("no word has this encoding", help).at(&later.span, ""));
        }
        if errors.is_full() {
            return;
        }
        for earlier in &isa.instructions[..index] {
            let Some(word) = common_word([earlier, later], isa.code_space().big_endian) else {
                continue;
            };
            let spans = [&earlier.span, &later.span];
            let is = |a: &Span, b: &Span| a.range == b.range && a.file.location == b.file.location;
            if blamed.iter().any(|known| spans.iter().any(|span| is(known, span))) {
                break;
            }
            blamed.extend(spans);
            let describe =
                |it: &Instruction| format!("`{}` of {}", it.mnemonic(), isa[it.module].name);
            let title = format!("{} clashes with {}", describe(later), describe(earlier));
            let digits = later.encoding.width.max(earlier.encoding.width).div_ceil(4) as usize;
            let help = "change a fixed field of one, or keep them apart with `where`";
            errors.add(
                Error::new(title, help)
                    .at(&later.span, format!("0x{word:0digits$x} is this"))
                    .at(&earlier.span, "and also this"),
            );
            break;
        }
    }
}

/// A shorter instruction is compared with the first bytes of a longer one.
fn common_word(pair: [&Instruction; 2], big_endian: bool) -> Option<u64> {
    let longest = pair[0].length.max(pair[1].length);
    let align = |instruction: &Instruction, cube: &Cube| {
        let shift = if big_endian { 8 * (longest - instruction.length) } else { 0 };
        Cube { mask: cube.mask << shift, value: cube.value << shift }
    };
    let [a, b] = pair.map(|it| align(it, &it.encoding.fixed));
    let both = a.intersection(b)?;
    let holes = pair.iter().flat_map(|it| it.encoding.excluded.iter().map(|cube| align(it, cube)));
    both.without(&holes.collect::<Vec<_>>()).next().map(|cube| cube.value)
}
