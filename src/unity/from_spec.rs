//! The spec into the model, with the grants that it implies.

use super::model::url_of;
use super::privilege::{BROWSE, MANAGE, USE_CATALOG, USE_SCHEMA};
use super::{Declared, Id, Kind, METASTORE, Model, Origin, Reason, Through, Url};
use crate::source::Spanned;
use crate::spec::Environment;
use crate::spec::governance::{Catalog, Grants, Location, Purpose, Schema, TableKind};

type Text = Spanned<String>;

impl<'a> Model<'a> {
    /// What the generated SQL and script build in one environment.
    pub fn of(environment: &'a Environment) -> Self {
        let settings = &environment.settings;
        let mut model = Self::new(Some(settings), None, &environment.name.span);
        model.declare_grants(METASTORE, &settings.governance.metastore_grants);
        let storage = &settings.storage;
        let credentials =
            [(Kind::StorageCredential, &storage.credentials), (Kind::ServiceCredential, &storage.service_credentials)];
        for (kind, (name, credential)) in credentials.iter().flat_map(|(kind, all)| all.iter().map(|one| (*kind, one)))
        {
            let owner = credential.owner.as_ref().or(settings.governance.storage_admins.as_ref());
            let id = model.declare(METASTORE, kind, name, owner, &credential.grants);
            model.describe(id, Declared::Credential(credential), &credential.scope, &credential.comment);
            model[id].read_only = credential.read_only;
        }
        for (name, location) in &storage.locations {
            let owner = location.owner.as_ref().or(settings.governance.storage_admins.as_ref());
            let id = model.declare(METASTORE, Kind::Location, name, owner, &location.grants);
            let object = &mut model[id];
            object.declared = Declared::Location(location);
            object.url = Some(Spanned::new(Url::new(&location.url), &location.url.span));
            object.comment = comment(location);
            object.credential = Some(location.credential.clone());
            object.read_only = location.read_only;
        }
        settings.catalogs.iter().for_each(|(name, catalog)| model.declare_catalog(name, catalog));
        if let Some(deployer) = &settings.governance.deployer {
            model.grant_to_deployer(&model.principal(deployer));
        }
        if let Some(auditor) = &settings.governance.auditor {
            model.let_auditor_browse(&model.principal(auditor));
        }
        for gap in model.usage_gaps(Through::OwnName) {
            let privilege = Spanned::new(gap.privilege, &gap.principal.span);
            model.grant(gap.container, &gap.principal, &privilege, Reason::Usage);
        }
        model
    }

    fn declare_catalog(&mut self, name: &Text, catalog: &'a Catalog) {
        let id = self.declare(METASTORE, Kind::Catalog, name, catalog.owner.as_ref(), &catalog.grants);
        self.describe(id, Declared::Catalog(catalog), &catalog.managed_location, &catalog.comment);
        // Databricks adds this schema to a new catalog, and its creator would go on owning it.
        if !catalog.schemas.keys().any(|schema| schema.eq_ignore_ascii_case("default")) {
            self.declare(id, Kind::Schema, &Spanned::new("default", &name.span), None, &Grants::default());
        }
        catalog.schemas.iter().for_each(|(name, schema)| self.declare_schema(id, name, schema));
    }

    fn declare_schema(&mut self, catalog: Id, name: &Text, schema: &'a Schema) {
        let parent = self.declare(catalog, Kind::Schema, name, schema.owner.as_ref(), &schema.grants);
        self.describe(parent, Declared::Nothing, &schema.managed_location, &schema.comment);
        for (name, table) in &schema.tables {
            let kind = match table.kind() {
                // GRANT calls a streaming table a table.
                TableKind::Table | TableKind::StreamingTable => Kind::Table,
                TableKind::View => Kind::View,
                TableKind::MaterializedView => Kind::MaterializedView,
            };
            let id = self.declare(parent, kind, name, table.owner.as_ref(), &table.grants);
            self.describe(id, Declared::Table(table), &table.location, &table.comment);
            if self[id].keeps_its_creator() {
                self[id].owner = None;
            }
            self[id].personal_data = !table.pii.is_empty();
            self[id].foreign = table.format.as_ref().is_some_and(|format| !format.eq_ignore_ascii_case("delta"));
        }
        for (name, volume) in &schema.volumes {
            let id = self.declare(parent, Kind::Volume, name, volume.owner.as_ref(), &volume.grants);
            self.describe(id, Declared::Volume(volume), &volume.location, &volume.comment);
        }
    }

    fn declare(&mut self, parent: Id, kind: Kind, name: &Text, owner: Option<&Text>, grants: &Grants) -> Id {
        let id = self.child(parent, kind, name, &name.span);
        self[id].origin = Origin::Spec;
        self[id].owner = owner.map(|owner| self.principal(owner)).or_else(|| self[parent].owner.clone());
        self[id].bound = self.settings.map(|settings| !settings.workspaces.is_empty());
        self.declare_grants(id, grants);
        id
    }

    fn describe(&mut self, id: Id, declared: Declared<'a>, url: &Option<Text>, comment: &Option<Text>) {
        let object = &mut self[id];
        (object.declared, object.url) = (declared, url_of(url));
        object.comment = comment.as_ref().map(|comment| comment.value.clone());
    }

    fn declare_grants(&mut self, id: Id, grants: &Grants) {
        for (grantee, privileges) in grants {
            let grantee = self.principal(grantee);
            privileges.iter().for_each(|privilege| self.grant(id, &grantee, privilege, Reason::Declared));
        }
    }

    /// Grants the deployer what each generated statement needs once ownership has been handed away.
    fn grant_to_deployer(&mut self, deployer: &Text) {
        let locations = self.locations();
        let mut needs = Vec::new();
        for (id, object) in self.objects() {
            let catalog = self.lineage(id).last().unwrap_or(id);
            let (on, privileges, on_location): (Id, &[&str], _) = match object.kind {
                Kind::StorageCredential => (id, &[MANAGE, "CREATE EXTERNAL LOCATION"], None),
                Kind::ServiceCredential | Kind::Location => (id, &[MANAGE], None),
                Kind::Catalog => (id, &[MANAGE, USE_CATALOG, USE_SCHEMA], Some("CREATE MANAGED STORAGE")),
                Kind::Schema => (catalog, &["CREATE SCHEMA"], Some("CREATE MANAGED STORAGE")),
                Kind::Table if !object.is_made_elsewhere() => {
                    (catalog, &["CREATE TABLE"], Some("CREATE EXTERNAL TABLE"))
                }
                Kind::Volume => (catalog, &["CREATE VOLUME"], Some("CREATE EXTERNAL VOLUME")),
                _ => (id, &[], None),
            };
            needs.extend(privileges.iter().map(|privilege| (on, *privilege)));
            needs.extend(object.url.as_ref().and_then(|url| locations.above(url)).zip(on_location));
            if object.personal_data && object.kind != Kind::View {
                needs.extend(["CREATE FUNCTION", "EXECUTE", "APPLY TAG"].map(|privilege| (catalog, privilege)));
            }
        }
        needs.extend(self.needing_maintenance().into_iter().flat_map(|id| [(id, "SELECT"), (id, "MODIFY")]));
        for (id, privilege) in needs {
            self.grant(id, deployer, &Spanned::new(privilege, &deployer.span), Reason::Deployer);
        }
    }

    /// `information_schema` lists only what the caller may see. An owner or the deployer sees a catalog already.
    fn let_auditor_browse(&mut self, auditor: &Text) {
        if self.principals.is_deployer(auditor) {
            return;
        }
        let identities = self.principals.identities(auditor);
        let catalogs = self.of_kind(Kind::Catalog);
        let hidden = catalogs.filter(|(_, catalog)| !identities.iter().any(|name| catalog.is_owned_by(name)));
        for id in hidden.map(|(id, _)| id).collect::<Vec<_>>() {
            self.grant(id, auditor, &Spanned::new(BROWSE, &auditor.span), Reason::Auditor);
        }
    }

    /// Forgets the owners, USE grants and masks that the generated SQL does not set, as with an overridden template.
    pub(super) fn keep_only_what_sql_does(&mut self) {
        for id in self.objects().map(|(id, _)| id).collect::<Vec<_>>() {
            self.note_columns_without_mask(id);
            let object = &mut self[id];
            if let (Some(created), Some(_), None) = (&object.created, &object.owner, &object.transferred) {
                (object.span, object.owner) = (created.clone(), None);
            }
            for grants in object.grants.values_mut() {
                grants.retain(|grant| grant.in_sql || grant.reason != Reason::Usage);
            }
        }
    }
}

/// `None` unless the spec gives all that the comment should say.
fn comment(location: &Location) -> Option<String> {
    let purpose = match location.purpose? {
        Purpose::LandingZone => "Landing zone",
        Purpose::ForeignEngine => "Shared with another engine",
        Purpose::ManagedStorage => "Managed storage",
    };
    match location.read_by.as_ref().map(|reader| reader.trim()).filter(|reader| !reader.is_empty()) {
        Some(reader) => Some(format!("{purpose}. Read by: {reader}")),
        None => (location.purpose == Some(Purpose::ManagedStorage)).then(|| format!("{purpose}.")),
    }
}
