//! Making a user's text safe to print.

/// Control characters, and those that break a line or change its direction.
pub fn is_unprintable(each: char) -> bool {
    each.is_control()
        || matches!(each, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Replaces each unprintable character with one other, so that columns stay as they are.
pub(super) fn printable(text: &str) -> String {
    text.replace('\t', " ").replace(is_unprintable, "\u{fffd}")
}

/// The same JSON with each unprintable character escaped, and a newline after it.
///
/// serde escapes only the first 32 control characters. The others occur only in strings, where `\u` is valid.
pub fn json_line(json: &str) -> String {
    let mut text = String::new();
    for each in json.chars() {
        if each != '\n' && is_unprintable(each) {
            text += &format!("\\u{:04x}", u32::from(each));
        } else {
            text.push(each);
        }
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use crate::{Format, Report};

    #[test]
    fn no_format_prints_an_unprintable_character() {
        let report = Report { unreadable: vec!["a\u{9b}\u{200f}b".to_owned()], ..Report::default() };
        for (format, expected) in [
            (Format::Json, r#""a\u009b\u200fb""#),
            (Format::Sarif, r#""a\u009b\u200fb""#),
            (Format::Github, "::error::a\u{fffd}\u{fffd}b\n"),
        ] {
            let text = format.render(&report);
            assert!(text.contains(expected), "{text:?}");
        }
    }
}
