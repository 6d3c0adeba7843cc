//! What sort of value an expression has, as far as choosing candidates cares.

bitflags::bitflags! {
    /// The sorts of value that an expression was seen, or is known, to take. Empty means unknown.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Shape: u16 {
        const NULL = 1;
        const BOOL = 1 << 1;
        const INT = 1 << 2;
        const FLOAT = 1 << 3;
        const TEXT = 1 << 4;
        const BYTES = 1 << 5;
        const LIST = 1 << 6;
        const TUPLE = 1 << 7;
        const SET = 1 << 8;
        const MAP = 1 << 9;
        const ITERATOR = 1 << 10;
        const CALLABLE = 1 << 11;
        const MODULE = 1 << 12;
        const OBJECT = 1 << 13;
    }
}

impl Shape {
    pub const UNKNOWN: Self = Self::empty();
    pub const NUMBER: Self = Self::INT.union(Self::FLOAT);
    pub const SEQUENCE: Self = Self::TEXT.union(Self::BYTES).union(Self::LIST).union(Self::TUPLE);
    pub const SIZED: Self = Self::SEQUENCE.union(Self::SET).union(Self::MAP);
    pub const ITERABLE: Self = Self::SIZED.union(Self::ITERATOR);
    pub const VALUE: Self = Self::all().difference(Self::CALLABLE).difference(Self::MODULE);

    /// Whether a value of this shape could be one of `wanted`.
    pub fn may_be(self, wanted: Self) -> bool {
        self.is_empty() || self.intersects(wanted)
    }

    /// How likely a value of shape `other` is to belong where one of this shape stands, from 0 to 1.
    pub fn affinity(self, other: Self) -> f32 {
        let both = |group: Self| self.intersects(group) && other.intersects(group);
        if self.intersects(other) {
            1.0
        } else if both(Self::NUMBER) {
            0.8
        } else if self.is_empty() || other.is_empty() || self == Self::NULL || other == Self::NULL {
            0.5
        } else if both(Self::ITERABLE.difference(Self::TEXT)) {
            0.4
        } else if both(Self::VALUE) {
            0.06
        } else {
            0.005
        }
    }
}
