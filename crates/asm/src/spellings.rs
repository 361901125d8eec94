//! The names that stand for a field's values, such as those of registers.

use coresweep_spec::{Field, Part, Style};

const MOST_SPELLINGS: usize = 16;

/// The ways to write a field's bits as one name.
pub fn spellings(field: &Field, style: &Style, bits: u64) -> Vec<String> {
    let mut all = texts(field, style, bits);
    all.retain(|text| {
        text.starts_with(|c: char| !c.is_ascii_digit())
            && text.is_ascii()
            && text.chars().all(is_name_char)
    });
    all
}

fn texts(field: &Field, style: &Style, bits: u64) -> Vec<String> {
    let Some(operand) = &field.operand else {
        return match style {
            Style::Named(names) => names.get(bits as usize).cloned().unwrap_or_default(),
            _ => vec![bits.to_string()],
        };
    };
    let form = operand.form(bits);
    let start = Vec::from_iter(form.encoding.matches(bits).then(String::new));
    form.syntax.parts.iter().fold(start, |starts, part| {
        let ends = match part {
            Part::Text(text) => vec![text.clone()],
            Part::Field(index, style) => {
                let inner = &form.encoding.fields[*index];
                texts(inner, style, inner.extract(bits))
            }
        };
        let pairs =
            starts.iter().flat_map(|start| ends.iter().map(move |end| format!("{start}{end}")));
        pairs.take(MOST_SPELLINGS).collect()
    })
}

pub fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}
