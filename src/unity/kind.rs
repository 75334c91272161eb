//! The kinds of securable, and their names.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Metastore,
    StorageCredential,
    ServiceCredential,
    /// SQL may say `CREDENTIAL` for either of the two above.
    Credential,
    Connection,
    Location,
    Catalog,
    Schema,
    Table,
    View,
    MaterializedView,
    Volume,
    Function,
}

impl Kind {
    /// Every way that SQL writes a kind. The first for each is the one that brickguard writes.
    pub const KEYWORDS: [(&str, Kind); 15] = [
        ("METASTORE", Kind::Metastore),
        ("STORAGE CREDENTIAL", Kind::StorageCredential),
        ("SERVICE CREDENTIAL", Kind::ServiceCredential),
        ("CREDENTIAL", Kind::Credential),
        ("CONNECTION", Kind::Connection),
        ("EXTERNAL LOCATION", Kind::Location),
        ("CATALOG", Kind::Catalog),
        ("SCHEMA", Kind::Schema),
        ("DATABASE", Kind::Schema),
        ("TABLE", Kind::Table),
        ("STREAMING TABLE", Kind::Table),
        ("VIEW", Kind::View),
        ("MATERIALIZED VIEW", Kind::MaterializedView),
        ("VOLUME", Kind::Volume),
        ("FUNCTION", Kind::Function),
    ];

    pub fn keyword(self) -> &'static str {
        Self::KEYWORDS.iter().find(|(_, kind)| *kind == self).map_or("", |(keyword, _)| keyword)
    }

    pub fn from_keyword(text: &str) -> Option<Kind> {
        Self::KEYWORDS.iter().find(|(keyword, _)| *keyword == text).map(|(_, kind)| *kind)
    }

    /// Kinds that share their names: `TABLE` also names a view.
    pub fn namespace(self) -> Kind {
        match self {
            Kind::View | Kind::MaterializedView => Kind::Table,
            Kind::StorageCredential | Kind::ServiceCredential => Kind::Credential,
            other => other,
        }
    }

    /// How many parts a full name has.
    pub fn depth(self) -> usize {
        match self.namespace() {
            Kind::Metastore => 0,
            Kind::Schema => 2,
            Kind::Table | Kind::Volume | Kind::Function => 3,
            _ => 1,
        }
    }

    /// Credentials and external locations.
    pub fn is_storage(self) -> bool {
        matches!(self.namespace(), Kind::Credential | Kind::Location)
    }

    /// Tables, views and volumes.
    pub fn is_data(self) -> bool {
        matches!(self.namespace(), Kind::Table | Kind::Volume)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.keyword().to_ascii_lowercase())
    }
}

/// A securable's full name, in lower case. An empty part is the session's catalog or schema, which no file names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    pub kind: Kind,
    pub parts: Vec<String>,
}

impl Name {
    pub fn new(kind: Kind, parts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self { kind, parts: parts.into_iter().map(|part| part.as_ref().to_lowercase()).collect() }
    }

    /// The kind of securable that the part at `level` names.
    pub fn kind_at(&self, level: usize) -> Kind {
        if level + 1 == self.parts.len() { self.kind } else { [Kind::Catalog, Kind::Schema][level] }
    }

    /// The same for a table and a view of one name, since one can replace the other.
    pub fn in_namespace(&self) -> Name {
        Name { kind: self.kind.namespace(), parts: self.parts.clone() }
    }

    /// [`Name::in_namespace`] of its catalog, of its schema, and of itself.
    pub fn lineage(&self) -> impl Iterator<Item = Name> {
        let at = |level| Name { kind: self.kind_at(level).namespace(), parts: self.parts[..=level].to_vec() };
        (0..self.parts.len()).map(at)
    }

    /// Without the parts that the session supplies.
    pub fn as_written(&self) -> Name {
        Name { kind: self.kind, parts: self.parts.iter().filter(|part| !part.is_empty()).cloned().collect() }
    }

    /// The parts with periods between them, as exceptions name a securable.
    pub fn dotted(&self) -> String {
        let known: Vec<_> = self.parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
        if known.is_empty() { self.kind.to_string() } else { known.join(".") }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.parts.last() {
            None => f.write_str("the metastore"),
            Some(part) if part.is_empty() => write!(f, "the current {}", self.kind),
            Some(_) => write!(f, "{} `{}`", self.kind, self.dotted()),
        }
    }
}
