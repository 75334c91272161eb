//! Terraform, import, baselines and fixes.
