//! Numbers and names as people read them.

/// The width of prose and tables in a terminal.
pub const WIDTH: usize = 100;

/// A number with commas between its thousands. A half is rounded away from zero, as on the page.
pub fn number(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    // In binary, 32.425 is a little less than that.
    let value = (value * scale * (1.0 + 4.0 * f64::EPSILON)).round() / scale;
    coresweep_source::with_commas(format!("{value:.decimals$}"))
}

/// Such as `1 point` and `2,000 points`.
pub fn count(things: usize, noun: &str) -> String {
    coresweep_source::count(number(things as f64, 0), noun)
}

/// Text that cannot move a terminal's cursor or break an XML file.
pub fn printable(text: &str) -> String {
    text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ")
}

/// Lines of prose for a terminal. The first begins with `lead`, and the rest line up with it.
pub fn paragraph(lead: &str, text: &str) -> String {
    let indent = " ".repeat(lead.chars().count());
    let options = textwrap::Options::new(WIDTH).initial_indent(lead).subsequent_indent(&indent);
    let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(printable(text).trim(), options) + "\n"
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn thousands_are_grouped() {
        let texts =
            [(999.0, 0), (1000.0, 0), (-123_456.5, 2), (12_345_678.0, 0), (2.125, 2), (32.425, 2)];
        let expected = ["999", "1,000", "-123,456.50", "12,345,678", "2.13", "32.43"];
        assert_eq!(texts.map(|(value, decimals)| number(value, decimals)), expected);
    }
}
