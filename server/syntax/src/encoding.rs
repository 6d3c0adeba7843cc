//! Source files as bytes: decoding and encoding that change nothing outside an edit.

use std::fmt;

/// A file's character encoding. A byte order mark stays in the text, as U+FEFF.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static encoding_rs::Encoding);

#[derive(Debug, PartialEq, Eq)]
pub struct EncodingError(String);

impl Encoding {
    pub const UTF8: Self = Self(encoding_rs::UTF_8);

    /// The encoding with this name, in any of its usual spellings.
    pub fn named(name: &str) -> Result<Self, EncodingError> {
        let name = name.to_ascii_lowercase();
        let dashed = name.replace('_', "-");
        if dashed.starts_with("utf-8") {
            return Ok(Self::UTF8);
        }
        let alias = match name.as_str() {
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            other => other,
        };
        [alias, &dashed, &dashed.replace('-', "")]
            .iter()
            .find_map(|label| encoding_rs::Encoding::for_label(label.as_bytes()))
            .map(Self)
            .ok_or_else(|| EncodingError(format!("its encoding {name} is not supported")))
    }

    /// Refuses bytes that would not be written back exactly.
    pub fn decode(self, bytes: &[u8]) -> Result<String, EncodingError> {
        self.0
            .decode_without_bom_handling_and_without_replacement(bytes)
            .filter(|text| self == Self::UTF8 || self.encode(text).is_ok_and(|again| again == bytes))
            .map(String::from)
            .ok_or_else(|| EncodingError(format!("it is not valid {}", self.0.name())))
    }

    pub fn encode(self, text: &str) -> Result<Vec<u8>, EncodingError> {
        match self.0.encode(text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => Err(EncodingError(format!("it holds a character that {} lacks", self.0.name()))),
        }
    }
}

impl fmt::Display for EncodingError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for EncodingError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_latin_1_byte_survives() {
        let bytes: Vec<u8> = (0..=255).collect();
        let encoding = Encoding::named("Latin_1").unwrap();
        assert_eq!(encoding.encode(&encoding.decode(&bytes).unwrap()).unwrap(), bytes);
    }

    #[test]
    fn what_cannot_round_trip_is_refused() {
        assert!(Encoding::UTF8.decode(b"caf\xe9").is_err());
        assert!(Encoding::named("latin-1").unwrap().encode("☃").is_err());
        assert!(Encoding::named("klingon").is_err());
    }
}
