//! A place in a text that is being written or read, and the words that both IRs have.

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::sync::Arc;

use enum_map::Enum;

use crate::{Access, Class, Counter, Event, Library, Message, Slot, SpaceId, StateId, TrapId};

const PUNCTUATION: &str = "(){},:=";

/// Each method writes what it is given, or else reads into it.
pub struct Cursor<'a> {
    pub library: &'a dyn Library,
    /// What is left to read, the last token first, each with its line. None when writing.
    tokens: Option<Vec<(usize, &'a str)>>,
    /// Once this is set, nothing more is read.
    error: Option<String>,
    written: String,
    depth: usize,
    pub widths: Vec<u32>,
    pub temporaries: Vec<Slot>,
}

impl<'a> Cursor<'a> {
    fn new(library: &'a dyn Library, tokens: Option<Vec<(usize, &'a str)>>) -> Cursor<'a> {
        let (written, widths, temporaries) = Default::default();
        Cursor { library, tokens, error: None, written, depth: 0, widths, temporaries }
    }

    pub fn write(library: &dyn Library, grammar: impl FnOnce(&mut Cursor)) -> String {
        let mut cursor = Cursor::new(library, None);
        grammar(&mut cursor);
        cursor.written.trim_start().to_owned()
    }

    pub fn read<T: Default>(
        library: &'a dyn Library,
        text: &'a str,
        grammar: impl FnOnce(&mut Cursor<'a>, &mut T),
    ) -> Result<T, String> {
        let lines = (1..).zip(text.lines());
        let mut tokens =
            Vec::from_iter(lines.flat_map(|(n, line)| tokens(line).map(move |it| (n, it))));
        tokens.reverse();
        let (mut cursor, mut value) = (Cursor::new(library, Some(tokens)), T::default());
        grammar(&mut cursor, &mut value);
        if cursor.peek(0).is_some() {
            cursor.fail("the end");
        }
        cursor.error.map_or(Ok(value), Err)
    }

    pub fn is_writing(&self) -> bool {
        self.tokens.is_none()
    }

    pub fn peek(&self, ahead: usize) -> Option<&'a str> {
        Some(self.tokens.as_ref()?.iter().nth_back(ahead)?.1)
    }

    fn fail(&mut self, wanted: &str) {
        let found = self.tokens.replace(Vec::new()).and_then(|mut tokens| tokens.pop());
        self.error.get_or_insert(match found {
            Some((line, token)) => format!("line {line}: expected {wanted}, found `{token}`"),
            None => format!("expected {wanted}, found the end"),
        });
    }

    fn put(&mut self, token: &str) {
        let is_tight = [")", ",", ":"].contains(&token) || self.written.ends_with(['(', ' ', '\n']);
        self.written.extend([if is_tight { "" } else { " " }, token]);
    }

    pub fn new_line(&mut self) {
        self.written.extend(["\n", &"  ".repeat(self.depth)]);
    }

    /// A token that may be there.
    pub fn has(&mut self, is_there: bool, token: &str) -> bool {
        match &mut self.tokens {
            Some(tokens) => return tokens.pop_if(|next| next.1 == token).is_some(),
            None if is_there => self.put(token),
            None => {}
        }
        is_there
    }

    pub fn word(&mut self, token: &str) -> &mut Self {
        if !self.has(true, token) {
            self.fail(&format!("`{token}`"));
        }
        self
    }

    pub fn flag(&mut self, it: &mut bool, token: &str) -> &mut Self {
        *it = self.has(*it, token);
        self
    }

    /// One token, which `noun` describes.
    pub fn atom<T>(
        &mut self,
        it: &mut T,
        noun: &str,
        show: impl FnOnce(&mut Self, &T) -> String,
        parse: impl FnOnce(&mut Self, &str) -> Option<T>,
    ) -> &mut Self {
        if self.is_writing() {
            let token = show(self, it);
            self.put(&token);
        } else if let Some(read) = self.peek(0).and_then(|token| parse(self, token)) {
            *it = read;
            self.tokens.as_mut().and_then(Vec::pop);
        } else {
            self.fail(noun);
        }
        self
    }

    /// One of some options, by its name.
    pub fn choice<T, I: IntoIterator<Item = T>>(
        &mut self,
        it: &mut T,
        noun: &str,
        options: impl FnOnce() -> I,
        name: impl Fn(&T) -> String,
    ) -> &mut Self {
        let parse = |_: &mut Self, token: &str| options().into_iter().find(|it| name(it) == token);
        self.atom(it, noun, |_, it| name(it), parse)
    }

    pub fn number<T: Display + FromStr>(&mut self, it: &mut T) -> &mut Self {
        self.atom(it, "a number", |_, it| it.to_string(), |_, token| token.parse().ok())
    }

    pub fn width(&mut self, it: &mut u32) -> &mut Self {
        let parse = |_: &mut Self, token: &str| token.strip_prefix('u')?.parse().ok();
        self.atom(it, "a width", |_, width| format!("u{width}"), parse)
    }

    pub fn quoted<T: AsRef<str> + for<'b> From<&'b str>>(&mut self, it: &mut T) -> &mut Self {
        let parse =
            |_: &mut Self, token: &str| Some(token.strip_prefix('"')?.strip_suffix('"')?.into());
        self.atom(it, "text", |_, text| format!("\"{}\"", text.as_ref().replace('"', "'")), parse)
    }

    /// In parentheses.
    pub fn list<T: Clone>(
        &mut self,
        items: &mut Vec<T>,
        blank: T,
        mut item: impl for<'b> FnMut(&'b mut Self, &mut T) -> &'b mut Self,
    ) -> &mut Self {
        self.word("(");
        let mut index = 0;
        while self.error.is_none() && !self.has(index == items.len(), ")") {
            if index > 0 {
                self.word(",");
            }
            items.resize(items.len().max(index + 1), blank.clone());
            item(self, &mut items[index]);
            index += 1;
        }
        self
    }

    /// Up to a closing brace, a `yield` or the end.
    pub fn lines<T: Clone>(
        &mut self,
        lines: &mut Vec<T>,
        blank: T,
        mut line: impl FnMut(&mut Self, &mut T),
    ) {
        let mut index = 0;
        while index < lines.len() || !matches!(self.peek(0), None | Some("}" | "yield")) {
            lines.resize(lines.len().max(index + 1), blank.clone());
            self.new_line();
            line(self, &mut lines[index]);
            index += 1;
        }
    }

    /// Whether a line begins with this word, which is left out for want of anything to follow it.
    pub fn has_line(&mut self, is_there: bool, word: &str) -> bool {
        if is_there {
            self.new_line();
        }
        self.has(is_there, word)
    }

    pub fn braces(&mut self, inside: impl FnOnce(&mut Self)) -> &mut Self {
        self.word("{").depth += 1;
        inside(self);
        self.depth -= 1;
        self.new_line();
        self.word("}")
    }

    /// A later state with the name of an earlier one has its number added.
    pub fn state_name(&self, id: StateId) -> String {
        let name = &self.library.layout()[id].name;
        let name_alone = name.replace(|c: char| c.is_whitespace() || PUNCTUATION.contains(c), "_");
        match self.library.layout().state_named(name) {
            Some((first, _)) if first != id => format!("{name_alone}#{}", id.0),
            _ => name_alone,
        }
    }

    pub fn state_called(&self, name: &str) -> Option<StateId> {
        self.library.layout().states().map(|(id, _)| id).find(|&id| self.state_name(id) == name)
    }

    pub fn state(&mut self, it: &mut StateId) -> &mut Self {
        self.atom(it, "a state", |this, &id| this.state_name(id), |this, it| this.state_called(it))
    }

    pub fn space(&mut self, it: &mut SpaceId) -> &mut Self {
        let layout = self.library.layout();
        let all = || (0..layout.spaces.len() as u8).map(SpaceId);
        self.choice(it, "a space", all, |&id| layout[id].name.clone())
    }

    pub fn access(&mut self, it: &mut Access) -> &mut Self {
        self.width(&mut it.width).space(&mut it.space)
    }

    pub fn trap(&mut self, it: &mut TrapId) -> &mut Self {
        let names = self.library.trap_names();
        let all = || (0..names.len() as u32).map(TrapId);
        self.choice(it, "a trap", all, |id| names[id.0 as usize].to_owned())
    }

    pub fn counter(&mut self, it: &mut Counter) -> &mut Self {
        let own = [Counter::Cycles, Counter::Instructions, Counter::AccessCycles];
        let all = || own.into_iter().chain(Event::ALL.map(|(event, _)| Counter::Events(event)));
        self.choice(it, "a counter", all, |counter| match counter {
            Counter::Events(event) => name_of(event),
            other => name_of(other),
        })
    }

    pub fn message(&mut self, it: &mut Arc<Message>) -> &mut Self {
        self.quoted(&mut Arc::make_mut(it).text)
    }

    /// Its name alone: the arguments matter only to a core.
    pub fn class(&mut self, it: &mut Arc<Class>) -> &mut Self {
        let name = &mut Arc::make_mut(it).name;
        self.atom(name, "a class", |_, name| name.to_string(), |_, token| Some(token.into()))
    }
}

fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = Some(line.trim_start()).filter(|rest| !rest.starts_with("//"))?;
        let length = match line.chars().next()? {
            '"' => line[1..].find('"').map(|end| end + 2),
            first if PUNCTUATION.contains(first) => Some(1),
            _ => line.find(|c: char| c.is_whitespace() || PUNCTUATION.contains(c)),
        };
        let token;
        (token, line) = line.split_at(length.unwrap_or(line.len()));
        Some(token)
    })
}

/// The name of an enum's variant, in snake case.
pub fn name_of(variant: &impl Debug) -> String {
    let debug = format!("{variant:?}");
    let words = debug.chars().take_while(char::is_ascii_alphabetic).enumerate();
    let letters = words.flat_map(|(at, c)| [(at > 0 && c.is_uppercase()).then_some('_'), Some(c)]);
    letters.flatten().collect::<String>().to_lowercase()
}

pub fn variants<T: Enum>() -> impl Iterator<Item = T> {
    enum_map::EnumMap::<T, ()>::default().into_iter().map(|(variant, ())| variant)
}
