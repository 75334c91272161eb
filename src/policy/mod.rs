//! A policy is the set of clusters it admits.

/// What a cluster is for; the values of `cluster_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    AllPurpose,
    Job,
    Pipeline,
}
