# A file's findings depend on other files, so each hook runs once, on the whole project.
- id: brickguard
  name: brickguard check
  description: Check policies, bundles, SQL, Terraform and the spec.
  entry: brickguard check
  language: python
  files: &inputs (?i)(\.(json[5c]?|jsonnet|libsonnet|ya?ml|sql|ddl|dcl|hql|py|ipynb|scala|r|sh|ps1|tf|tofu|tfvars|hcl|tftpl|tpl|tmpl|template|j2|jinja2?|tera|baseline)|(^|/)\.git(ignore|modules)|(^|/)brickguard\.snap|(^|/)cloud-catalogs/.*\.csv|(^|/)templates/OVERVIEW\.md|(^|/)generated/.*)$
  pass_filenames: false

- id: brickguard-generate
  name: brickguard generate
  description: Bring generated/ up to date with the spec.
  entry: brickguard generate
  language: python
  files: *inputs
  pass_filenames: false

- id: brickguard-installed
  name: brickguard check
  description: Check with the brickguard on PATH, and compile nothing.
  entry: brickguard check
  language: system
  files: *inputs
  pass_filenames: false
