//! The JSON that `terraform show -json` prints for a plan or a state.

mod configuration;

use super::instance::{Instance, Presence, Provider, id_of};
use super::{config, deployment, principals, provider, unity_catalog};
use crate::finding::{Finding, Rule, Severity};
use crate::model::{Deployment, Format};
use crate::policy::DEFINITIONS;
use crate::source::{Entry, Node, Spanned, Value, json, walk};
use configuration::{Configuration, Configured};

/// A state has only one side, which answers for both.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Before,
    After,
}

pub fn is_plan(root: &Node) -> bool {
    let holds = |key: &&str| root.get(key).is_some();
    holds(&"format_version") && ["terraform_version", "resource_changes", "planned_values"].iter().any(holds)
}

/// A plan that failed holds only the resources that Terraform got to.
pub fn failure(root: &Node) -> Option<Finding> {
    let errored = root.get("errored").filter(|flag| flag.as_bool() == Some(true))?;
    let finding = Finding::new(Rule::Unchecked, &errored.span, "this plan failed, so it may lack resources");
    Some(finding.severity(Severity::Error).help("correct what `terraform plan` reports, and plan again"))
}

pub fn plan(root: &Node, side: Side) -> Deployment {
    root.span.source.mark_sensitive();
    let mut resources = Vec::new();
    match root.get("resource_changes") {
        Some(changes) => {
            let configuration = Configuration::of(root);
            resources.extend(changes.items().iter().filter_map(|change| changed(change, configuration.as_ref(), side)));
            // What was looked up is no change, and is only in the state.
            let mut existing = Vec::new();
            root.at(&["prior_state", "values", "root_module"])
                .into_iter()
                .for_each(|module| stored(module, &mut existing));
            resources.extend(existing.into_iter().filter(|instance| instance.is_lookup));
        }
        None => {
            let values =
                if side == Side::Before { root.at(&["prior_state", "values"]) } else { root.get("planned_values") };
            let module = values.or(root.get("values")).and_then(|values| values.get("root_module"));
            module.into_iter().for_each(|module| stored(module, &mut resources));
        }
    }
    let mut deployment = deployment::assemble(Format::Plan, &root.span.source.path, resources);
    let providers = walk::entries(root, "configuration.provider_config").iter();
    let mut clouds = providers.filter_map(|provider| config::cloud_of_provider(walk::text(&provider.node, "name")));
    deployment.provider_cloud = clouds.next().filter(|first| clouds.all(|other| other == *first));
    let host = root.at(&["configuration", "provider_config", "databricks", "expressions", "host", "constant_value"]);
    deployment.host = host.and_then(|host| Some(Spanned::new(host.as_str()?, &host.span)));
    deployment
}

fn stored(module: &Node, resources: &mut Vec<Instance>) {
    let listed = |key| module.get(key).map_or(&[][..], Node::items);
    let read = |stored: &Node| resource(stored, stored.get("values")?, stored.get("sensitive_values"));
    resources.extend(listed("resources").iter().filter_map(read));
    listed("child_modules").iter().for_each(|child| stored(child, resources));
}

/// `header` holds the address and the type, and `sensitive` marks some of the `values`.
fn resource(header: &Node, values: &Node, sensitive: Option<&Node>) -> Option<Instance> {
    let kind = header.get("type")?.as_str().filter(|kind| provider::reads(kind))?.to_owned();
    let is_lookup = walk::text(header, "mode") == "data";
    let is_current = (!is_lookup || principals::name_argument(&kind).is_some()) && header.get("deposed").is_none();
    if !is_current || values.as_map().is_none() {
        return None;
    }
    let address = header.get("address")?;
    let mut values = values.clone();
    drop_zeroes(&mut values);
    let secret =
        Value::unknown("(sensitive)", "Terraform marks it sensitive; name a secret as `{{secrets/SCOPE/KEY}}` instead");
    sensitive.into_iter().for_each(|marks| mask(&mut values, marks, &secret));
    let address = Spanned::new(address.as_str()?, &address.span);
    // A state does not say which configuration of the provider a resource went through.
    let provider = Provider { name: walk::text(header, "module_address").into(), ..Provider::default() };
    Some(Instance { kind, address, values, is_lookup, presence: Presence::Certain, provider })
}

fn changed(header: &Node, configuration: Option<&Configuration>, side: Side) -> Option<Instance> {
    let change = header.get("change")?;
    let before = || resource(header, change.get("before")?, change.get("before_sensitive"));
    if side == Side::Before {
        return before();
    }
    let mut after = resource(header, change.get("after")?, change.get("after_sensitive"))?;
    let configured = configuration.and_then(|configuration| configuration.find(header));
    if let Some(name) =
        configured.as_ref().and_then(|place| walk::given(place.resource, "provider_config_key")?.as_str())
    {
        after.provider.name = name.into();
    }
    if let Some(marks) = change.get("after_unknown") {
        mask(&mut after.values, marks, &Value::unknown("(known after apply)", "it is known only after apply"));
        settle(&mut after.values, configured.as_ref().map(|place| (place, place.expressions)));
        if unity_catalog::kind_of(&after.kind).is_some() || principals::name_argument(&after.kind).is_some() {
            drop_unwritten(&mut after.values, configured.as_ref().map(|place| place.expressions));
        }
    }
    if after.kind == provider::POLICY
        && let Some(before) = before()
    {
        refresh_definition(&before.values, &mut after.values);
    }
    Some(after)
}

/// Puts `hidden` wherever `marks`, a tree of the same shape, has `true`.
fn mask(node: &mut Node, marks: &Node, hidden: &Value) {
    let span = node.span.clone();
    match (&mut node.value, &marks.value) {
        (value, Value::Bool(true)) => *value = hidden.clone(),
        (Value::List(items), Value::List(marks)) => {
            items.iter_mut().zip(marks).for_each(|(item, mark)| mask(item, mark, hidden));
        }
        (Value::Map(fields), Value::Map(marks)) => {
            for mark in marks.entries() {
                if fields.get(&mark.key).is_none() && mark.node.as_bool() == Some(true) {
                    fields.insert(Entry::new(mark.key.clone(), Node::new(Value::Null, span.clone())));
                }
                fields.get_mut(&mark.key).into_iter().for_each(|field| mask(field, &mark.node, hidden));
            }
        }
        _ => {}
    }
}

/// A state holds 0 or false for what was never set, and the provider sends neither.
fn drop_zeroes(node: &mut Node) {
    const MEANT: [&str; 8] = [
        "num_workers",
        "min_workers",
        "autotermination_minutes",
        "auto_stop_mins",
        "enable_serverless_compute",
        "jobs",
        "notebooks",
        // The threshold of a job's health rule.
        "value",
    ];
    match &mut node.value {
        Value::List(items) => items.iter_mut().for_each(drop_zeroes),
        Value::Map(fields) => fields.retain(|key, field| {
            drop_zeroes(field);
            MEANT.contains(&key) || !matches!(field.value, Value::Int(0) | Value::Bool(false))
        }),
        _ => {}
    }
}

/// Drops what is unknown only because the service will choose it, and names the resource behind an unknown id.
fn settle(node: &mut Node, configured: Option<(&Configured, &Node)>) {
    const COMPUTED: [&str; 10] = [
        "definition",
        "node_type_id",
        "driver_node_type_id",
        "driver_instance_pool_id",
        "enable_elastic_disk",
        "enable_local_disk_encryption",
        "enable_serverless_compute",
        "num_workers",
        "label",
        "id",
    ];
    let has_family = node.get("policy_family_id").is_some_and(|family| !family.is_null());
    let Some(fields) = node.as_map_mut() else { return };
    fields.retain(|key, field| {
        let written = configured.and_then(|(place, expressions)| Some((place, expressions.get(key)?)));
        if let Value::List(blocks) = &mut field.value {
            // Blocks line up with their expressions only if none is dynamic.
            let written = written.filter(|(_, all)| all.items().len() == blocks.len());
            for (at, block) in blocks.iter_mut().enumerate() {
                settle(block, written.map(|(place, all)| (place, &all.items()[at])));
            }
        }
        if field.as_unknown().is_none() {
            return true;
        }
        let may_be_id = key.ends_with("_id")
            || unity_catalog::SECURABLE_ARGUMENTS.contains(&key)
            || matches!(key, "principal" | "owner" | "catalog_name" | "credential_name");
        if may_be_id && let Some(address) = written.and_then(|(place, expression)| place.target(expression, 0)) {
            field.value = Value::unknown(id_of(&address), "it is known only after apply");
        }
        let may_be_computed = COMPUTED.contains(&key) && (key != "definition" || has_family);
        written.is_some() || !may_be_computed
    });
}

/// Unity Catalog fills in the owner, the isolation mode and much else that the configuration leaves out.
fn drop_unwritten(values: &mut Node, expressions: Option<&Node>) {
    let (Some(fields), Some(expressions)) = (values.as_map_mut(), expressions) else { return };
    // Dynamic blocks are never among the expressions.
    fields.retain(|key, field| field.as_unknown().is_none() || key == "grant" || expressions.get(key).is_some());
}

/// A family's policy keeps its old merged `definition` in the plan while its overrides change.
fn refresh_definition(before: &Node, after: &mut Node) {
    let [merged, overrides] = DEFINITIONS;
    let same = |key| before.get(key).map(Node::to_json) == after.get(key).map(Node::to_json);
    if walk::text(after, "policy_family_id").is_empty() || (same(overrides) && same("policy_family_id")) {
        return;
    }
    let parsed = |object: &Node, key| {
        let written = object.get(key)?;
        json::parse_embedded(written.as_str()?, &written.span).ok()?.documents.pop()
    };
    let refreshed = parsed(after, merged).zip(parsed(after, overrides)).and_then(|(mut definition, new)| {
        // Under an override that was removed lies the family's own rule, which the plan does not hold.
        let keeps_all =
            parsed(before, overrides).is_none_or(|old| old.entries().iter().all(|e| new.get(&e.key).is_some()));
        if !keeps_all || !same("policy_family_id") {
            return None;
        }
        let rules = definition.as_map_mut()?;
        new.entries().iter().for_each(|rule| rules.insert(rule.clone()));
        Some(definition)
    });
    if let Some(fields) = after.as_map_mut() {
        fields.remove(merged);
        refreshed.into_iter().for_each(|definition| fields.insert(Entry::new(merged, definition)));
    }
}
