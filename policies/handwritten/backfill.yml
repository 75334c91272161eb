# yaml-language-server: $schema=../../schemas/policy.schema.json
cluster_type: {type: fixed, value: job}
data_security_mode: {type: fixed, value: SINGLE_USER}
node_type_id: {type: regex, pattern: 'r5d\.(2|4)xlarge'}
driver_node_type_id: {type: forbidden}
instance_pool_id: {type: forbidden}
worker_node_type_flexibility.alternate_node_type_ids: {type: fixed, value: ""}
driver_node_type_flexibility.alternate_node_type_ids: {type: fixed, value: ""}
num_workers: {type: range, minValue: 1, maxValue: 8}
init_scripts.*.dbfs.destination: {type: forbidden}
custom_tags.domain: {type: fixed, value: logistics}
custom_tags.environment: {type: allowlist, values: [dev, prod]}
