//! A plan's `configuration`: the expressions of each resource, without their values.

use rustc_hash::FxHashMap;

use crate::source::{Node, limits, walk};

/// A resource in the plan's `configuration`, which tells what its unknown values refer to.
#[derive(Clone)]
pub struct Configured<'a> {
    /// From the root down: each module's address prefix, and its call (for the root, the configuration itself).
    modules: Vec<(String, &'a Node)>,
    pub resource: &'a Node,
    pub expressions: &'a Node,
}

/// The module that a call stands for.
fn body(call: &Node) -> Option<&Node> {
    call.get("module").or(call.get("root_module"))
}

/// Each resource's configuration, by the names of the module calls above it and its own, as in `outer/inner/TYPE.NAME`.
type ByAddress<'a> = FxHashMap<String, &'a Node>;

pub struct Configuration<'a> {
    root: &'a Node,
    resources: ByAddress<'a>,
}

fn index<'a>(call: &'a Node, prefix: &str, resources: &mut ByAddress<'a>) {
    let part = |key| body(call)?.get(key);
    let named = |each: &'a Node| Some((format!("{prefix}{}", each.get("address")?.as_str()?), each));
    resources.extend(part("resources").into_iter().flat_map(Node::items).filter_map(named));
    for inner in part("module_calls").into_iter().flat_map(Node::entries) {
        index(&inner.node, &format!("{prefix}{}/", inner.key), resources);
    }
}

/// Splits an address at the dots outside its quoted keys.
fn steps(address: &str) -> Vec<&str> {
    let mut quoted = false;
    let is_break = |c| {
        quoted ^= c == '"';
        c == '.' && !quoted
    };
    address.split(is_break).collect()
}

impl<'a> Configuration<'a> {
    pub fn of(plan: &'a Node) -> Option<Self> {
        let root = plan.get("configuration")?;
        let mut resources = ByAddress::default();
        index(root, "", &mut resources);
        Some(Self { root, resources })
    }

    /// `change` is an entry of the plan's `resource_changes`.
    pub fn find(&self, change: &Node) -> Option<Configured<'a>> {
        let root = self.root;
        let mut place = Configured { modules: vec![(String::new(), root)], resource: root, expressions: root };
        let mut address = String::new();
        for instance in steps(walk::text(change, "module_address")).into_iter().skip(1).step_by(2) {
            place.enter(instance)?;
            address.extend([instance.split('[').next()?, "/"]);
        }
        address += &format!("{}.{}", change.get("type")?.as_str()?, change.get("name")?.as_str()?);
        let resource = *self.resources.get(&address)?;
        Some(Configured { resource, expressions: resource.get("expressions")?, ..place })
    }
}

impl Configured<'_> {
    fn enter(&mut self, instance: &str) -> Option<()> {
        let (prefix, call) = self.modules.last()?;
        let inner = body(call)?.at(&["module_calls", instance.split('[').next()?])?;
        self.modules.push((format!("{prefix}module.{instance}."), inner));
        Some(())
    }

    /// The address of the one resource that an expression refers to, through variables and outputs.
    pub fn target(&self, expression: &Node, depth: usize) -> Option<String> {
        // Terraform lists a reference, then each shorter form of it.
        let references: Vec<_> = expression.get("references")?.items().iter().filter_map(Node::as_str).collect();
        let first = references.first().filter(|first| references.iter().all(|other| first.starts_with(other)))?;
        if depth >= limits::NESTING {
            return None;
        }
        let mut place = self.clone();
        let next = match steps(first)[..] {
            ["var", name] => place.modules.pop()?.1.at(&["expressions", name])?,
            ["module", instance, output] => {
                place.enter(instance)?;
                body(place.modules.last()?.1)?.at(&["outputs", output, "expression"])?
            }
            [kind, name, "id" | "policy_id" | "application_id"] => {
                return Some(format!("{}{kind}.{name}", self.modules.last()?.0));
            }
            _ => return None,
        };
        place.target(next, depth + 1)
    }
}
