//! The masks of a table as a chain of the statements that set them, which a rename passes on with no copy.

/// The mask of a column or, as `None`, the row filter.
pub type Slot = Option<String>;

/// The latest link. A chain that was added to is greater than it was.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd)]
pub struct Chain(usize);

pub const EMPTY: Chain = Chain(0);

pub struct Link {
    pub slot: Slot,
    /// A function, or that it is dropped.
    pub state: String,
    earlier: Chain,
}

/// The links of all chains. Chains share those that they start with.
#[derive(Default)]
pub struct Chains(Vec<Link>);

impl Chains {
    pub fn add(&mut self, earlier: Chain, slot: Slot, state: String) -> Chain {
        self.0.push(Link { slot, state, earlier });
        Chain(self.0.len())
    }

    /// The links that were added to `start`, the latest first.
    pub fn since(&self, start: Chain, mut chain: Chain) -> impl Iterator<Item = (Chain, &Link)> {
        std::iter::from_fn(move || {
            let link = (chain > start).then(|| &self.0[chain.0 - 1])?;
            Some((std::mem::replace(&mut chain, link.earlier), link))
        })
    }

    pub fn starts_with(&self, chain: Chain, start: Chain) -> bool {
        start == EMPTY || self.since(start, chain).last().map_or(chain, |(_, link)| link.earlier) == start
    }
}
