//! From the privilege and the name that somebody typed to the securables that are meant.

use anyhow::{Result, bail, ensure};

use crate::source::{Span, did_you_mean, nearest};
use crate::unity::{Id, Kind, METASTORE, Model, Name, is_unknown_part, privilege};

pub struct Question {
    pub privilege: String,
    pub parts: Vec<String>,
    /// The kinds that have the privilege and a name of this length.
    kinds: Vec<Kind>,
}

pub enum Found {
    Named(Vec<Id>),
    /// No file names it, so it was added below its parent, from which it has all its grants.
    Added(Id),
    /// With the name of another that it may be a misspelling of.
    Missing(Option<String>),
}

/// Splits at the periods that are outside backticks.
fn split(name: &str) -> Vec<String> {
    let mut is_quoted = false;
    let parts = name.split(|c| {
        is_quoted ^= c == '`';
        c == '.' && !is_quoted
    });
    let unquoted = |part: &str| match part.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
        Some(inner) => inner.replace("``", "`"),
        None => part.to_owned(),
    };
    parts.map(|part| unquoted(part.trim()).to_lowercase()).collect()
}

impl Question {
    pub fn new(privilege: &str, name: &str) -> Result<Self> {
        const KINDS: [Kind; 8] = [
            Kind::Table,
            Kind::Volume,
            Kind::Function,
            Kind::Schema,
            Kind::Catalog,
            Kind::Location,
            Kind::Credential,
            Kind::Connection,
        ];
        let privilege = privilege::normalize(privilege);
        let parts = split(name);
        if parts == ["metastore"] && privilege::exists(&privilege, Kind::Metastore) {
            return Ok(Self { privilege, parts: Vec::new(), kinds: vec![Kind::Metastore] });
        }
        ensure!(parts.len() <= 3, "`{name}` has too many parts; a table's name is CATALOG.SCHEMA.TABLE");
        let mut kinds = Vec::from_iter(KINDS.into_iter().filter(|kind| kind.depth() == parts.len()));
        let known: Vec<&str> = kinds.iter().flat_map(|kind| privilege::on(*kind)).collect();
        if known.contains(&privilege.as_str()) {
            kinds.retain(|kind| privilege::exists(&privilege, *kind));
        } else {
            // Databricks adds privileges, so one that brickguard does not know may still be granted.
            let reading = privilege == "READ" || privilege == "WRITE";
            if reading || !privilege::may_be_new(&privilege) {
                let help = if reading { "try SELECT or MODIFY".into() } else { did_you_mean(&privilege, &known) };
                bail!("`{privilege}` is no privilege on a {}; {help}", kinds[0]);
            }
        }
        Ok(Self { privilege, parts, kinds })
    }

    pub fn is_known_privilege(&self) -> bool {
        self.kinds.iter().any(|kind| privilege::exists(&self.privilege, *kind))
    }

    pub fn find(&self, model: &mut Model) -> Found {
        let names: Vec<Name> = self.kinds.iter().map(|kind| Name::new(*kind, &self.parts)).collect();
        let named: Vec<Id> = names.iter().filter_map(|name| model.find(name)).collect();
        if !named.is_empty() {
            return Found::Named(named);
        }
        // The deepest parent that the files name, and the first part that they do not.
        let parent_at = |level: usize| match level {
            0 => Some(METASTORE),
            _ => model.find(&Name::new([Kind::Catalog, Kind::Schema][level - 1], &self.parts[..level])),
        };
        let found = (0..self.parts.len()).rev().find_map(|level| Some((level, parent_at(level)?)));
        let (level, parent) = found.unwrap_or((0, METASTORE));
        let siblings = model.objects().filter(|(id, object)| *id != METASTORE && object.parent == parent);
        let near = nearest(&self.parts[level], siblings.map(|(_, object)| object.name.as_str()));
        if level == 0 || near.is_some() {
            let mut parts = self.parts.clone();
            return Found::Missing(near.filter(|near| *near != parts[level]).map(|near| {
                parts[level] = near.into();
                parts.join(".")
            }));
        }
        let span: Span = model[parent].span.clone();
        Found::Added(model.mention(&names[0], &span))
    }

    /// Securables with grants or an owner whose names are not known offline, and that may be this one or above it.
    pub fn lookalikes(&self, model: &Model) -> Vec<Id> {
        let may_match = |id: Id| {
            let parts = model.name(id).parts;
            parts.len() <= self.parts.len()
                && parts.iter().zip(&self.parts).any(|(written, asked)| written != asked)
                && parts.iter().zip(&self.parts).all(|(written, asked)| written == asked || is_unknown_part(written))
        };
        let in_catalogs = model.objects().filter(|(_, object)| !object.kind.is_storage() || self.parts.len() == 1);
        let with_access = in_catalogs.filter(|(_, object)| object.owner.is_some() || !object.grants.is_empty());
        let ids = with_access.map(|(id, _)| id);
        ids.filter(|&id| model.lineage(id).any(|level| is_unknown_part(&model[level].name)) && may_match(id)).collect()
    }
}
