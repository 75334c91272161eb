//! An ordered map from attribute path to something, which is quick to say that it lacks a path.

use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::source::Text;

type Entries<V> = IndexMap<Text, V, FxBuildHasher>;

/// The rules ask each policy and cluster about dozens of attributes, and most of those are not set.
#[derive(Clone, Debug)]
pub struct ByPath<V> {
    entries: Entries<V>,
    /// The [`mark`] of each path that may be among the entries.
    marks: u128,
}

/// Unlike a hash, this is worked out at compile time for a path that is a constant.
#[inline(always)]
fn mark(path: &str) -> u128 {
    let bytes = path.as_bytes();
    let letters = bytes.first().zip(bytes.last()).map_or(0, |(first, last)| usize::from(first ^ (last << 2)));
    1 << ((letters + 5 * bytes.len()) % 128)
}

impl<V> ByPath<V> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { entries: Entries::with_capacity_and_hasher(capacity, FxBuildHasher), marks: 0 }
    }

    #[inline(always)]
    pub fn get(&self, path: &str) -> Option<&V> {
        if self.marks & mark(path) == 0 { None } else { self.entries.get(path) }
    }

    #[inline]
    pub fn contains_key(&self, path: &str) -> bool {
        self.get(path).is_some()
    }

    pub fn insert(&mut self, path: Text, value: V) {
        self.marks |= mark(&path);
        self.entries.insert(path, value);
    }

    pub fn reserve(&mut self, additional: usize) {
        self.entries.reserve(additional);
    }

    /// The last entry takes the place of the one that is removed.
    pub fn swap_remove(&mut self, path: &str) -> Option<V> {
        self.entries.swap_remove(path)
    }
}

impl<V> Default for ByPath<V> {
    fn default() -> Self {
        Self::with_capacity(0)
    }
}

impl<V> Deref for ByPath<V> {
    type Target = Entries<V>;

    fn deref(&self) -> &Entries<V> {
        &self.entries
    }
}

impl<V> DerefMut for ByPath<V> {
    fn deref_mut(&mut self) -> &mut Entries<V> {
        // The caller may add any path.
        self.marks = u128::MAX;
        &mut self.entries
    }
}

impl<V> IntoIterator for ByPath<V> {
    type Item = (Text, V);
    type IntoIter = indexmap::map::IntoIter<Text, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.into_iter()
    }
}

impl<'a, V> IntoIterator for &'a ByPath<V> {
    type Item = (&'a Text, &'a V);
    type IntoIter = indexmap::map::Iter<'a, Text, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter()
    }
}

impl<'a, V> IntoIterator for &'a mut ByPath<V> {
    type Item = (&'a Text, &'a mut V);
    type IntoIter = indexmap::map::IterMut<'a, Text, V>;

    fn into_iter(self) -> Self::IntoIter {
        self.entries.iter_mut()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::attribute::PATHS;

    #[test]
    fn a_path_is_found_however_it_was_added() {
        for path in PATHS.iter().copied().chain(["", "é"]) {
            let (mut inserted, mut extended) = (ByPath::default(), ByPath::default());
            inserted.insert(path.into(), 1);
            extended.extend([(path.into(), 1)]);
            assert_eq!((inserted.get(path), extended.get(path)), (Some(&1), Some(&1)), "{path}");
            assert_eq!(PATHS.iter().find(|other| **other != path && inserted.contains_key(other)), None);
        }
    }
}
