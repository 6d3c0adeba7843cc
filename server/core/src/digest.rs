//! The one hash for whatever is stored, or names a stored thing. It is the same in every release.

/// Sixteen hexadecimal digits.
pub fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

/// Ten hexadecimal digits for a list of texts, whichever line endings they have.
pub fn digest_texts<'t>(texts: impl IntoIterator<Item = &'t str>) -> String {
    let all: String = texts.into_iter().flat_map(|text| [text, "\0"]).collect();
    digest(all.replace("\r\n", "\n").as_bytes())[..10].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digests_never_change() {
        assert_eq!(digest(b""), "2d06800538d394c2");
        assert_eq!(digest_texts(["a\r\n", "b"]), "d353b2360d");
    }
}
