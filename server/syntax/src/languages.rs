//! Which language a file is in.

use crate::outline::{ENDINGS, Outline};
use crate::{Encoding, EncodingError, Grammar, Language, PYTHON};

pub fn language_of(path: &str) -> Option<&'static dyn Language> {
    Some(crate::braces::language(Grammar::of(path)?).unwrap_or(PYTHON))
}

/// The language of any source file, whether or not it can be searched.
pub fn any_language_of(path: &str) -> Option<&'static dyn Language> {
    let ending = path.rsplit_once('.')?.1.to_lowercase();
    language_of(path).or(ENDINGS.split(' ').any(|it| it == ending).then_some(&Outline))
}

impl Grammar {
    /// The encoding that a file with this content is stored in.
    pub fn encoding(self, content: &[u8]) -> Result<Encoding, EncodingError> {
        if self == Self::Python { PYTHON.encoding(content) } else { Ok(Encoding::UTF8) }
    }
}
