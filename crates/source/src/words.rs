//! Wording that messages share.

use std::fmt::Display;

/// Such as `1 point` and `2 points`.
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}
