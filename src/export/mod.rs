//! What the Databricks CLI prints about a workspace, loaded into the models.

mod catalog;
mod defaults;
mod gaps;
mod groups;
mod listing;
mod read;
mod running;
mod workspace;

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

pub use catalog::Live;
pub use defaults::{is_default_group, is_starter_warehouse};
pub use groups::is_unnamed_member;
pub use listing::Listing;
pub use workspace::{POOLS, listing_of};

use crate::policy::{Document, Families};
use crate::sku::Cloud;
use crate::source::{Node, Spanned};

/// The objects of an export, as the CLI printed them.
#[derive(Default)]
pub struct Export {
    objects: FxHashMap<Listing, Vec<Node>>,
    /// Each file's listing and its name as `read::file_name` gives it, whether or not it could be read.
    seen: FxHashSet<(Listing, String)>,
    /// The files that are missing, empty or cut short, by listing and by their names in lower case.
    failed: FxHashMap<Listing, FxHashSet<String>>,
    pub files: usize,
    /// The files of its directory that were read in full.
    pub paths: Vec<PathBuf>,
}

impl Export {
    pub fn of(&self, listing: Listing) -> &[Node] {
        self.objects.get(&listing).map_or(&[], Vec::as_slice)
    }

    /// Whether the export has a file of this listing, even an empty one.
    pub fn has(&self, listing: Listing) -> bool {
        self.objects.contains_key(&listing)
    }

    /// The definitions of the workspace's policy families.
    pub fn families(&self) -> Families {
        let mut families = Families::default();
        for family in self.of(Listing::Families) {
            let documents = Document::read_all(family.clone(), true, &mut Vec::new()).unwrap_or_default();
            documents.iter().for_each(|document| families.learn(document));
        }
        families
    }

    /// The cloud that the metastore says it is on.
    pub fn cloud(&self) -> Option<Spanned<Cloud>> {
        let written = self.of(Listing::Metastore).first()?.get("cloud")?;
        let cloud = Cloud::ALL.into_iter().find(|cloud| written.as_str() == Some(cloud.id()))?;
        Some(Spanned::new(cloud, &written.span))
    }
}

/// A field as text, where an empty one counts as absent.
fn text(object: &Node, key: &str) -> Option<String> {
    object.get(key)?.scalar_text().filter(|text| !text.is_empty()).map(String::from)
}

fn full_name(object: &Node) -> String {
    let parts = ["catalog_name", "schema_name", "name"].into_iter().filter_map(|key| text(object, key));
    text(object, "full_name").unwrap_or_else(|| parts.collect::<Vec<_>>().join("."))
}

/// Whether a directory is one that the export script wrote.
pub fn is_export(directory: &Path) -> bool {
    [Listing::Policies, Listing::Clusters]
        .iter()
        .all(|listing| directory.join(listing.name()).with_extension("json").is_file())
}

/// Whether a directory holds exported catalogs with their grants, though it may hold no compute.
pub fn has_catalogs(directory: &Path) -> bool {
    let [catalogs, grants] = [Listing::Catalogs, Listing::Grants].map(|listing| directory.join(listing.name()));
    catalogs.with_extension("json").is_file() && (grants.is_dir() || grants.with_extension("json").is_file())
}

/// Whether a file is one of the `grants/TYPE/NAME.json` beside exported catalogs.
pub fn is_grants_file(path: &Path) -> bool {
    let folder = path.ancestors().nth(2).filter(|folder| folder.ends_with(Listing::Grants.name()));
    folder.and_then(Path::parent).is_some_and(has_catalogs)
}
