//! The one place where the client's positions and our byte offsets meet.

use std::ops;

use tower_lsp::lsp_types::{Position, PositionEncodingKind, Range};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Units {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Units {
    /// The first that the client offers.
    pub fn negotiate(offered: &[PositionEncodingKind]) -> Self {
        let known = |kind: &PositionEncodingKind| {
            [Self::Utf8, Self::Utf16, Self::Utf32].into_iter().find(|units| units.kind() == *kind)
        };
        offered.iter().find_map(known).unwrap_or_default()
    }

    pub fn kind(self) -> PositionEncodingKind {
        match self {
            Self::Utf8 => PositionEncodingKind::UTF8,
            Self::Utf16 => PositionEncodingKind::UTF16,
            Self::Utf32 => PositionEncodingKind::UTF32,
        }
    }

    /// A position past the end of its line or of the text means that end.
    pub fn offset(self, text: &str, position: Position) -> usize {
        let Some(start) = line_starts(text).nth(position.line as usize) else { return text.len() };
        let mut column = 0;
        let ends = text[start..].char_indices().find(|(_, c)| {
            column += self.width(*c);
            column > position.character || matches!(c, '\r' | '\n')
        });
        ends.map_or(text.len(), |(at, _)| start + at)
    }

    pub fn range(self, text: &str, range: ops::Range<usize>) -> Range {
        Range::new(self.position(text, range.start), self.position(text, range.end))
    }

    fn position(self, text: &str, offset: usize) -> Position {
        let (line, start) =
            line_starts(text).take_while(|start| *start <= offset).enumerate().last().unwrap_or_default();
        Position::new(line as u32, text[start..offset].chars().map(|c| self.width(c)).sum())
    }

    fn width(self, c: char) -> u32 {
        match self {
            Self::Utf8 => c.len_utf8() as u32,
            Self::Utf16 => c.len_utf16() as u32,
            Self::Utf32 => 1,
        }
    }
}

fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let ends_a_line =
        move |at: &usize| bytes[*at] == b'\n' || (bytes[*at] == b'\r' && bytes.get(at + 1) != Some(&b'\n'));
    [0].into_iter().chain((0..bytes.len()).filter(ends_a_line).map(|at| at + 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_after_an_emoji_follow_the_encoding() {
        let text = "a\r\n🎉 = x\n";
        let x = text.find('x').unwrap();
        for (units, column) in [(Units::Utf8, 7), (Units::Utf16, 5), (Units::Utf32, 4)] {
            assert_eq!(units.position(text, x), Position::new(1, column));
            assert_eq!(units.offset(text, Position::new(1, column)), x);
        }
    }

    #[test]
    fn positions_past_the_end_are_clamped() {
        assert_eq!(Units::Utf16.offset("ab\r\nc", Position::new(0, 9)), 2);
        assert_eq!(Units::Utf16.offset("ab\r\nc", Position::new(7, 0)), 5);
    }
}
