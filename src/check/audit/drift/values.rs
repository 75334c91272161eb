//! Whether a value in the workspace is the declared one, after what a deploy and the service do to it.

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use crate::diff::fields;

/// The ids in the workspace, by the reference that stands for each in a bundle.
pub type Ids = FxHashMap<String, String>;

/// The key in [`Ids`] of the folder to which the bundle's files go.
pub const FILE_PATH: &str = "${workspace.file_path}";

/// A client fills these in, and an answer of the service may leave them out.
const MAY_BE_OMITTED: [(&str, &str); 12] = [
    ("max_concurrent_runs", "1"),
    ("queue.enabled", "true"),
    ("edit_mode", "UI_LOCKED"),
    ("format", "MULTI_TASK"),
    ("pause_status", "UNPAUSED"),
    ("edition", "ADVANCED"),
    ("channel", "CURRENT"),
    ("enable_photon", "true"),
    ("spot_instance_policy", "COST_OPTIMIZED"),
    ("warehouse_type", "PRO"),
    ("min_num_clusters", "1"),
    ("max_num_clusters", "1"),
];

/// Each pair is two names for one access mode.
const SYNONYMS: [[&str; 2]; 2] =
    [["DATA_SECURITY_MODE_DEDICATED", "SINGLE_USER"], ["DATA_SECURITY_MODE_STANDARD", "USER_ISOLATION"]];

/// The service leaves such a value out.
pub fn is_blank(value: &Json) -> bool {
    matches!(text_of(value).as_str(), "" | "0" | "false" | "null" | "[]" | "{}")
}

fn text_of(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Whether only a deploy knows it. A reference to a resource does not count: if the export lacks that resource, that is the finding.
pub fn is_unknown(value: &Json, ids: &Ids) -> bool {
    value.as_str().is_some_and(|text| {
        let is_one_reference = text.starts_with("${") && text.find('}') == Some(text.len() - 1);
        is_one_reference && !ids.contains_key(text) && !text.starts_with("${resources.")
    })
}

/// `path` is the field's, as `diff` spells it.
pub fn agrees(path: &str, wanted: &Json, actual: Option<&Json>, ids: &Ids) -> bool {
    let is_field = |name: &str| path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    match (wanted, actual) {
        // It tells the service what to do with the request, and is not kept.
        _ if is_field("apply_policy_default_values") => true,
        (Json::Object(fields), None | Some(Json::Object(_))) => fields.iter().all(|(key, field)| {
            agrees(&format!("{path}.{key}"), field, actual.and_then(|actual| actual.get(key)), ids)
        }),
        (Json::Array(items), Some(Json::Array(others))) => {
            // `diff` sorts the lists whose order means nothing, but a deploy may have changed what they sort by.
            let is_sorted = fields::is_unordered(path.rsplit('.').next().unwrap_or(path));
            let is_kept = |(item, other): (&Json, &Json)| {
                agrees(path, item, Some(other), ids)
                    || is_sorted && others.iter().any(|any| agrees(path, item, Some(any), ids))
            };
            items.len() == others.len() && items.iter().zip(others).all(is_kept)
        }
        (_, None) => {
            let text = text_of(wanted);
            is_blank(wanted) || MAY_BE_OMITTED.iter().any(|(name, value)| is_field(name) && *value == text)
        }
        (Json::String(wanted), Some(actual)) => {
            let actual = text_of(actual);
            let is_chosen_by_service = is_field("spark_version") && wanted.starts_with("auto:")
                || is_field("data_security_mode") && wanted == "DATA_SECURITY_MODE_AUTO";
            let ignores_case = ["edition", "channel", "user_name", "access_connector_id", "managed_identity_id"];
            match ids.get(wanted) {
                Some(id) => *id == actual,
                None => {
                    is_chosen_by_service
                        || matches_pattern(wanted, &actual)
                        || is_upload_of(path, wanted, &actual, ids)
                        || ignores_case.into_iter().any(is_field) && wanted.eq_ignore_ascii_case(&actual)
                        || SYNONYMS
                            .iter()
                            .any(|pair| pair.contains(&wanted.as_str()) && pair.contains(&actual.as_str()))
                }
            }
        }
        (_, Some(actual)) => {
            text_of(wanted) == text_of(actual) || wanted.as_f64().is_some() && wanted.as_f64() == actual.as_f64()
        }
    }
}

/// Whether text is the same, where each `${…}` in `wanted` may have become anything.
fn matches_pattern(wanted: &str, actual: &str) -> bool {
    let mut parts = wanted.split("${");
    let Some(mut rest) = actual.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let literals: Vec<&str> = parts.map(|part| part.split_once('}').map_or(part, |(_, literal)| literal)).collect();
    let Some((last, inner)) = literals.split_last() else { return rest.is_empty() };
    for literal in inner {
        let Some((_, after)) = rest.split_once(literal) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// A deploy uploads a local file, and puts its path in the workspace in place of the one that was written.
fn is_upload_of(path: &str, written: &str, actual: &str, ids: &Ids) -> bool {
    const FIELDS: [&str; 8] = ["path", "_file", "_directory", "whl", "jar", "requirements", "dependencies", "include"];
    // A dependency may be an option such as `-r ../requirements.txt`.
    let option = if written.starts_with('-') { written.find(' ').map_or(0, |space| space + 1) } else { 0 };
    let Some(actual) = actual.strip_prefix(&written[..option]) else { return false };
    let local = &written[option..];
    let is_local = !local.starts_with('/') && !local.contains(":/");
    if !is_local || !actual.starts_with('/') || !FIELDS.iter().any(|field| path.ends_with(field)) {
        return false;
    }
    let is_among_uploads = ids.get(FILE_PATH).is_none_or(|folder| is_below(folder, actual));
    let (local, actual) = (Path::new(local), Path::new(actual));
    // The name of a built file has its version in it.
    if local.extension().is_some_and(|ending| ending == "whl" || ending == "jar") {
        return local.extension() == actual.extension();
    }
    let below: std::path::PathBuf = local.iter().skip_while(|step| *step == "." || *step == "..").collect();
    // A notebook loses its extension.
    is_among_uploads && (actual.ends_with(&below) || actual.ends_with(below.with_extension("")))
}

/// A path of the workspace means the same with and without `/Workspace` before it.
fn is_below(folder: &str, path: &str) -> bool {
    let [folder, path] =
        [folder, path].map(|path| path.strip_prefix("/Workspace").unwrap_or(path).trim_end_matches('/'));
    matches_pattern(&format!("{folder}/${{rest}}"), &format!("{path}/"))
}
