//! A function's entry in the registry.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    Scalar,
    Aggregate,
    Window,
}

pub struct Function {
    pub name: &'static str,
    pub usage: &'static str,
    pub aliases: &'static [&'static str],
    pub summary: &'static str,
    pub example: (&'static str, &'static str),
    pub kind: FunctionKind,
}

impl Function {
    pub fn new(usage: &'static str, summary: &'static str) -> Self {
        let name = usage.split_once('(').map_or(usage, |(name, _)| name);
        Self { name, usage, aliases: &[], summary, example: ("", ""), kind: FunctionKind::Scalar }
    }

    pub fn aliases(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub fn example(self, sql: &'static str, result: &'static str) -> Self {
        Self { example: (sql, result), ..self }
    }

    pub fn kind(self, kind: FunctionKind) -> Self {
        Self { kind, ..self }
    }
}
