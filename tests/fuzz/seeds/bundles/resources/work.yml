resources:
  jobs:
    etl:
      job_clusters: [{job_cluster_key: main, new_cluster: "${var.cluster}"}]
      tasks:
        - {task_key: a, job_cluster_key: main, notebook_task: {notebook_path: /a}}
        - task_key: b
          for_each_task: {inputs: "[1]", task: {task_key: c, new_cluster: {num_workers: 0, spark_version: x}}}
  pipelines:
    flow:
      clusters: [{label: default, num_workers: 1, node_type_id: "${var.node}"}]
  schemas:
    gold: {catalog_name: shop, name: gold, grants: [{principal: a@example.com, privileges: [SELECT]}]}
