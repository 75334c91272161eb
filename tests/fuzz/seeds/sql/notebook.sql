-- Databricks notebook source
USE CATALOG IDENTIFIER(:catalog);
GRANT SELECT ON TABLE ${catalog}.gold.{{ table }} TO `${group}`

-- COMMAND ----------

-- MAGIC %sql
-- MAGIC ALTER CATALOG IDENTIFIER('shop') SET OWNER TO café

-- COMMAND ----------

-- MAGIC %python
-- MAGIC spark.sql("GRANT SELECT ON a.b.c TO d")

-- COMMAND ----------

BEGIN
  IF 1 = 1 THEN GRANT USE CATALOG ON CATALOG shop TO ops; END IF;
  EXECUTE IMMEDIATE 'SELECT 1';
END;
