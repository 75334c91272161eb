//! `node-type-bypass`

use super::node_type_unrestricted::lists_workers;
use crate::finding::{Extent, Finding, Rule};
use crate::policy::attribute::{ALTERNATES, DRIVER_ALTERNATES, DRIVER_NODE, DRIVER_POOL, NODE, POOL};
use crate::policy::{Allowed, Decision, Domain, Found, Pattern, Policy, Supply, Values};
use crate::rules::{Definition, Hook, PolicyCheck};

pub const RULE: Definition = Definition {
    summary: "Neither the driver, a pool nor an alternate node type escapes the list of node types.",
    why: "`node_type_id` limits only the workers. The driver has its own type, a pool brings its own machines, and \
          flexible node types let Databricks fall back to others. How far a policy sees through the last two is \
          unconfirmed, so this is a warning.",
    fix: "List `driver_node_type_id` too, forbid both pools, and fix both `alternate_node_type_ids` to `\"\"`.",
    hooks: &[Hook::Policy(check_policy)],
};

/// A way around the list of node types.
struct Route {
    path: &'static str,
    name: &'static str,
    remedy: &'static str,
}

const CLOSE_POOLS: &str = "forbid `instance_pool_id` and `driver_instance_pool_id`, or name the pools";
const CLOSE_ALTERNATES: &str =
    r#"fix `worker_node_type_flexibility.alternate_node_type_ids` and its `driver_` twin to """#;
const ROUTES: [Route; 5] = [
    Route { path: DRIVER_NODE, name: "the driver", remedy: "give `driver_node_type_id` an allowlist" },
    Route { path: POOL, name: "pools", remedy: CLOSE_POOLS },
    Route { path: DRIVER_POOL, name: "pools", remedy: CLOSE_POOLS },
    Route { path: ALTERNATES, name: "alternate node types", remedy: CLOSE_ALTERNATES },
    Route { path: DRIVER_ALTERNATES, name: "alternate node types", remedy: CLOSE_ALTERNATES },
];

fn check_policy(check: &PolicyCheck, findings: &mut Vec<Finding>) {
    let mut open = open_routes(check.policy);
    if open.is_empty() || !lists_workers(check) {
        return;
    }
    let example = |route: &&Route| Some((route.path, check.remember(find_bypass(check, route.path)).ok()??));
    let Some((path, found)) = open.iter().find_map(example) else { return };
    let extent = open.iter().map(|route| Extent::Value(route.path.into())).collect();
    open.dedup_by_key(|route| route.name);
    let names = match open.iter().map(|route| route.name).collect::<Vec<_>>()[..] {
        [ref others @ .., last] if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        ref only => only.concat(),
    };
    let place = if check.policy.element(path).is_some() { path } else { NODE };
    let mut finding = Finding::new(
        Rule::NodeTypeBypass,
        check.policy.place(place),
        format!("{names} can escape the list of node types"),
    )
    .attribute(path)
    .help(open.iter().map(|route| route.remedy).collect::<Vec<_>>().join("; "))
    .witness(found.witness());
    finding.extent = extent;
    findings.push(finding);
}

fn open_routes(policy: &Policy) -> Vec<&'static Route> {
    let admits = |supply| policy.possible_shapes().any(|shape| shape.supply == supply);
    let admits_node_types = admits(Supply::NodeTypes);
    let admits_pools = !policy.allowed(POOL).is_forbidden() && admits(Supply::Pool);
    let is_open = |route: &&Route| {
        let allowed = policy.allowed(route.path);
        match route.path {
            _ if allowed.values.is_unknown() => false,
            DRIVER_NODE => admits_node_types && !allowed.values.is_list(),
            POOL | DRIVER_POOL => admits_pools && !allowed.values.is_list(),
            // A request that leaves the alternates out gets the workspace's automatic fallback, so `forbidden` is open.
            _ => admits_node_types && (allowed.absent || !are_all_listed(policy, &allowed.values)),
        }
    };
    ROUTES.iter().filter(is_open).collect()
}

/// Whether these alternates name only types that the policy lists for the workers or the driver.
fn are_all_listed(policy: &Policy, alternates: &Values) -> bool {
    let lists = [NODE, DRIVER_NODE].map(|path| &policy.allowed(path).values);
    if let Values::Matching(_) = alternates {
        // The names of a regex leave out each match that has a comma, so it is compared as a whole.
        let listed = lists.iter().filter_map(|list| list.names()).flatten();
        let one = Vec::from_iter(listed.map(|id| regex_syntax::escape(&id.literal()))).join("|");
        let Ok(several) = Pattern::new(&format!(" *({one})? *(, *({one})? *)*")) else { return false };
        let several = Allowed::required(Values::Matching(several));
        return Allowed::required(alternates.clone()).is_within(&several, Domain::Text);
    }
    let is_listed = |id: &str| {
        id.is_empty() || lists.iter().any(|list| list.is_list() && matches!(list.contains(&id.into()), Ok(true)))
    };
    alternates.names().is_some_and(|all| all.iter().all(|ids| ids.literal().split(',').all(|id| is_listed(id.trim()))))
}

fn find_bypass(check: &PolicyCheck, path: &str) -> Decision<Option<Found>> {
    let (policy, skus) = (check.policy, check.context.skus);
    let (list, supply) = match path {
        POOL => return policy.example(|shape| shape.supply == Supply::Pool, skus),
        DRIVER_POOL => (POOL, Supply::Pool),
        _ => (NODE, Supply::NodeTypes),
    };
    let listed = policy.allowed(list).values.names().unwrap_or_default();
    let values = Values::only(listed.into_iter().chain(["".into()]));
    let with_value = Allowed::optional(values);
    let find = |allowed: &Allowed| policy.find_violation(path, allowed, |shape| shape.supply == supply, skus);
    match find(&with_value)? {
        None if path == ALTERNATES || path == DRIVER_ALTERNATES => find(&Allowed::required(Values::Any)),
        found => Ok(found),
    }
}
