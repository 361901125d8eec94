//! The choices of extensions that a study tries.

use coresweep_source::{Error, Result, Span};
use itertools::Itertools;

/// Ten make 1,024 subsets.
const MOST_OPTIONAL: usize = 10;

pub struct Choice {
    pub extensions: Vec<String>,
    pub span: Span,
    /// The study has not put these together itself, so they may not fit.
    pub may_clash: bool,
}

/// Each of the `listed` choices with every subset of the `optional` extensions, the smallest first.
pub fn choices(listed: &[(Vec<String>, Span)], optional: &[(String, Span)]) -> Result<Vec<Choice>> {
    if let Some((_, span)) = optional.get(MOST_OPTIONAL) {
        let title = format!("`subsets` has more extensions than the limit of {MOST_OPTIONAL}");
        let help = "move those that you will certainly keep to `extensions`";
        return Err(Error::new(title, help).at(span, ""));
    }
    let is_listed = |name: &String| listed.iter().any(|choice| choice.0.contains(name));
    if let Some((name, span)) = optional.iter().find(|it| is_listed(&it.0)) {
        let title = format!("`{name}` is in both `extensions` and `subsets`");
        return Err(Error::new(title, "remove one").at(span, ""));
    }
    let choices = listed.iter().flat_map(|(always, span)| {
        optional.iter().powerset().map(move |subset| Choice {
            extensions: always.iter().chain(subset.iter().map(|it| &it.0)).cloned().collect(),
            span: subset.last().map_or(span, |it| &it.1).clone(),
            may_clash: subset.len() + usize::from(!always.is_empty()) > 1 && !subset.is_empty(),
        })
    });
    Ok(choices.collect())
}
