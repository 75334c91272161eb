bundle: {name: shop, engine: direct}
include: [resources/*.yml]
workspace: {host: "https://shop.cloud.databricks.com"}
variables:
  node: {default: m5.xlarge}
  size: {default: 2}
  open: {description: No value.}
  found: {lookup: {cluster_policy: jobs}}
  cluster:
    type: complex
    default: &cluster
      policy_id: ${resources.cluster_policies.jobs.id}
      spark_version: 17.3.x-scala2.13
      node_type_id: ${var.node}
      num_workers: ${var.size}
      custom_tags: {environment: "${bundle.target}-${workspace.current_user.short_name}"}
      init_scripts: [{volumes: {destination: /Volumes/a/b.sh}}]
resources:
  cluster_policies:
    jobs:
      name: jobs
      definition: |
        {"node_type_id": {"type": "allowlist", "values": ["${var.node}"]},
         "num_workers": {"type": "range", "maxValue": 4, "defaultValue": 1}}
  clusters:
    shared:
      <<: *cluster
      policy_id: ${var.found}
      autotermination_minutes: "20"
      apply_policy_default_values: true
      spark_conf: {a.b: "${var.cluster.init_scripts[0].volumes.destination}", c: "${var.open}"}
targets:
  dev:
    default: true
    mode: development
    presets: {name_prefix: x_, tags: {domain: shop}, trigger_pause_status: PAUSED}
  prod:
    mode: production
    variables: {node: m5.24xlarge}
    resources:
      jobs:
        etl:
          job_clusters: [{job_cluster_key: main, new_cluster: {autoscale: {min_workers: 1, max_workers: 9}}}]
