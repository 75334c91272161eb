//! The securables of one environment, as a tree below the metastore.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::{Grant, Id, Kind, Mask, Name, Object, Origin, Paths, Principals, Reason, Url, privilege};
use crate::finding::Finding;
use crate::sku::Cloud;
use crate::source::{Span, Spanned};
use crate::spec::Settings;

pub const METASTORE: Id = 0;

/// A GRANT that its runner could no longer make.
pub struct LateGrant {
    pub securable: Id,
    pub grant: Span,
    /// The OWNER TO that took the right away.
    pub transfer: Span,
}

pub struct Model<'a> {
    objects: Vec<Object<'a>>,
    index: FxHashMap<(Id, Kind, String), Id>,
    pub principals: Principals,
    pub settings: Option<&'a Settings>,
    pub cloud: Option<Cloud>,
    /// Privileges that do not exist on the securable that they were named for. The statement fails, whatever follows it.
    pub invalid_privileges: Vec<(Name, Spanned<String>)>,
    /// Retired names that Terraform grants on a catalog, where each becomes another privilege.
    pub translated_privileges: Vec<(Name, Spanned<String>)>,
    pub late_grants: Vec<LateGrant>,
    /// By table and lower-case column: the mask that the SQL leaves there, and the statement that does so.
    pub masks: IndexMap<(Id, String), Spanned<Mask>>,
    /// The generated mask functions that hand-written SQL defines anew.
    pub redefined_masks: Vec<(Id, Span)>,
    /// What the readers found.
    pub findings: Vec<Finding>,
}

impl<'a> Model<'a> {
    /// A metastore with nothing in it. `settings` gives the principals.
    pub fn new(settings: Option<&'a Settings>, cloud: Option<Cloud>, span: &Span) -> Self {
        let mut metastore = Object::new(Kind::Metastore, "", METASTORE, span);
        metastore.url = settings.and_then(|settings| url_of(&settings.governance.metastore_root));
        Self {
            objects: vec![metastore],
            index: FxHashMap::default(),
            principals: settings.map(Principals::of).unwrap_or_default(),
            settings,
            cloud: settings.map(|settings| settings.cloud.value).or(cloud),
            invalid_privileges: Vec::new(),
            translated_privileges: Vec::new(),
            late_grants: Vec::new(),
            masks: IndexMap::new(),
            redefined_masks: Vec::new(),
            findings: Vec::new(),
        }
    }

    /// Finds or adds a securable inside another.
    pub fn child(&mut self, parent: Id, kind: Kind, name: &str, span: &Span) -> Id {
        let name = name.to_lowercase();
        let id = *self.index.entry((parent, kind.namespace(), name.clone())).or_insert(self.objects.len());
        if id == self.objects.len() {
            self.objects.push(Object::new(kind, &name, parent, span));
        } else if self[id].origin == Origin::Mentioned && kind != kind.namespace() {
            self[id].kind = kind;
        }
        id
    }

    /// Finds or adds a securable and its parents.
    pub fn mention(&mut self, name: &Name, span: &Span) -> Id {
        let parts = name.parts.iter().enumerate();
        parts.fold(METASTORE, |parent, (level, part)| self.child(parent, name.kind_at(level), part, span))
    }

    pub fn find(&self, name: &Name) -> Option<Id> {
        name.parts.iter().enumerate().try_fold(METASTORE, |parent, (level, part)| {
            self.index.get(&(parent, name.kind_at(level).namespace(), part.clone())).copied()
        })
    }

    /// Takes it out of the model, with all that is in it.
    pub fn remove(&mut self, id: Id) {
        self.index.remove(&self.key(id));
        self[id].dropped = true;
    }

    pub fn rename(&mut self, id: Id, name: &Name, span: &Span) {
        let place = self.mention(name, span);
        if place != id {
            self.remove(place);
            self.index.remove(&self.key(id));
            (self[id].parent, self[id].name) = (self[place].parent, self[place].name.clone());
            self.index.insert(self.key(id), id);
        }
    }

    fn key(&self, id: Id) -> (Id, Kind, String) {
        (self[id].parent, self[id].kind.namespace(), self[id].name.clone())
    }

    /// The securable, then its schema and catalog.
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| Some(self[id].parent).filter(|&parent| parent != METASTORE))
    }

    pub fn name(&self, id: Id) -> Name {
        let parts = self.lineage(id).filter(|&id| id != METASTORE).map(|id| self[id].name.clone());
        let mut parts: Vec<_> = parts.collect();
        parts.reverse();
        Name { kind: self[id].kind, parts }
    }

    /// Every securable that is left, in the order they were first named.
    pub fn objects(&self) -> impl Iterator<Item = (Id, &Object<'a>)> {
        self.objects.iter().enumerate().filter(|(id, _)| self.lineage(*id).all(|id| !self[id].dropped))
    }

    /// Each securable with each owner that it may be left with.
    pub fn owners(&self) -> impl Iterator<Item = (Id, &Spanned<String>)> {
        self.objects().flat_map(|(id, object)| object.owners().map(move |owner| (id, owner)))
    }

    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = (Id, &Object<'a>)> {
        self.objects().filter(move |(_, object)| object.kind == kind)
    }

    /// The credentials and locations that something here creates or lists, rather than only names.
    pub fn defined_storage(&self) -> impl Iterator<Item = (Id, &Object<'a>)> {
        self.objects().filter(|(_, object)| object.kind.is_storage() && object.origin != Origin::Mentioned)
    }

    /// Such a path lies in no location and no scope. Other rules leave it to `storage-wrong-cloud`.
    pub fn is_on_wrong_cloud(&self, url: &Url) -> bool {
        self.cloud.and_then(|cloud| url.suits(cloud)) == Some(false)
    }

    pub fn locations(&self) -> Paths<'_> {
        self.of_kind(Kind::Location).filter_map(|(id, object)| Some((&object.url.as_ref()?.value, id))).collect()
    }

    /// The locations at each path that they may be left with. A path that may be replaced is looked up here, since its
    /// location may have been moved along with it.
    pub fn possible_locations(&self) -> Paths<'_> {
        self.of_kind(Kind::Location).flat_map(|(id, object)| object.urls().map(move |url| (&url.value, id))).collect()
    }

    pub fn credential_of(&self, location: Id) -> Option<Id> {
        self.find_credential(self[location].credential.as_ref()?)
    }

    pub fn find_credential(&self, name: &str) -> Option<Id> {
        self.find(&Name::new(Kind::Credential, [name]))
    }

    pub fn is_read_only(&self, location: Id) -> bool {
        self[location].read_only || self.credential_of(location).is_some_and(|id| self[id].read_only)
    }

    /// External Delta tables that Databricks can write to, and so has to compact and clean.
    pub fn needing_maintenance(&self) -> Vec<Id> {
        let (locations, possible_locations) = (self.locations(), self.possible_locations());
        let is_writable = |url: &Url, among: &Paths| !among.above(url).is_some_and(|id| self.is_read_only(id));
        let may_be_written = |table: &Object| {
            table.url.iter().any(|url| is_writable(url, &locations))
                || table.other_urls().any(|url| is_writable(url, &possible_locations))
        };
        self.of_kind(Kind::Table)
            .filter(|(_, table)| !table.foreign && may_be_written(table))
            .map(|(id, _)| id)
            .collect()
    }

    pub fn principal(&self, name: &Spanned<String>) -> Spanned<String> {
        Spanned::new(self.principals.resolve(name), &name.span)
    }

    /// Adds a grant unless it is there, so that it keeps the place where it was first written.
    pub fn grant(&mut self, id: Id, grantee: &Spanned<String>, written: &Spanned<String>, reason: Reason) {
        let Some(privilege) = self.privilege(id, grantee, written) else { return };
        let grants = self[id].grants.entry(grantee.value.clone()).or_default();
        match grants.iter_mut().find(|grant| grant.privilege == privilege) {
            Some(grant) => grant.in_sql |= reason == Reason::Stated,
            None => grants.push(Grant { privilege, grantee: grantee.span.clone(), reason, in_sql: false }),
        }
    }

    /// `keep` spares the grants that the generated SQL makes again on every run.
    pub fn revoke(&mut self, id: Id, grantee: &Spanned<String>, written: &Spanned<String>, keep: fn(Reason) -> bool) {
        let Some(revoked) = self.privilege(id, grantee, written) else { return };
        if let Some(grants) = self[id].grants.get_mut(grantee.as_str()) {
            grants.retain(|grant| keep(grant.reason) || !privilege::implies(&revoked, &grant.privilege));
        }
    }

    fn privilege(&mut self, id: Id, grantee: &str, written: &Spanned<String>) -> Option<Spanned<String>> {
        let name = Spanned::<String>::new(privilege::normalize(written), &written.span);
        let held = self[id].grants.get(grantee).map_or(&[][..], Vec::as_slice);
        if privilege::exists(&name, self[id].kind) || held.iter().any(|grant| grant.privilege == name) {
            return Some(name);
        }
        // A grantee's privileges are searched one by one, so the unknown ones that are kept have a limit.
        let kept = privilege::is_well_formed(&name) && held.len() < 64;
        self.invalid_privileges.push((self.name(id), if kept { name.clone() } else { written.clone() }));
        kept.then_some(name)
    }
}

pub fn url_of(text: &Option<Spanned<String>>) -> Option<Spanned<Url>> {
    text.as_ref().map(|text| Spanned::new(Url::new(text), &text.span))
}

impl<'a> std::ops::Index<Id> for Model<'a> {
    type Output = Object<'a>;

    fn index(&self, id: Id) -> &Object<'a> {
        &self.objects[id]
    }
}

impl std::ops::IndexMut<Id> for Model<'_> {
    fn index_mut(&mut self, id: Id) -> &mut Self::Output {
        &mut self.objects[id]
    }
}
