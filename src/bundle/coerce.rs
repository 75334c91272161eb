//! Fitting a tree to the CLI's types. What does not fit is dropped, and so never deployed.

use super::fields::{self, Shape, Structure, Type};
use super::log::{Log, invalid};
use super::reference;
use crate::finding::{Finding, Help, Severity};
use crate::source::{Entry, Node, Text, Value, nearest, walk};

/// Outside compute, jobs and pipelines, a dropped field matters only if it was meant to be one of these.
const LEAD_TO_COMPUTE: &str = "include targets resources variables presets jobs pipelines clusters cluster_policies \
    sql_warehouses job_clusters tasks for_each_task task new_cluster serverless schedule trigger";

/// `path` is where the node stands in the bundle. Returns whether the node itself fits.
pub fn coerce(node: &mut Node, of: Type, path: &[&str], log: &mut Log) -> bool {
    Coercion { path: path.iter().map(Text::new).collect(), compute: None, log }.fit(node, of)
}

struct Coercion<'a> {
    path: Vec<Text>,
    /// Inside a cluster, policy or warehouse: where its own path starts, and how grave a dropped field is.
    compute: Option<(usize, Severity)>,
    log: &'a mut Log,
}

impl Coercion<'_> {
    fn fit(&mut self, node: &mut Node, of: Type) -> bool {
        let outer = self.compute;
        self.compute = match of {
            "compute.ClusterSpec" | "pipelines.PipelineCluster" | "resources.Cluster" | "resources.ClusterPolicy" => {
                Some((self.path.len(), Severity::Error))
            }
            "resources.SqlWarehouse" => Some((self.path.len(), Severity::Warning)),
            _ => outer,
        };
        // A reference that is left over may yet turn out to fit.
        let misfit =
            self.convert(node, fields::shape(of)).err().filter(|_| node.as_str().and_then(reference::whole).is_none());
        if let Some(expected) = misfit {
            let name = self.path.last().cloned().unwrap_or_default();
            let message =
                format!("`{name}` takes {expected}, so the Databricks CLI drops this, which is {}", node.kind());
            let finding = invalid(&node.span, message);
            let finding = if node.is_null() { finding.severity(Severity::Warning) } else { finding };
            let drops_a_part = matches!(fields::shape(of), Shape::List(_) | Shape::Map(_) | Shape::Structure(_));
            self.report(finding, &name, drops_a_part);
        }
        self.compute = outer;
        misfit.is_none()
    }

    /// The error says what was expected.
    fn convert(&mut self, node: &mut Node, shape: Shape) -> Result<(), &'static str> {
        match (shape, &mut node.value) {
            (Shape::Any, _)
            | (Shape::List(_) | Shape::Map(_) | Shape::Structure(_), Value::Null)
            | (Shape::Text, Value::Str(_))
            | (Shape::Int | Shape::Float, Value::Int(_))
            | (Shape::Float, Value::Float(_))
            | (Shape::Bool, Value::Bool(_)) => {}
            (Shape::List(item), Value::List(items)) => items.retain_mut(|node| self.fit(node, item)),
            (Shape::Map(item), Value::Map(map)) => map.retain(|key, node| self.fit_child(key, node, item)),
            (Shape::Structure(fields), Value::Map(map)) => {
                let unknown = map.entries().iter().filter(|entry| !fields.contains_key(entry.key.as_str()));
                unknown.for_each(|entry| self.report_unknown(entry, fields));
                map.retain(|key, node| fields.get(key).is_some_and(|of| self.fit_child(key, node, of)));
            }
            (Shape::List(_), _) => return Err("a list"),
            (Shape::Map(_) | Shape::Structure(_), _) => return Err("a map"),
            (Shape::Text, _) => node.value = Value::Str(node.scalar_text().ok_or("text")?),
            (Shape::Int, _) => node.value = Value::Int(whole_number(node).ok_or("a whole number")?),
            (Shape::Float, _) => node.value = number(node).ok_or("a number")?,
            (Shape::Bool, _) => node.value = Value::Bool(node.as_str().and_then(boolean).ok_or("true or false")?),
        }
        Ok(())
    }

    fn fit_child(&mut self, key: &str, node: &mut Node, of: Type) -> bool {
        self.path.push(key.into());
        let fits = self.fit(node, of);
        self.path.pop();
        fits
    }

    fn report_unknown(&mut self, entry: &Entry, fields: &Structure) {
        let mut known: Vec<_> = fields.keys().copied().collect();
        known.sort_unstable();
        let meant = nearest(&entry.key, known);
        let key = &entry.key;
        let dropped = || invalid(&entry.key_span, format!("the Databricks CLI drops the unknown field `{key}`"));
        let finding = match meant {
            Some(meant) => dropped().help(Help::respell(key, meant)),
            // A policy's path, such as `autoscale.max_workers`, is a known field in the wrong place too.
            None if fields::is_known_anywhere(key.split('.').next().unwrap_or_default()) => {
                dropped().help("remove it, or move it to where it belongs")
            }
            None => invalid(&entry.key_span, format!("brickguard does not know the field `{key}`"))
                .severity(Severity::Warning)
                .help("unless it is newer than brickguard, the Databricks CLI drops it; `databricks bundle validate` tells"),
        };
        self.path.push(entry.key.clone());
        self.report(finding, meant.unwrap_or_default(), false);
        self.path.pop();
    }

    /// `meant` is the field that was probably meant. `drops_a_part` is true if a whole list or map is lost.
    fn report(&mut self, mut finding: Finding, meant: &str, drops_a_part: bool) {
        let start = self.path.iter().position(|key| key == "resources");
        let [section, resource] = [1, 2].map(|steps| self.path.get(start? + steps));
        finding.subject = resource.map(Text::to_string).unwrap_or_default();
        let is_in_job_or_pipeline =
            resource.is_some() && section.is_some_and(|key| key == "jobs" || key == "pipelines");
        match self.compute {
            Some((start, severity)) => {
                finding.attribute = Some(self.path[start..].join(".")).filter(|path| !path.is_empty());
                self.log.fault(if finding.is_error() { finding.severity(severity) } else { finding });
            }
            None if LEAD_TO_COMPUTE.split(' ').any(|field| field == meant) => self.log.fault(finding),
            None if resource.is_some() && self.path.last().is_some_and(|key| is_of_a_cluster(key)) => {
                self.log.fault(finding.severity(Severity::Warning));
            }
            // A job with a field too many still deploys and runs. One without its list of parameters does not do its work.
            None if is_in_job_or_pipeline => {
                self.log.fault(if drops_a_part { finding } else { finding.severity(Severity::Warning) })
            }
            None => self.log.aside(finding),
        }
    }
}

/// A cluster or one of its fields, which may have been written at the wrong level.
fn is_of_a_cluster(key: &str) -> bool {
    matches!(key, "new_cluster" | "job_clusters" | "clusters") || fields::field("compute.ClusterSpec", key).is_some()
}

fn whole_number(node: &Node) -> Option<i64> {
    match &node.value {
        Value::Float(n) => (*n as i64 as f64 == *n).then_some(*n as i64),
        _ => node.as_str()?.parse().ok(),
    }
}

fn number(node: &Node) -> Option<Value> {
    let fraction = || node.as_str()?.parse().ok().filter(|n: &f64| n.is_finite());
    whole_number(node).map(Value::Int).or_else(|| fraction().map(Value::Float))
}

fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(true),
        "false" | "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(false),
        _ => None,
    }
}

/// Removes optional fields that hold empty text. Entries of free maps, such as tags, stay.
pub fn drop_empty_text(node: &mut Node, of: Type) {
    match (fields::shape(of), node.as_map_mut()) {
        (Shape::List(item) | Shape::Map(item), _) => walk::children_mut(node, |child| drop_empty_text(child, item)),
        (Shape::Structure(fields), Some(map)) => map.retain(|key, child| match fields.get(key) {
            Some(&fields::OPTIONAL_TEXT) => child.as_str() != Some(""),
            of => {
                of.into_iter().for_each(|of| drop_empty_text(child, of));
                true
            }
        }),
        _ => {}
    }
}
