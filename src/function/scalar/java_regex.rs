//! Translates Java's regular expressions, which Spark uses, into the syntax of Rust's crates.
//!
//! The two look alike but differ in what `.`, `$`, `\d`, `\w`, `\s` and `(?i)` mean, so each construct is rewritten
//! on purpose. What is not known here is refused.

use std::fmt::Write;

/// The characters that end a line in Java.
pub const LINE_ENDS: [char; 5] = ['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
const LINE_END_CLASS: &str = r"\n\r\x{85}\x{2028}\x{2029}";

/// Why a pattern is refused.
type Outcome<T> = Result<T, String>;

#[derive(Default)]
pub struct Translation {
    pub pattern: String,
    /// It looks around, refers back or is possessive, which takes a backtracking engine.
    pub backtracks: bool,
    /// It has a `$`, which may also match before a line end that closes the text.
    pub has_dollar: bool,
    /// The text that it matches, if it matches no other.
    pub literal: Option<String>,
}

/// Without `closing_line_end`, the translation is only right for text that does not close with a line end.
pub fn translate(java: &str, closing_line_end: bool) -> Outcome<Translation> {
    let out = Translation { literal: Some(String::new()), ..Translation::default() };
    let mut translator = Translator { rest: java, out, flags: Flags::default(), outer: Vec::new(), closing_line_end };
    while let Some(character) = translator.next() {
        translator.construct(character)?;
    }
    Ok(translator.out)
}

#[derive(Clone, Copy, Default)]
struct Flags {
    any_case: bool,
    unicode_case: bool,
    dot_all: bool,
    multiline: bool,
}

struct Translator<'a> {
    rest: &'a str,
    out: Translation,
    flags: Flags,
    /// The flags outside each open group.
    outer: Vec<Flags>,
    closing_line_end: bool,
}

/// What an escape stands for, inside or outside a class.
enum Escape {
    Character(char),
    Class(String),
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|character| self.rest = &self.rest[character.len_utf8()..])
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).inspect(|rest| self.rest = rest).is_some()
    }

    /// Consumes the text up to `end`, and `end`.
    fn until(&mut self, end: &str) -> Outcome<&'a str> {
        let taken;
        (taken, self.rest) = self.rest.split_once(end).ok_or(format!("`{end}` is missing"))?;
        Ok(taken)
    }

    fn emit(&mut self, syntax: &str) {
        self.out.pattern.push_str(syntax);
        self.out.literal = None;
    }

    fn emit_backtracking(&mut self, syntax: &str) {
        self.out.backtracks = true;
        self.emit(syntax);
    }

    fn character(&mut self, character: char) {
        if self.flags.any_case {
            return self.emit(&self.cased(format!("[{}]", self.range(character, character))));
        }
        self.out.pattern.push_str(&self.range(character, character));
        self.out.literal.iter_mut().for_each(|literal| literal.push(character));
    }

    /// The members of a class for a range. `(?i)` alone adds the other case of ASCII letters only.
    fn range(&self, low: char, high: char) -> String {
        let mut ranges = vec![(u32::from(low), u32::from(high))];
        for (first, last) in [('a', 'z'), ('A', 'Z')].into_iter().filter(|_| self.flags.any_case) {
            if low.max(first) <= high.min(last) {
                ranges.push((u32::from(low.max(first)) ^ 0x20, u32::from(high.min(last)) ^ 0x20));
            }
        }
        ranges.into_iter().fold(String::new(), |mut members, (low, high)| {
            let _ = if low == high {
                write!(members, r"\x{{{low:X}}}")
            } else {
                write!(members, r"\x{{{low:X}}}-\x{{{high:X}}}")
            };
            members
        })
    }

    fn cased(&self, class: String) -> String {
        if self.flags.any_case && self.flags.unicode_case { format!("(?i:{class})") } else { class }
    }

    fn construct(&mut self, character: char) -> Outcome<()> {
        match character {
            '\\' => self.escape_outside_class()?,
            '[' => {
                let class = self.class(0)?;
                self.emit(&self.cased(class));
            }
            '(' => self.group()?,
            ')' => {
                self.flags = self.outer.pop().ok_or("`)` closes no group")?;
                self.emit(")");
            }
            '.' if self.flags.dot_all => self.emit("(?s:.)"),
            '.' => self.emit(&format!("[^{LINE_END_CLASS}]")),
            '^' if self.flags.multiline => {
                self.emit_backtracking(&format!(r"(?:(?:\A|(?<=[{LINE_END_CLASS}]))(?!(?<=\r)\n)(?!\z))"));
            }
            '^' => self.emit(r"\A"),
            '$' if self.flags.multiline => {
                self.emit_backtracking(&format!(r"(?:(?=[{LINE_END_CLASS}]|\z)(?!(?<=\r)\n))"))
            }
            '$' => self.end_of_text(),
            '|' => self.emit("|"),
            '*' | '+' | '?' => self.quantifier(&character.to_string())?,
            '{' => {
                let counts = self.until("}")?;
                if !counts.starts_with(|first: char| first.is_ascii_digit())
                    || counts.contains(|c: char| !c.is_ascii_digit() && c != ',')
                {
                    return Err(r"`{` starts a count such as `{2,4}`; write `\{` for the character".into());
                }
                self.quantifier(&format!("{{{counts}}}"))?;
            }
            _ => self.character(character),
        }
        Ok(())
    }

    fn quantifier(&mut self, count: &str) -> Outcome<()> {
        self.emit(count);
        if self.eat("+") {
            self.emit_backtracking("+");
        } else if self.eat("?") {
            self.emit("?");
        }
        if self.rest.starts_with(['*', '+', '?']) { Err("a repetition is itself repeated".into()) } else { Ok(()) }
    }

    fn end_of_text(&mut self) {
        self.out.has_dollar = true;
        match self.closing_line_end {
            true => self.emit_backtracking(&format!(r"(?:(?=(?:\r\n|[{LINE_END_CLASS}])?\z)(?!(?<=\r)\n))")),
            false => self.emit(r"\z"),
        }
    }

    fn group(&mut self) -> Outcome<()> {
        let outside = self.flags;
        if let Some(kind) = ["?=", "?!", "?<=", "?<!", "?>"].into_iter().find(|kind| self.eat(kind)) {
            self.emit_backtracking(&format!("({kind}"));
        } else if self.eat("?<") {
            let name = self.until(">")?;
            self.emit(&format!("(?<{name}>"));
        } else if self.eat("?") {
            let mut on = true;
            loop {
                match self.next().ok_or("`)` is missing")? {
                    '-' => on = false,
                    'i' => self.flags.any_case = on,
                    'u' => self.flags.unicode_case = on,
                    's' => self.flags.dot_all = on,
                    'm' => self.flags.multiline = on,
                    ')' => return Ok(()),
                    ':' => break self.emit("(?:"),
                    other => return Err(format!("the flag `{other}` is not supported")),
                }
            }
        } else {
            self.emit("(");
        }
        self.outer.push(outside);
        Ok(())
    }

    /// The text of `\Q…\E`, whose end may be left out.
    fn quoted(&mut self) -> &'a str {
        self.until(r"\E").unwrap_or_else(|_| std::mem::take(&mut self.rest))
    }

    fn escape_outside_class(&mut self) -> Outcome<()> {
        match self.next().ok_or(r"it ends with `\`")? {
            'Q' => self.quoted().chars().for_each(|character| self.character(character)),
            anchor @ ('b' | 'B' | 'A' | 'z') => self.emit(&format!(r"\{anchor}")),
            'Z' => self.end_of_text(),
            'R' => self.emit(&format!(r"(?:\r\n|[\x0B\x0C{LINE_END_CLASS}])")),
            group @ '1'..='9' if !self.flags.any_case => self.emit_backtracking(&format!(r"(?:\{group})")),
            'k' if !self.flags.any_case && self.eat("<") => {
                let name = self.until(">")?;
                self.emit_backtracking(&format!(r"\k<{name}>"));
            }
            other => match self.escape(other)? {
                Escape::Character(character) => self.character(character),
                Escape::Class(class) => self.emit(&class),
            },
        }
        Ok(())
    }

    fn escape(&mut self, letter: char) -> Outcome<Escape> {
        let negation = if letter.is_uppercase() { "^" } else { "" };
        let class = |members: &str| Ok(Escape::Class(format!("[{negation}{members}]")));
        let code = match letter {
            'd' | 'D' => return class("0-9"),
            'w' | 'W' => return class("0-9A-Za-z_"),
            's' | 'S' => return class(r"\x20\t-\r"),
            'h' | 'H' => return class(r"\t\x{180E}\p{Zs}"),
            'v' | 'V' => return class(&format!(r"\x0B\x0C{LINE_END_CLASS}")),
            'p' | 'P' => return class(&self.property()?),
            't' => 9,
            'n' => 10,
            'f' => 12,
            'r' => 13,
            'a' => 7,
            'e' => 27,
            'c' => self.next().map_or(u32::MAX, |control| u32::from(control) ^ 64),
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.digits(self.rest.bytes().take(most).take_while(|digit| (b'0'..b'8').contains(digit)).count(), 8)?
            }
            'x' if self.eat("{") => u32::from_str_radix(self.until("}")?, 16).unwrap_or(u32::MAX),
            'x' => self.digits(2, 16)?,
            'u' => match self.digits(4, 16)? {
                high @ 0xD800..0xDC00 if self.eat(r"\u") => {
                    0x10000 + ((high & 0x3FF) << 10 | self.digits(4, 16)? & 0x3FF)
                }
                code => code,
            },
            _ if letter.is_ascii_alphanumeric() => return Err(format!(r"`\{letter}` is not supported here")),
            _ => letter.into(),
        };
        char::from_u32(code).map(Escape::Character).ok_or(format!(r"`\{letter}` is followed by no character's code"))
    }

    fn digits(&mut self, count: usize, radix: u32) -> Outcome<u32> {
        let code = self.rest.get(..count).and_then(|digits| u32::from_str_radix(digits, radix).ok());
        code.inspect(|_| self.rest = &self.rest[count..]).ok_or("a character's code is incomplete".into())
    }

    /// The members of `\p{…}`. POSIX's names cover ASCII only; Unicode's blocks are not supported.
    fn property(&mut self) -> Outcome<String> {
        const POSIX: [&str; 13] = [
            "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl",
            "XDigit", "Space",
        ];
        let name = if self.eat("{") { self.until("}")?.to_owned() } else { self.next().into_iter().collect() };
        match name.as_str() {
            "Lower" | "Upper" if self.flags.any_case => Ok("[:alpha:]".into()),
            "Lu" | "Ll" | "Lt" if self.flags.any_case => Ok(r"\p{LC}".into()),
            _ if POSIX.contains(&name.as_str()) => Ok(format!("[:{}:]", name.to_lowercase())),
            _ if name.len() <= 2 || name.starts_with("Is") || name.contains('=') => Ok(format!(r"\p{{{name}}}")),
            _ => Err(format!(r"`\p{{{name}}}` is not supported")),
        }
    }

    /// Translates a class whose `[` has been consumed, and that lies within `depth` others.
    fn class(&mut self, depth: usize) -> Outcome<String> {
        const MAX_DEPTH: usize = 32;
        let mut class = String::from(if self.eat("^") { "[^" } else { "[" });
        let empty = class.len();
        while class.len() == empty || !self.eat("]") {
            if self.eat("[") {
                class += &if depth < MAX_DEPTH {
                    self.class(depth + 1)?
                } else {
                    return Err("classes nest too deeply".into());
                };
            } else if self.eat("&&") {
                class += "&&";
            } else if self.eat(r"\Q") {
                class.extend(self.quoted().chars().map(|character| self.range(character, character)));
            } else {
                class += &match self.member()? {
                    Escape::Class(members) => members,
                    Escape::Character(low)
                        if self.rest.starts_with("-]") || self.rest.starts_with("-[") || !self.eat("-") =>
                    {
                        self.range(low, low)
                    }
                    Escape::Character(low) => match self.member()? {
                        Escape::Character(high) if low <= high => self.range(low, high),
                        _ => return Err(format!("the range from `{low}` has no proper end")),
                    },
                };
            }
        }
        Ok(class + "]")
    }

    fn member(&mut self) -> Outcome<Escape> {
        let escaped = self.eat("\\");
        let character = self.next().ok_or("`]` is missing")?;
        if escaped { self.escape(character) } else { Ok(Escape::Character(character)) }
    }
}
