//! One securable, with its owner and grants.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::possible::Possible;
use super::{Id, Kind, Url, privilege};
use crate::source::{Span, Spanned};
use crate::spec::governance as spec;

/// What brings a securable into being.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    /// Nothing here does: a statement only names it.
    Mentioned,
    Spec,
    Sql,
    Bundle,
    Terraform,
    Export,
}

/// What the spec says about a securable, beyond what the model holds for all.
#[derive(Clone, Copy)]
pub enum Declared<'a> {
    Nothing,
    Credential(&'a spec::Credential),
    Location(&'a spec::Location),
    Catalog(&'a spec::Catalog),
    Table(&'a spec::Table),
    Volume(&'a spec::Volume),
}

/// Why a grant is there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    /// The spec lists it.
    Declared,
    /// A USE privilege that something else in the spec needs.
    Usage,
    /// The deployer needs it to run again.
    Deployer,
    /// The audit job needs it to see a catalog.
    Auditor,
    /// SQL, a bundle or an export holds it.
    Stated,
}

#[derive(Clone)]
pub struct Grant {
    pub privilege: Spanned<String>,
    /// Where the grantee is named.
    pub grantee: Span,
    pub reason: Reason,
    /// A GRANT statement makes it.
    pub in_sql: bool,
}

impl Grant {
    /// Whether somebody wrote it, as opposed to the generator adding it.
    pub fn is_written(&self) -> bool {
        matches!(self.reason, Reason::Declared | Reason::Stated)
    }
}

/// What masks a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mask {
    /// A function that the spec generates.
    Generated,
    /// Some other function, which may show the data to anybody.
    Other,
    Absent,
}

/// A principal that owns a securable or holds MANAGE on it. Either can grant itself any privilege there.
pub struct Controller<'a> {
    pub name: &'a str,
    pub span: &'a Span,
    /// "owns" or "manages".
    pub verb: &'static str,
}

pub struct Object<'a> {
    pub kind: Kind,
    /// The last part of its name.
    pub name: String,
    pub parent: Id,
    pub span: Span,
    pub origin: Origin,
    pub declared: Declared<'a>,
    /// Its CREATE statement.
    pub created: Option<Span>,
    pub owner: Option<Spanned<String>>,
    /// Its last OWNER TO statement.
    pub transferred: Option<Span>,
    pub grants: IndexMap<String, Vec<Grant>, rustc_hash::FxBuildHasher>,
    /// The first user or service principal that SQL gave MANAGE on it.
    pub first_manager: Option<String>,
    /// A location's URL, a credential's scope, an external table's or volume's path, or else managed storage.
    pub url: Option<Spanned<Url>>,
    pub comment: Option<String>,
    pub credential: Option<Spanned<String>>,
    /// What else it may be left with than `owner`, `url` and `credential`, which are the last in the order of the files.
    pub possible: Possible,
    pub read_only: bool,
    /// Whether it is bound to workspaces, if that is known.
    pub bound: Option<bool>,
    pub personal_data: bool,
    /// A function that masks a column or filters rows.
    pub is_mask: bool,
    /// A table that is not Delta, or a catalog that stores nothing itself.
    pub foreign: bool,
    /// Some of its grants are not known offline.
    pub has_unknown_grants: bool,
    pub optimized: bool,
    pub vacuumed: bool,
    pub(super) dropped: bool,
    /// How often hand-written SQL has dropped or renamed it, although the spec declares it.
    pub(super) drops_by_hand: usize,
    /// How many of those drops, and of its parents', came before it was last made anew.
    pub(super) drops_before_remade: usize,
}

impl<'a> Object<'a> {
    pub(super) fn new(kind: Kind, name: &str, parent: Id, span: &Span) -> Self {
        Self {
            kind,
            name: name.into(),
            parent,
            span: span.clone(),
            origin: Origin::Mentioned,
            declared: Declared::Nothing,
            created: None,
            owner: None,
            transferred: None,
            grants: IndexMap::default(),
            first_manager: None,
            url: None,
            comment: None,
            credential: None,
            possible: Possible::default(),
            read_only: false,
            bound: None,
            personal_data: false,
            is_mask: false,
            foreign: false,
            has_unknown_grants: false,
            optimized: false,
            vacuumed: false,
            dropped: false,
            drops_by_hand: 0,
            drops_before_remade: 0,
        }
    }

    /// Another CREATE then does nothing, unless it says OR REPLACE.
    pub(super) fn was_created_by_sql(&self) -> bool {
        self.created.is_some() && self.origin != Origin::Spec
    }

    /// Its owner, and then each other that it may be left with.
    pub fn owners(&self) -> impl Iterator<Item = &Spanned<String>> {
        self.owner.iter().chain(self.other_owners())
    }

    pub fn other_owners(&self) -> impl Iterator<Item = &Spanned<String>> {
        let mut seen = FxHashSet::default();
        self.possible.owners.iter().filter(move |owner| !self.is_owned_by(owner) && seen.insert(owner.as_str()))
    }

    /// Its path, and then each other that it may be left with.
    pub fn urls(&self) -> impl Iterator<Item = &Spanned<Url>> {
        self.url.iter().chain(self.other_urls())
    }

    pub fn other_urls(&self) -> impl Iterator<Item = &Spanned<Url>> {
        let mut seen = FxHashSet::default();
        let urls = self.possible.storage.iter().filter_map(|storage| storage.url.as_ref());
        urls.filter(move |url| self.url.as_ref() != Some(url) && seen.insert(url.written.as_str()))
    }

    /// Its path with its credential, and then each other pair that it may be left with.
    pub fn storage(&self) -> impl Iterator<Item = (Option<&Spanned<Url>>, Option<&Spanned<String>>)> {
        let last = (self.url.as_ref(), self.credential.as_ref());
        // A file that sorts before the CREATE knows only the part that it sets.
        let all = self.possible.storage.iter();
        let pairs = all.map(move |storage| (storage.url.as_ref().or(last.0), storage.credential.as_ref().or(last.1)));
        let mut seen = FxHashSet::default();
        let others = pairs.filter(move |pair| *pair != last && seen.insert((pair.0.map(|url| &url.written), pair.1)));
        std::iter::once(last).chain(others)
    }

    pub fn is_owned_by(&self, principal: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.value == principal)
    }

    pub fn has_grant(&self, principal: &str, wanted: &str) -> bool {
        self.grants.get(principal).into_iter().flatten().any(|grant| privilege::implies(&grant.privilege, wanted))
    }

    /// Adds a grant that was made before, unless the grantee has that privilege here.
    pub(super) fn keep_grant(&mut self, grantee: String, grant: Grant) {
        let held = self.grants.entry(grantee).or_default();
        if !held.iter().any(|kept| kept.privilege == grant.privilege) {
            held.push(grant);
        }
    }

    /// For each grantee, the first of its grants that `wanted` accepts.
    pub fn grantees(&self, wanted: impl Fn(&Grant) -> bool) -> impl Iterator<Item = (&str, &Grant)> {
        self.grants.iter().filter_map(move |(name, all)| Some((name.as_str(), all.iter().find(|grant| wanted(grant))?)))
    }

    pub fn controllers(&self) -> impl Iterator<Item = Controller<'_>> {
        let owner = self.owners().map(|owner| Controller { name: owner, span: &owner.span, verb: "owns" });
        let managers = self.grantees(|grant| grant.privilege.value == privilege::MANAGE);
        owner.chain(managers.map(|(name, grant)| Controller { name, span: &grant.privilege.span, verb: "manages" }))
    }

    /// Whether a path of its own is managed storage.
    pub fn is_container(&self) -> bool {
        matches!(self.kind, Kind::Metastore | Kind::Catalog | Kind::Schema)
    }

    pub fn managed_storage(&self) -> Option<&Spanned<Url>> {
        if self.is_container() { self.url.as_ref() } else { None }
    }

    pub fn external_path(&self) -> Option<&Spanned<Url>> {
        if self.kind.is_data() { self.url.as_ref() } else { None }
    }

    /// A table that the spec governs but does not create.
    pub fn is_made_elsewhere(&self) -> bool {
        matches!(self.declared, Declared::Table(table) if table.is_made_elsewhere())
    }

    /// A declared view, materialized view or streaming table. The deployer cannot give these to a group.
    pub fn keeps_its_creator(&self) -> bool {
        matches!(self.declared, Declared::Table(table) if table.kind() != spec::TableKind::Table)
    }

    /// The columns that the spec lists as personal data.
    pub fn pii_columns(&self) -> &'a [Spanned<String>] {
        match self.declared {
            Declared::Table(table) => &table.pii,
            _ => &[],
        }
    }

    /// Whether it has `pii` columns that exist before their masks do, since no generated CREATE statement lists them.
    pub fn starts_unmasked(&self) -> bool {
        matches!(self.declared, Declared::Table(table) if !table.pii.is_empty() && table.columns.is_empty())
    }
}
