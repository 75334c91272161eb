variable "rules" { type = any }

resource "databricks_cluster_policy" "this" {
  name       = trimspace(" wrapped ")
  definition = jsonencode({ for path, rule in var.rules : lower(path) => rule if !contains(["x"], path) })
}

resource "databricks_permissions" "use" {
  cluster_policy_id = databricks_cluster_policy.this.id
  access_control {
    group_name       = coalesce(null, "ops")
    permission_level = "CAN_USE"
  }
}

output "id" { value = databricks_cluster_policy.this.id }
