teams = { web = { nodes = ["m5.xlarge", "m5.2xlarge"], size = 3 }, "app" = { nodes = [] } }
