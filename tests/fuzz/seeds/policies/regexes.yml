cluster_type: {type: allowlist, values: [all-purpose, job]}
autotermination_minutes: {type: regex, pattern: '[1-3]0'}
data_security_mode: {type: regex, pattern: '(?i)single_user|NONE'}
node_type_id: &nodes {type: regex, pattern: '^[mr]5d?\.(x|[24]x)large$', defaultValue: m5.xlarge}
driver_node_type_id:
  <<: *nodes
  isOptional: true
spark_version: {type: regex, pattern: '1[5-7]\.[0-9]+\.x-(cpu-ml-)?scala2\.1\d'}
num_workers: {type: regex, pattern: '\d{1,2}'}
custom_tags.domain: {type: regex, pattern: '[\w-]{1,64}'}
custom_tags.environment:
  type: blocklist
  values:
    - ""
    - >-
      not
      set
init_scripts.*.volumes.destination: {type: regex, pattern: '\Q/Volumes/\E[^/]+/.*\.sh'}
init_scripts.0.volumes.destination: {type: fixed, value: /Volumes/a/b.sh}
