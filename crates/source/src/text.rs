//! A text file in memory, and places in it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use crate::Location;

/// Bytes as text: UTF-8, or what a byte order mark says. Also whether any were stray, and so have
/// become U+FFFD.
pub fn decode(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, has_stray_bytes) = encoding_rs::UTF_8.decode(bytes);
    (text, has_stray_bytes)
}

#[derive(Debug)]
pub struct SourceFile {
    pub location: Location,
    pub text: String,
    pub(crate) has_stray_bytes: bool,
    /// The files that it includes. Each has the positions that follow those of the one before.
    pub(crate) included: Vec<Arc<SourceFile>>,
    digest: OnceLock<String>,
}

/// A range of bytes in a file. It keeps the file alive, so an error can always show its line.
#[derive(Clone)]
pub struct Span {
    pub file: Arc<SourceFile>,
    pub range: Range<usize>,
}

impl SourceFile {
    pub fn new(location: Location, text: &str) -> Arc<SourceFile> {
        SourceFile::decode(location, text.as_bytes())
    }

    /// Stray bytes do no harm in a comment. Call [`Span::require_intact`] on what has a value.
    pub fn decode(location: Location, bytes: &[u8]) -> Arc<SourceFile> {
        let (text, has_stray_bytes) = decode(bytes);
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        Arc::new(SourceFile {
            location,
            text,
            has_stray_bytes,
            included: Vec::new(),
            digest: OnceLock::new(),
        })
    }

    /// A hash of the text.
    pub fn digest(&self) -> &str {
        self.digest.get_or_init(|| blake3::hash(self.text.as_bytes()).to_string())
    }

    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let (file, start) =
            self.parts().take_while(|it| it.1 <= range.start).last().unwrap_or((self, 0));
        Span { file: file.clone(), range: range.start - start..range.end - start }
    }

    /// Itself and what it includes, each with its first position.
    pub(crate) fn parts(self: &Arc<Self>) -> impl Iterator<Item = (&Arc<SourceFile>, usize)> {
        std::iter::once(self).chain(&self.included).scan(0, |next, file| {
            Some((file, std::mem::replace(next, *next + file.text.len() + 1)))
        })
    }

    /// The same file, with the keys of others before its own.
    pub fn including(&self, included: Vec<Arc<SourceFile>>) -> Arc<SourceFile> {
        let (location, text) = (self.location.clone(), self.text.clone());
        Arc::new(SourceFile { location, text, included, digest: OnceLock::new(), ..*self })
    }
}

impl Span {
    pub fn text(&self) -> &str {
        &self.file.text[self.range.clone()]
    }

    /// From the start of this span to the end of a later one in the same file.
    #[must_use]
    pub fn to(&self, later: &Span) -> Span {
        self.file.span(self.range.start..later.range.end)
    }

    pub fn line(&self) -> usize {
        self.file.text[..self.range.start].matches('\n').count() + 1
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.file.location, self.line())
    }
}
