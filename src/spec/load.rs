//! From a file to a spec: following `include` and `extends`, and checking the types.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::imposed::Imposed;
use super::loaded::{Loaded, typed};
use super::repeats::Repeats;
use super::{Spec, environments, extends, include, invalid, parse, validate};
use crate::finding::{Finding, Rule};
use crate::source::{self, Files, Node, Source, Spanned, absolute, escapes, may_exist};

/// Specs that extend one another, counting the platform's.
const LONGEST_CHAIN: usize = 16;

pub struct Loader<'a> {
    pub files: &'a Files,
    pub findings: &'a mut Vec<Finding>,
    /// The specs that are being read, each of which extends the next.
    pub chain: Vec<PathBuf>,
}

impl Loader<'_> {
    pub fn load(&mut self, source: &Arc<Source>, imposed: &Imposed) -> Option<Loaded> {
        let root = parse(source, self.findings)?;
        validate::version(&root).map_err(|error| self.findings.push(error)).ok()?;
        let lifted = imposed.lifted();
        let imposed = if imposed.names(&source.path) { &lifted } else { imposed };
        self.chain.push(identity(&source.path));
        if root.get("extends").is_none() && imposed.is_any() {
            let message = "under `--spec` or `--team` every spec extends the platform's, and this one does not";
            let help = "add `extends: PATH`, or remove this file";
            self.findings.push(invalid(&source::Span::start_of(source), message).help(help));
        }
        if root.get("extends").is_none() && imposed.spec.is_none() {
            return self.standalone(source, root);
        }
        let parent = self.parent(&root, imposed)?;
        extends::inherit(source, root, parent, imposed, self.findings)
    }

    fn standalone(&mut self, source: &Arc<Source>, mut root: Node) -> Option<Loaded> {
        let included = include::merge_into(&mut root, self.files, self.findings)?;
        let mut repeats = Repeats::default();
        let trees = environments::expand(root, &mut repeats, self.findings)?;
        let mut findings = Vec::new();
        let spec = typed(source, &trees, &mut findings);
        let dangling = spec.as_ref().map(validate::references).unwrap_or_default();
        let spec = spec.filter(|_| dangling.is_empty());
        findings.extend(dangling);
        match &spec {
            Some(spec) => extends::check_pins(spec, &mut findings),
            // A spec that can be used has its findings marked at the end of the run, with all the others.
            None => repeats.mark(&mut findings),
        }
        self.findings.extend(findings);
        Some(Loaded { spec: Spec { included, repeats, ..spec? }, trees })
    }

    /// The spec that `root` extends. `--spec` takes the place of the platform's, at the end of the chain.
    fn parent(&mut self, root: &Node, imposed: &Imposed) -> Option<Loaded> {
        let written: Option<Spanned<String>> = match root.get("extends") {
            Some(path) => Some(source::deserialize(path, Rule::InvalidSpec, self.findings)?),
            None => None,
        };
        let named = written.map(|path| self.open(&path, imposed));
        let Some(platform) = &imposed.spec else {
            let parent = named?.map_err(|error| self.findings.push(error)).ok()?;
            return self.load(&parent, &imposed.lifted());
        };
        let extends_another =
            |parent: &Arc<Source>| parse(parent, &mut Vec::new()).is_some_and(|parent| parent.get("extends").is_some());
        match named {
            Some(Ok(parent)) if extends_another(&parent) => self.load(&parent, imposed),
            _ => {
                let parent = self.files.read(platform).map_err(|error| self.findings.push(error)).ok()?;
                self.load(&parent, &imposed.lifted())
            }
        }
    }

    fn open(&self, written: &Spanned<String>, imposed: &Imposed) -> Result<Arc<Source>, Finding> {
        let directory = written.span.source.path.parent().unwrap_or(Path::new(""));
        let path = imposed.locate(directory, Path::new(written.as_str()));
        let refuse = |problem: &str| invalid(&written.span, format!("`{written}` {problem}"));
        let real = identity(&path);
        // Findings quote the file, so it must not be just any file that CI can read.
        let is_yaml = real.extension().is_some_and(|extension| extension == "yml" || extension == "yaml");
        if !is_yaml || escapes(&real, real.ancestors().last().unwrap_or(&real)) {
            return Err(refuse("is not a spec").help("name a local file, such as ../platform/brickguard.yml"));
        }
        if !may_exist(&path) && !self.files.is_open(&path) {
            let help = "check out the platform's repository at that path, or name its spec with `--spec`";
            return Err(refuse("is extended, but there is no such file").help(help));
        }
        if self.chain.contains(&real) {
            return Err(refuse("leads back to this spec, so `extends` makes a cycle"));
        }
        if self.chain.len() >= LONGEST_CHAIN {
            return Err(refuse(&format!("makes a chain of more than {LONGEST_CHAIN} specs, which is the limit")));
        }
        self.files.read(&path)
    }
}

/// The same for every way to write the path of one file.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| absolute(path))
}
