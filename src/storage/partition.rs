//! Hive's `key=value` folder names.

/// The value that stands for NULL.
const NULL_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The key and value that a folder's name holds, if it holds any.
pub fn parse_folder(name: &str) -> Option<(String, Option<String>)> {
    let (key, value) = name.split_once('=').filter(|(key, _)| !key.is_empty())?;
    Some((unescape(key), (!value.is_empty() && value != NULL_VALUE).then(|| unescape(value))))
}

/// Replaces each `%XX`. Hive escapes only ASCII, but other writers escape each byte of UTF-8.
fn unescape(text: &str) -> String {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, tail @ ..] = rest {
        rest = tail;
        if let (b'%', [high, low, after @ ..]) = (first, tail)
            && let (Some(high), Some(low)) = (digit(high), digit(low))
        {
            bytes.push((high * 16 + low) as u8);
            rest = after;
        } else {
            bytes.push(*first);
        }
    }
    String::from_utf8(bytes).unwrap_or_else(|_| text.to_owned())
}

/// The name of the folder for a value. It is always one name, never a hidden one, and [`parse_folder`] reads it back,
/// except that the empty text becomes NULL.
pub fn folder_name(key: &str, value: Option<&str>) -> String {
    let value = match value {
        None | Some("") => NULL_VALUE.into(),
        Some(value) => escape(value, value == NULL_VALUE),
    };
    format!("{}={value}", escape(key, key.starts_with('.')))
}

/// Escapes the characters that Hive does, and perhaps the first, which is then ASCII.
fn escape(text: &str, escapes_first: bool) -> String {
    let mut escaped = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        if c.is_ascii_control() || r##""#%'*/:=?\{[]^"##.contains(c) || (escapes_first && index == 0) {
            escaped += &format!("%{:02X}", c as u8);
        } else {
            escaped.push(c);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_value_is_one_folder_that_reads_back(
            key in r"[._a-z/=%]{1,4}",
            value in r"[./\\%=0-9A-F\x00-\x20é华]{1,8}|__HIVE_DEFAULT_PARTITION__",
        ) {
            let name = folder_name(&key, Some(&value));
            prop_assert!(!name.contains(['/', '\\', '\0']) && !name.starts_with('.'));
            prop_assert_eq!(parse_folder(&name), Some((key, Some(value))));
        }
    }
}
