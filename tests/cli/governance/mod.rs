//! Ownership, grants and storage.
