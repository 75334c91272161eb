//! A value on the old side and on the new.

use std::collections::{BTreeMap, BTreeSet};

/// A value before and after. `None` where there is none.
#[derive(Clone, Copy, PartialEq)]
pub struct Pair<T> {
    pub old: Option<T>,
    pub new: Option<T>,
}

impl<T> Pair<T> {
    pub fn both(old: T, new: T) -> Self {
        Self { old: Some(old), new: Some(new) }
    }

    pub fn as_ref(&self) -> Pair<&T> {
        Pair { old: self.old.as_ref(), new: self.new.as_ref() }
    }

    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Pair<U> {
        Pair { old: self.old.map(&convert), new: self.new.map(&convert) }
    }

    pub fn and_then<U>(self, convert: impl Fn(T) -> Option<U>) -> Pair<U> {
        Pair { old: self.old.and_then(&convert), new: self.new.and_then(&convert) }
    }

    pub fn zip(self) -> Option<(T, T)> {
        self.old.zip(self.new)
    }

    /// The sides that exist, the old one first.
    pub fn sides(self) -> impl Iterator<Item = T> {
        self.old.into_iter().chain(self.new)
    }

    /// The new one or, if it is gone, the old.
    pub fn latest(self) -> Option<T> {
        self.new.or(self.old)
    }
}

/// The values of two maps, side by side under each key that either has.
pub fn by_key<K: Ord, V>(maps: Pair<&BTreeMap<K, V>>) -> impl Iterator<Item = (&K, Pair<&V>)> {
    let keys: BTreeSet<&K> = maps.sides().flat_map(BTreeMap::keys).collect();
    keys.into_iter().map(move |key| (key, maps.and_then(|map| map.get(key))))
}
