//! Noticing where a reply only says that code goes on.

use std::sync::LazyLock;

use regex::Regex;

static OMISSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(concat!(
        r"(?i)^(\.\.\.|…)\s*((#|//).*)?$|^(pass\s*)?(#|//|/\*)\W*(",
        r"\.\.\.|…|.*\s(\.\.\.|…)\W*$",
        r"|.*\b(rest|remainder) of (the |your |this )?(\w+ )?(code|function|file|class|method|module|implementation|logic|body)\b",
        r"|.*\b(rest|remainder|everything else|(remaining|other|existing|previous|original) (\w+ )?(code|lines|logic|methods|functions|imports|cases|implementation))\b.*\b(unchanged|same|as before|as is|omitted|here)\b",
        r"|(code |remains? )?(unchanged|omitted.*|same as (before|above)|as before|existing code|no changes?.*|snip)\W*$",
        r")",
    ))
    .expect("a valid pattern")
});

/// The first line of `code` that stands for something left out, unless `file` has it too.
pub(super) fn first_in<'c>(code: &'c str, file: &str) -> Option<&'c str> {
    let is_own = |line: &str| file.lines().any(|own| own.trim() == line);
    code.lines().map(str::trim).find(|line| OMISSION.is_match(line) && !is_own(line))
}

#[cfg(test)]
mod tests {
    use super::first_in;

    #[test]
    fn a_comment_about_the_code_is_no_omission() {
        for line in [
            "# Other values are returned unchanged",
            "# skip the rest of the line",
            "x = a[...]",
            "# a, b, ... are pairs",
        ] {
            assert_eq!(first_in(line, ""), None);
        }
        for line in [
            "# ... existing code ...",
            "# rest unchanged",
            "...",
            "/* ... */",
            "# (rest of the function)",
            "# Other methods stay the same",
        ] {
            assert_eq!(first_in(line, ""), Some(line));
        }
        assert_eq!(first_in("    ...", "def f():\n    ...\n"), None);
    }
}
