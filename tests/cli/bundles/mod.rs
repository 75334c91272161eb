//! Bundles and warehouses.
