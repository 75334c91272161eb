//! A cluster that complies with a policy, spelled out for a bundle variable.

use serde_json::{Value as Json, json};

use crate::policy::{Allowed, Cluster, Kind, Policy, Scalar, Shape, Sizing, Values, attribute as attr};
use crate::sku::Skus;

/// The policy's defaults as far as they go, at the largest size. `None` if the policy admits no cluster.
pub fn compliant(policy: &Policy, policy_id: &str, skus: Skus) -> Option<Json> {
    let cluster = [true, false].into_iter().find_map(|largest| example(&pinned(policy, largest), skus));
    let cluster = cluster.or_else(|| example(policy, skus))?;
    let mut request = json!({"policy_id": policy_id});
    if cluster.kind == Kind::Pipeline {
        request["label"] = "default".into();
    } else {
        request[attr::VERSION] = attr::EXAMPLE_VERSION.into();
    }
    let dedicated = |mode: &Scalar| ["SINGLE_USER", "DATA_SECURITY_MODE_DEDICATED"].contains(&&*mode.literal());
    if cluster.kind == Kind::AllPurpose && cluster.value(attr::MODE).is_some_and(dedicated) {
        request["single_user_name"] = "${workspace.current_user.userName}".into();
    }
    for (path, setting) in &cluster.settings {
        let element = policy.element(path);
        let value = match element.and_then(|element| element.supplied(true)).filter(|node| node.as_unknown().is_some())
        {
            Some(reference) => reference.to_json(),
            // Nobody named a value for this tag, so the bundle's name is the most telling one at hand.
            None if path.starts_with(attr::TAGS)
                && element.is_some_and(|e| is_free(&e.allowed) && e.default().is_none()) =>
            {
                "${bundle.name}".into()
            }
            None => setting.value.as_ref().ok()?.to_json(),
        };
        put(&mut request, path, value, &cluster);
    }
    Some(request)
}

fn is_free(allowed: &Allowed) -> bool {
    matches!(allowed.values, Values::Any)
}

fn example(policy: &Policy, skus: Skus) -> Option<Cluster> {
    let find = |sizing| policy.example(|shape: Shape| shape.sizing == sizing, skus).ok()?;
    [Sizing::Autoscaling, Sizing::Fixed, Sizing::SingleNode].into_iter().find_map(find).map(|found| found.cluster)
}

/// The policy, narrowed to its defaults.
fn pinned(policy: &Policy, largest: bool) -> Policy {
    let mut pinned = policy.clone();
    for (path, element) in &mut pinned.elements {
        let default = element.default().and_then(Scalar::of).filter(|_| largest || path != attr::MAX_WORKERS);
        let applies = !element.allowed.absent || path.starts_with("autoscale.");
        if let Some(default) = default.filter(|value| applies && !value.literal().starts_with("auto:")) {
            element.allowed.values = Values::only([default]);
        }
    }
    if !policy.requires(attr::ENGINE) {
        let forbidden = crate::source::Node::from_json(&json!({attr::ENGINE: {"type": "forbidden"}}), &policy.span);
        pinned.elements.extend(Policy::read(forbidden, &mut Vec::new()).elements);
    }
    pinned
}

/// Writes a policy's path where the Clusters API has it. What only a policy can say is left to the policy.
fn put(request: &mut Json, path: &str, value: Json, cluster: &Cluster) {
    if let Some(map) = attr::MAPS.into_iter().find(|map| path.starts_with(map)) {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        request[map.trim_end_matches('.')][&path[map.len()..]] = text.into();
        return;
    }
    let logs = || Some(cluster.value("cluster_log_conf.type")?.literal().to_lowercase());
    let (path, value) = match (path, value.as_str()) {
        (attr::DBUS | "cluster_log_conf.type", _) | (attr::ALTERNATES | attr::DRIVER_ALTERNATES, Some("")) => return,
        (attr::VERSION, Some(version)) if version.starts_with("auto:") => return,
        (attr::ALTERNATES | attr::DRIVER_ALTERNATES, Some(names)) => (path.into(), names.split(',').collect()),
        ("cluster_log_conf.path", _) if let Some(kind) = logs() => {
            (format!("cluster_log_conf.{kind}.destination"), value)
        }
        ("cluster_log_conf.region", _) if let Some(kind) = logs() => (format!("cluster_log_conf.{kind}.region"), value),
        _ if attr::known(path).is_none() || path.starts_with("cluster_log_conf") => return,
        _ => (path.to_owned(), value),
    };
    let mut place = request;
    for step in path.split('.') {
        place = match step.parse::<usize>() {
            Err(_) => &mut place[step],
            Ok(index) => {
                let mut items = place.as_array_mut().map(std::mem::take).unwrap_or_default();
                let index = index.min(items.len());
                items.resize(items.len().max(index + 1), Json::Null);
                *place = items.into();
                &mut place[index]
            }
        };
    }
    *place = value;
}
