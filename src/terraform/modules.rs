//! A root module and the instances of the modules it calls. Each name in them is evaluated once, on first use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::config::{self, Config, Configs, identity};
use super::instance::{Instance, Presence};
use super::placeholder::placeholder;
use super::scope::Scope;
use super::syntax::{Block, Piece};
use super::value::{Data, Evaluated, Fields, Stop, Val, unknown};
use super::{provider, remote};
use crate::finding::{Finding, Rule};
use crate::source::{Files, Source, Span, limits, normalize, slashed};

/// What each instance of a module counts against the limit of size.
const MODULE_BYTES: usize = 1024;

pub struct Evaluator<'a> {
    pub files: &'a Files,
    /// What `file` and `templatefile` have read.
    pub sources: FxHashMap<PathBuf, Arc<Source>>,
    /// Those of them that are templates; `None` for one that is not valid.
    pub templates: FxHashMap<PathBuf, Option<Rc<[Piece]>>>,
    /// Those of them that a function has made something else of.
    pub transformed: FxHashSet<PathBuf>,
    /// Those whose entries an unknown argument of `merge` may replace.
    pub hidden_by_merge: FxHashSet<PathBuf>,
    /// In a Terragrunt file, that file's directory.
    pub terragrunt_directory: Option<PathBuf>,
    pub findings: Vec<Finding>,
    /// The values of the root module's variables, from `.tfvars` files.
    pub inputs: Fields,
    /// How deep the evaluation has recursed.
    pub depth: usize,
    /// The instances of resources and data sources that were evaluated so far.
    pub resources: Vec<Instance>,
    /// Each instance of a module whose files are not here, and which may deploy Databricks resources.
    pub unread_calls: Vec<UnreadCall<'a>>,
    configs: &'a Configs,
    /// The root module comes first. A [`Scope`] names one by its position.
    pub instances: Vec<ModuleInstance<'a>>,
    /// The copies among them, by their original and their switches.
    pub switched_on: FxHashMap<(usize, BTreeSet<String>), usize>,
    spent: usize,
}

pub struct ModuleInstance<'a> {
    pub config: &'a Config,
    /// What stands before the addresses inside it, such as `module.team["a"].`.
    pub prefix: String,
    /// Its `module` block, and the scope of that block's arguments.
    pub call: Option<(&'a Block, Scope)>,
    /// `None` while a name is being evaluated.
    values: FxHashMap<String, Option<Val>>,
    presence: Presence,
    pub switched_on: Option<SwitchedOn>,
}

pub struct UnreadCall<'a> {
    pub address: String,
    pub block: &'a Block,
    pub scope: Scope,
}

/// Marks a copy of a module instance in which some variables and locals are unknown: see `switches.rs`.
pub struct SwitchedOn {
    pub original: usize,
    pub switches: BTreeSet<String>,
}

impl<'a> ModuleInstance<'a> {
    fn new(config: &'a Config, prefix: String, call: Option<(&'a Block, Scope)>, presence: Presence) -> Self {
        Self { config, prefix, call, values: FxHashMap::default(), presence, switched_on: None }
    }

    pub fn without_values(&self) -> Self {
        Self::new(self.config, self.prefix.clone(), self.call.clone(), self.presence)
    }
}

impl<'a> Evaluator<'a> {
    pub fn new(root: &'a Config, configs: &'a Configs, files: &'a Files) -> Self {
        let instance = ModuleInstance::new(root, String::new(), None, Presence::Certain);
        Self {
            files,
            sources: FxHashMap::default(),
            templates: FxHashMap::default(),
            transformed: FxHashSet::default(),
            hidden_by_merge: FxHashSet::default(),
            terragrunt_directory: None,
            findings: Vec::new(),
            inputs: Fields::new(),
            depth: 0,
            configs,
            instances: vec![instance],
            switched_on: FxHashMap::default(),
            resources: Vec::new(),
            unread_calls: Vec::new(),
            spent: 0,
        }
    }

    pub fn root_directory(&self) -> &Path {
        &self.instances[0].config.directory
    }

    /// Whether a block in this scope is created, given the calls above it.
    pub fn presence(&self, scope: &Scope) -> Presence {
        scope.presence.max(self.instances[scope.instance].presence)
    }

    pub fn has_used_variable(&self, name: &str) -> bool {
        self.instances[0].values.contains_key(&format!("var.{name}"))
    }

    /// Counts work and memory against the limit, so that loops inside loops end soon.
    pub fn spend(&mut self, bytes: usize) -> Evaluated<()> {
        self.spent += bytes;
        if self.spent > limits::EXPANSION_BYTES { unknown("the module is past the limit of size") } else { Ok(()) }
    }

    /// Every instance of the resources that are checked, in this module and those below it.
    pub fn evaluate_resources(&mut self) -> Vec<Instance> {
        let mut at = 0;
        while let Some(&ModuleInstance { config, .. }) = self.instances.get(at) {
            if self.instances[at].switched_on.is_some() {
                at += 1;
                continue;
            }
            for (name, block) in &config.blocks {
                if block.kind == "module" || (block.kind == "resource" && provider::reads(&block.labels[0])) {
                    self.reference(at, name, &block.span);
                }
                if self.spend(0).is_err() {
                    let limit = limits::EXPANSION_BYTES >> 20;
                    let message = format!("`{name}` expands to more than {limit} MiB");
                    self.findings.push(limits::past(&block.span, message).help(super::USE_THE_PLAN));
                    return Vec::new();
                }
            }
            at += 1;
        }
        std::mem::take(&mut self.resources)
    }

    /// The files that only unused locals read. It evaluates those, so it comes after all else.
    pub fn files_of_unused_locals(&mut self) -> Vec<PathBuf> {
        let read_before: FxHashSet<PathBuf> = self.sources.keys().cloned().collect();
        for at in 0..self.instances.len() {
            let config = self.instances[at].config;
            for (name, local) in &config.locals {
                if local.expression.written(&local.key.source).contains("file(") {
                    self.reference(at, &format!("local.{name}"), &local.key);
                }
            }
        }
        self.sources.keys().filter(|path| !read_before.contains(*path)).cloned().collect()
    }

    /// The value of a name such as `var.x`, `local.x` or `type.x`.
    pub fn reference(&mut self, instance: usize, name: &str, span: &Span) -> Val {
        match self.instances[instance].values.get(name) {
            Some(Some(val)) => return val.clone(),
            Some(None) => return Val::unknown(name, format!("`{name}` depends on itself"), span),
            None => self.instances[instance].values.insert(name.to_owned(), None),
        };
        let val = match self.resolve(instance, name, span) {
            Ok(val) => val,
            Err(Stop::Unknown(reason)) => {
                let address = format!("{}{name}", self.instances[instance].prefix);
                Val::unknown(name, reason, span).with_pattern(&placeholder(&address))
            }
            Err(Stop::Error(message)) => Val::unknown(name, format!("`{name}` does not evaluate: {message}"), span),
        };
        self.instances[instance].values.insert(name.to_owned(), Some(val.clone()));
        val
    }

    fn resolve(&mut self, instance: usize, name: &str, span: &Span) -> Evaluated {
        let config = self.instances[instance].config;
        let scope = Scope::new(instance, span);
        if let Some(SwitchedOn { original, switches }) = &self.instances[instance].switched_on {
            if switches.contains(name) {
                return unknown(format!("`{name}` switches the resource on"));
            }
            if !name.starts_with("local.") {
                let val = self.reference(*original, name, span);
                let has_no_instance =
                    !name.starts_with("var.") && val.pairs().is_ok_and(|mut all| all.next().is_none());
                return if has_no_instance { unknown(format!("`{name}` is switched off")) } else { Ok(val) };
            }
        }
        if let Some(local) = name.strip_prefix("local.").and_then(|name| config.locals.get(name)) {
            return Ok(self.attribute(local, &scope));
        }
        let Some(block) = config.blocks.get(name) else {
            return match name {
                "path.module" => Ok(Data::text(self.module_path(instance)).at(span)),
                "path.root" | "path.cwd" => Ok(Data::text(".").at(span)),
                "terraform.workspace" => unknown("the Terraform workspace is chosen at run time"),
                _ => unknown(format!("`{name}` is not declared")),
            };
        };
        let address = format!("{}{name}", self.instances[instance].prefix);
        match block.kind.as_str() {
            "variable" | "output" if block.flag("sensitive") == Some(true) => {
                unknown(format!("`{name}` is marked sensitive"))
            }
            "variable" => self.variable(instance, block),
            "output" => match block.attributes.get("value") {
                Some(value) => Ok(self.attribute(value, &scope)),
                None => unknown(format!("`{name}` has no value")),
            },
            "module" => self.module(block, &address, &scope),
            _ if block.labels[0].starts_with("databricks_") => {
                self.repeat(block, &scope, |this, key, scope| this.resource(block, format!("{address}{key}"), &scope))
            }
            _ => unknown(format!("`{name}` comes from a provider")),
        }
    }

    /// As Terraform spells it, from the root module's directory.
    fn module_path(&self, instance: usize) -> String {
        let Some((call, scope)) = &self.instances[instance].call else { return ".".into() };
        let source = config::source_path(call).unwrap_or_default();
        let path = normalize(&Path::new(&self.module_path(scope.instance)).join(source));
        if path.as_os_str().is_empty() { ".".into() } else { slashed(&path) }
    }

    fn variable(&mut self, instance: usize, block: &Block) -> Evaluated {
        let name = block.labels[0].as_str();
        let scope = Scope::new(instance, &block.span);
        let given = match self.instances[instance].call.clone() {
            Some((call, outer)) => call.attributes.get(name).map(|argument| self.attribute(argument, &outer)),
            None => self.inputs.get(name).map(|(_, val)| val.clone()),
        };
        let nullable = block.flag("nullable") != Some(false);
        let val = match (given, block.attributes.get("default")) {
            (Some(val), _) if nullable || !val.is_null() => val,
            (_, Some(default)) => self.attribute(default, &scope),
            _ => return unknown(format!("variable `{name}` has no value")),
        };
        let Some(constraint) = block.attributes.get("type") else { return Ok(val) };
        self.spend(val.weight / 8)?;
        self.constraint(&constraint.expression, &Scope::new(instance, &constraint.key)).convert(&val)
    }

    fn module(&mut self, call: &'a Block, address: &str, scope: &Scope) -> Evaluated {
        let caller = self.instances[scope.instance].config;
        let local = caller.local_source(call);
        let config =
            local.as_ref().and_then(|path| self.configs.get(&identity(path))).filter(|config| !config.files.is_empty());
        let callers =
            std::iter::successors(Some(scope.instance), |&at| Some(self.instances[at].call.as_ref()?.1.instance));
        let loops = |config: &&Config| callers.clone().any(|at| std::ptr::eq(self.instances[at].config, *config));
        let Some(config) = config.filter(|config| !loops(config)) else {
            let problem = match config {
                Some(_) => "calls itself",
                None if local.is_some() => "has no `.tf` files",
                None => "is not a local module",
            };
            let root = self.instances[0].config;
            let has_default_provider = root.providers.iter().any(|block| !block.attributes.contains_key("alias"));
            let matters = local.is_some() || remote::may_deploy_databricks(call, has_default_provider);
            return self.unread_module(call, address, scope, problem, matters);
        };
        self.repeat(call, scope, |this, key, scope| {
            let prefix = format!("{address}{key}.");
            let presence = this.presence(&scope);
            this.spend(MODULE_BYTES + prefix.len())?;
            this.instances.push(ModuleInstance::new(config, prefix, Some((call, scope)), presence));
            Ok(Data::Module(this.instances.len() - 1).at(&call.span))
        })
    }

    /// A call that cannot be followed, because of `problem`. Its outputs are unknown. It is reported if it `matters`.
    fn unread_module(
        &mut self,
        call: &'a Block,
        address: &str,
        scope: &Scope,
        problem: &str,
        matters: bool,
    ) -> Evaluated {
        let mut is_to_report = true;
        self.repeat(call, scope, |this, key, scope| {
            this.spend(MODULE_BYTES + address.len())?;
            let is_deployed = matters && this.presence(&scope) != Presence::Disabled;
            if is_deployed {
                this.unread_calls.push(UnreadCall { address: format!("{address}{key}"), block: call, scope });
            }
            if is_deployed && std::mem::take(&mut is_to_report) {
                let message = format!("`{address}` {problem}, so what it deploys is not checked");
                let finding = Finding::new(Rule::Unchecked, &call.span, message);
                this.findings.push(finding.subject(address).help(super::USE_THE_PLAN));
            }
            let outputs = Val::unknown(address, format!("`{address}` {problem}"), &call.span);
            Ok(outputs.with_pattern(&placeholder(&format!("{address}{key}"))))
        })
    }
}
