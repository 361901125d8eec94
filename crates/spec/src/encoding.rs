//! Which words are an instruction, and where its fields lie in them.

use std::sync::Arc;

use coresweep_ir::sign_extend;

use crate::Template;
use crate::syntax::ast;
use crate::value::Env;

/// The words that have `value` in the bits of `mask`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cube {
    pub mask: u64,
    pub value: u64,
}

#[derive(Clone, Debug)]
pub struct Encoding {
    pub width: u32,
    pub fixed: Cube,
    /// Words that have the fixed bits and still are not this: a `where` or an operand forbids them.
    pub excluded: Vec<Cube>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: Arc<str>,
    pub signed: bool,
    /// For each bit of the field, the least significant first, its place in the word. A bit with
    /// no place is zero.
    pub places: Vec<Option<u32>>,
    pub operand: Option<Arc<Operand>>,
}

/// A kind of field that has its own syntax and meaning, such as a register or an addressing mode.
#[derive(Debug)]
pub struct Operand {
    pub name: Arc<str>,
    pub width: u32,
    /// The first that matches applies.
    pub forms: Vec<OperandForm>,
    /// The bit patterns that no form matches.
    pub(crate) unused: Vec<Cube>,
}

#[derive(Debug)]
pub struct OperandForm {
    pub syntax: Template,
    pub encoding: Encoding,
    pub(crate) declaration: Arc<ast::OperandForm>,
    pub(crate) env: Env,
}

impl Cube {
    pub fn contains(self, word: u64) -> bool {
        word & self.mask == self.value
    }

    pub fn intersection(self, other: Cube) -> Option<Cube> {
        let agree = (self.value ^ other.value) & self.mask & other.mask == 0;
        agree.then_some(Cube { mask: self.mask | other.mask, value: self.value | other.value })
    }

    /// The words of this cube that are in none of `holes`, as disjoint cubes, found lazily.
    pub fn without(self, holes: &[Cube]) -> impl Iterator<Item = Cube> {
        let mut open = vec![self];
        std::iter::from_fn(move || {
            loop {
                let cube = open.pop()?;
                let Some(hole) = holes.iter().find(|hole| hole.intersection(cube).is_some()) else {
                    return Some(cube);
                };
                let undecided = hole.mask & !cube.mask;
                if undecided != 0 {
                    let bit = 1 << undecided.trailing_zeros();
                    let mask = cube.mask | bit;
                    open.extend([cube.value | bit, cube.value].map(|value| Cube { mask, value }));
                }
            }
        })
    }
}

impl Encoding {
    pub fn matches(&self, word: u64) -> bool {
        self.fixed.contains(word) && !self.excluded.iter().any(|cube| cube.contains(word))
    }

    /// All the words that match, as cubes.
    pub fn cubes(&self) -> impl Iterator<Item = Cube> {
        self.fixed.without(&self.excluded)
    }

    /// Which form each operand has in `word`. Words that agree in this share one lowered body.
    pub(crate) fn forms(&self, word: u64, forms: &mut Vec<usize>) {
        for field in &self.fields {
            if let Some(operand) = &field.operand {
                let bits = field.extract(word);
                forms.push(operand.form_number(bits));
                operand.form(bits).encoding.forms(bits, forms);
            }
        }
    }

    /// Matching words among which every form of every operand occurs.
    pub fn samples(&self) -> Vec<u64> {
        let mut wanted = vec![Cube::default()];
        for field in &self.fields {
            let forms = field.operand.iter().flat_map(|operand| operand.forms.iter().skip(1));
            let cubes = forms.flat_map(|form| form.encoding.cubes().next());
            wanted.extend(cubes.filter_map(|cube| field.place_cube(cube)));
        }
        let cubes = wanted.into_iter().filter_map(|cube| cube.intersection(self.fixed));
        cubes
            .filter_map(|cube| cube.without(&self.excluded).next())
            .map(|cube| cube.value)
            .collect()
    }
}

impl Field {
    pub fn width(&self) -> u32 {
        self.places.len() as u32
    }

    fn placed(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.places).filter_map(|(bit, &place)| Some((bit, place?)))
    }

    pub fn extract(&self, word: u64) -> u64 {
        self.placed().fold(0, |bits, (bit, place)| bits | (word >> place & 1) << bit)
    }

    /// The field as a number, negative if it is signed and its top bit is set.
    pub fn number(&self, word: u64) -> i64 {
        let bits = self.extract(word);
        if self.signed { sign_extend(bits, self.width()) } else { bits as i64 }
    }

    /// A word with `bits` in this field. Bits that have no place are dropped.
    pub fn insert(&self, bits: u64) -> u64 {
        self.placed().fold(0, |word, (bit, place)| word | (bits >> bit & 1) << place)
    }

    /// The words in which this field is in `cube`, if it can be.
    pub(crate) fn place_cube(&self, cube: Cube) -> Option<Cube> {
        let placed = Cube { mask: self.insert(cube.mask), value: self.insert(cube.value) };
        (self.extract(placed.value) == cube.value).then_some(placed)
    }
}

impl Operand {
    fn form_number(&self, bits: u64) -> usize {
        self.forms.iter().position(|form| form.encoding.matches(bits)).unwrap_or(0)
    }

    pub fn form(&self, bits: u64) -> &OperandForm {
        &self.forms[self.form_number(bits)]
    }
}
