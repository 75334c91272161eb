//! The catalogs that ship in the binary, as `build.rs` wrote them.

use super::{Arch, Category, Cloud, NodeType};
use crate::source::Text;

// A price may happen to lie near a mathematical constant.
#[allow(clippy::approx_constant)]
pub static TYPES: [&[NodeType]; 3] = [
    &include!(concat!(env!("OUT_DIR"), "/aws.rs")),
    &include!(concat!(env!("OUT_DIR"), "/azure.rs")),
    &include!(concat!(env!("OUT_DIR"), "/gcp.rs")),
];
