resources:
  sql_warehouses:
    bi: {name: bi, cluster_size: Small, auto_stop_mins: 10, enable_serverless_compute: true}
  jobs:
    a:
      schedule: {quartz_cron_expression: "0 0/15 * * * ?", timezone_id: UTC}
      tasks: &query [{task_key: q, sql_task: {warehouse_id: "${resources.sql_warehouses.bi.id}"}}]
    b:
      schedule: {quartz_cron_expression: "30 7-52/15,3 0-23 ? JAN-DEC MON-FRI 2030", timezone_id: UTC}
      tasks: *query
    c:
      schedule: {quartz_cron_expression: "*/20 */5 22-4 1-31 * ?", timezone_id: UTC, pause_status: UNPAUSED}
      tasks: *query
    d:
      trigger: {periodic: {interval: 1, unit: HOURS}}
      tasks: *query
