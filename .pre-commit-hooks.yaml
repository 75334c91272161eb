# A file's findings depend on other files, so each hook runs once, on the whole project.
- id: brickguard
  name: brickguard check
  description: Check policies, bundles, SQL, Terraform and the spec.
  entry: brickguard check
  language: python
  files: &inputs (?i)(\.(json|ya?ml|sql|tf|tfvars|tftpl|tpl|tmpl|j2|tera)|(^|/)brickguard\.snap|(^|/)cloud-catalogs/.*\.csv|(^|/)generated/.*)$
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
