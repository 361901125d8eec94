//! Characters that come with pasted text, and that an error must name because it cannot show them.

use std::ops::Range;

use crate::Span;

/// What a character is, and what was probably meant.
fn describe(character: char) -> Option<(&'static str, &'static str)> {
    Some(match character {
        '\u{a0}' | '\u{2007}' | '\u{202f}' => ("a no-break space", "type a plain space"),
        '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => {
            ("an invisible character", "delete it")
        }
        '\u{201c}'..='\u{201f}' => ("a curly quote", "type `\"`"),
        '\u{2018}'..='\u{201b}' => ("a curly quote", "type `'`"),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a typographic dash", "type `-`"),
        '\u{2026}' => ("an ellipsis", "type plain dots"),
        '\u{ff01}'..='\u{ff5e}' => ("a full-width character", "type the ASCII one"),
        _ if character.is_whitespace() && !character.is_ascii() => {
            ("an unusual space", "type a plain space")
        }
        _ => return None,
    })
}

/// The last such character in a range, as its place, its name and the remedy.
fn last_in(span: &Span, range: Range<usize>) -> Option<(Span, String, &'static str)> {
    span.file.text.get(range.clone())?.char_indices().rev().find_map(|(at, character)| {
        let ((name, remedy), start) = (describe(character)?, range.start + at);
        let name = format!("{name} (U+{:04X})", u32::from(character));
        Some((span.file.span(start..start + character.len_utf8()), name, remedy))
    })
}

/// The line on which a span begins, and its part of that line, which has at least one character.
fn line_and_part(span: &Span) -> (Range<usize>, Range<usize>) {
    let text = &span.file.text;
    let at = text.floor_char_boundary(span.range.start);
    let start = text[..at].rfind('\n').map_or(0, |it| it + 1);
    let end = text[at..].find('\n').map_or(text.len(), |it| at + it);
    (start..end, at..text.ceil_char_boundary(span.range.end.max(at + 1)).min(end))
}

/// Such a character, if it is itself what a parser has stopped at.
pub(crate) fn culprit(span: &Span) -> Option<(Span, String, &'static str)> {
    last_in(span, line_and_part(span).1)
}

/// A remark for any error, if such a character is on its line, up to the end of its span, and its
/// title does not name it.
pub(crate) fn note(span: &Span, title: &str) -> Option<String> {
    let (line, part) = line_and_part(span);
    if span.file.text[line.clone()].contains('\0') {
        return Some("this line has zero bytes: the file is not text, or is UTF-16 without a byte order mark".into());
    }
    let (place, name, remedy) = last_in(span, line.start..part.end)?;
    let column = span.file.text[line.start..place.range.start].chars().count() + 1;
    (!title.contains(&name))
        .then(|| format!("column {column} has {name}; if it was pasted, {remedy}"))
}
