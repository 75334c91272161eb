//! The names of the rules, and how severe each is unless the spec says otherwise.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

macro_rules! rules {
    ($($group:literal { $($variant:ident $name:literal $severity:ident $definition:path,)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        pub enum Rule {
            $($(#[serde(rename = $name)] $variant,)*)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$($(Rule::$variant,)*)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($(Rule::$variant => $name,)*)*
                }
            }

            pub fn severity(self) -> Severity {
                match self {
                    $($(Rule::$variant => Severity::$severity,)*)*
                }
            }
        }
    };
}

crate::registry::with_rules!(rules);

impl Rule {
    /// The rule's section of the manual on the web. There is none unless `Cargo.toml` names a `repository`.
    pub fn url(self) -> Option<String> {
        self.url_in(env!("CARGO_PKG_REPOSITORY"))
    }

    fn url_in(self, repository: &str) -> Option<String> {
        if repository.is_empty() {
            return None;
        }
        let home = repository.trim_end_matches('/').trim_end_matches(".git");
        Some(format!("{home}/blob/HEAD/docs/rules.md#{self}"))
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_has_a_url_only_with_a_repository() {
        assert_eq!(Rule::AccessMode.url_in(""), None);
        for ending in ["", "/", ".git"] {
            let url = Rule::AccessMode.url_in(&format!("https://example.com/a/b{ending}"));
            assert_eq!(url.unwrap(), "https://example.com/a/b/blob/HEAD/docs/rules.md#access-mode");
        }
    }

    #[test]
    fn each_url_leads_to_a_heading() {
        let root = env!("CARGO_MANIFEST_DIR");
        for rule in Rule::ALL {
            let url = rule.url_in("home").unwrap();
            let (page, heading) = url.strip_prefix("home/blob/HEAD/").unwrap().split_once('#').unwrap();
            let text = std::fs::read_to_string(format!("{root}/{page}")).unwrap();
            assert!(text.lines().any(|line| line.strip_prefix("### ") == Some(heading)), "{url}");
        }
    }
}
