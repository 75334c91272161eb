variable "teams" {
  type    = map(object({ size = optional(number, 2), nodes = list(string) }))
  default = { web = { nodes = ["m5.xlarge"] } }
}

locals {
  sizes = [for n in range(1, 4) : n * 2 % 5 if n != 2]
  rules = merge(yamldecode(file("${path.module}/rules.yml")), {
    "custom_tags.domain" = { type = "fixed", value = format("%s-%03d", upper(substr("shop", 0, 3)), 7 / 2) }
    num_workers          = { type = "range", maxValue = max(local.sizes...) }
    spark_version        = { type = "allowlist", values = distinct(flatten([split(",", "a,b"), slice(["c", "d"], 0, 1)])) }
    cluster_name         = { type = "fixed", value = try(replace(join("-", keys(var.teams)), "/w(e)/", "$1"), element(["x"], 3)) }
  })
}

module "wrap" {
  source   = "./wrap"
  for_each = var.teams
  rules    = merge(local.rules, { node_type_id = { type = "allowlist", values = each.value.nodes[*] } })
}

resource "databricks_cluster_policy" "text" {
  count      = length(var.teams) > 0 ? 1 : 0
  name       = "text-${count.index}"
  definition = <<-EOT
    {%{for key in ["a", "b"]~}
    "custom_tags.${key}": {"type": "unlimited"},
    %{endfor~}
    "autotermination_minutes": {"type": "fixed", "value": ${lookup({ a = 30 }, "a", -1)}}}
  EOT
}

resource "databricks_job" "etl" {
  dynamic "task" {
    for_each = toset(["a", "b"])
    content {
      task_key = task.value
      new_cluster {
        policy_id   = module.wrap["web"].id
        num_workers = tonumber("3")
      }
    }
  }
}
