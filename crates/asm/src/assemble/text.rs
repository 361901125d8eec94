//! The pieces that assembly text is made of: names, lists and quoted text.

use crate::spellings::is_name_char;
use coresweep_source::{Error, Result};

/// The name that the text begins with, which may be empty, and what follows it.
pub fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_name_char(c)).unwrap_or(text.len()))
}

/// The text, if it is a symbol's name and no more.
pub fn symbol_name(text: &str) -> Result<&str> {
    match split_name(text) {
        (name, "") if name.starts_with(|c: char| !c.is_ascii_digit()) && name != "." => Ok(name),
        _ => {
            let help = "a name has letters, digits, `_`, `.` and `$`, and begins with no digit";
            Err(Error::new(format!("expected a name, found `{text}`"), help))
        }
    }
}

/// The length of the string or character constant that the text begins with, or else of its first
/// character. A string that is not closed ends with its line.
pub fn token_length(text: &str) -> usize {
    let mut chars = text.char_indices();
    match chars.next() {
        Some((_, '"')) => {
            let mut is_escaped = false;
            let end = chars.find(|&(_, c)| {
                let is_end = c == '\n' || c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                is_end
            });
            end.map_or(text.len(), |(at, c)| at + usize::from(c == '"'))
        }
        Some((_, '\'')) => character(text).map_or(1, |(_, length)| length),
        first => first.map_or(0, |(_, c)| c.len_utf8()),
    }
}

/// Each character outside brackets and quotes, with its position. A bracket or quote that opens
/// there counts, and so does a bracket that closes nothing.
pub fn outermost(text: &str) -> impl Iterator<Item = (usize, char)> {
    let (mut next, mut depth) = (0, 0u32);
    std::iter::from_fn(move || {
        loop {
            let (at, c) = (next, text[next..].chars().next()?);
            next += token_length(&text[at..]);
            let is_outermost = depth == 0;
            match c {
                '(' | '[' => depth += 1,
                ')' | ']' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if is_outermost {
                return Some((at, c));
            }
        }
    })
}

/// The parts between commas, trimmed. Blank text has none.
pub fn split_list(text: &str) -> Vec<&str> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let commas = outermost(text).filter(|&(_, c)| c == ',').map(|(at, _)| at);
    let mut start = 0;
    let part = |end| text[std::mem::replace(&mut start, end + 1)..end].trim();
    commas.chain([text.len()]).map(part).collect()
}

/// The value and length of the `'a'` or `'a` that the text begins with.
pub fn character(text: &str) -> Option<(u8, usize)> {
    let (value, length) = match text.as_bytes().get(1..)? {
        [b'\\', escape @ ..] => unescape(escape).map(|(value, length)| (value, length + 1))?,
        [byte, ..] if byte.is_ascii() && *byte != b'\n' => (*byte, 1),
        _ => return None,
    };
    Some((value, 1 + length + usize::from(text[1 + length..].starts_with('\''))))
}

/// The bytes of a string in double quotes.
pub fn string(text: &str) -> Result<Vec<u8>> {
    let malformed = || {
        let help = "write it in double quotes on one line, with escapes such as `\\n` and `\\x1b`";
        Error::new(format!("expected a string, found `{text}`"), help)
    };
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let help = "save the file as UTF-8, or write the byte as an escape such as `\\xb5`";
        return Err(Error::new("this string has a byte that is not UTF-8", help));
    }
    let mut rest = text.strip_prefix('"').ok_or_else(malformed)?.as_bytes();
    let mut bytes = Vec::new();
    loop {
        let (byte, length) = match rest {
            [b'"'] => return Ok(bytes),
            [] | [b'"', ..] => return Err(malformed()),
            [b'\\', escape @ ..] => {
                unescape(escape).map(|(byte, length)| (byte, length + 1)).ok_or_else(malformed)?
            }
            [byte, ..] => (*byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// The value and length of what follows a backslash.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |digits: &[u8], radix: u8, most| {
        let digits = digits.iter().take(most).map_while(|&c| char::from(c).to_digit(radix.into()));
        digits.fold((0u8, 0), |(value, count), digit| {
            (value.wrapping_mul(radix).wrapping_add(digit as u8), count + 1)
        })
    };
    let simple = match *text.first()? {
        b'0'..=b'7' => return Some(number(text, 8, 3)),
        b'x' | b'X' => {
            let (value, count) = number(&text[1..], 16, usize::MAX);
            return (count > 0).then_some((value, count + 1));
        }
        b'a' => 7,
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 11,
        b'f' => 12,
        b'r' => b'\r',
        other if other.is_ascii_graphic() => other,
        _ => return None,
    };
    Some((simple, 1))
}
