//! One model of principals, securables, owners, grants and storage paths.
