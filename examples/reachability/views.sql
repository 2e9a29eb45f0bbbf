CREATE TABLE links (source text, target text, PRIMARY KEY (source, target));

CREATE MATERIALIZED VIEW reachable AS
  WITH RECURSIVE reached (node) AS (
    SELECT target FROM links WHERE source = 'gateway'
    UNION
    SELECT l.target FROM reached r JOIN links l ON l.source = r.node
  )
  SELECT node FROM reached;
