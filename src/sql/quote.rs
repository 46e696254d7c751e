//! Names and text as SQL, so that whatever they hold stays a name or text.

/// A name in backticks.
pub fn quoted(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}

/// Text in single quotes. A dollar sign is escaped too, since it could start a variable.
pub fn literal(text: &str) -> String {
    let escaped = |c: char| match c {
        '\\' | '\'' => format!("\\{c}"),
        _ if c == '$' || c.is_control() => format!("\\u{:04X}", u32::from(c)),
        _ => c.into(),
    };
    format!("'{}'", text.chars().map(escaped).collect::<String>())
}
