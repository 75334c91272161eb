//! A cluster that complies with a policy, spelled out for a bundle variable.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::persona::Persona;
use crate::policy::{Allowed, Cluster, Kind, Policy, Scalar, Shape, Sizing, Values, attribute as attr};
use crate::sku::{NodeType, Skus};
use crate::source::Node;

/// The policy's defaults as far as they go, at the largest size. Only `policy_id` if the policy admits no cluster.
pub fn compliant(persona: &Persona, policy_id: &str, skus: Skus) -> Json {
    spelled_out(persona, policy_id, skus).unwrap_or_else(|| json!({"policy_id": policy_id}))
}

fn spelled_out(persona: &Persona, policy_id: &str, skus: Skus) -> Option<Json> {
    let policy = &persona.policy();
    let runtime = runtime(policy, &persona.runtimes);
    let cluster = [true, false].into_iter().find_map(|largest| example(&pinned(policy, &runtime, largest), skus));
    let cluster = cluster.or_else(|| example(policy, skus))?;
    let mut request = json!({"policy_id": policy_id});
    if cluster.kind == Kind::Pipeline {
        request["label"] = "default".into();
    } else {
        request[attr::VERSION] = runtime.as_str().into();
    }
    let dedicated = |mode: &Scalar| ["SINGLE_USER", "DATA_SECURITY_MODE_DEDICATED"].contains(&&*mode.literal());
    if cluster.kind == Kind::AllPurpose && cluster.value(attr::MODE).is_some_and(dedicated) {
        request["single_user_name"] = "${workspace.current_user.userName}".into();
    }
    let needs_volume =
        |path| cluster.value(path).and_then(|id| skus.get(&id.literal())).is_some_and(NodeType::needs_volume);
    let volume = [
        ("ebs_volume_type", json!("GENERAL_PURPOSE_SSD")),
        ("ebs_volume_count", json!(1)),
        ("ebs_volume_size", json!(100)),
    ];
    let volume = volume.map(|(field, value)| (format!("aws_attributes.{field}"), value));
    if [attr::NODE, attr::DRIVER_NODE].into_iter().any(needs_volume)
        && volume.iter().all(|(path, _)| policy.element(path).is_none())
    {
        volume.into_iter().for_each(|(path, value)| put(&mut request, &path, value, &cluster));
    }
    for (path, setting) in cluster.settings.iter().filter(|(path, _)| *path != attr::VERSION) {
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

/// A runtime is never made up: if the policy allows none that anybody named, the spec's stands, and `check` objects.
fn runtime(policy: &Policy, wanted: &[String; 2]) -> String {
    let element = policy.element(attr::VERSION);
    let text = |node: &Node| node.to_json().as_str().filter(|name| !attr::is_auto_version(name)).map(str::to_owned);
    let listed = element.into_iter().flat_map(|element| element.written()).filter_map(text);
    let is_allowed =
        |name: &String| policy.allowed(attr::VERSION).values.contains(&name.as_str().into()).unwrap_or(true);
    let supplied = element.and_then(|element| text(element.supplied(true)?));
    supplied.into_iter().chain(wanted.clone()).chain(listed).find(is_allowed).unwrap_or_else(|| wanted[0].clone())
}

fn is_free(allowed: &Allowed) -> bool {
    matches!(allowed.values, Values::Any)
}

fn example(policy: &Policy, skus: Skus) -> Option<Cluster> {
    let find = |sizing| policy.example(|shape: Shape| shape.sizing == sizing, skus).ok()?;
    [Sizing::Autoscaling, Sizing::Fixed, Sizing::SingleNode].into_iter().find_map(find).map(|found| found.cluster)
}

/// The policy, narrowed to its defaults.
fn pinned(policy: &Policy, runtime: &str, largest: bool) -> Policy {
    let mut pinned = policy.clone();
    for (path, element) in &mut pinned.elements {
        let applies = !element.allowed.absent || path.starts_with("autoscale.");
        let is_wanted = largest || path != attr::MAX_WORKERS;
        if applies
            && is_wanted
            && let Some(default) = element.default().and_then(Scalar::of)
        {
            element.allowed.values = Values::only([default]);
        }
    }
    let mut rules = json!({attr::VERSION: {"type": "allowlist", "values": [runtime], "isOptional": true}});
    if !policy.requires(attr::ENGINE) {
        rules[attr::ENGINE] = json!({"type": "forbidden"});
    }
    pinned.elements.extend(Policy::read(Node::from_json(&rules, &policy.span), &mut Vec::new()).elements);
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
                let index = items_before(&path, index, cluster);
                items.resize(items.len().max(index + 1), Json::Null);
                *place = items.into();
                &mut place[index]
            }
        };
    }
    *place = value;
}

/// How many items the cluster has before `index`, in the list that `path` leads into. A policy may name the items in
/// any order, and may skip some numbers, but a list has no gaps.
fn items_before(path: &str, index: usize, cluster: &Cluster) -> usize {
    let list = path.split('.').next();
    let of_list =
        cluster.settings.keys().filter(|other| other.split('.').next() == list && attr::known(other).is_some());
    let indexes: BTreeSet<usize> = of_list.filter_map(|other| attr::Indexed::of(other)?.index.parse().ok()).collect();
    indexes.range(..index).count()
}
