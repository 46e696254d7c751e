//! The parser's state, and the small steps that every part of the grammar takes.
//!
//! No word is reserved: one is a keyword only where the grammar looks for it.

use std::sync::Arc;

use crate::error::{Error, Result, Span, SqlText};
use crate::sql::ast::{Ident, Name};
use crate::sql::lexer::{Lexer, Token, TokenKind, unquote};

/// The greatest height of a syntax tree. It bounds the recursion of every later stage.
const MAX_HEIGHT: usize = 1000;

/// What a pair of parentheses or a subquery adds to the height. It takes far more stack than one more `+` does.
const NESTING_HEIGHT: usize = 5;

/// Characters that word processors and input methods put in place of SQL's own.
const LOOKALIKES: [(&str, &str, &str); 10] = [
    ("–", "an en dash", "`--` for a comment or `-` for a minus"),
    ("—", "an em dash", "`--`"),
    ("−‐‑", "a typographic minus or hyphen", "`-`"),
    ("‘’‚′´", "a curly quote", "a straight `'`"),
    ("“”„″", "a curly double quote", "a straight `\"`"),
    ("，、", "a full-width comma", "`,`"),
    ("；", "a full-width semicolon", "`;`"),
    ("（）", "a full-width parenthesis", "`(` or `)`"),
    ("×＊", "a typographic multiplication sign", "`*`"),
    ("\u{200b}\u{200c}\u{200d}\u{2060}", "an invisible zero-width character", "a space"),
];

/// Runs one level of a recursion over SQL, on a new stack if the caller's thread has little left.
pub fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(512 << 10, 8 << 20, level)
}

pub struct Parser {
    source: Arc<SqlText>,
    /// Always ends with [`TokenKind::End`].
    tokens: Vec<Token>,
    position: usize,
    /// How far below the root the node being parsed lies.
    depth: usize,
    /// The greatest depth reached by the part that [`Parser::chain`] is measuring.
    deepest: usize,
}

impl Parser {
    pub fn new(source: Arc<SqlText>) -> Self {
        let mut tokens: Vec<_> = Lexer::new(&source.text).collect();
        let end = tokens.last().map_or(0, |token| token.range.end);
        tokens.push(Token { kind: TokenKind::End, range: end..end });
        Self { source, tokens, position: 0, depth: 0, deepest: 0 }
    }

    /// Parses all the text with `part`, but for semicolons at its end.
    pub fn whole<T>(mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let parsed = part(&mut self)?;
        while self.eat(";") {}
        if self.at_end() { Ok(parsed) } else { Err(self.expected("the end of the statement")) }
    }

    /// Takes Byzer's closing `as name` off the statement.
    pub fn take_result_name(&mut self) -> Option<Ident> {
        let tail = self.tokens.len().checked_sub(3)?;
        let resume = std::mem::replace(&mut self.position, tail);
        let name = if self.eat("AS") { self.ident().ok() } else { None };
        self.position = resume;
        if name.is_some() {
            self.tokens.truncate(tail + 1);
            self.tokens[tail].kind = TokenKind::End;
            self.tokens[tail].range.end = self.tokens[tail].range.start;
        }
        name
    }

    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.position + ahead).min(self.tokens.len() - 1)]
    }

    pub fn kind(&self, ahead: usize) -> TokenKind {
        self.token(ahead).kind
    }

    pub fn text(&self, ahead: usize) -> &str {
        &self.source.text[self.token(ahead).range.clone()]
    }

    /// The span of the next token.
    pub fn span(&self) -> Span {
        Span { source: self.source.clone(), range: self.token(0).range.clone() }
    }

    /// From `start` to the last token taken.
    pub fn since(&self, start: &Span) -> Span {
        let end = self.tokens[self.position.saturating_sub(1)].range.end;
        Span { source: self.source.clone(), range: start.range.start..end.max(start.range.start) }
    }

    /// Whether nothing, not even a space, lies between the next token and the one before it.
    pub fn is_adjacent(&self) -> bool {
        self.position > 0 && self.tokens[self.position - 1].range.end == self.token(0).range.start
    }

    pub fn at_end(&self) -> bool {
        self.kind(0) == TokenKind::End
    }

    /// Takes the next token, and gives what it stands for.
    pub fn take(&mut self) -> Ident {
        let taken = Ident { text: unquote(self.kind(0), self.text(0)), span: self.span() };
        self.skip(1);
        taken
    }

    pub fn skip(&mut self, count: usize) {
        self.position = (self.position + count).min(self.tokens.len() - 1);
    }

    /// Whether `phrase`, keywords and symbols with spaces between them, comes `ahead` tokens from here.
    pub fn is_at(&self, ahead: usize, phrase: &str) -> bool {
        // A quoted token never matches, since its text has its quotes.
        let mut rest = phrase.as_bytes();
        for ahead in ahead.. {
            let text = self.text(ahead).as_bytes();
            match rest.split_at_checked(text.len()) {
                Some((word, [])) => return word.eq_ignore_ascii_case(text),
                Some((word, [b' ', tail @ ..])) if word.eq_ignore_ascii_case(text) => rest = tail,
                _ => break,
            }
        }
        false
    }

    pub fn is(&self, phrase: &str) -> bool {
        self.is_at(0, phrase)
    }

    pub fn is_any(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.is(phrase))
    }

    /// Takes `phrase` if all of it comes next.
    pub fn eat(&mut self, phrase: &str) -> bool {
        let found = self.is(phrase);
        if found {
            self.skip(phrase.split(' ').count());
        }
        found
    }

    pub fn eat_any(&mut self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.eat(phrase))
    }

    /// Takes the first of the phrases that comes next, and gives its meaning.
    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        choices.iter().find(|(phrase, _)| self.eat(phrase)).map(|(_, meaning)| *meaning)
    }

    pub fn expect(&mut self, phrase: &str) -> Result<()> {
        phrase
            .split(' ')
            .try_for_each(|word| if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) })
    }

    /// Parses `part` if `phrase` introduces it.
    pub fn after<T>(&mut self, phrase: &str, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        if self.eat(phrase) { part(self).map(Some) } else { Ok(None) }
    }

    /// One or more of `item`, with commas between.
    pub fn list<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The list that `phrase` introduces, or an empty one.
    pub fn list_after<T>(&mut self, phrase: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.eat(phrase) { self.list(item) } else { Ok(Vec::new()) }
    }

    pub fn parenthesized<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect("(")?;
        let parsed = part(self)?;
        self.expect(")")?;
        Ok(parsed)
    }

    /// `(item, …)`.
    pub fn tuple<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        self.parenthesized(|parser| parser.list(item))
    }

    /// `item` or `(item, …)`.
    pub fn one_or_tuple<T>(&mut self, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        if self.is("(") { self.tuple(item) } else { Ok(vec![item(self)?]) }
    }

    /// How far ahead the first token lies that is outside the parentheses around the token `ahead`.
    pub fn after_closing(&self, mut ahead: usize) -> usize {
        let mut open = 1;
        loop {
            match self.text(ahead) {
                "(" => open += 1,
                ")" => open -= 1,
                _ => {}
            }
            ahead += 1;
            if open == 0 || self.kind(ahead) == TokenKind::End {
                return ahead;
            }
        }
    }

    /// Parses a part that may contain itself.
    pub fn nested<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += NESTING_HEIGHT;
        self.deepest = self.deepest.max(self.depth);
        self.check_height()?;
        let parsed = with_stack(|| part(self));
        self.depth -= NESTING_HEIGHT;
        parsed
    }

    /// Parses a part that grows upwards, as `a + b + c` does, calling [`Parser::grow`] for each new root.
    pub fn chain<T>(&mut self, part: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(&mut self.deepest, self.depth);
        let parsed = part(self);
        self.deepest = self.deepest.max(outer);
        parsed
    }

    pub fn grow(&mut self) -> Result<()> {
        self.deepest += 1;
        self.check_height()
    }

    fn check_height(&self) -> Result<()> {
        if self.deepest <= MAX_HEIGHT {
            return Ok(());
        }
        Err(self.error("the statement is nested too deeply").hint("split it into steps with WITH or temporary views"))
    }

    pub fn at_ident(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), TokenKind::Word | TokenKind::Backticked)
    }

    pub fn ident(&mut self) -> Result<Ident> {
        match self.kind(0) {
            TokenKind::Word | TokenKind::Backticked => Ok(self.take()),
            TokenKind::String => {
                let name = unquote(TokenKind::String, self.text(0));
                Err(self.expected("a name").hint(format!("quotes make a string; a name takes backticks: `{name}`")))
            }
            _ => Err(self.expected("a name")),
        }
    }

    /// A name and the `.name`s after it. It stops before `.*`.
    pub fn name(&mut self) -> Result<Name> {
        let mut name = Name::from(self.ident()?);
        while !self.is(". *") && self.eat(".") {
            name.qualifier.push(std::mem::replace(&mut name.last, self.ident()?));
        }
        Ok(name)
    }

    pub fn at_string(&self, ahead: usize) -> bool {
        matches!(self.kind(ahead), TokenKind::String | TokenKind::RawString | TokenKind::Block)
    }

    /// A string. Strings that stand side by side are one.
    pub fn string(&mut self) -> Result<String> {
        if !self.at_string(0) {
            return Err(self.expected("a string in quotes"));
        }
        let mut value = String::new();
        while self.at_string(0) {
            value += &self.take().text;
        }
        Ok(value)
    }

    /// An error at the next token.
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::sql(message).at(&self.span())
    }

    /// Refuses the feature that starts at the next token.
    pub fn unsupported(&self, feature: &str) -> Error {
        self.error(format!("Stoa does not support {feature}"))
    }

    /// Says that the next token is not `what`, or if it is not SQL at all, what is wrong with it.
    pub fn expected(&self, what: &str) -> Error {
        let found = self.text(0);
        match self.kind(0) {
            TokenKind::End => self.error(format!("syntax error: expected {what}, but the statement ends")),
            TokenKind::Unclosed => {
                let mut opening = self.span();
                opening.range.end = opening.range.start + 1;
                let thing = if found.starts_with('/') { "comment" } else { "quote" };
                Error::sql(format!("syntax error: this {thing} is never closed")).at(&opening)
            }
            TokenKind::Stray => {
                let code = found.chars().next().map_or(0, u32::from);
                match LOOKALIKES.iter().find(|(characters, ..)| characters.contains(found)) {
                    Some((_, name, meant)) => self
                        .error(format!("syntax error: `{found}` (U+{code:04X}) is {name}, which is not SQL"))
                        .hint(format!("write {meant} instead; pasting from a web page or a document often changes it")),
                    None => self.error(format!("syntax error: unexpected character `{found}` (U+{code:04X})")),
                }
            }
            _ if found == "|>" => self.unsupported("the pipe syntax `|>`"),
            _ => {
                let shown: String = found.chars().take(40).collect();
                self.error(format!("syntax error: expected {what}, found `{shown}`"))
            }
        }
    }
}
