//! Terraform files, plans and state, loaded into deployments.
