//! The flags that help a repository with findings to pass. They speak on standard error, so that the report stays whole.

mod baseline;
mod fix;

pub use baseline::BaselineArgs;
pub use fix::fix;
