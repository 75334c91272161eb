//! The shapes that a cluster can have. A shape decides which attributes exist.

use super::attribute as attr;

/// What a cluster is for; the values of `cluster_type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    AllPurpose,
    Job,
    Pipeline,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::AllPurpose, Kind::Job, Kind::Pipeline];

    /// As `cluster_type` spells it.
    pub fn id(self) -> &'static str {
        match self {
            Kind::AllPurpose => "all-purpose",
            Kind::Job => "job",
            Kind::Pipeline => "dlt",
        }
    }

    pub fn has(self, path: &str) -> bool {
        match self {
            Kind::AllPurpose => true,
            Kind::Job => path != attr::IDLE,
            Kind::Pipeline => !matches!(
                path.split('.').next().unwrap_or(path),
                attr::IDLE
                    | attr::MODE
                    | attr::VERSION
                    | attr::ENGINE
                    | attr::SINGLE_NODE
                    | "single_user_name"
                    | "docker_image"
                    | "enable_elastic_disk"
                    | "workload_type"
                    | "cluster_name"
            ),
        }
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(if *self == Kind::Pipeline { "pipeline" } else { self.id() })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    Fixed,
    Autoscaling,
    SingleNode,
}

/// Where the machines come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    NodeTypes,
    Pool,
}

impl Supply {
    /// The attributes that name the workers' machines and the driver's.
    pub fn paths(self) -> (&'static str, &'static str) {
        match self {
            Supply::NodeTypes => (attr::NODE, attr::DRIVER_NODE),
            Supply::Pool => (attr::POOL, attr::DRIVER_POOL),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub kind: Kind,
    pub sizing: Sizing,
    pub supply: Supply,
}

impl Shape {
    /// In the order that witnesses prefer.
    pub fn all() -> impl Iterator<Item = Shape> {
        let sizings = [Sizing::Fixed, Sizing::Autoscaling, Sizing::SingleNode];
        [Supply::NodeTypes, Supply::Pool].into_iter().flat_map(move |supply| {
            Kind::ALL.into_iter().flat_map(move |kind| sizings.map(|sizing| Shape { kind, sizing, supply }))
        })
    }

    pub fn has(self, path: &str) -> bool {
        match path {
            attr::WORKERS => self.sizing != Sizing::Autoscaling,
            attr::MIN_WORKERS | attr::MAX_WORKERS => self.sizing == Sizing::Autoscaling,
            attr::NODE | attr::DRIVER_NODE => self.supply == Supply::NodeTypes,
            attr::POOL | attr::DRIVER_POOL => self.supply == Supply::Pool,
            _ => self.kind.has(path),
        }
    }

    /// The attribute that holds the most workers there can be.
    pub fn size_path(self) -> &'static str {
        if self.sizing == Sizing::Autoscaling { attr::MAX_WORKERS } else { attr::WORKERS }
    }

    /// The clusters that lack an attribute for the reason that this shape does, as in "job clusters".
    pub fn lacking(self, path: &str) -> String {
        match path {
            attr::WORKERS => "autoscaling clusters".into(),
            attr::MIN_WORKERS | attr::MAX_WORKERS => "clusters of a fixed size".into(),
            attr::NODE | attr::DRIVER_NODE => "clusters from a pool".into(),
            attr::POOL | attr::DRIVER_POOL => "clusters without a pool".into(),
            _ => format!("{} clusters", self.kind),
        }
    }
}
