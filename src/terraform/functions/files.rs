//! Functions that read files.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use crate::finding::{Finding, Rule};
use crate::source::{Source, Span, escapes, may_exist, normalize, repository, slashed};
use crate::terraform::modules::Evaluator;
use crate::terraform::parse::SizeBudget;
use crate::terraform::scope::Scope;
use crate::terraform::syntax::Piece;
use crate::terraform::types;
use crate::terraform::value::{Data, Evaluated, Stop, Val, error, unknown};

impl Evaluator<'_> {
    pub(super) fn file(&mut self, path: &Val) -> Evaluated {
        let source = self.read(path)?;
        Ok(Data::text(&source.text).at(&whole(&source)))
    }

    pub(super) fn template_file(&mut self, path: &Val, variables: &Val, scope: &Scope) -> Evaluated {
        let source = self.read(path)?;
        let template = self.template_in(&source)?;
        let names = variables.fields()?.iter().map(|(name, (_, val))| (name.as_str(), val.clone()));
        self.template(&template, &Scope::new(scope.instance, &whole(&source)).with(names), &whole(&source))
    }

    /// Terraform runs in the root module's directory.
    pub(super) fn path(&self, path: &Val) -> Evaluated<PathBuf> {
        let text = path.text()?;
        if Path::new(&*text).has_root() || text.starts_with('~') {
            return unknown(format!("the path `{text}` depends on the machine"));
        }
        let path = Path::new(".").join(self.root_directory()).join(&*text);
        // The module may come from a stranger's pull request, and what it reads may be printed.
        if repository(self.root_directory()).is_some_and(|top| escapes(&normalize(&path), &top)) {
            return unknown(format!("the path `{text}` is not among the repository's files"));
        }
        Ok(path)
    }

    fn read(&mut self, path: &Val) -> Evaluated<Arc<Source>> {
        self.spend(1024)?;
        let path = normalize(&self.path(path)?);
        if !may_exist(&path) || path.is_dir() {
            return error(format!("there is no file {}", path.display()));
        }
        if !self.sources.contains_key(&path) {
            let source = self.files.read(&path).map_err(|problem| Stop::Unknown(problem.message.clone()))?;
            self.sources.insert(path.clone(), source);
        }
        let source = Arc::clone(&self.sources[&path]);
        self.spend(source.text.len())?;
        Ok(source)
    }

    fn template_in(&mut self, source: &Arc<Source>) -> Evaluated<Rc<[Piece]>> {
        if !self.templates.contains_key(&source.path) {
            let file = SizeBudget::default().admit(source).map_err(|problem| Stop::Unknown(problem.message.clone()))?;
            self.spend(file.weight())?;
            self.templates.insert(source.path.clone(), file.template().map(Rc::from));
        }
        let parsed = self.templates[&source.path].clone();
        parsed.map_or_else(|| unknown(format!("{} is not a valid template", source.name())), Ok)
    }
}

fn whole(source: &Arc<Source>) -> Span {
    Span::new(source, 0..source.text.len())
}

pub fn file_set(directory: &Path, pattern: &str, span: &Span, findings: &mut Vec<Finding>) -> Evaluated {
    let glob = ignore::overrides::OverrideBuilder::new("").add(&format!("/{pattern}")).and_then(|glob| glob.build());
    let glob = match glob {
        Ok(glob) if !pattern.starts_with('.') => glob,
        _ => return unknown(format!("the pattern `{pattern}` is not evaluated")),
    };
    let depth = (!pattern.contains("**")).then(|| pattern.split('/').count());
    let mut walk = ignore::WalkBuilder::new(directory);
    let walk = walk.standard_filters(false).max_depth(depth).build();
    let failed = |error| Finding::new(Rule::Syntax, span, format!("not every file can be listed: {error}"));
    // A directory that is not there is an empty set, and no error.
    let walk = may_exist(directory).then_some(walk).into_iter().flatten();
    let walk = walk.flat_map(|entry| entry.map_err(|e| findings.push(failed(e))));
    let names = walk.filter(|entry| entry.path().is_file()).filter_map(|entry| {
        let name = slashed(entry.path().strip_prefix(directory).ok()?);
        glob.matched(&name, false).is_whitelist().then(|| Data::text(name).at(span))
    });
    Ok(types::set(names)?.at(span))
}
