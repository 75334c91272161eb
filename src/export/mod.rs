//! What the Databricks CLI prints about a workspace, loaded into the models.
