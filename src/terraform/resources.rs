//! Blocks into instances: `count`, `for_each`, and a resource's arguments with its nested and dynamic blocks.

use std::rc::Rc;

use indexmap::IndexMap;

use super::instance::{Instance, Presence, id_of, id_of_policy_named};
use super::modules::{Evaluator, UnreadCall};
use super::placeholder::placeholder;
use super::scope::Scope;
use super::syntax::Block;
use super::value::{Data, Evaluated, Fields, Seq, Stop, Val};
use super::{principals, provider, unity_catalog};
use crate::model::{Resource, ResourceKind};
use crate::source::{Span, Spanned, Text};

impl Evaluator<'_> {
    /// Makes each instance that `count` or `for_each` asks for. If that is unknown, one stands for them all.
    pub fn repeat(
        &mut self,
        block: &Block,
        scope: &Scope,
        mut make: impl FnMut(&mut Self, &str, Scope) -> Evaluated,
    ) -> Evaluated {
        let span = &block.span;
        let address = format!("{}{}", self.instances[scope.instance].prefix, block.labels.join("."));
        let possible = Scope { presence: Presence::Possible, ..scope.clone() };
        if let Some(switch) = block.attributes.get("count") {
            let turn = |scope: &Scope, index: Val| scope.with([("count", object([("index", index)], span))]);
            let count = self.attribute(switch, scope);
            return match count.index() {
                Ok(count) => {
                    if count == 0 && block.kind != "data" {
                        let disabled = self.disabled_scope(switch, scope);
                        make(self, "[0]", turn(&disabled, Data::Number(0.0).at(span)))?;
                    }
                    let each = |at| make(self, &format!("[{at}]"), turn(scope, Data::Number(at as f64).at(span)));
                    Ok(Data::Seq(Seq::Tuple, (0..count).map(each).collect::<Evaluated<_>>()?).at(span))
                }
                Err(stop) => {
                    let all = stop.at(span).with_pattern(&placeholder(&address));
                    let index = all.clone().with_pattern(&placeholder(&format!("{}.index", count.as_pattern())));
                    make(self, "[*]", turn(&possible, index)).map(|_| all)
                }
            };
        }
        let Some(switch) = block.attributes.get("for_each") else { return make(self, "", scope.clone()) };
        let collection = self.attribute(switch, scope);
        let pairs = (collection.pairs())
            .and_then(|pairs| pairs.map(|(key, value)| Ok((key.text()?, key, value))).collect::<Evaluated<Vec<_>>>());
        match pairs {
            Ok(pairs) => {
                if pairs.is_empty() && block.kind != "data" {
                    let each = Val::unknown("each", "the resource has no instance", span);
                    let disabled = self.disabled_scope(switch, scope);
                    make(self, "[*]", disabled.with([("each", unknown_turn(&each, &each, span))]))?;
                }
                let mut fields = Vec::new();
                for (name, key, value) in pairs {
                    let turn = scope.with([("each", object([("key", key), ("value", value)], span))]);
                    let made = make(self, &format!("[{}]", serde_json::Value::from(&*name)), turn)?;
                    fields.push(((*name).into(), (span.clone(), made)));
                }
                Ok(Data::object(fields.into_iter().collect()).at(span))
            }
            Err(stop) => {
                let all = stop.at(span).with_pattern(&placeholder(&address));
                let one = make(self, "[*]", possible.with([("each", unknown_turn(&all, &collection, span))]))?;
                // The id of a policy that may not exist must stay unknown, or a cluster would pass on its account.
                let is_securable = block.kind != "module" && !unity_catalog::id_arguments(&block.labels[0]).is_empty();
                Ok(if is_securable { all.standing_for(one) } else { all })
            }
        }
    }

    pub fn resource(&mut self, block: &Block, address: String, scope: &Scope) -> Evaluated {
        let (kind, span) = (block.labels[0].as_str(), &block.span);
        let is_lookup = block.kind == "data";
        let mut fields = self.arguments(block, scope);
        // An instance is kept as a tree for the rules, and as a value for what refers to it.
        self.spend(2048 + fields.values().map(|(_, val)| val.weight).sum::<usize>())?;
        let is_principal = principals::name_argument(kind).is_some();
        let arguments = Data::Resource(Rc::new(fields.clone())).at(span);
        let mut provider = self.provider_of(block, scope.instance);
        if let Some((_, workspace)) = fields.get("provider_config") {
            provider.name += &workspace.as_pattern();
        }
        self.resources.push(Instance {
            kind: kind.into(),
            address: Spanned::new(&address, span),
            values: if provider::is_compute(kind) { arguments.node() } else { arguments.node_with_patterns() },
            is_lookup,
            presence: self.presence(scope),
            provider,
        });
        let id = full_name(kind, is_lookup, &fields, span).unwrap_or_else(|| {
            let text = match fields.get("name").map(|(_, name)| name.text()) {
                _ if !is_lookup || is_principal => id_of(&address),
                Some(Ok(name)) if kind == provider::POLICY => id_of_policy_named(&name),
                _ => format!("{address}.id"),
            };
            let id = Val::unknown(text, format!("the id of `{address}` comes from the workspace"), span);
            id.with_pattern(&placeholder(&format!("{address}.id")))
        });
        for key in if kind == provider::POLICY { &["id", "policy_id"][..] } else { &["id"] } {
            fields.entry((*key).into()).or_insert((span.clone(), id.clone()));
        }
        Ok(Data::Resource(Rc::new(fields)).at(span).with_pattern(&placeholder(&address)))
    }

    /// The modules whose files are not here, each with the values of its arguments.
    pub fn unread_modules(&mut self) -> Vec<Resource> {
        const META: [&str; 4] = ["count", "for_each", "providers", "depends_on"];
        let mut modules = Vec::new();
        for UnreadCall { address, block, scope } in std::mem::take(&mut self.unread_calls) {
            let mut fields = Vec::new();
            for (name, attribute) in block.attributes.iter().filter(|(name, _)| !META.contains(&name.as_str())) {
                fields.push((name.into(), (attribute.key.clone(), self.attribute(attribute, &scope))));
            }
            let arguments = Data::object(fields.into_iter().collect()).at(&block.span);
            if self.spend(arguments.weight).is_err() {
                break;
            }
            let (kind, key) = (ResourceKind::Other("module".into()), Spanned::new(address, &block.span));
            modules.push(Resource::new(kind, key, arguments.node_with_patterns(), Vec::new()));
        }
        modules
    }

    /// A block's body in the shape that a plan gives it: each kind of nested block is a list.
    fn arguments(&mut self, block: &Block, scope: &Scope) -> Fields {
        const META: [&str; 6] = ["count", "for_each", "provider", "depends_on", "lifecycle", "timeouts"];
        // In a nested block these are ordinary names, such as a task's `depends_on` and the `provider` of `git_source`.
        let is_meta = |name: &str| matches!(block.kind.as_str(), "resource" | "data") && META.contains(&name);
        let mut fields = Vec::new();
        for (name, attribute) in block.attributes.iter().filter(|(name, _)| !is_meta(name)) {
            fields.push((name.into(), (attribute.key.clone(), self.attribute(attribute, scope))));
        }
        let mut nested = IndexMap::<Text, (&Span, Evaluated<Vec<Val>>)>::new();
        for inner in block.blocks.iter().filter(|inner| !is_meta(inner.makes())) {
            let made = self.deeper(|this| this.nested(inner, scope));
            match (&mut nested.entry(inner.makes().into()).or_insert((&inner.span, Ok(Vec::new()))).1, made) {
                (Ok(all), Ok(made)) => all.extend(made),
                (all, Err(stop)) => *all = Err(stop),
                (Err(_), Ok(_)) => {}
            }
        }
        for (name, (span, made)) in nested {
            let list = made.map_or_else(|stop| stop.at(span), |made| Data::seq(Seq::List, made).at(span));
            fields.push((name, (span.clone(), list)));
        }
        fields.into_iter().collect()
    }

    fn nested(&mut self, block: &Block, scope: &Scope) -> Evaluated<Vec<Val>> {
        self.spend(256)?;
        let content = block.blocks.iter().find(|inner| inner.kind == "content");
        let (Some(content), Some(for_each)) = (content, block.attributes.get("for_each")) else {
            return Ok(vec![Data::object(self.arguments(block, scope)).at(&block.span)]);
        };
        let iterator = block.word("iterator").unwrap_or(block.makes());
        let collection = self.attribute(for_each, scope);
        if let Err(Stop::Unknown(reason)) = collection.known()
            && JUDGED_ONE_BY_ONE.contains(&block.makes())
        {
            let all = Stop::Unknown(reason).at(&block.span);
            let turn = scope.with([(iterator, unknown_turn(&all, &collection, &block.span))]);
            let one = Data::object(self.arguments(content, &turn)).at(&block.span);
            // A pipeline that turns out to list no cluster gets one with no policy.
            return Ok(if block.makes() == "cluster" { vec![one, all] } else { vec![one] });
        }
        let each = |(key, value)| {
            self.spend(256)?;
            let turn = scope.with([(iterator, object([("key", key), ("value", value)], &block.span))]);
            Ok(Data::object(self.arguments(content, &turn)).at(&block.span))
        };
        collection.pairs()?.map(each).collect()
    }
}

/// The blocks that can only add something to judge. If their number is unknown, one stands for them all. That would be
/// wrong for a block such as `tags`, whose absence may be the fault.
const JUDGED_ONE_BY_ONE: [&str; 6] = ["task", "job_cluster", "new_cluster", "cluster", "grant", "access_control"];

/// The `key` and `value` of any one turn over a collection that is unknown.
fn unknown_turn(unknown: &Val, collection: &Val, span: &Span) -> Val {
    let part =
        |name| (name, unknown.clone().with_pattern(&placeholder(&format!("{}.{name}", collection.as_pattern()))));
    object([part("key"), part("value")], span)
}

/// The id of a securable is its full name.
fn full_name(resource_type: &str, is_lookup: bool, fields: &Fields, span: &Span) -> Option<Val> {
    let keys = match unity_catalog::id_arguments(resource_type) {
        [] => return None,
        _ if is_lookup => &["name"],
        keys => keys,
    };
    let parts = keys.iter().map(|key| Some(&fields.get(*key)?.1)).collect::<Option<Vec<_>>>()?;
    let name = parts.iter().map(|part| part.as_pattern()).collect::<Vec<_>>().join(".");
    Some(match parts.iter().find_map(|part| part.text().err()) {
        Some(stop) => stop.at(span).with_pattern(&name),
        None => Data::text(name).at(span),
    })
}

fn object<const N: usize>(fields: [(&str, Val); N], span: &Span) -> Val {
    Data::object(fields.into_iter().map(|(key, val)| (key.into(), (span.clone(), val))).collect()).at(span)
}
