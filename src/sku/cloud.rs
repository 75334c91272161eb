//! The three clouds.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, schemars::JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Cloud {
    Aws,
    Azure,
    Gcp,
}

impl Cloud {
    pub const ALL: [Cloud; 3] = [Cloud::Aws, Cloud::Azure, Cloud::Gcp];

    /// As written in flags, specs and attribute paths.
    pub fn id(self) -> &'static str {
        match self {
            Cloud::Aws => "aws",
            Cloud::Azure => "azure",
            Cloud::Gcp => "gcp",
        }
    }

    /// The cloud that a workspace address belongs to.
    pub fn of_host(url: &str) -> Option<Cloud> {
        let url = url.trim().to_ascii_lowercase();
        let host = url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).split(['/', '?', ':']).next()?;
        [
            (".azuredatabricks.net", Cloud::Azure),
            (".databricks.azure.us", Cloud::Azure),
            (".databricks.azure.cn", Cloud::Azure),
            (".gcp.databricks.com", Cloud::Gcp),
            (".cloud.databricks.com", Cloud::Aws),
            (".cloud.databricks.us", Cloud::Aws),
        ]
        .into_iter()
        .find_map(|(suffix, cloud)| host.ends_with(suffix).then_some(cloud))
    }
}

impl std::fmt::Display for Cloud {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Cloud::Aws => "AWS",
            Cloud::Azure => "Azure",
            Cloud::Gcp => "GCP",
        })
    }
}
