resources:
  jobs:
    plan_routes:
      name: plan-routes
      job_clusters:
        - job_cluster_key: main
          new_cluster: ${var.nightly_cluster}
      tasks:
        - task_key: solve
          job_cluster_key: main
          notebook_task: {notebook_path: /Workspace/Shared/routes/solve}

    backfill:
      name: backfill-routes
      job_clusters:
        - job_cluster_key: main
          new_cluster:
            policy_id: A1B2C3D4E5F60718
            spark_version: 17.3.x-scala2.13
            node_type_id: r5d.2xlarge
            num_workers: 6
            custom_tags: {environment: "${bundle.target}"}
      tasks:
        - task_key: replay
          job_cluster_key: main
          notebook_task: {notebook_path: /Workspace/Shared/routes/replay}
